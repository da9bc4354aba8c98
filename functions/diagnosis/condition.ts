// Which of a group's partitions are behind, and which stand still.

import { MARKER } from '../model/lag';
import type { Member } from '../model/snapshot';
import type { Point } from './history';
import type { Reading } from './partitions';
import { stallTimeoutOf } from './patience';
import { type GroupSample, hasMoved, isRebalancing, type Row } from './row';
import { BASELINE, EVIDENCE, STALL } from './thresholds';

export interface Condition {
  readonly lag: bigint;
  /** The age of the oldest unread record beyond any deliberate delay, and the same beyond the commit interval. */
  readonly oldestMs: number;
  readonly lateMs: number;
  /** Partitions whose last commit left records unread for longer than is usual. */
  readonly behind: readonly Row[];
  /** Partitions that stand still with records waiting, for long enough to wonder... */
  readonly still: readonly Row[];
  /** ...and for long enough to be sure. */
  readonly stuck: readonly Row[];
  readonly point: Omit<Point, 'tasks' | 'churned'>;
}

export function conditionOf(subject: GroupSample, { rows }: Reading): Condition {
  const { sample, timing, group } = subject;
  const { now } = sample;
  const isBehind = behindTest(subject);
  const [behind, still, stuck]: [Row[], Row[], Row[]] = [[], [], []];
  const lagging = new Set(rows.filter(isBehind));
  const isStarved = starvedTest(subject, rows, lagging);

  let [lag, floor, floorAgeMs, oldestMs, lateMs, fresh] = [0n, 0, 0, 0, -timing.commitInterval, false];
  for (const row of rows) {
    const { waitedMs, dueAgeMs } = row;
    const timeoutMs = waitedMs > 0 ? stallTimeoutOf(subject, row) : 0;
    const suspicionMs = suspicionOf(subject, row, timeoutMs);
    const starved = lagging.size > 0 && isStarved(row, waitedMs);
    if (!starved && waitedMs > suspicionMs) still.push(row);
    if (!starved && waitedMs > timeoutMs) stuck.push(row);
    if ((lagging.size > 0 && lagging.has(row)) || (starved && waitedMs > suspicionMs)) behind.push(row);
    const overdue = waitedMs > timeoutMs || (starved && waitedMs > row.intervalMs);
    const asOf = overdue ? now : row.movedAt;
    floor += Math.max(0, row.unread - row.log.arrivedSince(asOf - row.delayMs));
    floorAgeMs = Math.max(floorAgeMs, dueAgeMs - (now - asOf));
    oldestMs = Math.max(oldestMs, dueAgeMs);
    // A wait that the rule allows outranks the backstop.
    const allowedWaitMs = waitedMs <= (subject.rule.stallAfterMs ?? 0) ? waitedMs : 0;
    lateMs = Math.max(lateMs, dueAgeMs - Math.max(row.allowedMs, allowedWaitMs));
    fresh ||= overdue || hasMoved(row);
    lag += row.lag;
  }
  const point = {
    time: now,
    lag: Number(lag),
    floor,
    // Finer than this would only be noise to store.
    floorAgeMs: Math.ceil(floorAgeMs / 1000) * 1000,
    commitGapMs: commitGap(subject, rows),
    members: group.members.length,
    fresh,
    rebalancing: isRebalancing(group),
    troubled: behind.length > 0 || still.length > 0,
  };
  return { behind, still, stuck, lag, oldestMs, lateMs, point };
}

/** A partition that may wait long is left in peace until shortly before its timeout. */
function suspicionOf({ timing }: GroupSample, row: Row, timeoutMs: number): number {
  const usualMs = row.intervalMs + EVIDENCE.suspicionWindows * timing.window;
  return Math.min(timeoutMs, Math.max(usualMs, timeoutMs - timing.window));
}

/** A read_committed consumer stops at the last stable offset, or one short of it behind a marker. */
export function isHeldBack({ committed, log: { offsets } }: Row): boolean {
  const { stable, end } = offsets;
  return committed !== undefined && stable < end && committed <= stable && committed >= stable - MARKER;
}

/**
 * A commit that falls short of where the log ended a sample earlier proves a backlog. A smaller one can be told from
 * the commit sawtooth only against the ages that were usual a window ago.
 */
function behindTest({ sample, timing, past, rule }: GroupSample): (row: Row) => boolean {
  const { now } = sample;
  const watchedSince = past?.watchedSince ?? now;
  const usualMs = (timing.commitInterval === 0 ? past?.usualAgeMs : undefined) ?? Number.POSITIVE_INFINITY;
  // The commit that we found on arriving may have been made a whole interval before.
  const unseenMs = rule.commitEveryMs ?? BASELINE.longestIntervalWindows * timing.window;

  return (row) => {
    if (row.lag === 0n || row.dueAgeMs === 0 || isHeldBack(row)) return false;
    // Long records queue now and then, however much capacity there is to spare.
    if (row.allowedMs > row.intervalMs && row.dueAgeMs <= row.allowedMs) return false;
    const committedAfter = row.movedAt === watchedSince ? watchedSince - unseenMs : sample.sampleBefore(row.movedAt);
    const arrivedAt = now - row.dueAgeMs;
    return (
      committedAfter - arrivedAt > timing.jitter + EVIDENCE.jitterIntervals * row.intervalMs ||
      (row.movedAt === now && row.intervalMs === 0 && row.dueAgeMs > usualMs)
    );
  };
}

/**
 * A consumer works through one fetch at a time, so a busy member can leave a partition untouched for long. That
 * partition is waiting its turn, not stuck, if the member is committing and another of its backlogs is about as old.
 */
function starvedTest(
  { sample, timing, past }: GroupSample,
  rows: readonly Row[],
  lagging: ReadonlySet<Row>,
): (row: Row, waitedMs: number) => boolean {
  const oldestTwo = new Map<Member | undefined, Row[]>();
  for (const row of lagging) if (row.owner && sample.now - row.movedAt < timing.suspicion) oldestTwo.set(row.owner, []);
  for (const row of oldestTwo.size > 0 ? rows : []) {
    const oldest = oldestTwo.get(row.owner);
    if (oldest) oldestTwo.set(row.owner, [...oldest, row].sort((a, b) => b.dueAgeMs - a.dueAgeMs).slice(0, 2));
  }
  return (row, waitedMs) => {
    // A commit that has outlived its owner is not waiting its turn: each new member reads the others until it dies.
    if (past?.suspect?.replacements && past.suspect.since === row.movedAt) return false;
    const other = oldestTwo.get(row.owner)?.find((sibling) => sibling !== row);
    const alike = other !== undefined && other.dueAgeMs >= STALL.starvedAgeRatio * waitedMs;
    return alike && row.committed !== undefined && !isHeldBack(row);
  };
}

/** The longest that a member went between two commits with records waiting, among those that committed just now. */
function commitGap({ sample, timing, past, group }: GroupSample, rows: readonly Row[]): number {
  if (!past || isRebalancing(group) || !rows.some((row) => hasMoved(row) && row.previousMovedAt < past.readAt))
    return 0;
  const lastCommit = new Map<Member | Row, number>();
  for (const row of rows) {
    const owner = row.owner ?? row;
    if (row.owner || hasMoved(row)) lastCommit.set(owner, Math.max(lastCommit.get(owner) ?? 0, row.previousMovedAt));
  }
  let longest = 0;
  for (const row of rows) {
    const since = lastCommit.get(row.owner ?? row) ?? sample.now;
    if (since >= past.readAt || !hasMoved(row) || row.previous === undefined) continue;
    // A wait that a rebalance explains, or that began before we watched, says nothing of habit.
    if (since <= Math.max(past.watchedSince, past.membersChangedAt ?? 0)) continue;
    const waited = row.log.endAt(since + BASELINE.waitingWindows * timing.window) > row.previous + MARKER;
    const learnable = past.readAt - since <= BASELINE.longestIntervalWindows * timing.window;
    if (waited && learnable) longest = Math.max(longest, sample.now - since);
  }
  return longest;
}
