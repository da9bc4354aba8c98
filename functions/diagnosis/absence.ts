// A group that cannot be read, or is no longer there. Neither is ever a recovery.

import type { Rule } from '../model/config';
import { MARKER } from '../model/lag';
import type { Group, OffsetRange } from '../model/snapshot';
import { clock } from '../wording/figures';
import type { GroupHistory, GroupPast, Verdict } from './history';
import { newIncident } from './incident';
import { PartitionLog } from './partition-log';
import type { SampleContext } from './sample-context';
import { EVIDENCE } from './thresholds';

/** Keeps its incident and its severity. */
export function blind(known: GroupHistory | undefined, why: string, now: number): GroupHistory {
  const last = known?.verdict;
  const since = last?.diagnosis === 'unknown' ? last.since : now;
  const verdict: Verdict = {
    diagnosis: 'unknown',
    summary: why,
    since,
    severity: last?.severity ?? 0,
    growth: 0,
    incident: last?.incident,
  };
  return { ...known, verdict, blindSince: known?.blindSince ?? now };
}

/** Undefined when nobody will miss it: only a pattern matched it, and it had no backlog. */
export function vanished(
  id: string,
  known: GroupHistory,
  rule: Rule,
  { now, snapshot }: SampleContext,
): GroupHistory | undefined {
  const { past, verdict: last } = known;
  const hadBacklog = past?.active && !past.dismissed && past.points.at(-1)?.troubled;
  if (!last.incident && (rule.pattern ? !hadBacklog : !past || past.dismissed)) return undefined;

  const goneSince = known.goneSince ?? now;
  if (now - goneSince < EVIDENCE.missingGroupWindows * rule.windowMs)
    return { ...blind(known, 'Its offsets are missing from this sample.', now), goneSince };
  const verdict: Verdict = {
    diagnosis: 'offsets-lost',
    summary: `Kafka has not had the group's committed offsets since ${clock(goneSince)}: they expired or were deleted. When it next starts, auto.offset.reset decides where.`,
    since: last.diagnosis === 'offsets-lost' ? last.since : now,
    severity: 2,
    growth: 0,
    incident: last.incident ?? newIncident(snapshot.cluster, id, now),
  };
  return { ...known, verdict, goneSince };
}

/** Topics that the group was reading at the last reading, and where a partition has since lost its commit. */
export function droppedTopics(past: GroupPast | undefined, group: Group): string[] {
  return [...(past?.cursors ?? [])]
    .filter(([topic, { leftover, committed }]) => {
      const commits = group.committed.get(topic);
      return !leftover && committed.some((was, partition) => was !== undefined && commits?.[partition] === undefined);
    })
    .map(([topic]) => topic);
}

export function hasCommits({ committed }: Group): boolean {
  return [...committed.values()].some((commits) => commits.some((offset) => offset !== undefined));
}

/** What the group had left unread for `waitedMs` at the last reading, on those of these topics that are the same logs now. */
export function oldBacklog(
  past: GroupPast,
  topics: Iterable<string>,
  sample: SampleContext,
  waitedMs: number,
): OffsetRange[] {
  return [...topics].flatMap((topic) =>
    (past.cursors.get(topic)?.committed ?? []).flatMap((from, partition) => {
      const log = sample.logs.get(topic)?.[partition];
      if (from === undefined || !(log instanceof PartitionLog) || log.column.since > past.readAt) return [];
      const to = log.endAt(past.readAt - waitedMs);
      return to - from > MARKER ? [{ topic, partition, from, to }] : [];
    }),
  );
}
