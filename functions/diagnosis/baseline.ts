// What is learned of a group while it keeps up: how often it commits, how old its unread records get, what it receives.

import type { GroupFacts, Point } from './history';
import { total } from './rates';
import type { GroupSample, Row } from './row';
import { BASELINE } from './thresholds';
import type { View } from './view';

/** The second longest wait between commits: one long wait is a hiccup, two are a habit. */
export function learnedCommitInterval(points: readonly Point[], window: number): number {
  const waits = points.filter((point) => point.commitGapMs > 0).sort((a, b) => b.commitGapMs - a.commitGapMs);
  return Math.min(waits[1]?.commitGapMs ?? 0, BASELINE.longestIntervalWindows * window);
}

/** The sample that finds a group still keeping up may already show the change that will sink it, so look further back. */
export function baselineOf({ sample, timing }: GroupSample, points: readonly Point[]): GroupFacts['calm'] {
  const trough = points.findLast((point, index) => point.lag <= (points[index - 1]?.lag ?? point.lag));
  const before = points.findLast(({ time }) => sample.now - time >= BASELINE.fleetWindows * timing.window) ?? points[0];
  return {
    at: Math.max(trough?.time ?? 0, sample.now - BASELINE.troughWindows * timing.window),
    members: before?.members ?? 0,
    tasks: before?.tasks ?? null,
  };
}

/**
 * Twice the oldest age of the window before last. When commits and samples have nearly the same period, ages climb
 * steadily from zero and drop again; such a climb never doubles within a window, once two have passed.
 */
export function usualAge({ sample, timing, past }: GroupSample, points: readonly Point[]): number | undefined {
  if (!past || sample.now - past.watchedSince < BASELINE.watchedWindows * timing.window) return undefined;
  const earlier = points.filter(({ time }) => sample.now - time >= BASELINE.earlierWindows * timing.window);
  const fresh = earlier.filter((point) => point.fresh).length;
  if (fresh < BASELINE.leastFreshSamples || earlier.length - fresh > BASELINE.mostQuietSamples) return undefined;
  return Math.max(timing.jitter, BASELINE.ageRatio * Math.max(...earlier.map((point) => point.floorAgeMs)) + 1000);
}

/** What these partitions received, and so what was read from them, in the window before the group fell behind. */
export function usualInput({ present, timing }: View, rows: readonly Row[]): number | null {
  if (!present.calm) return null;
  const until = Math.max(
    present.calm.at - timing.commitInterval - BASELINE.onsetWindows * timing.window,
    present.watchedSince + BASELINE.leastInputWindows * timing.window,
  );
  if (until > present.calm.at) return null;
  return total(rows, (row) => row.log.input(until - timing.window, until));
}
