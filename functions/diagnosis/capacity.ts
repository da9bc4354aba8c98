// What one member can read, and the first sure sign that input has outgrown the members.

import type { Ledger } from '../model/ledger';
import { median } from './growth';
import { mayBeDelayed } from './habits/delay';
import { hasMoved, isRebalancing, type Row } from './partitions';
import { total } from './rates';
import { type Finding, STALLS } from './rules/finding';
import { readsByOwner } from './rules/throughput';
import { SURGE } from './thresholds';
import type { Judgement } from './verdict';
import type { View } from './view';

/** Records a second since the sample before. */
export interface Surge {
  readonly input: number;
  readonly output: number;
}

/** What a member reads when it never runs out of work: the median among those with a backlog. */
export function learnCapacity(view: View, { finding, others, surge }: Judgement): number | undefined {
  const { behind, still, rates, present, group } = view;
  const known = present.memberCapacity;
  const cause = finding && STALLS.includes(finding.diagnosis) ? others[0] : finding;
  if (!cause || cause.diagnosis === 'slowed' || behind.length === 0 || rates.output === null)
    return Math.max(known ?? 0, surge ? surge.output / group.members.length : 0) || undefined;
  const reads = readsByOwner(view);
  const hung = new Set(still);
  const busy = new Set(behind.flatMap((row) => (row.owner && !hung.has(row) ? [row.owner] : [])));
  const measured = median([...busy].map((member) => reads.get(member) ?? 0));
  // Members that were idle or rebalancing for part of the time can read more than they did.
  const throughout = present.points.every(({ time, troubled }) => troubled || time < rates.from);
  const steady = throughout && (present.membersChangedAt ?? 0) <= rates.from;
  return (steady ? measured : Math.max(measured, known ?? 0)) || undefined;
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
