// Growth is the sustained rise of lag. It is measured on the floor under the commit sawtooth, so that a batch
// committer is compared trough with trough.

import type { Point } from './history';
import { GROWTH } from './thresholds';
import type { Timing } from './timing';

type Series = readonly Pick<Point, 'time' | 'floor'>[];

export interface Trend {
  /** How far the floor has risen within one window. */
  readonly rise: number;
  /** Whether it rose steadily and is rising still. A spike that has passed and a single step are not sustained. */
  readonly sustained: boolean;
  /** The floor's change in records a second, once most of a window has been seen. */
  readonly slope: number | null;
  /** The same, between the last two samples alone. */
  readonly latest: number;
}

export const NO_TREND: Trend = { rise: 0, sustained: false, slope: null, latest: 0 };

/** `points` run from the last disturbance to now. */
export function trendOf(points: readonly Point[], timing: Timing): Trend {
  const series = evidence(points, timing);
  const [first, last] = [series[0], series.at(-1)];
  if (!first || !last || first === last) return NO_TREND;

  const span = last.time - first.time;
  const whole = span >= GROWTH.wholeWindows * timing.window;
  return {
    rise: Math.max(0, Math.round((last.floor - first.floor) * Math.min(1, timing.window / span))),
    sustained: risesPlainly(series, timing) || (whole && risesThroughout(series)),
    slope: whole ? medianSlope(series) * 1000 : null,
    latest: medianSlope(series.slice(-2)) * 1000,
  };
}

/** The samples with a new commit, over one window or three commits, leaving out any that crowd their successor. */
function evidence(points: readonly Point[], { window, commitInterval, jitter, suspicion }: Timing): Series {
  const kept: Point[] = [];
  const spacing = GROWTH.spacingJitters * jitter;
  let silent = false;
  for (const point of points.toReversed()) {
    const [newest, next] = [kept[0], kept.at(-1)];
    if (newest && newest.time - point.time > Math.max(window, GROWTH.leastIntervals * commitInterval) + spacing) break;
    // What piled up while the group was stopped is one step, however long the stop.
    if (silent && next && next.time - point.time > suspicion + commitInterval) break;
    silent = !point.fresh && point.lag > 0;
    if (!silent && (!next || next.time - point.time >= spacing)) kept.push(point);
  }
  return kept.reverse();
}

/** Every recent interval rose, by more in all than its steepest could explain as a spike. */
function risesPlainly(series: Series, { plainRise }: Timing): boolean {
  let [rise, steepest, intervals] = [0, 0, 0];
  for (let i = series.length - 1; i > 0; i--, intervals++) {
    const [from, to] = [series[i - 1], series[i]];
    if (!from || !to || to.floor <= from.floor) break;
    rise += to.floor - from.floor;
    steepest = Math.max(steepest, (to.floor - from.floor) / (to.time - from.time));
    if (intervals > 0 && rise / steepest >= plainRise) return true;
  }
  return false;
}

/** A creep too faint to show in every interval: both halves of the window rose, at a comparable pace. */
function risesThroughout(series: Series): boolean {
  if (series.length < GROWTH.creepSamples) return false;
  const middle = series.length >> 1;
  const slopes = [medianSlope(series.slice(0, middle + 1)), medianSlope(series.slice(middle))];
  const pairs = slopesOf(series);
  const mostlyUp = pairs.filter((slope) => slope > 0).length >= GROWTH.creepRisingShare * pairs.length;
  return mostlyUp && Math.min(...slopes) > 0 && Math.min(...slopes) >= GROWTH.creepPaceRatio * Math.max(...slopes);
}

/** The Theil-Sen estimator, which one odd sample cannot move. */
function medianSlope(series: Series): number {
  return median(slopesOf(series));
}

/** Between every two samples. */
function slopesOf(series: Series): number[] {
  return series.flatMap((a, i) => series.slice(i + 1).map((b) => (b.floor - a.floor) / (b.time - a.time)));
}

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return ((sorted[(sorted.length - 1) >> 1] ?? 0) + (sorted[sorted.length >> 1] ?? 0)) / 2;
}
