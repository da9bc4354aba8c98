// The notifier's Lambda handler. It posts pages to PagerDuty and Slack from outside the VPC, so that they need no NAT.

import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import type { Context, SNSEvent, SNSMessage } from 'aws-lambda';
import { awsClient } from './aws/client';
import { readSecret } from './aws/secrets';
import { asksForDoctor } from './doctor/finding';
import { examineNotifier } from './doctor/notifier-checks';
import { postTrial } from './doctor/test-page';
import type { NotifierDependencies } from './notify/notifier/drain';
import { drainAll, tick } from './notify/notifier/tick';
import { type AlarmMessage, queueWatchdogAlarm } from './notify/notifier/watchdog-pages';
import type { NotifierMessage } from './notify/send';
import { readDeployment } from './store/deployment';
import { DynamoTable } from './store/dynamo-table';

/** For the last attempt to end and be recorded. */
const RESERVE_MS = 50_000;

const table = new DynamoTable(awsClient(DynamoDBClient), process.env.LAGWARDEN_TABLE ?? '');
const secretsManager = awsClient(SecretsManagerClient);
const secrets = { readSecret: (id: string): Promise<string> => readSecret(secretsManager, id) };

export async function handler(event: unknown, context: Context): Promise<unknown> {
  if (asksForDoctor(event)) return examineNotifier(table, secrets);
  const deadline = Date.now() + context.getRemainingTimeInMillis() - RESERVE_MS;
  const deployment = await readDeployment(table);
  const deps = { ...secrets, deployment, table, deadline, now: Date.now, sleep, newId: randomUUID };
  // SNS sends one record at a time.
  const record = (event as Partial<SNSEvent> | null)?.Records?.[0];
  const failures = await (record ? answer(deps, record.Sns) : tick(deps));
  if (failures.length > 0) throw new Error(failures.join('\n'));
  return undefined;
}

async function answer(deps: NotifierDependencies, { TopicArn, Message }: SNSMessage): Promise<string[]> {
  if (TopicArn !== deps.deployment.notifierTopicArn) {
    return drainAll(deps, await queueWatchdogAlarm(deps, alarmIn(Message)));
  }
  const { channel, trial }: NotifierMessage = JSON.parse(Message);
  if (!trial) return drainAll(deps, [channel]);
  await postTrial(deps, channel, trial);
  return [];
}

function alarmIn(message: string): AlarmMessage {
  try {
    return Object(JSON.parse(message));
  } catch {
    return {};
  }
}
