// What the sampler depends on.

import { stopMetrics } from '../metrics/health';
import type { OpenReceiver } from '../metrics/prometheus/receiver';
import type { PublishMetrics } from '../metrics/publisher';
import { type ClusterConfig, type Config, scalesEarly } from '../model/config';
import { readLedgers } from '../store/ledgers';
import { readShards } from '../store/statuses';
import type { Table } from '../store/table';
import type { ReadClients } from '../targets/drivers';
import { readServices } from '../targets/read-drivers';
import { duration } from '../wording/figures';
import { attempt, type DoctorFinding, EXAMINATION_MS, examine, failed, ok, warning } from './finding';
import { checkClusters } from './kafka-checks';
import { checkKubernetes } from './kubernetes-checks';
import { checkPrometheus } from './prometheus-checks';

/** A schedule fires anywhere within its minute, and may miss one. */
const LATE_INTERVALS = 3;

interface Reach {
  readonly table: Table;
  readonly publish: PublishMetrics;
  readonly targets: ReadClients;
  readonly signalSurge: () => Promise<void>;
  readonly openReceiver: OpenReceiver;
}

export function examineSampler({
  table,
  publish,
  targets,
  signalSurge,
  openReceiver,
}: Reach): Promise<{ findings: DoctorFinding[] }> {
  const deadline = Date.now() + EXAMINATION_MS;
  return examine(table, ({ config }) => [
    attempt('aws', 'CloudWatch', deadline, () => checkPublishing(table, publish, config)),
    ...(config.groups.some(scalesEarly) ? [attempt('aws', 'SNS', deadline, () => checkSignal(signalSurge))] : []),
    ...readServices(
      config.groups.flatMap(({ target }) => target ?? []),
      targets,
    ).map((call) => attempt('aws', 'Reading targets', deadline, () => call.then(() => [], ignoreMissing))),
    ...checkClusters(config, 'sampler', deadline),
    ...checkPrometheus({ table, openReceiver }, config, deadline),
    ...checkKubernetes(config, 'sampler', deadline),
    ...Object.values(config.clusters).map((cluster) =>
      attempt('sampling', cluster.name, deadline, () => checkSampling(table, cluster)),
    ),
  ]);
}

/** With figures that every round publishes anyway, so that it makes no new series. */
async function checkPublishing(table: Table, publish: PublishMetrics, config: Config): Promise<DoctorFinding> {
  const time = Date.now();
  const metrics = stopMetrics(config, (await readLedgers(table)).values(), time);
  await publish({ namespace: config.metricNamespace, time, highResolution: false, metrics });
  return ok('aws', 'CloudWatch', 'It takes metrics.');
}

/** The remediator then does only what its schedule would within the minute. */
async function checkSignal(signalSurge: Reach['signalSurge']): Promise<DoctorFinding> {
  await signalSurge();
  return ok('aws', 'SNS', "It takes the sampler's word of a surge.");
}

async function checkSampling(table: Table, { name, shards, sampleEveryMs }: ClusterConfig): Promise<DoctorFinding> {
  const times = (await readShards(table))
    .filter((shard) => shard.cluster === name && shard.shards === shards)
    .map(({ time }) => time);
  const fix = "Check that the sampler's schedule is enabled, and read the sampler's log.";
  if (times.length < shards) {
    return warning(
      'sampling',
      name,
      'It has not been sampled whole yet.',
      `Just after a deploy, wait two minutes. ${fix}`,
    );
  }
  const ageMs = Date.now() - Math.min(...times);
  const message = `It was last sampled whole ${duration(ageMs / 1000)} ago.`;
  const late = ageMs > LATE_INTERVALS * Math.max(sampleEveryMs, 60_000);
  return late ? failed('sampling', name, message, fix) : ok('sampling', name, message);
}

/** The remediator's check of each target reports that. */
function ignoreMissing(error: Error): DoctorFinding[] {
  if (error.name !== 'Refusal') throw error;
  return [];
}
