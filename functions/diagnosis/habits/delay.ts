// A consumer that waits on purpose, as on a retry topic, reads every record at the same age however input varies.
// The age of a backlog moves with the input.

import { MARKER } from '../../model/lag';
import type { TopicHabits } from '../history';
import type { GroupSample, Position } from '../row';
import { HABIT } from '../thresholds';

type Delay = Pick<TopicHabits, 'delayMs' | 'level' | 'prompt'>;

/** `moved` are the topic's partitions that were committed since the last sample. */
export function learnDelay(
  subject: GroupSample,
  known: Delay,
  moved: readonly Position[],
  all: readonly Position[],
): Delay {
  const { sample, timing, past } = subject;
  const { now } = sample;
  if (!past || moved.length === 0) return known;
  const slack = HABIT.levelSlackSamples * sample.sampleEveryMs;
  // A delay is no shorter than the age of a record left unread, and no longer than that of one already read.
  let [atLeastMs, atMostMs] = [0, Number.POSITIVE_INFINITY];
  for (const { log, committed = 0n, sureAgeMs, probeAt } of moved) {
    const recent = log.recentAge(Math.max(0, Number(log.offsets.end - committed)) + 1);
    const read = recent === undefined ? log.arrival(committed - MARKER) : { time: now - recent };
    if (read.time === undefined || read.probeAt !== undefined || probeAt !== undefined) return known;
    if (now - read.time < slack) return { prompt: true };
    [atLeastMs, atMostMs] = [Math.max(atLeastMs, sureAgeMs), Math.min(atMostMs, now - read.time)];
  }
  const delayMs = known.delayMs !== undefined && atMostMs > known.delayMs - slack - slack ? known.delayMs : undefined;
  const input = all.reduce((sum, { log }) => sum + (log.input(past.readAt) ?? 0), 0);
  const fresh = { since: now, atLeastMs, atMostMs, slowest: input, fastest: input };
  const { level: last = fresh, prompt } = known;
  const joined = {
    since: last.since,
    atLeastMs: Math.round(Math.max(last.atLeastMs, atLeastMs)),
    atMostMs: Math.round(Math.min(last.atMostMs, atMostMs)),
    slowest: Math.min(last.slowest, input),
    fastest: Math.max(last.fastest, input),
  };
  // Where records are few, the time of each is known only to a sample.
  const sparse = (input * sample.sampleEveryMs) / 1000 < HABIT.sparseRecords * all.length;
  if (joined.atLeastMs - joined.atMostMs > slack + (sparse ? sample.sampleEveryMs : 0) || joined.atLeastMs === 0)
    return { prompt, delayMs };
  // A group that used to do better may be sinking slowly, or reading just what arrives.
  const sure = (!prompt && delayMs === undefined) || followsInput(joined, all, now, slack);
  if (isLevel(joined, now, HABIT.levelWindows * timing.window) && sure) return { delayMs: joined.atLeastMs };
  // Nothing is left to learn of a delay that holds.
  const holds = delayMs !== undefined && Math.abs(atLeastMs - delayMs) <= slack;
  return { prompt, delayMs, level: holds ? undefined : joined };
}

/** Input has varied so much that reading at a fixed rate would have moved the age by far more than it moved. */
function followsInput(
  level: NonNullable<Delay['level']>,
  all: readonly Position[],
  now: number,
  slack: number,
): boolean {
  const [from, spanMs] = [level.since - level.atLeastMs, now - level.since];
  const arrivedBy = (share: number): number =>
    all.reduce((sum, { log }) => sum + log.arrivedSince(from) - log.arrivedSince(from + share * spanMs), 0);
  const whole = arrivedBy(1);
  return Array.from({ length: HABIT.levelParts }, (_, part) => part / HABIT.levelParts).some(
    (share) => Math.abs(arrivedBy(share) / whole - share) * spanMs > HABIT.levelSwingRatio * slack,
  );
}

export function isLevel(level: TopicHabits['level'], now: number, forMs: number): boolean {
  return level !== undefined && now - level.since >= forMs && level.fastest >= HABIT.levelInputRatio * level.slowest;
}

/** A `maxTimeLag` that the user wrote outranks a longer delay. */
export function allowedDelay({ rule }: GroupSample, { delayMs = 0 }: Delay): number {
  return rule.habits === false || (rule.maxTimeLagWritten && delayMs > rule.maxTimeLagMs) ? 0 : delayMs;
}
