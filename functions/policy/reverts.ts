// When an override is reverted: because it did not help, or because it is no longer needed.

import { fewest, fleetOf } from '../actions/scale/sizing';
import { triedByGroup } from '../actions/tried';
import { SATURATED } from '../diagnosis/rules/finding';
import { SCALING } from '../diagnosis/thresholds';
import type { Diagnosis } from '../model/config';
import { type Decision, type Option, type Situation, withGitOps } from '../model/decision';
import { isDone, isSameGroup, overrideOf, type ParameterOverride, type TaskOverride } from '../model/ledger';
import type { Reason } from '../model/reasons';
import { causeOf, type GroupStatus } from '../model/status';
import { isAutoScaled } from '../targets';
import { plural, rate } from '../wording/figures';
import { partial, stale, unreadable } from './guards';

/** With fewer tasks, such a backlog would last longer. */
const SHORT_OF_TASKS: readonly Diagnosis[] = ['overloaded', 'behind', 'partition-limit', 'catching-up'];

/** The reason has no plan when an override is kept. Undefined when the group has no override that the policy reverts. */
export function dueRevert(situation: Situation): Option | undefined {
  const options = (situation.ledger?.loans ?? []).flatMap((override) => {
    if (
      override.kind === 'standby' ||
      !override.borrowers.some((requester) => isSameGroup(requester, situation.status))
    )
      return [];
    return override.kind === 'tasks' ? revertTasks(situation, override) : revertParameter(situation, override);
  });
  return options.find((option) => option.plan) ?? options[0];
}

/** The count is no longer the one that we set. Auto Scaling may go above a minimum that is still ours. */
export function externalChange(situation: Situation): Option | undefined {
  const { ledger, target, targetError, status, changedExternally } = situation;
  const override = ledger && overrideOf(ledger, 'tasks');
  if (!override?.borrowers.some((requester) => isSameGroup(requester, status))) return undefined;
  const plan = { type: 'return', loan: 'tasks', tasks: override.original, helped: true } as const;
  if (!target) return targetError?.reason === 'target-missing' ? { ...targetError, plan } : undefined;
  const counted =
    target.desired === override.ours || (isAutoScaled(ledger?.target, target) && target.desired > override.ours);
  if (counted && !changedExternally) return undefined;
  const what = counted ? "the target's minimum" : `the task count from ${override.ours} to ${target.desired}`;
  return {
    plan,
    reason: 'count-changed',
    sentence: withGitOps(`Someone else has changed ${what}. Theirs stands.`, target),
  };
}

/** Why the group's override is not reverted although it is due, or cannot be judged. An outage has its own page. */
export function revertObstacle(situation: Situation, decision: Decision): Reason | undefined {
  if (situation.outage || situation.status.disturbed === 'outage') return stale(situation);
  const due = decision.verdict === 'wait' && decision.plan?.type === 'return';
  return stale(situation) ?? partial(situation) ?? unreadable(situation) ?? (due ? decision : undefined);
}

function revertTasks(situation: Situation, override: TaskOverride): Option {
  return undoScale(situation, override) ?? stepDown(situation, override);
}

function undoScale(situation: Situation, override: TaskOverride): Option | undefined {
  const { status, rule, now } = situation;
  const last = triedByGroup(situation, 'scale').findLast(isDone);
  const before = last?.plan.output;
  if (!last || last.manual || !before || status.output === null || !isSaturated(status)) return undefined;
  // Tasks that ended one incident have helped, whatever goes wrong in the next.
  const since = rule.actions.scale?.early ? status.behindSince : status.incident?.openedAt;
  if (since === undefined || last.startedAt < since) return undefined;
  if (
    triedByGroup(situation, 'return').some(
      (action) => isDone(action) && action.plan.loan === 'tasks' && action.startedAt > last.startedAt,
    )
  )
    return undefined;

  const { tasks, from, pollers = from } = last.plan;
  const joined = situation.target?.running === tasks && status.members > (status.incident?.usual.members ?? 0);
  if (!joined && now - last.startedAt < rule.timeouts.startMs + rule.timeouts.settleMs) {
    return { reason: 'tasks-starting', sentence: 'Waiting for the new tasks to join the group.' };
  }
  const clearGain = SCALING.helpedShare * Math.min(1, tasks / pollers - 1);
  if (status.output >= before * (1 + clearGain) || status.output >= (status.input ?? 0)) return undefined;
  const back = Math.max(from, override.original);
  return {
    plan: { type: 'return', loan: 'tasks', tasks: back, helped: false },
    reason: 'scaling-did-not-help',
    sentence: `Output was ${rate(before)} on ${plural(pollers, 'task')} and is ${rate(status.output)} on ${tasks}, so the limit is elsewhere. Go back to ${back}.`,
  };
}

/** Tasks go back as far as the input allows, and only once the backlog is gone. */
function stepDown(situation: Situation, override: TaskOverride): Option {
  const { status, rule, now } = situation;
  const claim = override.borrowers.find((requester) => isSameGroup(requester, status))?.tasks ?? override.ours;
  const scales = triedByGroup(situation, 'scale').filter(isDone);
  const last = scales.at(-1);
  if (status.surge || hasBacklog(status, rule.windowMs) || (last?.manual && now - last.startedAt < rule.windowMs)) {
    return { reason: 'loan-needed', sentence: `The group keeps ${plural(claim, 'task')} until its backlog is gone.` };
  }
  const needy = situation.neighbours.find(
    (other) => SHORT_OF_TASKS.includes(causeOf(other)) && (other.severity > 0 || hasBacklog(other, rule.windowMs)),
  );
  if (needy) {
    return { reason: 'loan-needed', sentence: `${needy.group} runs on the same target, and has not caught up.` };
  }

  const average = status.input ?? 0;
  // Without an alarm's wait before it, every lull would cost two resizes.
  const input = Math.max(average, status.latestInput ?? 0, status.peakInput ?? 0);
  const fleet = fleetOf(situation);
  const fits = (tasks: number, share: number): boolean =>
    status.memberCapacity !== null &&
    fleet.load(tasks) * (average > 0 ? input / average : 1) <= share * status.memberCapacity;
  // What the original tasks were reading when they were relieved, they can read again. A member of the larger fleet
  // may read less than one of them did, as all share what they call.
  const proven = scales.findLast(({ plan }) => plan.from === override.original)?.plan.output ?? null;
  const asBefore =
    input <=
    (status.memberCapacity === null ? SCALING.sameInputRatio * (proven ?? input) : SCALING.busyShare * (proven ?? 0));
  const plan = (tasks: number): Option => ({
    plan: { type: 'return', loan: 'tasks', tasks, helped: true },
    reason: 'input-allows',
    sentence: `The backlog is gone, and ${plural(tasks, 'task')} can take the ${rate(input)} coming in.`,
  });
  // Above its minimum, a target that scales itself keeps as many pollers as it needs.
  if (situation.target?.selfScaling || asBefore || fits(override.original, SCALING.busyAtOriginalShare))
    return plan(override.original);

  const stepped = triedByGroup(situation, 'return').findLast(
    (action) => isDone(action) && action.startedAt > (last?.startedAt ?? 0),
  );
  const falling = (status.latestInput ?? average) < SCALING.fallingShare * average;
  const fewer = fewest(override.original + 1, claim - 1, (tasks) => fits(tasks, SCALING.busyShare));
  if (
    fewer !== undefined &&
    !falling &&
    (!stepped ||
      now - stepped.startedAt > (rule.actions.scale?.early ? 1 : SCALING.betweenStepsWindows) * rule.windowMs)
  )
    return plan(fewer);
  return {
    reason: 'input-still-high',
    sentence: `The group keeps ${plural(claim, 'task')} while ${rate(input)} is coming in.`,
  };
}

function isSaturated(status: GroupStatus): boolean {
  return !!status.surge || [causeOf(status), ...(status.otherCauses ?? [])].some((cause) => SATURATED.includes(cause));
}

function hasBacklog({ diagnosis, severity, time, since, topics }: GroupStatus, windowMs: number): boolean {
  // Some groups always commit minutes late. A level backlog that opens no incident for a window is such a habit.
  if (severity === 0 && (diagnosis === 'healthy' || diagnosis === 'behind') && time - since > windowMs) return false;
  return topics.some((topic) => topic.late) || !['healthy', 'catching-up', 'inactive'].includes(diagnosis);
}

function revertParameter(situation: Situation, { kind }: ParameterOverride): Option {
  const { status, rule, now } = situation;
  const last = triedByGroup(situation, kind).findLast(isDone);
  const before = last?.plan.output;
  const inForce: Reason = { reason: 'loan-needed', sentence: `The ${kind} stays until the incident is over.` };
  if (last?.manual && now - last.startedAt < rule.windowMs) return inForce;
  if (!status.incident || status.incident.closed) {
    return {
      plan: { type: 'return', loan: kind, helped: true },
      reason: 'incident-over',
      sentence: `The group has caught up, so the ${kind} can end.`,
    };
  }
  if (
    !before ||
    status.output === null ||
    status.output >= SCALING.helpedRatio * before ||
    !SATURATED.includes(causeOf(status))
  )
    return inForce;
  return {
    plan: { type: 'return', loan: kind, helped: false },
    reason: `${kind}-did-not-help`,
    sentence: `Output was ${rate(before)} before the ${kind} and is ${rate(status.output)} now. Put the parameter back.`,
  };
}
