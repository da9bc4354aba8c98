// An incident has one id from opening to close, and its close says how it ended.

import { hash } from '../model/hash';
import { MARKER } from '../model/lag';
import type { Ledger } from '../model/ledger';
import { enablingAction } from '../model/plan';
import type { OffsetRange } from '../model/snapshot';
import type { Ending, Incident } from '../model/status';
import { isAutoScaled } from '../targets';
import { usualInput } from './baseline';
import type { OpenIncident } from './history';
import { total } from './rates';
import { hasMoved } from './row';
import { mergeRanges } from './rules/retention';
import { BASELINE, EVIDENCE, GROWTH, RETENTION } from './thresholds';
import type { View } from './view';

/** Enough to name every partition of a large topic, while an incident stays a small item. */
const MAX_LOST_RANGES = 1000;

export function newIncident(cluster: string, group: string, now: number, view?: View): OpenIncident {
  const name = `${cluster}\n${group}\n${now}`;
  const id = [hash(name), hash(name, 1)].map((part) => part.toString(16).padStart(8, '0')).join('');
  const baseline = view?.present.calm;
  return {
    id: id.slice(0, 12),
    beganAt: baseline?.at ?? view?.present.watchedSince ?? now,
    openedAt: now,
    usual: {
      input: view ? usualInput(view, view.rows) : null,
      members: baseline?.members ?? view?.group.members.length ?? 0,
      tasks: baseline?.tasks ?? view?.service?.desired ?? null,
    },
    lost: [],
  };
}

export function withLoss(incident: OpenIncident, ranges: readonly OffsetRange[], now: number): OpenIncident {
  return { ...incident, lost: mergeRanges(incident.lost, ranges).slice(0, MAX_LOST_RANGES), lastLossAt: now };
}

/** Whether the group is back to how it was: no partition behind, or a small and level backlog that is its habit. */
export function hasRecovered({ behind, still, trend, present, rates, lateMs, rule, timing }: View): boolean {
  if (still.length > 0 || trend.sustained || present.overCeilingSince !== undefined) return false;
  if (behind.length === 0) return true;
  const level = trend.slope !== null && trend.slope <= GROWTH.levelShare * (rates.input ?? 0);
  return (
    level &&
    lateMs < Math.min(rule.maxTimeLagMs, (present.usualAgeMs ?? 0) + EVIDENCE.slightlyLateWindows * timing.window)
  );
}

/** A standby is still reading what the group handed it. */
export function awaitsStandby(group: string, ledger: Ledger | undefined): boolean {
  return (ledger?.loans ?? []).some(
    (override) =>
      override.kind === 'standby' &&
      override.remaining > 0n &&
      override.borrowers.some((requester) => requester.group === group),
  );
}

/** By us, or by someone who moved a stopped group's offsets to the head. */
export function wasSkipped(view: View, group: string, incident: OpenIncident, ledger: Ledger | undefined): boolean {
  const ours = (ledger?.actions ?? []).filter(
    (action) => action.group === group && action.startedAt >= incident.openedAt,
  );
  if (
    ours.some(
      ({ plan, ranges, finished }) =>
        plan.type === 'skip' &&
        ranges?.length &&
        finished?.outcome !== 'refused' &&
        finished?.outcome !== 'rolled-back',
    )
  )
    return true;
  const { past, present, rows, timing } = view;
  if (hasJumped(view)) return true;
  // A first commit with no members may be that of a consumer that assigns partitions itself.
  const stopped = present.presentSince !== undefined || view.service?.running === 0;
  if (
    !past ||
    !stopped ||
    past.members.length + present.members.length > 0 ||
    present.memberlessCommits >= BASELINE.memberlessCommits
  )
    return false;
  if (ours.some(({ plan }) => plan.type === enablingAction('standby') || 'into' in plan)) return false;
  return rows.some(
    (row) =>
      hasMoved(row) &&
      row.lag <= row.log.offsets.end - row.log.endAt(past.readAt) &&
      (row.previous ?? row.log.offsets.end) + MARKER < row.log.endAt(past.readAt - timing.stallTimeout),
  );
}

/** A running consumer that meets an out-of-range error goes to the end, faster than it could have read. */
function hasJumped(view: View): boolean {
  const { past, present, rows, now, rule, timing, group } = view;
  const first = past?.trail[0];
  if (!past || !first || first.time >= past.readAt) return false;
  const jumped = rows.filter(({ previous, committed = 0n, log }) => {
    const wasBehind = previous !== undefined && previous + MARKER < log.endAt(past.readAt - timing.stallTimeout);
    return wasBehind && committed >= log.endAt(past.readAt);
  });
  const records = total(jumped, ({ previous = 0n, committed = 0n }) => Number(committed - previous)) ?? 0;
  const read = total(jumped, ({ topic, partition, previous = 0n }) =>
    Number(previous - (first.committed.get(topic)?.[partition] ?? previous)),
  );
  // A consumer that stood still has shown nothing of how fast it can be.
  if (!read || records <= rule.growth) return false;
  const capacity = ((present.memberCapacity ?? 0) * group.members.length * jumped.length) / rows.length;
  const pace = Math.max((read * 1000) / (past.readAt - first.time), usualInput(view, jumped) ?? 0, capacity);
  return records > (RETENTION.skipRatio * pace * (now - past.readAt + timing.commitInterval)) / 1000;
}

/** Notes a task count that none of our resizes explains. Zero is a stop, after which the earlier count is expected. */
export function withCount(
  incident: OpenIncident,
  { service, rule, past, now, sample }: View,
  ledger: Ledger | undefined,
): OpenIncident {
  const tasks = service?.desired;
  if (!tasks || tasks === incident.tasks || isAutoScaled(rule.target, service)) return incident;
  const resizes = (ledger?.actions ?? []).filter(({ plan }) => 'tasks' in plan);
  // A revert on a shared target ends at a neighbour's count, and a reading of the target can trail the ledger.
  const ours = resizes.some(
    ({ plan, finished }, index) =>
      (index === resizes.length - 1 && 'tasks' in plan && plan.tasks === tasks && finished?.reason !== 'yielded') ||
      (finished?.at ?? Infinity) >= (past?.readAt ?? now) - sample.sampleEveryMs,
  );
  const theirs = incident.tasks !== undefined && !ours;
  return { ...incident, tasks, ...(theirs && { resizedAt: now }) };
}

export function endingOf(incident: OpenIncident): Ending {
  if (incident.lost.length > 0) return 'lost';
  return incident.skipped ? 'skipped' : 'drained';
}

/** Without our own bookkeeping. */
export function published({ id, beganAt, openedAt, usual, lost, resizedAt, closed }: OpenIncident): Incident {
  return { id, beganAt, openedAt, usual, lost, ...(resizedAt && { resizedAt }), ...(closed && { closed }) };
}
