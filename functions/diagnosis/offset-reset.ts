// A consumer that takes up a partition with no usable commit starts where `auto.offset.reset` says, which by default
// is the end. So any stop or rebalance can skip records. The sampler and each action's own look both judge by this.

import type { Rule, Timeouts } from '../model/config';
import type { LogOffsets } from '../model/snapshot';
import type { ResetRisk } from '../model/status';
import { duration } from '../wording/figures';
import { RETENTION } from './thresholds';

/** A stop leaves every partition unowned for minutes. A restart or a resize is a rebalance. */
export type Disruption = 'stop' | 'rebalance';

/** Undefined for a commit that a consumer can start from. */
export function unusable(committed: bigint | undefined, { start, end }: LogOffsets): ResetRisk['commit'] | undefined {
  if (committed === undefined) return 'none';
  if (committed > end) return 'past-end';
  return committed < start ? 'below-start' : undefined;
}

/** A log that is empty has had no record for as long as it keeps them. With no such time, only one never written shows it. */
export function quietIfEmpty({ start, end }: LogOffsets, retentionMs: number = Number.POSITIVE_INFINITY): number {
  if (end > start) return 0;
  if (Number.isFinite(retentionMs)) return retentionMs;
  return end === 0n ? RETENTION.idleMs : 0;
}

export function isDropTolerant(rule: Rule | undefined, topic: string): boolean {
  return rule?.actions.skip?.dropTolerant.includes(topic) ?? false;
}

export function blocks(risk: ResetRisk, rule: Rule | undefined, disruption: Disruption): boolean {
  const { topic, commit, empty, quietMs } = risk;
  // From the earliest offset the group would read the whole log again.
  if (commit === 'past-end' && !empty) return true;
  if (rule?.offsetReset === 'earliest') return false;
  if (commit === 'below-start' && !empty) return true;
  if (isDropTolerant(rule, topic)) return !empty && quietMs < (rule?.windowMs ?? 0);
  return disruption === 'stop' || quietMs < RETENTION.idleMs;
}

const FAULTS: Readonly<Record<ResetRisk['commit'], string>> = {
  none: 'has no commit',
  'below-start': 'has a commit below its log start',
  'past-end': 'has a commit past its log end',
};

export function describeRisk(group: string, { topic, partition, commit }: ResetRisk, disruption: Disruption): string {
  const cure =
    commit === 'past-end'
      ? "Stop the group and set that partition's offset"
      : 'Have the group commit there, or set offsetReset: earliest on its rule if its consumers use that';
  return `Partition ${partition} of ${topic} ${FAULTS[commit]} for ${group}, so after a ${disruption} auto.offset.reset could skip its records. ${cure}.`;
}

/** How long an action may keep a group from reading. */
export function longestStopMs({ holdMs, stopMs, startMs }: Timeouts): number {
  return Math.max(holdMs, stopMs + startMs);
}

export function describeExpiry(
  group: string,
  { topic, partition }: Pick<ResetRisk, 'topic' | 'partition'>,
  what: 'stop' | 'restart',
  lastsMs: number,
): string {
  return `Retention could reach unread records of ${group} on partition ${partition} of ${topic} within the ${duration(lastsMs / 1000)} that a ${what} may take. Raise that topic's retention first.`;
}
