// What judgement concludes. Times are epoch milliseconds, rates are records a second, and null is unknown.

import type { Diagnosis } from './config';
import type { Commit, GroupType, OffsetRange, PlacedMember, Service } from './snapshot';

/** 0 fine, 1 incident, 2 data at risk. */
export type Severity = 0 | 1 | 2;

/** One shard's view of a cluster. */
export interface ClusterStatus {
  readonly cluster: string;
  readonly time: number;
  /** Something has been unreadable for long enough to call people. */
  readonly alarm: boolean;
  /** Since when brokers have been failing. Every action waits while this is set. */
  readonly outageSince?: number;
  readonly gaps: readonly Gap[];
  readonly groups: readonly GroupStatus[];
}

/** What could not be read, counted by cause. */
export interface Gap {
  readonly what: 'broker' | 'group' | 'partition';
  readonly error: string;
  readonly count: number;
  readonly examples: readonly string[];
}

export interface GroupStatus {
  readonly cluster: string;
  readonly group: string;
  /** The id of the rule that matched. */
  readonly rule: string;
  readonly time: number;
  readonly diagnosis: Diagnosis;
  /** What lies beneath `retention-risk` or `data-loss`. */
  readonly cause?: Diagnosis;
  /** The diagnosis with its evidence, in a sentence or two. It holds users' names as they are. */
  readonly summary: string;
  /** When this diagnosis was first given. */
  readonly since: number;
  readonly severity: Severity;
  /** Open now, or closed by this very sample. */
  readonly incident?: Incident;

  readonly lag: bigint | null;
  /** The sustained rise of lag over the rule's window. */
  readonly growth: number | null;
  /** The age of the oldest unread record. */
  readonly timeLagSeconds: number | null;
  /** Set when the backlog is older than our history. */
  readonly timeLagEstimated: boolean;
  /** Records on held partitions that have no commit. They are not lag. */
  readonly waiting: bigint;
  /** Null when the backlog is not shrinking. */
  readonly secondsToDrain: number | null;
  /** Null when retention is not known to be gaining on the group. */
  readonly secondsToLoss: number | null;
  readonly input: number | null;
  readonly output: number | null;
  /** Input since the sample before, which shows a change that `input` still averages away. */
  readonly latestInput?: number;
  /** With `scale.early`: the highest input between two samples of the last window. */
  readonly peakInput?: number;
  /** The learned or declared time between commits. */
  readonly commitEverySeconds: number;

  readonly type: GroupType;
  readonly state: string;
  readonly members: number;
  readonly service?: Service;
  readonly coverage: { readonly read: number; readonly total: number };
  readonly topics: readonly TopicStatus[];
  /** The partitions that the diagnosis is about, then the furthest behind. Capped, and empty while all is well. */
  readonly partitions: readonly PartitionStatus[];
  /** Recent lag, oldest first, as [time, lag]. */
  readonly trend: readonly (readonly [number, number | null])[];

  /** What one member reads when it has work all the time. Known only while there is a backlog. */
  readonly memberCapacity: number | null;
  /** Partitions that may get records and have no usable commit: after a rebalance `auto.offset.reset` would decide. */
  readonly unanchored: number;
  /** The first of those, or else the first that is safe through a rebalance but not through a stop. */
  readonly resetRisk?: ResetRisk;
  /** Were the group stopped now: where retention would first take an unread record that may not be dropped. */
  readonly expiry?: { readonly topic: string; readonly partition: number; readonly inMs: number };
  /** The backlog was made by moving offsets back. */
  readonly backfill: boolean;
  /** In an incident: the age of the oldest unread record, beyond every habit. */
  readonly lateSeconds?: number;
  /** With `scale.early`: when its present spell of being behind began. */
  readonly behindSince?: number;
  /** Lesser troubles on other partitions. `summary` tells of them too. */
  readonly otherCauses?: readonly Diagnosis[];
  /** The stuck partitions are not known to have been committed more often than now, or the tasks need more time. */
  readonly restartObstacle?: 'unproven' | 'just-started';
  /** The one partition that stands still while others are committed, where its consumers block or crash. */
  readonly badRecord?: Commit & { readonly since: number };
  /** Records are read at one age, as behind a deliberate delay that has not been learned yet. */
  readonly mayBeDelayed?: boolean;
  /** Absent where each topic is dealt out alone to all the members. */
  readonly assignment?: 'across-topics' | 'member-per-topic';
  /** Input has outgrown the members, on evidence that is sure enough for `scale.early`. There may be no incident yet. */
  readonly surge?: boolean;
  /** What has been learned of the group, in words. */
  readonly habits?: readonly string[];
  /** Why the figures say nothing new about the group just now. */
  readonly disturbed?: 'our-action' | 'deployment' | 'outage';
  /** This sample could not be judged, so the diagnosis is an earlier sample's. Nothing starts on it. */
  readonly carriedOver?: boolean;
}

export interface TopicStatus {
  readonly topic: string;
  readonly partitions: number;
  readonly lag: bigint | null;
  readonly timeLagSeconds: number | null;
  readonly input: number | null;
  readonly output: number | null;
  /** How many members hold its partitions, where each member reads one topic. */
  readonly members?: number;
  /** The part of `lag` that more tasks would not drain: it is stuck, or not yet due. */
  readonly undrainable?: number;
  /** The input of its busiest partition. */
  readonly busiestInput?: number;
  /** While it is behind: its age beyond the commit interval, now and a window from now at the present pace. */
  readonly late?: { readonly seconds: number; readonly inAWindowSeconds: number };
  /** Old offsets on a topic that the group no longer reads. It counts towards no total. */
  readonly leftover?: boolean;
  readonly compacted?: boolean;
}

export interface PartitionStatus {
  readonly topic: string;
  readonly partition: number;
  readonly committed: bigint | null;
  readonly start: bigint;
  readonly end: bigint;
  readonly stable: bigint;
  readonly lag: bigint;
  readonly timeLagSeconds: number | null;
  readonly input: number | null;
  readonly output: number | null;
  /** Since when the commit has stood still with records waiting. */
  readonly stillSince?: number;
  readonly member?: PlacedMember;
}

/** `closed` is by hand. */
export type Ending = 'drained' | 'skipped' | 'lost' | 'closed';

export interface Incident {
  /** The same from opening to close. */
  readonly id: string;
  /** When the group began to fall behind, as far as we saw. */
  readonly beganAt: number;
  readonly openedAt: number;
  /** The facts from before it began. */
  readonly usual: { readonly input: number | null; readonly members: number; readonly tasks: number | null };
  /** What retention took before it was read. */
  readonly lost: readonly OffsetRange[];
  /** When someone else last set the task count since it opened. */
  readonly resizedAt?: number;
  readonly closed?: { readonly at: number; readonly ending: Ending };
}

export interface ResetRisk {
  readonly topic: string;
  readonly partition: number;
  readonly commit: 'none' | 'below-start' | 'past-end';
  readonly empty: boolean;
  /** How long the partition is known to have had no record. */
  readonly quietMs: number;
}

/** Null is unknown, and is not published. */
export interface Figures {
  readonly lag: number | null;
  readonly growth: number | null;
  readonly timeLagSeconds: number | null;
  readonly severity: Severity | null;
}

/** The worst values among one shard's groups of a pattern rule. Shards learn each other's from the table. */
export interface PatternFigures extends Figures {
  readonly rule: string;
  /** The worst first. */
  readonly incidents: readonly (Figures & { readonly group: string })[];
}

/** Data at risk is treated as its cause is. */
export function causeOf(status: GroupStatus): Diagnosis {
  return status.cause ?? status.diagnosis;
}
