// Reasons to touch nothing, whatever the diagnosis.

import { MOVING_OFFSETS } from '../actions';
import { isUnsampled, tasksMissing } from '../actions/scale/readiness';
import { isAskedByHand, tried, triedInIncident } from '../actions/tried';
import { type Disruption, describeExpiry, describeRisk, longestStopMs } from '../diagnosis/offset-reset';
import { EVIDENCE } from '../diagnosis/thresholds';
import type { ActionLimits, ActionType } from '../model/config';
import type { Situation } from '../model/decision';
import { underWay } from '../model/ledger';
import type { Reason } from '../model/reasons';
import { describeSchedule, holding } from '../model/schedule';
import { NO_OFFSETS_TO_MOVE } from '../model/share-groups';
import type { GroupStatus } from '../model/status';
import { DAY } from '../model/time';
import { clock, duration, plural } from '../wording/figures';

/** No change of any kind is safe: not a new action, by hand or not, and not the revert of an override. */
export function unsafe(situation: Situation): Reason | undefined {
  const { ledger, target } = situation;
  const busy = ledger && underWay(ledger);
  return (
    stale(situation) ??
    (situation.outage ? OUTAGE : undefined) ??
    partial(situation) ??
    (busy && { reason: 'action-under-way', sentence: `A ${busy.plan.type} is under way on the same target.` }) ??
    unreadable(situation) ??
    (target?.deploying ? DEPLOYING : undefined)
  );
}

const OUTAGE: Reason = {
  reason: 'cluster-outage',
  sentence: 'Brokers are failing, or groups are still catching up after it.',
};
const DEPLOYING: Reason = { reason: 'deployment-under-way', sentence: 'A deployment of the target is under way.' };

export function stale({ now, status, sampleEveryMs }: Situation): Reason | undefined {
  const age = now - status.time;
  if (age <= EVIDENCE.staleSamples * sampleEveryMs) return undefined;
  return { reason: 'stale-data', sentence: `The last sample is ${duration(age / 1000)} old.` };
}

export function partial({ status }: Situation): Reason | undefined {
  if (status.lag !== null) return undefined;
  return { reason: 'partial-data', sentence: `Nothing is done blind. ${status.summary}` };
}

export function unreadable({ target, targetError }: Pick<Situation, 'target' | 'targetError'>): Reason | undefined {
  const sentence = `The target's state could not be read${targetError ? `: ${targetError.sentence}` : '.'}`;
  return target ? undefined : { reason: 'target-unreadable', sentence };
}

/** Stopping or rebalancing a group hands a partition that has no usable commit to auto.offset.reset. */
export function offsetResetRisk(
  { status, neighbours, rule, now }: Situation,
  disruption: Disruption,
): Reason | undefined {
  const groups = [status, ...neighbours];
  const exposed = groups.find(({ unanchored, resetRisk }) => unanchored > 0 || (resetRisk && disruption === 'stop'));
  if (exposed) {
    const { group, resetRisk, unanchored } = exposed;
    // A status that an earlier release stored names no partition.
    const sentence = resetRisk
      ? describeRisk(group, resetRisk, disruption)
      : `${group} has no usable commit on ${plural(unanchored, 'partition')}, so a ${disruption} could drop records.`;
    return { reason: 'would-reset-offsets', sentence };
  }
  const stopMs = longestStopMs(rule.timeouts);
  for (const { group, expiry, time } of disruption === 'stop' ? groups : []) {
    if (expiry && time + expiry.inMs < now + stopMs)
      return { reason: 'retention-first', sentence: describeExpiry(group, expiry, 'stop', stopMs) };
  }
  const unread = neighbours.find(isUnread);
  return unread && { reason: 'partial-data', sentence: `${unread.group} runs on the same target and cannot be read.` };
}

/** A group with no partitions that we know of, such as a share group before its first acknowledgement, has no commit to lose. */
function isUnread(status: GroupStatus): boolean {
  return status.lag === null && status.coverage.total > 0 && !isGone(status);
}

/** A named group has a status even when Kafka has deleted it, or has never heard of it. */
export function isGone({ diagnosis, lag, coverage, members }: GroupStatus): boolean {
  return lag === null && members === 0 && (diagnosis === 'offsets-lost' || coverage.total === 0);
}

export function shareGroup({ status }: Situation, action: ActionType): Reason | undefined {
  return status.type === 'share' && MOVING_OFFSETS.includes(action) ? NO_OFFSETS_TO_MOVE : undefined;
}

/** A target that would not stop in time will not do so ten minutes later, and each try is an outage of its own. */
export function stopTimedOut(situation: Situation): Reason | undefined {
  const stops = MOVING_OFFSETS.flatMap((type) => triedInIncident(situation, type));
  // A stop that cost records says so in place of any other reason.
  const late = stops.find(({ finished }) =>
    ['timed-out', 'records-at-risk', 'gitops-reverted'].includes(finished?.reason ?? ''),
  );
  if (!late || isAskedByHand(situation)) return undefined;
  return {
    reason: late.finished?.reason === 'gitops-reverted' ? 'gitops-reverted' : 'stop-timed-out',
    sentence: `The target is not stopped again in this incident, after the ${late.plan.type} of ${clock(late.startedAt)}. ${late.finished?.sentence}`,
  };
}

/** Nothing new may start, not even by hand. */
export function forbidden({ pause, clusterBusy, target, targetError }: Situation): Reason | undefined {
  if (targetError) return unreadable({ targetError });
  if (pause)
    return { reason: 'paused', sentence: `${pause.by} paused automation until ${clock(pause.until)}: ${pause.reason}` };
  if (target?.desired === 0) {
    return { reason: 'target-at-zero', sentence: 'Someone has set the target to zero, and it is theirs to start.' };
  }
  if (clusterBusy) return { reason: 'cluster-busy', sentence: 'The cluster has as many actions under way as it may.' };
  return undefined;
}

/** Only what would start by itself is held back: a person may still ask, and an override is still reverted. */
export function heldBySchedule({ rule, now }: Situation): Reason | undefined {
  const schedule = holding(rule.schedules, 'actions', now);
  return schedule && { reason: 'held-by-schedule', sentence: `No action starts ${describeSchedule(schedule)}.` };
}

/** The figures do not yet show how the group is really doing. */
export function unsettled({ status, ledger, rule }: Situation): Reason | undefined {
  const last = ledger?.actions.findLast((action) => action.finished?.outcome !== 'refused')?.finished;
  if (status.disturbed === 'our-action' || (last && status.time < last.at + rule.timeouts.settleMs)) {
    return { reason: 'settling', sentence: 'Waiting to see the effect of the last action.' };
  }
  if (status.disturbed === 'deployment') return { reason: 'settling', sentence: 'Waiting for a deployment to settle.' };
  // Nothing is measured of a group that is not being judged, and its overrides must not wait for that.
  if (status.diagnosis === 'inactive') return undefined;
  if (status.disturbed || (status.carriedOver && !status.surge) || status.output === null) {
    return { reason: 'measuring', sentence: "Waiting for a steady measure of the group's rates." };
  }
  return undefined;
}

/** The fleet is not at the strength that it is about to have, or has not been measured at it. */
export function shortHanded(situation: Situation): Reason | undefined {
  const { status, target, rule } = situation;
  const { members = 0, tasks = null } = status.incident?.usual ?? {};
  const desired = target?.desired ?? 0;
  const expected = tasks && !target?.selfScaling ? Math.floor(members / tasks) * desired : Math.min(members, desired);
  const recent = status.time - (status.incident?.resizedAt ?? Number.NEGATIVE_INFINITY) < rule.timeouts.startMs;
  const settling: Reason = { reason: 'settling', sentence: "Waiting to see the effect of someone else's resize." };
  return tasksMissing(situation, Math.max(1, expected)) ?? (recent || isUnsampled(situation) ? settling : undefined);
}

export function overBudget(situation: Situation, type: ActionType, { perDay }: ActionLimits): Reason | undefined {
  const { now, rule } = situation;
  const oldest = tried(situation, type).at(-perDay);
  const freeAt = (oldest?.startedAt ?? Number.NEGATIVE_INFINITY) + DAY;
  if (now >= freeAt) return undefined;
  if (freeAt - now <= rule.timeouts.startMs) return mayStartAt(type, freeAt);
  return { reason: 'budget-spent', sentence: `The target has had its ${plural(perDay, type)} for the last 24 hours.` };
}

export function coolingDown(situation: Situation, type: ActionType, { cooldownMs }: ActionLimits): Reason | undefined {
  const last = tried(situation, type).at(-1);
  const until = (last?.startedAt ?? Number.NEGATIVE_INFINITY) + cooldownMs;
  return situation.now >= until ? undefined : mayStartAt(type, until);
}

function mayStartAt(type: ActionType, time: number): Reason {
  return { reason: 'cooldown', sentence: `The next ${type} of this target may start at ${clock(time)}.` };
}
