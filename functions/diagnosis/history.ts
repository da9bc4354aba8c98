// All that judgement remembers from one sample to the next. Times are epoch milliseconds.

import type { Diagnosis } from '../model/config';
import type { Group, ProbeRequest } from '../model/snapshot';
import type { GroupStatus, Incident, Severity } from '../model/status';
import type { EndOffsets } from './end-offsets';

export interface History {
  readonly ends: EndOffsets;
  readonly cluster: ClusterHistory;
  readonly groups: ReadonlyMap<string, GroupHistory>;
  /** Worst first. */
  readonly probes: readonly ProbeRequest[];
}

export interface ClusterHistory {
  /** The samples of the last window, and whether each had a gap. */
  readonly readings: readonly { readonly time: number; readonly gap: boolean; readonly failures?: Failures }[];
  readonly alarm: boolean;
  /** Set while the whole cluster must wait. */
  readonly outage?: Outage;
  /** The last time that anything more failed. */
  readonly grewAt?: number;
  readonly spread?: Spread;
}

/** How many of each could not be read in one sample, for another reason than a missing permission. */
export interface Failures {
  readonly brokers: number;
  readonly topics: number;
  readonly groups: number;
}

/** The last time that a broker failed, or several topics or groups did together. */
export interface Spread {
  readonly since: number;
  /** The last sample that still showed it. */
  readonly seenAt: number;
  /** What had failed already. */
  readonly before: Failures;
}

/** Of the whole cluster, or of what one group reads. It lasts through the catch-up. */
export interface Outage {
  readonly since: number;
  /** The start of the latest run of failed samples. */
  readonly failingSince?: number;
  readonly lastFailedAt: number;
  /** The last sample of a run that was long enough to raise the cluster's alarm. */
  readonly confirmedAt?: number;
  /** While brokers fail, groups that can be read open no incident until then. */
  readonly excusesUntil?: number;
}

export interface GroupHistory {
  readonly verdict: Verdict;
  /** Absent until the group has been read whole. */
  readonly past?: GroupPast;
  /** Since when the group has been unreadable or absent. */
  readonly blindSince?: number;
  /** Since when brokers that could all be asked have not known the group, or its commits. */
  readonly goneSince?: number;
  /** A failure has hidden the group or one of its partitions. */
  readonly outage?: Outage;
}

export interface Verdict {
  readonly diagnosis: Diagnosis;
  readonly cause?: Diagnosis;
  readonly summary: string;
  readonly since: number;
  readonly severity: Severity;
  readonly growth: number;
  readonly incident?: OpenIncident;
}

export interface OpenIncident extends Incident {
  /** Since when nothing has been wrong. */
  readonly clearSince?: number;
  readonly lastLossAt?: number;
  readonly skipped?: boolean;
  /** The task count at the last sample in which it was above zero. */
  readonly tasks?: number;
}

export interface GroupPast extends GroupFacts {
  readonly cursors: ReadonlyMap<string, Cursors>;
  /** Of the last 15 days, oldest first. It is the same array until one ends or expires. Absent when there is none. */
  readonly episodes?: readonly Episode[];
  /** About two windows, oldest first. */
  readonly points: readonly Point[];
  /** Recent commits, oldest first. Kept only while the group is in trouble, which is what keeps history small. */
  readonly trail: readonly { readonly time: number; readonly committed: Group['committed'] }[];
}

export interface GroupFacts extends Membership {
  readonly watchedSince: number;
  readonly readAt: number;
  /** Rates and growth start here: before it came a rewind, an action, a deployment or an outage. */
  readonly steadySince: number;
  /** It has been seen with partitions assigned, or committing. */
  readonly active: boolean;
  /** Closed by hand, and not seen committing since. */
  readonly dismissed: boolean;
  /** Samples, up to 2, in which it committed with no members. Consumers that assign partitions themselves do. */
  readonly memberlessCommits: number;
  /** Hashes of the members' ids. */
  readonly members: readonly number[];
  readonly epoch?: number;
  readonly membersChangedAt?: number;
  /** The last time that it was keeping up, and how it ran shortly before. */
  readonly calm?: { readonly at: number; readonly members: number; readonly tasks: number | null };
  /** The oldest that a commit leaves a record when all is well, once two windows have shown it. */
  readonly usualAgeMs?: number;
  /** The records below the log start at the last reading, so that an old loss is told from a new one. */
  readonly lost: number;
  /** When its present spell of being behind, or standing still, began. */
  readonly troubledSince?: number;
  readonly rewoundAt?: number;
  readonly overCeilingSince?: number;
  /** Since when some partition or other has been standing still in every sample. */
  readonly stillSince?: number;
  readonly deployment?: { readonly since: number; readonly seenAt: number };
  readonly memberCapacity?: number;
  readonly episode?: OpenEpisode;
  readonly suspect?: Suspect;
}

/** When members and tasks last came and went. Each time is that of the sample that showed it. */
export interface Membership {
  readonly joinedAt?: number;
  readonly leftAt?: number;
  /** The start of the latest stretch with members. */
  readonly presentSince?: number;
  readonly emptySince?: number;
  /** The service's running tasks, and when it last started any. */
  readonly running?: number;
  readonly tasksStartedAt?: number;
}

/** The commit that has stood still longest, and what has become of those who held it. */
export interface Suspect {
  readonly since: number;
  /** A hash of its owner's id. */
  readonly owner?: number;
  /** How often its owner has left and a new member has taken over, and when that last happened. */
  readonly replacements: number;
  readonly replacedAt?: number;
  /** How often a task has stopped unasked. */
  readonly exits: number;
}

export interface OpenEpisode {
  /** Absent for a service that should be running and has no members, which is never a habit. */
  readonly kind?: Episode['kind'];
  readonly start: number;
  readonly resumedAt?: number;
  readonly peakMs: number;
  /** Something else went wrong in it, so nothing is learned from it. */
  readonly mixed?: boolean;
  /** The backlog was there at first sight. */
  readonly found?: boolean;
  readonly rewinds: number;
  /** The largest backlog so far, and whether it has drained a little since. */
  readonly crest: { readonly at: number; readonly lag: number; readonly dipped: boolean };
  /** How often it has risen past an earlier crest, and the time between the last two. */
  readonly waves: number;
  readonly waveMs?: number;
}

/** One topic, as one group reads it. The arrays are indexed by partition number. */
export interface Cursors {
  readonly committed: readonly (bigint | undefined)[];
  /** The first sample that showed each commit, or its absence. */
  readonly movedAt: readonly number[];
  readonly seenMoving: boolean;
  readonly leftover: boolean;
  /**
   * By partition: how long records waited for each of its last commits, in whole seconds, newest first, at most eight.
   * Zero is a commit within one sample, and most lists are eight zeros. Absent in a history of the first release.
   */
  readonly waits?: readonly (readonly number[])[];
  readonly habits?: TopicHabits;
  /** Of a share group, whose `committed` is its progress. */
  readonly startOffsets?: readonly (bigint | null)[];
}

/** What is learned of how a group reads one topic. */
export interface TopicHabits {
  /** A commit has been seen at the very end of a log, so the consumers leave no transaction markers unread. */
  readonly reachesEnd?: true;
  /** A commit that was long in coming took in a single record. */
  readonly singly?: true;
  /** Records have been read soon after they arrived. */
  readonly prompt?: true;
  /** How long the consumers let each record wait on purpose. */
  readonly delayMs?: number;
  /** Since when commits have all come at about one age, the bounds on that age, and the extremes of input meanwhile. */
  readonly level?: {
    readonly since: number;
    readonly atLeastMs: number;
    readonly atMostMs: number;
    readonly slowest: number;
    readonly fastest: number;
  };
}

export const EPISODE_KINDS = ['backlog', 'paused', 'off', 'idle', 'hiccup', 'scaled'] as const;

/**
 * A time for which a group was late, and from which it recovered with no help. Every number is a whole second's.
 * `backlog`: it went on committing. `paused`: it had members, and none committed. `off`: it had none.
 * `idle`: it had none from before the first record arrived. `hiccup`: some partitions stood still for a short while.
 * `scaled`: a backlog that an action did not keep within `maxTimeLag`. Its habit wakes nobody, and is still acted on.
 */
export interface Episode {
  readonly kind: (typeof EPISODE_KINDS)[number];
  readonly start: number;
  /** When commits moved again. For a `backlog` it is the start. */
  readonly resumedAt: number;
  readonly end: number;
  /** The age that its oldest record reached. */
  readonly peakMs: number;
  /** The size of the habit that it belonged to, which keeps a slow worsening from being learned. Zero for none. */
  readonly usualMs: number;
}

/** One sample of a group. */
export interface Point {
  readonly time: number;
  readonly lag: number;
  /** Lag as each partition's last commit left it, which has no commit sawtooth. */
  readonly floor: number;
  /** The age of the oldest record that a commit left unread. */
  readonly floorAgeMs: number;
  /** The longest wait between two commits that ended in this sample, if a sample fell inside it. */
  readonly commitGapMs: number;
  readonly members: number;
  readonly tasks: number | null;
  /** Whether `floor` is new: something was committed, or is overdue. */
  readonly fresh: boolean;
  /** Whether the group rebalanced since the sample before, other than to take in more members than it had. */
  readonly churned: boolean;
  readonly rebalancing: boolean;
  /** Whether a partition was behind, or standing still with records waiting. */
  readonly troubled: boolean;
}

/** `carried` are groups that another history was judging. Their incidents stay open until this one can judge them. */
export function emptyHistory(carried: readonly GroupStatus[] = []): History {
  const groups = carried.map(({ group, diagnosis, cause, summary, since, severity, growth, incident }) => {
    const open = incident?.closed ? undefined : incident;
    return [
      group,
      { verdict: { diagnosis, cause, summary, since, severity, growth: growth ?? 0, incident: open } },
    ] as const;
  });
  return {
    ends: { topics: new Map(), frames: [] },
    cluster: { readings: [], alarm: false },
    groups: new Map(groups),
    probes: [],
  };
}

/** The ListOffsets probes that would sharpen the worst estimated ages. Their answers go in the next snapshot. */
export function wantedProbes(history: History, limit?: number): ProbeRequest[] {
  return history.probes.slice(0, limit);
}
