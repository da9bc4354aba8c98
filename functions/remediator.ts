// The remediator's Lambda handler.

import { randomUUID } from 'node:crypto';
import { CloudWatchClient } from '@aws-sdk/client-cloudwatch';
import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { SNSClient } from '@aws-sdk/client-sns';
import type { Context, SNSEvent } from 'aws-lambda';
import { awsClient } from './aws/client';
import { logger } from './aws/logger';
import { answerAboutNotificationLogs, asksAboutNotificationLogs } from './deploy/notification-logs-request';
import { asksForDoctor } from './doctor/finding';
import { examineRemediator } from './doctor/remediator-checks';
import { answerTrial } from './doctor/test-page';
import { KafkaPool } from './kafka/pool';
import { connectionFor } from './kafka/secrets';
import { Pager } from './notify/pager';
import { snsPublisher } from './notify/publisher';
import { relayRecovery } from './notify/watchdog';
import { cloudWatchAlarms } from './remediation/alarms';
import { awsDependencies } from './remediation/aws-dependencies';
import type { Dependencies } from './remediation/dependencies';
import { remediate } from './remediation/invocation';
import type { ReconcileDependencies } from './remediation/reconcile-pass';
import { readDeployment } from './store/deployment';
import { DynamoTable } from './store/dynamo-table';

/** Below the time that the runner keeps in hand for a step. */
const KAFKA_MS = 15_000;
const PAGING_MS = 15_000;

const table = new DynamoTable(awsClient(DynamoDBClient), process.env.LAGWARDEN_TABLE ?? '');
const aws = awsDependencies();
const cloudWatch = awsClient(CloudWatchClient);
const sns = awsClient(SNSClient);
const readAlarms = cloudWatchAlarms(cloudWatch);
const publish = snsPublisher(sns);

export async function handler(event: unknown, context: Context): Promise<unknown> {
  if (asksForDoctor(event)) return examineRemediator({ ...aws, table, cloudWatch, sns });
  if (asksAboutNotificationLogs(event)) return answerAboutNotificationLogs(event, table, publish);
  const deadline = Date.now() + context.getRemainingTimeInMillis();
  const warn: Dependencies['warn'] = (notice, error) => logger.warn(notice, { error });
  const pool = new KafkaPool(connectionFor, KAFKA_MS);
  const reconciler: ReconcileDependencies = {
    deps: { ...aws, table, deadline, kafka: pool.use, warn },
    readAlarms,
    tell: (deployment, input) =>
      new Pager({ deployment, table, publish, now: Date.now, newId: randomUUID }).tell(input, Date.now() + PAGING_MS),
  };
  const [answer] = await Promise.all([
    remediate(reconciler, event).finally(() => pool.close()),
    relay(event).catch((error) => warn('An alarm could not be relayed', error)),
  ]);
  return answer;
}

/** The alarms' topic also carries what is not a rule's. */
async function relay(event: unknown): Promise<void> {
  for (const { Sns } of (event as Partial<SNSEvent> | null)?.Records ?? []) {
    const deployment = await readDeployment(table);
    await relayRecovery(Sns, deployment, publish);
    await answerTrial(Sns, deployment, table, publish);
  }
}
