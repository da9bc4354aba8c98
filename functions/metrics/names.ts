// The metrics in which the sampler reports on itself. The construct builds the watchdog alarms from these.

import { dimensionValue } from '../model/names';

/** One value a round for each shard, with `shardDimensions`. */
export const SHARD_METRICS = {
  /** 1 for each round that was judged and stored, whether or not Kafka answered. */
  heartbeat: 'Heartbeat',
  /** 1 while something has been unreadable for long enough to call people, else 0. It has `clusterDimensions`. */
  blind: 'Blind',
  /** How many brokers, groups and partitions could not be read. */
  unreadable: 'Unreadable',
  /** Seconds from the start of a round until it was stored. */
  duration: 'SampleDuration',
} as const;

/** For all targets together, with `deploymentDimensions`. Both are 0 while nothing is stopped. */
export const STOP_METRICS = {
  /** Seconds for which the oldest stop has kept a target at zero. */
  age: 'HoldAge',
  /** How many stops have outlasted their own rule's limit. */
  overdue: 'HoldsOverdue',
} as const;

/** How many actions started since the round before, with `clusterDimensions`. */
export const ACTIONS_METRIC = 'Actions';

export function deploymentDimensions(name: string): Record<string, string> {
  return { Deployment: dimensionValue(name) };
}

export function clusterDimensions(name: string, cluster: string): Record<string, string> {
  return { ...deploymentDimensions(name), Cluster: dimensionValue(cluster) };
}

export function shardDimensions(name: string, cluster: string, shard: number): Record<string, string> {
  return { ...clusterDimensions(name, cluster), Shard: String(shard) };
}
