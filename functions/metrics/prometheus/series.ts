// What a round tells Prometheus. An unknown value has no series.

import type { Config } from '../../model/config';
import { lagOf } from '../../model/lag';
import type { SeriesChoice } from '../../model/prometheus';
import { type Group, isUnreadable, type Partition, type Snapshot } from '../../model/snapshot';
import type { ClusterStatus } from '../../model/status';
import { figuresOf } from '../patterns';

/** Each with its help text. Those that start with `kafka_` have kafka_exporter's names and labels. */
export const GAUGES = {
  kafka_consumergroup_lag: 'Records that a group has yet to read on a partition.',
  kafka_consumergroup_lag_sum: 'Records that a group has yet to read on a topic.',
  kafka_consumergroup_current_offset: "A group's committed offset on a partition.",
  kafka_consumergroup_current_offset_sum: "The sum of a group's committed offsets on a topic.",
  kafka_consumergroup_members: 'Members of a group.',
  kafka_topic_partitions: 'Partitions of a topic.',
  kafka_topic_partition_current_offset: "A partition's high watermark.",
  kafka_topic_partition_oldest_offset: "A partition's log start offset.",
  lagwarden_time_lag_seconds: "The age of a group's oldest unread record.",
  lagwarden_lag_growth: "Records by which a group's lag has risen over its rule's window.",
  lagwarden_severity: '0 is fine, 1 an incident, and 2 data at risk.',
  lagwarden_diagnosis: "1, with the group's diagnosis as a label.",
  lagwarden_time_to_data_loss_seconds: 'Until retention reaches unread records, while it is gaining on a group.',
  lagwarden_last_sample_timestamp_seconds: 'When a shard last sampled its cluster.',
  lagwarden_unreadable: 'Brokers, groups and partitions that a shard could not read.',
  lagwarden_shards: 'Shards that the cluster should have.',
} as const;
export type Gauge = keyof typeof GAUGES;

export type Label = readonly [name: string, value: string];

/** Null is unknown. */
type Value = number | null;

/** The series that share labels. A gauge that is a list has a series for each partition, with that label too. */
export interface SeriesSet {
  /** Sorted by name. */
  readonly labels: readonly Label[];
  readonly gauges: Readonly<Partial<Record<Gauge, Value | readonly Value[]>>>;
}

export interface JudgedSample {
  readonly config: Config;
  readonly snapshot: Snapshot;
  readonly status: ClusterStatus;
  readonly shard: number;
  /** The topics whose own series this shard writes. */
  readonly topics: readonly string[];
}

export function seriesOf({ config, snapshot, status, shard, topics }: JudgedSample, choice: SeriesChoice): SeriesSet[] {
  const sets: SeriesSet[] = [];
  const add = (own: Record<string, string>, gauges: SeriesSet['gauges']): void => {
    sets.push({ labels: Object.entries({ ...choice.labels, ...own }).sort(([a], [b]) => (a < b ? -1 : 1)), gauges });
  };
  const detailed = choice.series === 'partitions';
  const rules = new Map(config.groups.map((rule) => [rule.id, rule]));
  for (const judged of status.groups) {
    const [consumergroup, rule] = [judged.group, rules.get(judged.rule)];
    const group = readable(snapshot.groups.get(consumergroup));
    const figures = rule && figuresOf(judged, rule);
    add({ consumergroup, diagnosis: judged.diagnosis }, { lagwarden_diagnosis: 1 });
    add(
      { consumergroup },
      {
        kafka_consumergroup_members: group?.members.length,
        lagwarden_time_lag_seconds: figures?.timeLagSeconds,
        lagwarden_lag_growth: figures?.growth,
        lagwarden_severity: figures?.severity,
        lagwarden_time_to_data_loss_seconds: judged.secondsToLoss,
      },
    );
    for (const [topic, committed] of group?.committed ?? []) {
      const logs = snapshot.topics.get(topic)?.partitions;
      if (logs) add({ consumergroup, topic }, lagGauges(logs, committed, detailed));
    }
  }
  for (const topic of topics) add({ topic }, topicGauges(snapshot.topics.get(topic)?.partitions ?? [], detailed));
  add(
    { shard: String(shard) },
    {
      lagwarden_last_sample_timestamp_seconds: status.time / 1000,
      lagwarden_unreadable: status.gaps.reduce((sum, { count }) => sum + count, 0),
      lagwarden_shards: config.clusters[status.cluster]?.shards,
    },
  );
  return sets;
}

/** Kafka describes a group that it does not have as Dead. */
function readable(group: Group | undefined): Group | undefined {
  return group?.error || (group?.state === 'Dead' && group.committed.size === 0) ? undefined : group;
}

function lagGauges(
  logs: readonly Partition[],
  committed: readonly (bigint | undefined)[],
  detailed: boolean,
): SeriesSet['gauges'] {
  const offsets = logs.map((_, partition) =>
    committed[partition] === undefined ? null : Number(committed[partition]),
  );
  const lags = logs.map((log, partition) => {
    const offset = committed[partition];
    return offset === undefined || isUnreadable(log) ? null : Number(lagOf(log, offset));
  });
  // A sum that left out an unreadable partition would show an outage as less lag.
  const whole = lags.every((lag, partition) => lag !== null || offsets[partition] === null);
  return {
    kafka_consumergroup_lag_sum: whole ? sumOf(lags) : null,
    kafka_consumergroup_current_offset_sum: sumOf(offsets),
    kafka_consumergroup_lag: detailed ? lags : null,
    kafka_consumergroup_current_offset: detailed ? offsets : null,
  };
}

function sumOf(values: readonly Value[]): Value {
  return values.reduce((sum, value) => (value === null ? sum : (sum ?? 0) + value), null);
}

function topicGauges(logs: readonly Partition[], detailed: boolean): SeriesSet['gauges'] {
  const each = (offset: 'start' | 'end') => logs.map((log) => (isUnreadable(log) ? null : Number(log[offset])));
  return {
    // Where nothing of a topic could be read, the number of its partitions is a guess.
    kafka_topic_partitions: logs.every(isUnreadable) ? null : logs.length,
    kafka_topic_partition_current_offset: detailed ? each('end') : null,
    kafka_topic_partition_oldest_offset: detailed ? each('start') : null,
  };
}

/** Calls `visit` for each series of a set. */
export function eachSeries(
  { gauges }: SeriesSet,
  visit: (gauge: Gauge, value: number, partition?: number) => void,
): void {
  for (const [gauge, values] of Object.entries(gauges) as [Gauge, Value | Value[] | undefined][]) {
    if (typeof values === 'number') visit(gauge, values);
    else for (const [partition, value] of values?.entries() ?? []) if (value !== null) visit(gauge, value, partition);
  }
}

/** How many series healthy groups make, if each reads a topic of its own. */
export function seriesCount(
  { series }: SeriesChoice,
  size: { shards: number; groups: number; partitions: number },
): number {
  const [ofShard, ofGroup, ofTopic, ofPartition] = [3, 5, 3, series === 'partitions' ? 4 : 0];
  return size.shards * ofShard + size.groups * (ofGroup + ofTopic + size.partitions * ofPartition);
}
