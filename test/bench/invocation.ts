// The sampler's whole round, as its handler wires it, with a full history behind it and a clock that we move.

import { CloudWatchClient } from '@aws-sdk/client-cloudwatch';
import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { ECSClient } from '@aws-sdk/client-ecs';
import { LambdaClient } from '@aws-sdk/client-lambda';
import { SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import type { History } from '../../functions/diagnosis/history';
import { PROBE } from '../../functions/diagnosis/thresholds';
import type { KafkaCluster } from '../../functions/kafka/cluster';
import { openCluster } from '../../functions/kafka/connect';
import { httpReceiver } from '../../functions/metrics/prometheus/receiver';
import { cloudWatchPublisher } from '../../functions/metrics/publisher';
import type { Config } from '../../functions/model/config';
import { hash } from '../../functions/model/hash';
import type { Snapshot } from '../../functions/model/snapshot';
import { keepYoungGenerationSmall } from '../../functions/sampling/heap';
import { ShardSampler } from '../../functions/sampling/shard-sampler';
import { readDeployment, writeDeployment } from '../../functions/store/deployment';
import { DynamoTable } from '../../functions/store/dynamo-table';
import { readRemoteWrite } from '../../functions/store/remote-writes';
import { EVERYTHING, snapshotOf } from '../kafka/reading';
import { offsetsIn } from './clients';
import { type Run, timed } from './contender';
import { withEpisodesEnded, withHabits } from './habits';
import { type Meter, MeteredAws } from './metered-aws';
import { Traffic } from './traffic';

const MINUTE = 60_000;
/** How long the sampler keeps end offsets, and a group's samples. */
const ENDS_MINUTES = 8 * 24 * 60;
const GROUP_MINUTES = 21;

export interface InvocationRun extends Run {
  readonly snapshotMs: number;
  readonly cpuMs: number;
  readonly peakBytes: number;
  readonly meter: Meter;
  readonly metrics: number;
  readonly storedBytes: number;
  readonly largestItem: number;
}

export async function invocation(config: Config): Promise<() => Promise<InvocationRun>> {
  keepYoungGenerationSmall();
  const aws = new MeteredAws();
  const table = new DynamoTable(new DynamoDBClient(aws.clientConfig), 'lagwarden');
  await writeDeployment(table, { config });
  const connection = { name: 'main', bootstrap: config.clusters.main.bootstrap };
  const traffic = new Traffic();
  let time = Date.now();
  /** While history is being filled, what stands in for the brokers. */
  let standIn: Snapshot | undefined;
  let reading = { snapshotMs: 0, trafficMs: 0, offsets: 0 };

  const openKafka = async (): Promise<KafkaCluster> => {
    const cluster = await openCluster(connection, Date.now() + 5 * MINUTE);
    const snapshot: KafkaCluster['snapshot'] = async (selection) => {
      const real = await timed(async () => standIn ?? cluster.snapshot(selection));
      const busy = await timed(async () => traffic.layOver(real.result, time));
      reading = { snapshotMs: real.ms, trafficMs: busy.ms, offsets: offsetsIn(real.result) };
      return busy.result;
    };
    return { ...cluster, snapshot };
  };
  const sampler = new ShardSampler({
    table,
    openKafka,
    targets: { ecs: new ECSClient(aws.clientConfig), lambda: new LambdaClient(aws.clientConfig) },
    publish: cloudWatchPublisher(new CloudWatchClient(aws.clientConfig)),
    openReceiver: httpReceiver(new SecretsManagerClient(aws.clientConfig)),
    now: () => time,
  });
  const round = async (minutesLater: number) => {
    // No two invocations start at the same millisecond of their minutes, and even times would cost less to store.
    time += minutesLater * MINUTE + (hash(String(time)) % 401) - 200;
    const { config } = await readDeployment(table);
    return sampler.round({ config, cluster: config.clusters.main, shard: 0, deadline: time + MINUTE });
  };
  const teach = (change: (history: History) => History): void => {
    sampler.warm = { ...sampler.warm, history: change(sampler.warm.history) };
  };
  const endEpisodes = (): void => teach((history) => withEpisodesEnded(history, time - MINUTE, time));

  // Only the samples that thinning would have kept, and the groups only for as long as they are remembered.
  standIn = { ...(await snapshotOf(connection, EVERYTHING)), groups: new Map() };
  for (let age = ENDS_MINUTES, step = 0; age > GROUP_MINUTES; age -= step) {
    await round(step);
    step = Math.max(1, Math.floor(0.75 * PROBE.toleranceShare * age));
  }
  standIn = await snapshotOf(connection, EVERYTHING);
  await round(1);
  teach((history) => withHabits(history, time - MINUTE));
  for (let minute = 0; minute < GROUP_MINUTES; minute++) {
    endEpisodes();
    await round(1);
  }
  standIn = undefined;

  return async () => {
    endEpisodes();
    aws.read();
    const cpuBefore = process.cpuUsage();
    const { ms, result } = await timed(() => round(1));
    const { user, system } = process.cpuUsage(cpuBefore);
    const unwell = result.groups.find(({ diagnosis }) => diagnosis !== 'healthy');
    if (unwell)
      throw new Error(`The estate should be healthy, but ${unwell.group} is ${unwell.diagnosis}: ${unwell.summary}`);
    const unlearned = result.groups.find(({ habits }) => !habits);
    if (unlearned) throw new Error(`Every group should have habits, but ${unlearned.group} has none.`);
    const meter = aws.read();
    const { failure } = config.prometheus ? await readRemoteWrite(table, result) : {};
    if (failure) throw new Error(`Not every series was sent: ${failure.error}`);
    const notOurs = meter.ms + reading.trafficMs;
    return {
      ms: ms - notOurs,
      cpuMs: (user + system) / 1000 - notOurs,
      snapshotMs: reading.snapshotMs,
      offsets: reading.offsets,
      peakBytes: process.resourceUsage().maxRSS * 1024,
      meter,
      metrics: aws.metrics.size,
      storedBytes: aws.storedBytes,
      largestItem: aws.largestItem,
    };
  };
}
