// One group in one sample, and one partition of it: what every step of diagnosis works on.

import type { Rule } from '../model/config';
import type { Group, Member, Service } from '../model/snapshot';
import type { Waits } from './habits/waits';
import type { GroupPast, Membership } from './history';
import type { PartitionLog } from './partition-log';
import type { SampleContext } from './sample-context';
import type { Timing } from './timing';

export interface GroupSample {
  readonly sample: SampleContext;
  readonly rule: Rule;
  readonly timing: Timing;
  readonly group: Group;
  readonly service: Service | undefined;
  readonly past: GroupPast | undefined;
  readonly membership: Members;
  readonly inIncident: boolean;
  /** Set for a share group. Its lag goes by `reported`, which wavers, and the rest by `group.committed`, which does not. */
  readonly share?: {
    readonly reported: Group['committed'];
    readonly holders: ReadonlyMap<string, readonly (readonly Member[])[]>;
  };
}

export interface Members extends Membership {
  /** Hashes of their ids, in order. */
  readonly members: readonly number[];
}

/** Where a group stands on one partition. */
export interface Position {
  readonly topic: string;
  readonly partition: number;
  readonly log: PartitionLog;
  readonly owner: Member | undefined;
  readonly committed: bigint | undefined;
  /** The commit at the last reading, if it was on this same log, and when that was first seen. */
  readonly previous: bigint | undefined;
  readonly previousMovedAt: number;
  readonly movedAt: number;
  readonly lag: bigint;
  /** Records held by a member with no commit. */
  readonly waiting: bigint;
  /** The lag, or where there is no usable commit, what has arrived while we watched. */
  readonly unread: number;
  /** The age of the oldest unread record. Null when nothing is known of it yet. */
  readonly ageMs: number | null;
  /** The same, were the first unread offset a transaction marker. Judgement goes by this one. */
  readonly sureAgeMs: number;
  /** Set when the age is an estimate. */
  readonly probeAt: number | undefined;
  /** In a share group: its oldest unacknowledged offset, and how many members hold it. `owner` is one of them. */
  readonly startOffset?: bigint;
  readonly holders?: number;
}

/** The same, set against its habits. */
export interface Row extends Position {
  /** `sureAgeMs` beyond any deliberate delay. */
  readonly dueAgeMs: number;
  readonly delayMs: number;
  /** How long the commit has stood still with records due. */
  readonly waitedMs: number;
  readonly waits: Waits;
  readonly usualWaitMs: number;
  /** The time between its commits: its own, or the group's if that is longer. */
  readonly intervalMs: number;
  /** The age that records reach when all is well. */
  readonly allowedMs: number;
  /** All that is unread came at once, on a topic whose consumers stop short of the end. */
  readonly mayBeAborted: boolean;
}

export function isRebalancing({ state, members }: Group): boolean {
  return members.length > 0 && state !== 'Stable';
}

/** The offset that Kafka's tools show for the group. */
export function offsetOf(row: Position): bigint | undefined {
  return row.startOffset ?? row.committed;
}

/** The member that alone answers for a partition. */
export function soleOwner(row: Position): Member | undefined {
  return (row.holders ?? 1) > 1 ? undefined : row.owner;
}

export function hasMoved(row: Position): boolean {
  return row.committed !== undefined && row.movedAt !== row.previousMovedAt;
}
