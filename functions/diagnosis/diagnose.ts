// Runs the rules over one group, in order.

import { count, duration } from '../wording/figures';
import { total } from './rates';
import { isRebalancing } from './row';
import { type Finding, KEEPING_UP, NOT_ILL, STALLS } from './rules/finding';
import { loop } from './rules/loop';
import { stall } from './rules/stall';
import { sinking, throughput } from './rules/throughput';
import { EVIDENCE } from './thresholds';
import type { View } from './view';

/** Undefined when this sample cannot say: the last diagnosis then stands. */
export function diagnose(view: View): Finding | undefined {
  const looping = loop(view);
  if (looping) return looping;
  if (view.behind.length === 0 && view.still.length === 0) return keepingUp(view);
  if (justRebalancing(view)) return undefined;
  // Partitions that stand still drag the rates down, and would pass for a slow downstream.
  const finding = view.still.length > 0 && !takingTurns(view) ? stall(view) : (throughput(view) ?? measuring(view));
  // The first samples after an action still carry its rebalances, so a fault is named only after a few more.
  const tooSoon = view.inIncident && view.now - view.present.steadySince < view.timing.suspicion;
  return tooSoon && finding && !NOT_ILL.includes(finding.diagnosis) ? undefined : finding;
}

/** A second trouble, on partitions that the first leaves alone. */
export function otherFindings(view: View, first: Finding | undefined): Finding[] {
  if (!first || !STALLS.includes(first.diagnosis) || first.diagnosis === 'rebalance-loop') return [];
  const { behind, still, timing, past, present, rates, now } = view;
  const standing = new Set([...still, ...first.rows]);
  const rest = behind.filter((row) => !standing.has(row));
  const late = rest.some((row) => row.dueAgeMs - row.allowedMs > EVIDENCE.slightlyLateWindows * timing.window);
  if (!late || (present.membersChangedAt ?? 0) > rates.from) return [];
  // The average may still hold a burst that is over.
  const input = total(rest, ({ log }) => log.input(past?.readAt ?? now)) ?? 0;
  const finding = input > (total(rest, view.output) ?? input) ? sinking(view, rest) : undefined;
  return finding ? [finding] : [];
}

function keepingUp({ lag, present, now, rule, inIncident, timing }: View): Finding | undefined {
  // An incident carried over from another history is not over just because this one has seen nothing yet.
  if (inIncident && lag > 0n && now - present.watchedSince < timing.stallTimeout) return undefined;
  if (now === present.watchedSince && lag > rule.growth) {
    return {
      diagnosis: 'unknown',
      summary: `One sample cannot say what a lag of ${count(lag)} means.`,
      serious: false,
      rows: [],
    };
  }
  return { diagnosis: 'healthy', summary: KEEPING_UP, serious: false, rows: [] };
}

/** Some partition is always standing still, yet each moves again before it is stuck: the group is slow, not hung. */
function takingTurns({ stuck, behind, present, now, timing }: View): boolean {
  return stuck.length === 0 && behind.length > 0 && now - (present.stillSince ?? now) > timing.stallTimeout;
}

/** Assignments cannot be trusted in a rebalance, and most are over by the next sample. */
function justRebalancing({ group, present, now, timing }: View): boolean {
  // A loop's group is empty for a moment between rounds.
  if (present.emptySince === now && (present.joinedAt ?? 0) >= (present.suspect?.since ?? now)) return true;
  if (!isRebalancing(group)) return false;
  return present.points.some((point) => !point.rebalancing && now - point.time < timing.suspicion);
}

function measuring({ present, inIncident, lateMs, timing, behind, rates }: View): Finding | undefined {
  if (present.rewoundAt !== undefined && rates.output === null) {
    return {
      diagnosis: 'rewound',
      summary: `Offsets were moved back to records ${duration(lateMs / 1000)} old.`,
      serious: false,
      rows: behind,
    };
  }
  if (inIncident || rates.output !== null) return undefined;
  const summary = `${duration(lateMs / 1000)} behind, and its rates are not yet known.`;
  return { diagnosis: lateMs > timing.stallTimeout ? 'unknown' : 'healthy', summary, serious: false, rows: behind };
}
