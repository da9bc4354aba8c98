// The function behind the stack's custom resources. It runs outside the VPC, since CloudFormation takes replies in S3.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { CloudFormationClient, DescribeStacksCommand } from '@aws-sdk/client-cloudformation';
import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { InvokeCommand, LambdaClient } from '@aws-sdk/client-lambda';
import type { CloudFormationCustomResourceEvent } from 'aws-lambda';
import { awsClient } from './aws/client';
import { logger } from './aws/logger';
import { RULES_FILE } from './config/deferred';
import { runStep } from './deploy/guard';
import type { NotificationLogsInvoke, NotificationLogsResponse } from './deploy/notification-logs-request';
import { reply } from './deploy/reply';
import type { StepProperties } from './deploy/step';
import { type Deployment, functionName } from './model/deployment';
import type { RestoreInvoke, RestoreResponse } from './model/payloads';
import { DynamoTable } from './store/dynamo-table';

/** Longer than the remediator may run. */
const RESTORE_TIMEOUT_MS = 150_000;
/** Longer than it goes on sending. */
const CONVERSATIONS_TIMEOUT_MS = 35_000;

export async function handler(event: CloudFormationCustomResourceEvent<StepProperties>): Promise<void> {
  let failure: Error | undefined;
  try {
    await runStep(event.RequestType, event.ResourceProperties, {
      table: new DynamoTable(awsClient(DynamoDBClient), process.env.LAGWARDEN_TABLE as string),
      rules: readFileSync(join(__dirname, RULES_FILE), 'utf8'),
      restore,
      askAboutNotificationLogs,
      isRollingBack: () => isRollingBack(event.StackId),
      now: Date.now,
      sleep,
    });
  } catch (error) {
    failure = error as Error;
    logger.error('The deploy is refused', { step: event.ResourceProperties.Step, error });
  }
  await reply(event, failure);
}

function restore(deployment: Deployment, targets: readonly string[] | undefined): Promise<RestoreResponse> {
  const payload: RestoreInvoke = { restore: { targets }, requestedBy: 'deploy' };
  return invokeRemediator(deployment, payload, RESTORE_TIMEOUT_MS);
}

function askAboutNotificationLogs(
  deployment: Deployment,
  request: NotificationLogsInvoke,
): Promise<NotificationLogsResponse> {
  return invokeRemediator(deployment, request, CONVERSATIONS_TIMEOUT_MS);
}

async function invokeRemediator<Answer>({ config }: Deployment, payload: object, timeoutMs: number): Promise<Answer> {
  const lambda = awsClient(LambdaClient, { requestTimeoutMs: timeoutMs, maxAttempts: 1 });
  const { FunctionError, Payload } = await lambda.send(
    new InvokeCommand({ FunctionName: functionName(config.name, 'remediator'), Payload: JSON.stringify(payload) }),
  );
  const answer = JSON.parse(Payload?.transformToString() ?? '{}');
  if (FunctionError) throw new Error(answer.errorMessage ?? FunctionError);
  logger.info('The remediator has answered', { payload, ...answer });
  return answer;
}

async function isRollingBack(StackName: string): Promise<boolean> {
  const { Stacks } = await awsClient(CloudFormationClient).send(new DescribeStacksCommand({ StackName }));
  return /ROLLBACK.*_IN_PROGRESS$/.test(Stacks?.[0]?.StackStatus ?? '');
}
