// One round for one shard: read, judge, store, publish.

import { logger } from '../aws/logger';
import { assess } from '../diagnosis/assess';
import { lagMetrics, type Metric, type OtherShards } from '../metrics/groups';
import { healthMetrics, stopMetrics } from '../metrics/health';
import { patternFigures } from '../metrics/patterns';
import type { OpenReceiver } from '../metrics/prometheus/receiver';
import type { PublishMetrics } from '../metrics/publisher';
import type { ClusterConfig, Config } from '../model/config';
import type { Ledger } from '../model/ledger';
import { watchingRules } from '../model/matching';
import type { Snapshot } from '../model/snapshot';
import { readCloseRequests } from '../store/controls';
import { readLedgers } from '../store/ledgers';
import { type Manifest, readManifests, type ShardId, type ShardSummary, sameShard } from '../store/manifest';
import { isInShard, loadShardState, type ShardState, saveShardState } from '../store/shard-state';
import { inForce, type ShardStatus } from '../store/statuses';
import type { Table } from '../store/table';
import type { ReadClients } from '../targets/drivers';
import { archiveClosed, recordIncidents } from './incident-records';
import { blindSnapshot, type OpenKafka, readKafka, readTargets, servicesByGroup } from './readings';
import { sendToPrometheus } from './remote-write';
import { removeRetiredShards } from './retired-shards';
import { type SignalSurge, signalIfSurging } from './surge-signal';

/** Of a round's time, how much Kafka and the targets may take. The rest is for judging, storing and publishing. */
const KAFKA_SHARE = 0.7;
const TARGETS_SHARE = 0.3;

export interface SamplerDependencies {
  readonly table: Table;
  readonly openKafka: OpenKafka;
  readonly targets: ReadClients;
  readonly publish: PublishMetrics;
  readonly signalSurge: SignalSurge;
  readonly openReceiver: OpenReceiver;
  readonly now: () => number;
}

export interface SamplingPass {
  readonly config: Config;
  readonly cluster: ClusterConfig;
  readonly shard: number;
  readonly deadline: number;
}

interface Sample {
  readonly snapshot: Snapshot;
  readonly status: ShardStatus;
  readonly metrics: readonly Metric[];
  readonly ledgers: ReadonlyMap<string, Ledger>;
  readonly manifests: readonly Manifest[];
}

export class ShardSampler {
  /** The state last stored. A warm function that gets the same shard again need not read it back. */
  private warm?: ShardState;

  constructor(private readonly deps: SamplerDependencies) {}

  /** Undefined when another sampler of the same shard got in between: its round counts instead. */
  async round(round: SamplingPass): Promise<ShardStatus | undefined> {
    const { table, publish, signalSurge, now } = this.deps;
    const { config, cluster } = round;
    const startedAt = now();
    let sample: Sample | undefined;
    try {
      sample = await this.sample(round, startedAt);
    } finally {
      // A stopped service must reach the watchdog whatever else went wrong.
      const ledgers = sample?.ledgers ?? (await readLedgers(table));
      const published = publish({
        namespace: config.metricNamespace,
        time: sample?.status.time ?? startedAt,
        highResolution: cluster.sampleEveryMs < 60_000,
        metrics: [...stopMetrics(config, ledgers.values(), now()), ...(sample?.metrics ?? [])],
      });
      // Side by side, so that neither service holds up the other's news.
      const signalled = sample && signalIfSurging(signalSurge, config, sample.status);
      // Prometheus comes last, so that nothing waits for it.
      await published.finally(() => signalled).finally(() => sample && sendToPrometheus(this.deps, round, sample));
    }
    if (sample && round.shard === 0) await removeRetiredShards(table, config, sample.manifests, startedAt);
    return sample?.status;
  }

  private async sample(
    { config, cluster, shard, deadline }: SamplingPass,
    startedAt: number,
  ): Promise<Sample | undefined> {
    const { table, openKafka, targets, now } = this.deps;
    const id: ShardId = { cluster: cluster.name, shard, shards: cluster.shards };
    const manifests = await readManifests(table);
    const before = await this.load(manifests.find((manifest) => sameShard(manifest.id, id)) ?? { id, parts: {} });
    if (!before) return undefined;

    const left = deadline - now();
    const open = () => openKafka(cluster, Math.round(now() + left * KAFKA_SHARE));
    const [snapshot, byTarget, unarchived] = await Promise.all([
      readKafka(open, config, id, before).catch((error: Error) => blindSnapshot(cluster, now(), error)),
      readTargets(targets, config, id, left * TARGETS_SHARE),
      archiveClosed(table, before.records),
    ]);
    const lastTime = before.manifest.summary?.time;
    // After the snapshot, so that every action that it could show is already on record.
    const [ledgers, requests] = await Promise.all([readLedgers(table), readCloseRequests(table)]);

    const { history, status: judged } = assess(before.history, snapshot, {
      config,
      shard,
      services: servicesByGroup(config, snapshot, byTarget),
      ledgers,
      closed: new Set(requests.map(({ incident }) => incident)),
    });
    const { records, recentlyClosed } = await recordIncidents(
      table,
      config,
      { ...before, records: unarchived },
      judged,
    );
    const status: ShardStatus = { ...judged, ...id, sampleEveryMs: cluster.sampleEveryMs, recentlyClosed };
    const summary = summaryOf(config, id, status);
    this.warm = await saveShardState(table, before.manifest, { history, records, status, summary });
    if (!this.warm) return undefined;

    const durationMs = now() - startedAt;
    const actionsStarted = countActions(ledgers, id, lastTime ?? status.time, status.time);
    const { groups, gaps } = status;
    const openIncidents = records.filter(({ latest }) => !latest.incident.closed).length;
    logger.info('Sampled', { ...id, groups: groups.length, openIncidents, gaps, durationMs });
    const metrics = [
      ...healthMetrics(config, status, { shard, durationMs, actionsStarted }),
      ...lagMetrics(config.groups, { snapshot, status, patterns: summary.patterns }, otherShards(manifests, id)),
    ];
    return { snapshot, status, metrics, ledgers, manifests };
  }

  private async load(manifest: Manifest): Promise<ShardState | undefined> {
    if (this.warm && this.warm.manifest.revision === manifest.revision) return this.warm;
    this.warm = undefined;
    return loadShardState(this.deps.table, manifest);
  }
}

function summaryOf(config: Config, id: ShardId, status: ShardStatus): ShardSummary {
  const patterns = watchingRules(config, id.cluster).filter((rule) => rule.pattern);
  return { ...id, time: status.time, patterns: patterns.map((rule) => patternFigures(rule, status)) };
}

function otherShards(manifests: readonly Manifest[], id: ShardId): OtherShards {
  const others = inForce(manifests).filter(
    ({ id: other }) => other.cluster === id.cluster && other.shards === id.shards && other.shard !== id.shard,
  );
  return { patterns: others.flatMap(({ summary }) => summary.patterns), complete: others.length === id.shards - 1 };
}

function countActions(ledgers: ReadonlyMap<string, Ledger>, id: ShardId, after: number, until: number): number {
  return [...ledgers.values()]
    .flatMap(({ actions }) => actions)
    .filter(({ startedAt, finished }) => startedAt > after && startedAt <= until && finished?.outcome !== 'refused')
    .filter(({ cluster, group }) => cluster === id.cluster && isInShard(group, id)).length;
}
