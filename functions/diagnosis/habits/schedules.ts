// Finds the episodes that recur at a steady period and a like size. Periods come from the episodes themselves.

import { DAY, MINUTE } from '../../model/time';
import type { Episode } from '../history';
import { EPISODE_KINDS } from '../history';
import { HABIT } from '../thresholds';
import { clockChange } from './clock-change';

export interface Schedule {
  readonly kind: Episode['kind'];
  /** Zero for a group that is started from zero tasks whenever records arrive. */
  readonly periodMs: number;
  /** Newest first, and at least two. */
  readonly episodes: readonly [Episode, ...Episode[]];
  /** The one of the last three whose time is in the middle, so that one late run does not move the schedule. */
  readonly typical: Episode;
  /** The age that its records usually reach. */
  readonly usualMs: number;
}

const found = new WeakMap<readonly Episode[], readonly Schedule[]>();

export function schedulesOf(episodes: readonly Episode[] | undefined): readonly Schedule[] {
  if (!episodes) return [];
  const schedules =
    found.get(episodes) ??
    EPISODE_KINDS.flatMap((kind) => {
      const own = episodes.filter((episode) => episode.kind === kind).reverse();
      return kind === 'hiccup' ? [] : kind === 'idle' ? coldStarts(own) : recurring(own);
    });
  found.set(episodes, schedules);
  return schedules;
}

/** Any two episodes have a period between them. Unless it is the calendar's, only a third shows it to be more than that. */
export function isConfirmed({ periodMs, episodes }: Schedule): boolean {
  return periodMs === 0 || periodMs === DAY || periodMs === HABIT.weekMs || episodes.length >= HABIT.confirmedEpisodes;
}

/** How far from its time an occurrence may be. */
export function toleranceOf(periodMs: number): number {
  return Math.min(HABIT.periodShare * periodMs, HABIT.periodMs);
}

export function isOnTime(offMs: number, periodMs: number): boolean {
  return Math.abs(offMs) <= toleranceOf(periodMs) || isClockChange(Math.abs(offMs), periodMs);
}

export function isClockChange(offMs: number, periodMs: number): boolean {
  return periodMs % DAY === 0 && Math.abs(offMs - HABIT.clockChangeMs) <= HABIT.clockChangeSlackMs;
}

/** How many periods may pass with no episode. A job may run on the hour in working hours alone. */
export function mostMissed(periodMs: number, episodes: number): number {
  return Math.max(HABIT.missedPeriods, episodes >= HABIT.sureRun ? HABIT.missedMs / periodMs : 0);
}

/** How much later in the period `episode` resumed than `other` did. */
export function offsetFrom(other: Episode, episode: Episode, periodMs: number): number {
  const gapMs = episode.resumedAt - other.resumedAt;
  return gapMs - Math.round(gapMs / periodMs) * periodMs;
}

export function isLike(one: number, other: number): boolean {
  return Math.max(one, other) <= HABIT.likeRatio * Math.min(one, other);
}

function coldStarts([newest, ...earlier]: readonly Episode[]): Schedule[] {
  const like = earlier.filter(({ peakMs }) => newest && isLike(peakMs, newest.peakMs));
  return newest && like.length > 0 ? [scheduleOf(0, [newest, ...like])] : [];
}

/** A job ends when its work does, and starts by the clock. So the time that recurs is `resumedAt`. */
function recurring(episodes: readonly Episode[]): Schedule[] {
  const schedules: Schedule[] = [];
  const explained = new Set<Episode>();
  episodes.forEach((newest, index) => {
    if (explained.has(newest)) return;
    const like = episodes.slice(index + 1).filter(({ peakMs }) => isLike(peakMs, newest.peakMs));
    // A run may have been missed just before the newest, so the gaps between earlier ones are tried too.
    const gaps = like.slice(0, HABIT.candidates).flatMap(({ resumedAt }, before) => {
      const later = [newest, like[before - 1] ?? newest];
      return later.map((one) => inDaysIfNear(one.resumedAt - resumedAt));
    });
    const candidates = [...new Set([DAY, HABIT.weekMs, ...gaps])].flatMap((periodMs) => {
      const chain = chainOf(newest, episodes.slice(index + 1), periodMs);
      return isHabit(chain, periodMs, episodes) ? [scheduleOf(chain.periodMs, chain.episodes)] : [];
    });
    const [best] = candidates.sort((a, b) => b.episodes.length - a.episodes.length);
    if (!best) return;
    schedules.push(best);
    if (isConfirmed(best)) for (const episode of best.episodes) explained.add(episode);
  });
  return distinct(schedules);
}

/** One long episode would otherwise make a daily habit with the ordinary runs of the days before. */
function distinct(schedules: readonly Schedule[]): Schedule[] {
  const explained = new Set<Episode>();
  return schedules
    .toSorted((a, b) => b.episodes.length - a.episodes.length || Number(isConfirmed(b)) - Number(isConfirmed(a)))
    .filter((schedule) => {
      const own = schedule.episodes.filter((episode) => !explained.has(episode));
      if (isConfirmed(schedule) && own.length > 1) for (const episode of own) explained.add(episode);
      return own.length > 1;
    });
}

function inDaysIfNear(gapMs: number): number {
  const days = Math.round(gapMs / DAY) * DAY;
  return days > 0 && isOnTime(gapMs - days, days) ? days : gapMs;
}

interface Chain {
  readonly episodes: Schedule['episodes'];
  readonly periodMs: number;
  /** How many periods it spans, and the most episodes in a row. */
  readonly periods: number;
  readonly run: number;
}

/** Steps back a whole number of periods at a time. Each step refines a period that is not the calendar's. */
function chainOf(newest: Episode, earlier: readonly Episode[], firstGuessMs: number): Chain {
  const episodes: [Episode, ...Episode[]] = [newest];
  let [periodMs, periods, run, longestRun, last] = [firstGuessMs, 0, 1, 1, newest];
  for (const episode of earlier) {
    const gapMs = last.resumedAt - episode.resumedAt;
    const steps = Math.round(gapMs / periodMs);
    if (steps > mostMissed(periodMs, longestRun)) break;
    if (steps < 1 || !isOnTime(gapMs - steps * periodMs, periodMs) || !isLike(episode.peakMs, last.peakMs)) continue;
    episodes.push(episode);
    // An hour is also about how long a repair takes.
    const moved = Math.abs(gapMs - steps * periodMs) > toleranceOf(periodMs);
    const inRow = steps === 1 && (!moved || clockChange(episode.resumedAt, last.resumedAt) !== 0);
    [last, periods, run] = [episode, periods + steps, inRow ? run + 1 : 1];
    longestRun = Math.max(longestRun, run);
    if (firstGuessMs % DAY !== 0) periodMs = (newest.resumedAt - episode.resumedAt) / periods;
  }
  // Schedulers count in minutes.
  return { episodes, periodMs: Math.round(periodMs / MINUTE) * MINUTE || periodMs, periods, run: longestRun };
}

/** A period that is not the calendar's counts only if little else has happened. */
function isHabit({ episodes, periods, run }: Chain, periodMs: number, all: readonly Episode[]): boolean {
  if (run >= HABIT.sureRun) return true;
  if (run === 1 || episodes.length <= HABIT.share * periods) return false;
  if (periodMs === DAY || periodMs === HABIT.weekMs) return true;
  const like = all.filter(({ peakMs }) => isLike(peakMs, episodes[0].peakMs));
  const latest = episodes.every((episode, index) => like[index] === episode);
  return (latest || episodes.length >= HABIT.confirmedEpisodes) && episodes.length > HABIT.share * like.length;
}

function scheduleOf(periodMs: number, episodes: Schedule['episodes']): Schedule {
  const [{ kind, usualMs }] = episodes;
  const largest = Math.max(...episodes.map(({ peakMs }) => peakMs));
  const phase = (episode: Episode): number => (periodMs ? offsetFrom(episodes[0], episode, periodMs) : 0);
  const recent = episodes.slice(0, HABIT.confirmedEpisodes).sort((a, b) => phase(a) - phase(b));
  const typical = recent[(recent.length - 1) >> 1] ?? episodes[0];
  return { kind, periodMs, episodes, typical, usualMs: Math.min(usualMs || largest, largest) };
}
