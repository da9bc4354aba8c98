// For each action: its plan for this situation, or why it does not fit. What a person who names an action may
// pass is listed in promise 6 of docs/actions.md.

import { capacityOf, fleetOf, tasksToDrain } from '../actions/scale/sizing';
import { isUnprompted, tried, triedInIncident } from '../actions/tried';
import type { Actions, ActionType } from '../model/config';
import type { Option, Situation } from '../model/decision';
import { isSameGroup, overrideOf } from '../model/ledger';
import type { Reason } from '../model/reasons';
import type { TopicStatus } from '../model/status';
import { causeOf } from '../model/status';
import { isAutoScaled } from '../targets';
import { duration, plural, rate } from '../wording/figures';
import { isUnsampled, tasksMissing } from './guards';

type Planner<Type extends ActionType> = (situation: Situation, settings: NonNullable<Actions[Type]>) => Option;

export const PLANNERS: { readonly [Type in ActionType]: Planner<Type> } = {
  scale,
  restart,
  boost: (situation) => parameter(situation, 'boost'),
  catchUp,
  degrade: (situation) => parameter(situation, 'degrade'),
  skip,
};

function scale(situation: Situation, { maxTasks, drainWithinMs }: NonNullable<Actions['scale']>): Option {
  const { status, target, request } = situation;
  const from = target?.desired ?? 0;
  const unready = tasksMissing(situation);
  if (unready) return unready;
  if (status.members === 0) {
    return {
      reason: 'no-members',
      sentence: 'The group shows no members, so more tasks would not be given partitions.',
    };
  }
  const objection = isUnprompted(situation) ? undefined : scalingRuledOut(situation, from);
  if (objection) return objection;

  // A minimum below the number that the platform is running already would add nothing.
  const pollers = target?.selfScaling ? Math.max(from, status.members) : undefined;
  const working = pollers ?? from;
  const { useful } = fleetOf(situation);
  const cap = Math.min(maxTasks, target?.maxTasks ?? maxTasks);
  const limit: Reason =
    useful <= cap
      ? { reason: 'partition-limit', sentence: `Only ${plural(useful, 'task')} can be given a partition.` }
      : { reason: 'max-tasks', sentence: `The target may run at most ${plural(cap, 'task')}.` };
  const most = Math.min(useful, cap);
  if ((request?.tasks ?? working + 1) > most) return limit;
  const tasks = request?.tasks ?? tasksToDrain(situation, working, most, drainWithinMs);
  if (tasks === undefined) {
    return {
      reason: 'no-even-split',
      sentence: `${limit.sentence} That would leave the busiest member all of its partitions.`,
    };
  }
  if (tasks <= working)
    return { reason: 'not-more-tasks', sentence: `The target runs ${plural(working, 'task')} already.` };
  const why =
    request?.tasks === undefined
      ? `A member reads ${rate(capacityOf(status))} and ${rate(status.input ?? 0)} is coming in, with a backlog to drain.`
      : 'It was asked for.';
  const change =
    pollers === undefined
      ? `Scale from ${from} to ${plural(tasks, 'task')}.`
      : `Raise the minimum from ${from} to ${plural(tasks, 'poller')}, past the ${pollers} at work.`;
  return {
    plan: { type: 'scale', tasks, from, output: status.output, ...(pollers && { pollers }) },
    reason: 'add-tasks',
    sentence: `${change} ${why}`,
  };
}

/** Once more tasks have failed to help, or someone else has taken charge of the count, this incident gets no more. */
function scalingRuledOut(situation: Situation, desired: number): Reason | undefined {
  const { status, rule } = situation;
  const returns = triedInIncident(situation, 'return').filter(({ plan }) => plan.loan === 'tasks');
  const yielded: Reason = {
    reason: 'count-changed',
    sentence: 'Someone else has changed the task count, and it is theirs for this incident.',
  };
  if (status.incident?.resizedAt || returns.some(({ finished }) => finished?.reason === 'yielded')) return yielded;
  if (isUnsampled(situation) && !isAutoScaled(rule.target)) return yielded;
  if (returns.some(({ plan }) => !plan.helped)) {
    return {
      reason: 'scaling-did-not-help',
      sentence: 'More tasks were tried in this incident, and output did not rise.',
    };
  }
  const since = (status.incident?.beganAt ?? situation.now) - rule.windowMs;
  const ours = [...tried(situation, 'scale'), ...tried(situation, 'return')].some(
    (action) => action.startedAt >= since,
  );
  return !ours && desired < (status.incident?.usual.tasks ?? 0) ? yielded : undefined;
}

function restart(situation: Situation): Option {
  if (!isUnprompted(situation) && triedInIncident(situation, 'restart').length > 0) {
    return {
      reason: 'already-restarted',
      sentence: 'The consumers were restarted in this incident, and it did not end it.',
    };
  }
  return {
    plan: { type: 'restart' },
    reason: 'replace-tasks',
    sentence: 'Restart the consumers, and check that offsets move again.',
  };
}

function parameter(situation: Situation, type: 'boost' | 'degrade'): Option {
  const { status, ledger, rule, request } = situation;
  const override = ledger && overrideOf(ledger, type);
  if (override?.borrowers.some(({ group, cluster }) => group === status.group && cluster === status.cluster)) {
    return { reason: 'already-applied', sentence: `The ${type} is in force.` };
  }
  const holder = ledger?.loans.find((each) => 'parameter' in each && each.parameter === rule.actions[type]?.parameter);
  if (!request?.action && holder?.borrowers.some((requester) => isSameGroup(requester, status))) {
    return { reason: 'already-applied', sentence: `Its parameter is held by the ${holder.kind}.` };
  }
  if (!isUnprompted(situation) && !override && triedInIncident(situation, type).length > 0) {
    return { reason: 'already-tried', sentence: `A ${type} was tried in this incident, and did not help.` };
  }
  const sentence =
    type === 'boost'
      ? 'Tell the consumers to take bigger batches.'
      : 'Tell the consumers to shed stale, low-value events.';
  return { plan: { type, output: status.output }, reason: 'set-parameter', sentence };
}

function catchUp(situation: Situation, { reorderTolerant, standby }: NonNullable<Actions['catchUp']>): Option {
  const { status, ledger, rule } = situation;
  if (ledger && overrideOf(ledger, 'standby')) {
    return { reason: 'standby-busy', sentence: 'The standby is still reading an earlier backlog.' };
  }
  const topics = behindOn(situation, reorderTolerant);
  if (topics.length === 0) {
    return { reason: 'not-reorder-tolerant', sentence: 'No topic that is behind is declared to tolerate reordering.' };
  }
  const backlog = topics.reduce((sum, topic) => sum + Number(topic.lag), 0);
  const reads = capacityOf(status) * standby.tasks * fleetOf(situation).perTask;
  const seconds = backlog / reads + (rule.timeouts.stopMs + rule.timeouts.startMs) / 1000;
  if (status.secondsToLoss !== null && !(seconds < status.secondsToLoss)) {
    return { reason: 'retention-first', sentence: 'Retention would reach the backlog before the standby had read it.' };
  }
  const names = topics.map(({ topic }) => topic);
  return {
    plan: { type: 'catchUp', topics: names },
    reason: 'use-standby',
    sentence: `Hand the backlog of ${names.join(', ')} to the standby, and move the group to the head.`,
  };
}

function skip(situation: Situation, { dropTolerant, whenOlderThanMs, keepMs }: NonNullable<Actions['skip']>): Option {
  const { status, request, sampleEveryMs } = situation;
  const behind = behindOn(situation, dropTolerant);
  if (behind.length === 0) {
    return {
      reason: 'not-drop-tolerant',
      sentence: `No topic that is behind is declared drop-tolerant (only ${dropTolerant.join(', ')}).`,
    };
  }
  if (!isUnprompted(situation) && status.backfill) {
    return {
      reason: 'backfill',
      sentence: "This backlog was made by moving offsets back, so it is someone's backfill.",
    };
  }
  // Someone who asks for the policy's choice has not asked for records to be dropped early.
  const limit = Math.max(request?.action ? 0 : whenOlderThanMs, keepMs) / 1000;
  const old = request?.action ? behind : behind.filter(({ late }) => (late?.seconds ?? 0) > limit);
  if (old.length === 0)
    return {
      reason: 'not-old-enough',
      sentence: `The skip waits until drop-tolerant records are older than ${duration(limit)}.`,
    };
  const draining = !request?.action && (causeOf(status) === 'catching-up' || status.secondsToDrain !== null);
  const topics = old.filter(({ late }) => !draining || (late?.inAWindowSeconds ?? 0) > limit).map(({ topic }) => topic);
  if (topics.length === 0) {
    return { reason: 'draining', sentence: `The backlog will be younger than ${duration(limit)} within a window.` };
  }
  const spareSeconds = status.commitEverySeconds + sampleEveryMs / 1000;
  const before = request?.approval?.before;
  const kept = keepMs > 0 ? `, keeping the last ${duration(keepMs / 1000)}` : '';
  return {
    plan: { type: 'skip', topics, keepSeconds: keepMs / 1000, spareSeconds, ...(before && { before }) },
    reason: 'drop-backlog',
    sentence: `Skip the backlog of ${topics.join(', ')}${kept}, which the rule declares drop-tolerant.`,
  };
}

/** A person may ask before the engine has seen enough to call a topic behind. */
function behindOn({ status, request }: Situation, declared: readonly string[]): TopicStatus[] {
  const approved = request?.approval?.topics ?? declared;
  // A plan that the rule would not allow in full is not the plan that was shown.
  if (!approved.every((topic) => declared.includes(topic))) return [];
  return status.topics.filter(
    ({ topic, late, lag, leftover }) =>
      approved.includes(topic) && !leftover && (late !== undefined || (request?.action && (lag ?? 0n) > 0n)),
  );
}
