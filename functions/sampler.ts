// Started by a schedule for each cluster and shard.

import { setTimeout as sleep } from 'node:timers/promises';
import { CloudWatchClient } from '@aws-sdk/client-cloudwatch';
import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { ECSClient } from '@aws-sdk/client-ecs';
import { LambdaClient } from '@aws-sdk/client-lambda';
import { SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { SNSClient } from '@aws-sdk/client-sns';
import type { Context } from 'aws-lambda';
import { awsClient } from './aws/client';
import { asksForDoctor } from './doctor/finding';
import { examineSampler } from './doctor/sampler-checks';
import { openCluster } from './kafka/connect';
import { connectionFor } from './kafka/secrets';
import { httpReceiver } from './metrics/prometheus/receiver';
import { cloudWatchPublisher } from './metrics/publisher';
import { keepYoungGenerationSmall } from './sampling/heap';
import { sampleMinute, shardIn } from './sampling/invocation';
import { type SamplerDependencies, ShardSampler } from './sampling/shard-sampler';
import { snsSurgeSignal } from './sampling/surge-signal';
import { readDeployment } from './store/deployment';
import { DynamoTable } from './store/dynamo-table';
import { kubernetesClient } from './targets/kubernetes/client';

/** Left for returning, before Lambda's own timeout. */
const SPARE_MS = 2_000;
/** For each of two tries, which must end before the next round is due. */
const SIGNAL_MS = 2_000;

const table = new DynamoTable(awsClient(DynamoDBClient), process.env.LAGWARDEN_TABLE ?? '');
const dependencies: SamplerDependencies = {
  table,
  openKafka: async (cluster, deadline) => openCluster(await connectionFor(cluster), deadline),
  targets: { ecs: awsClient(ECSClient), lambda: awsClient(LambdaClient), kubernetes: kubernetesClient() },
  publish: cloudWatchPublisher(awsClient(CloudWatchClient)),
  signalSurge: snsSurgeSignal(awsClient(SNSClient, { requestTimeoutMs: SIGNAL_MS, maxAttempts: 2 }), table),
  openReceiver: httpReceiver(awsClient(SecretsManagerClient)),
  now: Date.now,
};
const sampler = new ShardSampler(dependencies);
keepYoungGenerationSmall();

export async function handler(event: unknown, context: Context): Promise<unknown> {
  if (asksForDoctor(event)) return examineSampler(dependencies);
  const deadline = Date.now() + context.getRemainingTimeInMillis() - SPARE_MS;
  const readConfig = async () => (await readDeployment(table)).config;
  return sampleMinute(shardIn(event), { sampler, readConfig, deadline, now: Date.now, sleep });
}
