// The first sure sign that input has outgrown the members.

import type { Ledger } from '../model/ledger';
import { median } from './growth';
import { mayBeDelayed } from './habits/suspected-delay';
import { total } from './rates';
import { hasMoved, isRebalancing, type Row } from './row';
import { type Finding, STALLS } from './rules/finding';
import { SURGE } from './thresholds';
import type { View } from './view';

/** Records a second since the sample before. */
export interface Surge {
  readonly input: number;
  readonly output: number;
}

/** Only for a rule with `scale.early`. One interval between samples is enough, if it rules out every other cause. */
export function surgeOf(view: View, finding: Finding | undefined, ledger: Ledger | undefined): Surge | undefined {
  const { rule, past, present, group, rows, now, timing } = view;
  const members = group.members.length;
  if (!rule.actions.scale?.early || !past || members === 0 || isRebalancing(group)) return undefined;
  if (view.still.length > 0 || present.rewoundAt !== undefined || mayBeDelayed(view)) return undefined;
  if (finding && ['slowed', 'hot-partition', 'partition-limit', ...STALLS].includes(finding.diagnosis))
    return undefined;
  if (wasResizedByOthers(view, ledger)) return undefined;
  const input = total(rows, ({ log }) => log.input(past.readAt));
  if (!input) return undefined;
  if (timing.commitInterval > 0) {
    const { output } = view.rates;
    return finding?.diagnosis === 'overloaded' && output && input > output ? { input, output } : undefined;
  }

  // A partition that has stopped would pass for a shortage of members.
  if (present.membersChangedAt === now || rows.some((row) => row.dueAgeMs > 0 && !hasMoved(row) && row.waitedMs > 0))
    return undefined;
  const output = ((total(rows, stepOf) ?? 0) * 1000) / (now - past.readAt);
  const capacity = present.memberCapacity && present.memberCapacity * members;
  const usualInput = total(rows, ({ log }) => log.input(calmAt(view) - timing.rateSpan, calmAt(view))) ?? input;
  if (output < SURGE.outputShare * Math.min(input, capacity ?? usualInput) || input <= usualInput) return undefined;
  const reads = Math.max(output, capacity ?? 0);
  if (input <= (capacity ? reads : SURGE.overloadRatio * output)) return undefined;

  const usualAgeMs = median(present.points.filter(({ troubled }) => !troubled).map(({ floorAgeMs }) => floorAgeMs));
  const isOld = (row: Row): boolean => row.dueAgeMs > Math.max(timing.jitter, SURGE.ageRatio * usualAgeMs);
  // One member that is behind has a hot partition or a slow host.
  const busy = new Set(rows.filter(isOld).map(({ owner }) => owner));
  if (busy.size < SURGE.memberShare * new Set(rows.flatMap(({ owner }) => owner ?? [])).size || busy.size === 0)
    return undefined;
  const ageSoonMs = view.oldestMs + SURGE.startUpWindows * timing.window * (1 - reads / input);
  return ageSoonMs > SURGE.worthWindows * timing.window ? { input, output } : undefined;
}

/** Whoever has just set the task count gets a window to see what it does, as they would before any alarm. */
function wasResizedByOthers({ present: { points }, now, timing }: View, ledger: Ledger | undefined): boolean {
  const tasks = points.at(-1)?.tasks;
  const before = points.findLast((point) => point.tasks !== null && point.tasks !== tasks);
  if (!tasks || !before || now - before.time > timing.window) return false;
  return !ledger?.actions.some(({ plan, startedAt }) => 'tasks' in plan && before.time - startedAt < timing.suspicion);
}

function calmAt({ present, past, now }: View): number {
  return Math.min(present.calm?.at ?? now, past?.readAt ?? now);
}

function stepOf({ committed, previous }: Row): number {
  return committed === undefined || previous === undefined ? 0 : Math.max(0, Number(committed - previous));
}
