// What a configuration uses in a month in which no incident is open.

import { SHARD_METRICS, STOP_METRICS } from '../../../functions/metrics/names';
import { hasNotifier } from '../../../functions/model/channels';
import type { ClusterConfig, Config, Rule } from '../../../functions/model/config';
import { watchingRules } from '../../../functions/model/matching';
import { MINUTE } from '../../../functions/model/time';
import { type Blueprint, FUNCTIONS } from '../../../infra/blueprint/blueprint';
import { MINUTES_IN_MONTH, type Usage } from './prices';

/** What a configuration does not say. */
export interface Estate {
  /** How many groups each pattern rule matches, unless it has `expectedGroups`. */
  readonly groupsPerPattern: number;
  readonly partitionsPerGroup: number;
}

/** Lag, LagGrowth, TimeLag and Severity. */
const METRICS_PER_SERIES = 4;
const METRICS_PER_REQUEST = 1000;

/** One round of one shard. docs/cost.md says where each figure comes from. */
const ROUND = {
  seconds: { fixed: 0.5, perOffset: 0.00001 },
  writeUnits: { fixed: 10, perGroup: 0.27 },
  readUnits: { fixed: 8, perGroup: 0.065 },
  logBytes: 1000,
};

/** One scheduled run of the remediator that finds nothing to do. The notifier's reads less, and is priced the same. */
const TICK = { seconds: 0.2, readUnits: 5, logBytes: 500 };

export function estimateUsage(config: Config, { alarms }: Blueprint, estate: Estate): Usage {
  const highResolutionAlarms = alarms.filter(({ periodSeconds }) => periodSeconds < 60).length;
  const fixed: Usage = {
    metrics: Object.keys(STOP_METRICS).length,
    alarms: alarms.length - highResolutionAlarms,
    highResolutionAlarms,
    dashboards: 1,
    keys: 1,
    ...tickUsage('remediator'),
  };
  const sampling = Object.values(config.clusters).map((cluster) =>
    samplerUsage(cluster, watchingRules(config, cluster.name), estate),
  );
  return total([fixed, ...sampling, hasNotifier(config) ? tickUsage('notifier') : {}]);
}

function tickUsage(kind: 'remediator' | 'notifier'): Usage {
  return {
    lambdaRequests: MINUTES_IN_MONTH,
    lambdaGigabyteSeconds: (MINUTES_IN_MONTH * TICK.seconds * FUNCTIONS[kind].memoryMb) / 1024,
    tableReads: MINUTES_IN_MONTH * TICK.readUnits,
    logGigabytes: (MINUTES_IN_MONTH * TICK.logBytes) / 2 ** 30,
  };
}

function samplerUsage({ shards, sampleEveryMs }: ClusterConfig, rules: readonly Rule[], estate: Estate): Usage {
  const groups = rules.reduce(
    (sum, rule) => sum + (rule.pattern ? (rule.expectedGroups ?? estate.groupsPerPattern) : 1),
    0,
  );
  const perRound = ({ fixed = 0, perGroup = 0, perOffset = 0 }): number =>
    fixed + (groups / shards) * (perGroup + perOffset * estate.partitionsPerGroup);
  const rounds = (shards * MINUTES_IN_MONTH * MINUTE) / sampleEveryMs;
  const invocations = Math.min(rounds, shards * MINUTES_IN_MONTH);
  // An invocation that takes several samples is billed for the waits between them too.
  const seconds = perRound(ROUND.seconds) + Math.max(0, MINUTE - sampleEveryMs) / 1000;
  // Blind and Actions are the cluster's. The others are each shard's.
  const ownMetrics = 2 + shards * (Object.keys(SHARD_METRICS).length - 1);
  const metrics = rules.reduce((sum, rule) => sum + metricsOf(rule, estate), ownMetrics);
  return {
    metrics,
    metricRequests: rounds * Math.ceil(metrics / shards / METRICS_PER_REQUEST),
    lambdaRequests: invocations,
    lambdaGigabyteSeconds: (invocations * seconds * FUNCTIONS.sampler.memoryMb) / 1024,
    tableWrites: rounds * perRound(ROUND.writeUnits),
    tableReads: rounds * perRound(ROUND.readUnits),
    logGigabytes: (rounds * ROUND.logBytes) / 2 ** 30,
  };
}

function metricsOf(
  { pattern, metrics, expectedGroups }: Rule,
  { groupsPerPattern, partitionsPerGroup }: Estate,
): number {
  const perGroup = METRICS_PER_SERIES + (metrics === 'partitions' ? partitionsPerGroup : 0);
  if (!pattern) return perGroup;
  return METRICS_PER_SERIES + (metrics === 'rule' ? 0 : (expectedGroups ?? groupsPerPattern) * perGroup);
}

function total(parts: readonly Usage[]): Usage {
  const sums = new Map<string, number>();
  for (const [key, quantity] of parts.flatMap(Object.entries)) sums.set(key, (sums.get(key) ?? 0) + quantity);
  return Object.fromEntries(sums);
}
