// Whether the episode that a group is in is one of its habits, and how far that habit reaches.

import type { Rule } from '../../model/config';
import { DAY } from '../../model/time';
import type { Episode, OpenEpisode } from '../history';
import { BACKSTOP, EVIDENCE, HABIT, PATIENCE } from '../thresholds';
import { clockChange } from './clock-change';
import {
  isClockChange,
  isConfirmed,
  isOnTime,
  mostMissed,
  offsetFrom,
  type Schedule,
  schedulesOf,
  toleranceOf,
} from './schedules';

export interface Expectation {
  readonly schedule: Schedule;
  /** The oldest that records may get. */
  readonly limitMs: number;
  /** When commits must be moving again, or else when the backlog must be gone. */
  readonly until: number;
}

/** Of the habits that fit, the one that allows most: a weekend begins as any evening does. */
export function expectationOf(
  episode: OpenEpisode | undefined,
  episodes: readonly Episode[] | undefined,
  rule: Rule,
): Expectation | undefined {
  if (!episode || rule.habits === false) return undefined;
  const fitting = schedulesOf(episodes).flatMap((schedule) => {
    const until = sameKind(schedule, episode) ? deadlineOf(schedule, episode, rule) : undefined;
    return until === undefined ? [] : [{ schedule, until, limitMs: limitOf(schedule, rule) }];
  });
  return fitting.sort((a, b) => b.limitMs - a.limitMs)[0];
}

/** A schedule that has stopped is kept with its episodes, and excuses nothing. */
export function isCurrent(schedule: Schedule, now: number): boolean {
  const { periodMs, episodes } = schedule;
  if (!isConfirmed(schedule)) return false;
  return (
    periodMs === 0 || Math.round((now - episodes[0].resumedAt) / periodMs) <= mostMissed(periodMs, episodes.length)
  );
}

export function longest({ episodes }: Schedule, measure: (episode: Episode) => number): number {
  return Math.max(...episodes.map(measure));
}

/** The first record of a quiet night may arrive before the consumers leave, or after. */
function sameKind({ kind }: Schedule, episode: OpenEpisode): boolean {
  return (
    kind === episode.kind ||
    (kind === 'off' && episode.kind === 'idle') ||
    (kind === 'scaled' && episode.kind === 'backlog')
  );
}

function limitOf({ usualMs, periodMs }: Schedule, { windowMs, maxTimeLagMs }: Rule): number {
  const limitMs = HABIT.limitRatio * usualMs + EVIDENCE.slightlyLateWindows * windowMs;
  // With no period to go by, two outages of a quiet topic would excuse a third.
  return periodMs === 0 ? Math.min(limitMs, BACKSTOP.lateRatio * maxTimeLagMs) : limitMs;
}

function deadlineOf(schedule: Schedule, { kind, start, resumedAt }: OpenEpisode, rule: Rule): number | undefined {
  const { periodMs, episodes, typical } = schedule;
  const drainMs = HABIT.lengthRatio * longest(schedule, (one) => one.end - one.resumedAt) + rule.windowMs;
  if (periodMs === 0) return resumedAt === undefined ? start + limitOf(schedule, rule) : resumedAt + drainMs;
  const periods = (kind === 'backlog' ? Math.round : Math.ceil)((start - typical.resumedAt) / periodMs);
  const due = typical.resumedAt + periods * periodMs;
  const sinceLast = Math.round((due - episodes[0].resumedAt) / periodMs);
  if (sinceLast < 1 || sinceLast > (isConfirmed(schedule) ? mostMissed(periodMs, episodes.length) : 1))
    return undefined;
  if (kind === 'backlog') {
    const offsets = [start - due, start - episodes[0].resumedAt - sinceLast * periodMs];
    return offsets.some((offMs) => isOnTime(offMs, periodMs)) ? start + drainMs : undefined;
  }

  const stopMs = longest(schedule, (one) => one.resumedAt - one.start);
  const earlyMs = due - start - stopMs;
  if (earlyMs > toleranceOf(periodMs) && !isClockChange(earlyMs, periodMs)) return undefined;
  if (resumedAt !== undefined) return resumedAt + drainMs;
  const graceMs = Math.max(
    EVIDENCE.pastDeclaredWindows * rule.windowMs,
    Math.min(PATIENCE.jobGraceShare * stopMs, rule.windowMs),
  );
  // A job that a person started an hour late also ends an hour late, which is no change of the clocks.
  const shifted = isClockChange(start - typical.start - periods * periodMs, periodMs);
  const evening = shifted && periodMs - stopMs > HABIT.longRunMs;
  const later = periodMs % DAY === 0 && (evening || clockChange(typical.resumedAt, due) > 0);
  return due + latestStart(schedule) + graceMs + (later ? HABIT.clockChangeMs : 0);
}

/** How much later in the period than is typical it may start. Among several, the latest may have been a person's repair. */
function latestStart({ periodMs, episodes, typical }: Schedule): number {
  const offsets = episodes.map((episode) => offsetFrom(typical, episode, periodMs)).sort((a, b) => b - a);
  const usual = offsets.slice(episodes.length >= HABIT.sureRun ? 1 : 0);
  return Math.max(0, usual.find((offMs) => offMs <= toleranceOf(periodMs)) ?? 0);
}
