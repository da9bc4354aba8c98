// How long evidence must last. Everything is in milliseconds and follows the rule's window; the figures in the
// comments are for the default of ten minutes.

import type { Rule } from '../model/config';
import type { Point } from './history';

export interface Timing {
  readonly window: number;
  /** The time between commits, learned or declared. 0 for a group that commits between every two samples. */
  readonly commitInterval: number;
  /** How long a commit may stand still with records waiting (5.5 min): longer than any rhythm that can be learned. */
  readonly stallTimeout: number;
  /** From when a standstill is suspicious, and rates stop meaning anything (2.5 min). */
  readonly suspicion: number;
  /** What rates are measured over (4 min), and the least that will do (1.5 min). */
  readonly rateSpan: number;
  readonly leastRateSpan: number;
  /** How long a rise must last to be no passing spike (4 min). */
  readonly plainRise: number;
  /** How long a recovery must hold (1.5 min). */
  readonly confirmation: number;
  /** Differences in age below this are noise (15 s). */
  readonly jitter: number;
  /** How much of a group's past is kept (20 min). */
  readonly memory: number;
}

export function timingOf(rule: Rule, points: readonly Point[]): Timing {
  const window = rule.windowMs;
  const learned = learnedCommitInterval(points, window);
  const declared = rule.commitEveryMs ?? 0;
  const commitInterval = Math.max(learned, declared);
  return {
    window,
    commitInterval,
    stallTimeout: Math.max(0.55 * window, 2 * learned, declared + 0.3 * window),
    suspicion: commitInterval + 0.25 * window,
    rateSpan: Math.max(0.4 * window, 2.2 * commitInterval),
    leastRateSpan: 0.15 * window,
    plainRise: 0.4 * window + commitInterval / 2,
    confirmation: 0.15 * window,
    jitter: window / 40,
    memory: 2 * window + declared,
  };
}

/** The second longest wait between commits: one long wait is a hiccup, two are a habit. */
function learnedCommitInterval(points: readonly Point[], window: number): number {
  const waits = points.filter((point) => point.commitGapMs > 0).sort((a, b) => b.commitGapMs - a.commitGapMs);
  return Math.min(waits[1]?.commitGapMs ?? 0, window / 2);
}
