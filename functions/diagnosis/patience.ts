// How long one partition's commit may stand still.

import { longestWait } from './habits/waits';
import type { GroupPast } from './history';
import type { GroupSample, Row } from './row';
import { BACKSTOP, BASELINE, EVIDENCE, HABIT, PATIENCE } from './thresholds';

export function stallTimeoutOf(subject: GroupSample, row: Row): number {
  const { sample, rule, timing, group, membership } = subject;
  if (rule.stallAfterMs !== undefined) return rule.stallAfterMs;
  const { window } = timing;
  const declared = rule.commitEveryMs ? rule.commitEveryMs + EVIDENCE.pastDeclaredWindows * window : 0;
  if (row.committed === undefined && !row.owner && group.members.length > 0)
    return Math.max(declared, PATIENCE.unownedWindows * window);

  // A consumer with a backlog takes larger batches, and so longer over each.
  const backlog = row.dueAgeMs - row.waitedMs > sample.sampleEveryMs + timing.jitter;
  const least = backlog || !isSeasoned(subject, row) ? EVIDENCE.stallWindows * window : shortTimeout(subject);
  const longest = backlog && rule.habits !== false ? Math.min(longestWait(row.waits), timing.stallTimeout) : 0;
  const own = Math.max(row.usualWaitMs, longest);
  // A declared interval is the user's word, for as long as the partition keeps to it.
  const learned = Math.max(timing.shortInterval, own > declared ? own : 0);
  const timeout = Math.max(least, declared, learned + graceAfter(subject, learned), benefitOfDoubt(subject, row));
  const { presentSince = 0 } = membership;
  // Members that have come back on schedule are not to blame for the time before.
  const [awayMs, coldMs] = [row.waitedMs - (sample.now - presentSince), EVIDENCE.stallWindows * window];
  if (!subject.inIncident && group.members.length > 0 && awayMs > coldMs) return Math.max(timeout, awayMs + coldMs);
  if (!membersLeft(subject, row)) return timeout;
  return Math.min(timeout, Math.max(0, row.waitedMs - (sample.now - (membership.emptySince ?? 0))) + least);
}

/** From how long a wait the partition is known to have been committed more often than now. */
export function proofAfter({ waits }: Row): number {
  return waits.length >= PATIENCE.provenCommits ? PATIENCE.provenRatio * longestWait(waits) : Number.POSITIVE_INFINITY;
}

/** A few records that the rule allows to be old are no stall, until the partition is known to do better. */
function benefitOfDoubt({ rule }: GroupSample, row: Row): number {
  const allowed = rule.maxTimeLagWritten && rule.maxTimeLagMs > rule.windowMs && row.committed !== undefined;
  return allowed && row.unread <= rule.growth ? Math.min(rule.maxTimeLagMs, proofAfter(row)) : 0;
}

/** A running consumer may miss one commit. A job that misses its run is late. */
export function graceAfter({ rule, timing, membership, past }: GroupSample, intervalMs: number): number {
  if (intervalMs === 0) return 0;
  const job = membership.emptySince !== undefined && membership.presentSince !== undefined;
  const selfAssigning = (past?.memberlessCommits ?? 0) >= BASELINE.memberlessCommits;
  const graceMs =
    job && !selfAssigning
      ? Math.max(EVIDENCE.pastDeclaredWindows * timing.window, PATIENCE.jobGraceShare * intervalMs)
      : (EVIDENCE.stallIntervals - 1) * intervalMs;
  return Math.min(graceMs, Math.max(BACKSTOP.lateRatio * rule.maxTimeLagMs, timing.window));
}

function isSeasoned({ sample, rule, past, share }: GroupSample, { waits }: Row): boolean {
  // Kafka itself frees a share group's partition of a record that blocks it, by default in two and a half minutes.
  if (share) return false;
  const watchedMs = sample.now - (past?.watchedSince ?? sample.now);
  return rule.habits !== false && watchedMs >= PATIENCE.seasonedMs && waits.length >= HABIT.waits;
}

function shortTimeout({ sample, timing, past }: GroupSample): number {
  const hiccupMs = past ? longestHiccup(past, timing.window) : 0;
  const leastMs = Math.max(PATIENCE.shortestWindows * timing.window, PATIENCE.hiccupRatio * sample.sampleEveryMs);
  return Math.min(EVIDENCE.stallWindows * timing.window, Math.max(leastMs, PATIENCE.hiccupRatio * hiccupMs));
}

/** Members that used to stay between commits have gone, so no commit is coming. */
export function membersLeft({ membership, service, past }: GroupSample, row: Row): boolean {
  const { emptySince, presentSince, tasksStartedAt = 0 } = membership;
  if (emptySince === undefined || presentSince === undefined) return false;
  if (service?.desired === 0 || tasksStartedAt > emptySince) return false;
  if ((past?.memberlessCommits ?? 0) >= BASELINE.memberlessCommits) return false;
  return emptySince - presentSince > PATIENCE.presenceIntervals * row.intervalMs;
}

/** The longest that commits have stood still and gone on by themselves, short of the timeout of a cold start. */
function longestHiccup({ episodes = [] }: GroupPast, windowMs: number): number {
  const pauses = episodes.map(({ start, resumedAt }) => resumedAt - start);
  return Math.max(0, ...pauses.filter((ms) => ms <= (EVIDENCE.stallWindows + EVIDENCE.recoveryWindows) * windowMs));
}
