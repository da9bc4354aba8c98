// What a habit excuses, and the age beyond which no diagnosis does.

import { duration } from '../wording/figures';
import { describeSchedule } from './habits/description';
import { type Expectation, expectationOf } from './habits/expectation';
import { isDraining } from './rates';
import { type Finding, STALLS } from './rules/finding';
import { stall } from './rules/stall';
import { BACKSTOP } from './thresholds';
import type { View } from './view';

/** The habit that the group is in, while it stays within it. */
export function habitOf({ present, rule, now, oldestMs, lateMs }: View): Expectation | undefined {
  const expected = expectationOf(present.episode, present.episodes, rule);
  if (!expected || present.overCeilingSince !== undefined || now > expected.until || oldestMs > expected.limitMs)
    return undefined;
  return rule.maxTimeLagWritten && lateMs > rule.maxTimeLagMs ? undefined : expected;
}

/** A habit excuses only itself: a stall inside the nightly import is a stall, as is one after the morning's start. */
export function excuse(view: View, finding: Finding | undefined, habit: Expectation | undefined): Finding | undefined {
  const { present, rule, stuck, oldestMs } = view;
  if (!habit || habit.schedule.kind === 'scaled') return undefined;
  const stopped = present.episode?.resumedAt === undefined && rule.stallAfterMs === undefined;
  if (!stopped && (stuck.length > 0 || (finding && STALLS.includes(finding.diagnosis)))) return undefined;
  const summary = `${duration(oldestMs / 1000)} behind, which is its habit: ${describeSchedule(habit.schedule)}.`;
  return { diagnosis: 'healthy', summary, serious: false, rows: [] };
}

/** Records have waited twice `maxTimeLag`, and will not be read soon. */
export function isTooLate(view: View): boolean {
  const { rule, lateMs, sample, timing, present, past, rates, lag, behind, still } = view;
  if (behind.length + still.length === 0) return false;
  const ageing = (present.points.at(-1)?.floorAgeMs ?? 0) > (past?.points.at(-1)?.floorAgeMs ?? 0);
  const aheadMs = ageing ? Math.min(BACKSTOP.earlySamples * sample.sampleEveryMs, rule.maxTimeLagMs) : 0;
  if (lateMs + aheadMs <= BACKSTOP.lateRatio * rule.maxTimeLagMs) return false;
  const { found, rewinds = 0 } = present.episode ?? {};
  if (rewinds >= BACKSTOP.rewinds) return true;
  const netRate = (rates.output ?? 0) - (rates.input ?? 0);
  const drainMs = isDraining(rates) ? (Number(lag) * 1000) / netRate : Number.POSITIVE_INFINITY;
  // A backfill's pace is not known until rates have been measured over their whole span.
  const measured = rates.output !== null && view.now - present.steadySince >= timing.rateSpan;
  if (!found && rewinds === 0) return ageing || (measured && drainMs > timing.window);
  const usefulMs = Math.max(BACKSTOP.backfillWindows * timing.window, BACKSTOP.backfillShare * lateMs);
  const { slope } = view.trend;
  return measured && slope !== null && drainMs > usefulMs && (-slope * usefulMs) / 1000 < Number(lag);
}

/** What to say when the backstop opens an incident in a sample that the rules could not judge. */
export function unexplained(view: View): Finding {
  const summary = `Records have waited ${duration(view.lateMs / 1000)} longer than usual, and the group is not catching up.`;
  const stalled = view.behind.every((row) => view.still.includes(row)) && stall({ ...view, stuck: view.still });
  return stalled || { diagnosis: 'behind', summary, serious: true, rows: view.behind };
}
