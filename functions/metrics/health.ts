// What a round tells CloudWatch about Lagwarden itself.

import type { Config } from '../model/config';
import { type Ledger, underWay } from '../model/ledger';
import { ruleFor } from '../model/matching';
import type { ClusterStatus } from '../model/status';
import type { Metric } from './groups';
import {
  ACTIONS_METRIC,
  clusterDimensions,
  deploymentDimensions,
  SHARD_METRICS,
  STOP_METRICS,
  shardDimensions,
} from './names';

/** For a stop whose rule is gone: nothing is going to end it in the ordinary way. */
const UNRULED_STOP_MS = 5 * 60_000;

export function healthMetrics(
  config: Config,
  status: ClusterStatus,
  round: { readonly shard: number; readonly durationMs: number; readonly actionsStarted: number },
): Metric[] {
  const ofShard = shardDimensions(config.name, status.cluster, round.shard);
  const ofCluster = clusterDimensions(config.name, status.cluster);
  const unreadable = status.gaps.reduce((sum, { count }) => sum + count, 0);
  return [
    { name: SHARD_METRICS.heartbeat, dimensions: ofShard, value: 1 },
    { name: SHARD_METRICS.duration, dimensions: ofShard, value: round.durationMs / 1000 },
    { name: SHARD_METRICS.unreadable, dimensions: ofShard, value: unreadable },
    { name: SHARD_METRICS.blind, dimensions: ofCluster, value: Number(status.alarm) },
    { name: ACTIONS_METRIC, dimensions: ofCluster, value: round.actionsStarted },
  ];
}

/** From the ledgers alone, so it needs neither Kafka nor a rule that still names the target. */
export function stopMetrics(config: Config, ledgers: Iterable<Ledger>, now: number): Metric[] {
  const stops = [...ledgers].flatMap((ledger) => {
    const action = underWay(ledger);
    if (action?.heldSince === undefined) return [];
    const limitMs = ruleFor(config, action.cluster, action.group)?.timeouts.holdMs ?? UNRULED_STOP_MS;
    return [{ ageMs: now - action.heldSince, limitMs }];
  });
  const dimensions = deploymentDimensions(config.name);
  return [
    { name: STOP_METRICS.age, dimensions, value: Math.max(0, ...stops.map(({ ageMs }) => ageMs)) / 1000 },
    { name: STOP_METRICS.overdue, dimensions, value: stops.filter(({ ageMs, limitMs }) => ageMs > limitMs).length },
  ];
}
