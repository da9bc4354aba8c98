// How long evidence must last. Everything is in milliseconds and follows the rule's window; the figures in the
// comments are for the default of ten minutes.

import type { Rule } from '../model/config';
import { EVIDENCE } from './thresholds';

export interface Timing {
  readonly window: number;
  /** The time between commits, learned or declared. 0 for a group that commits between every two samples. */
  readonly commitInterval: number;
  /** The part of that which all partitions share: up to half a window, and learned from the last two. */
  readonly shortInterval: number;
  /** How long a commit may stand still with records waiting (5.5 min). Each partition also has its own. */
  readonly stallTimeout: number;
  /** From when a stall is suspicious, and rates stop meaning anything (2.5 min). */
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

/** `typical` is the usual wait of the middle partition, of any length. */
export function timingOf(rule: Rule, shortInterval: number, typical = 0): Timing {
  const window = rule.windowMs;
  const declared = rule.commitEveryMs ?? 0;
  const explained =
    rule.habits === false || (declared > 0 && typical <= declared + EVIDENCE.pastDeclaredWindows * window);
  const learned = Math.max(shortInterval, explained ? 0 : typical);
  const commitInterval = Math.max(learned, declared);
  return {
    window,
    commitInterval,
    shortInterval,
    stallTimeout: Math.max(
      EVIDENCE.stallWindows * window,
      EVIDENCE.stallIntervals * learned,
      declared + EVIDENCE.pastDeclaredWindows * window,
    ),
    suspicion: commitInterval + EVIDENCE.suspicionWindows * window,
    rateSpan: Math.max(EVIDENCE.rateWindows * window, EVIDENCE.rateIntervals * commitInterval),
    leastRateSpan: EVIDENCE.leastRateWindows * window,
    plainRise: EVIDENCE.riseWindows * window + EVIDENCE.riseIntervals * commitInterval,
    confirmation: EVIDENCE.recoveryWindows * window,
    jitter: EVIDENCE.jitterWindows * window,
    memory: EVIDENCE.memoryWindows * window + declared,
  };
}
