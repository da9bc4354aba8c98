// Sets each partition against what is usual for it and for its topic.

import { MARKER } from '../../model/lag';
import type { TopicHabits } from '../history';
import { type GroupSample, hasMoved, type Position, type Row } from '../row';
import { HABIT, PATIENCE } from '../thresholds';
import { allowedDelay, learnDelay } from './delay';
import { usualWait, type Waits, withCommit } from './waits';

export function learnTopic(
  subject: GroupSample,
  known: TopicHabits | undefined = {},
  moved: readonly Position[],
  all: readonly Position[],
): TopicHabits {
  if (moved.length === 0) return known;
  const readAt = subject.past?.readAt ?? 0;
  const awaited = moved.filter((one) => one.previousMovedAt < readAt && waitFor(subject, one, 0) > 0);
  const singly = awaited.length > 0 ? awaited.some(isOneRecordOn) : known.singly;
  const { delayMs, level, prompt } = learnDelay(subject, known, moved, all);
  const reachesEnd = known.reachesEnd || moved.some(({ lag }) => lag === 0n);
  return {
    ...(reachesEnd && { reachesEnd }),
    ...(singly && { singly }),
    ...(prompt && { prompt }),
    ...(delayMs !== undefined && { delayMs }),
    ...(level && { level }),
  };
}

export function withHabits(subject: GroupSample, position: Position, before: Waits, habits: TopicHabits): Row {
  const { sample, rule, timing, past } = subject;
  const { now } = sample;
  const delayMs = allowedDelay(subject, habits);
  const waits =
    past && hasMoved(position) && !wasInterrupted(subject, position)
      ? withCommit(before, waitFor(subject, position, delayMs), past.readAt, now, timing.window)
      : before;
  const usualWaitMs = rule.habits === false ? 0 : usualWait(waits);
  const intervalMs = Math.max(timing.shortInterval, rule.commitEveryMs ?? 0, usualWaitMs);
  const mayBeAborted = !habits.reachesEnd && position.movedAt < now && cameAtOnce(subject, position);
  const markers = mayBeAborted && position.unread <= PATIENCE.markerOffsets;
  const longRecords = habits.singly && usualWaitMs > PATIENCE.shortestWindows * timing.window;
  const ageMs = longRecords && habits.reachesEnd ? firstAge(now, position) : position.sureAgeMs;
  const dueAgeMs = markers ? 0 : Math.max(0, ageMs - delayMs);
  const queueMs = longRecords && !rule.maxTimeLagWritten ? HABIT.queueRecords * usualWaitMs : 0;
  // A spread would give each row a hidden class of its own.
  return Object.assign(position, {
    dueAgeMs,
    delayMs,
    waitedMs: Math.min(now - position.movedAt, dueAgeMs),
    waits,
    usualWaitMs,
    intervalMs,
    allowedMs: Math.max(intervalMs, queueMs),
    mayBeAborted,
  });
}

/** How long records waited for the commit that this sample shows. Zero unless the last sample saw them waiting. */
function waitFor({ sample, past }: GroupSample, position: Position, delayMs: number): number {
  const { previous, previousMovedAt, log } = position;
  const readAt = past?.readAt ?? 0;
  if (previousMovedAt >= readAt) return 0;
  // A commit that moves on by one has read a record. Before a longer step, the first offset may have been a marker.
  const first = (previous ?? log.endAt(previousMovedAt)) + (isOneRecordOn(position) ? 0n : MARKER);
  if (first >= log.endAt(readAt)) return 0;
  const since = Math.max(previousMovedAt, (log.arrival(first).time ?? 0) + delayMs);
  return since < readAt ? Math.min(sample.now, readAt + sample.sampleEveryMs) - since : 0;
}

/** Where commits step by one and reach the end, there are no markers, and a lag of one is a record. */
function firstAge(now: number, { log, lag }: Position): number {
  return lag > 0n ? now - (log.arrival(log.offsets.end - lag).time ?? now) : 0;
}

function isOneRecordOn({ committed, previous }: Position): boolean {
  return previous !== undefined && committed === previous + 1n;
}

/** A wait through a rebalance of members that stayed, a deployment or an action of ours says nothing of habit. */
function wasInterrupted({ past, membership }: GroupSample, { previousMovedAt }: Position): boolean {
  if (!past || previousMovedAt >= past.readAt) return false;
  // The service was down, or its consumers hung and left.
  const { mixed, found, kind } = past.episode ?? {};
  if (mixed && !found && kind !== 'backlog' && kind !== 'hiccup' && membership.presentSince !== undefined) return true;
  const stayed = membership.emptySince === undefined && (membership.presentSince ?? 0) < previousMovedAt;
  const changedAt = Math.max(past.membersChangedAt ?? 0, membership.joinedAt ?? 0);
  return (stayed && changedAt > previousMovedAt) || (past.deployment?.seenAt ?? 0) > previousMovedAt;
}

/** Nothing has arrived since the sample after the first unread offset did, as when a transaction is aborted. */
function cameAtOnce({ sample }: GroupSample, { log, sureAgeMs, committed }: Position): boolean {
  const afterMs = sureAgeMs - HABIT.levelSlackSamples * sample.sampleEveryMs;
  return committed !== undefined && afterMs > 0 && log.arrivedSince(sample.now - afterMs) === 0;
}
