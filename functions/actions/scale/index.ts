// Adds tasks. The target runs as many as the neediest of the groups on it asks for.

import { SCALING } from '../../diagnosis/thresholds';
import { MAX_TASKS, type SettingsOf } from '../../model/config';
import { type Option, type Situation, withGitOps } from '../../model/decision';
import type { ActionRecord } from '../../model/ledger';
import { overrideOf, type Requester, type TaskOverride, withClaim } from '../../model/ledger';
import type { PlanOf } from '../../model/plan';
import type { Reason } from '../../model/reasons';
import { SECOND } from '../../model/time';
import { isAutoScaled } from '../../targets';
import { plural, rate } from '../../wording/figures';
import type { ActionDefinition } from '../definition';
import { isAskedByHand, tried, triedInIncident } from '../tried';
import { isUnsampled, tasksMissing } from './readiness';
import { capacityOf, fleetOf, inputOf, tasksToDrain } from './sizing';

export const scale: ActionDefinition<'scale'> = {
  doc: 'Add tasks, and remove them afterwards.',
  settings: ({ count, duration, flag, optional, required, derived }) => ({
    maxTasks: required(count(1, MAX_TASKS), 'The most tasks that the target may be given.'),
    drainWithinMs: derived(
      duration(SECOND),
      'The time in which to drain the backlog.',
      'the window',
      (it) => it.windowMs,
    ),
    early: optional(flag(), 'With `true`, scale on the first sure evidence of a surge, before any alarm.', '`false`'),
  }),
  limits: {
    cooldown: ['half the window', 0.5],
    perDay: ['`12`, or `48` with `early`', (it) => ('early' in it && it.early ? 48 : 12)],
  },
  needs: () => ['scale'],
  plan: planScale,
  effect: (plan, { by, at, ledger }) => scaledUp(plan, overrideOf(ledger, 'tasks'), by, at),
  describe: ({ from, tasks, pollers }) =>
    pollers
      ? `raise the minimum from ${from} to ${plural(tasks, 'poller')}`
      : `scale from ${from} to ${plural(tasks, 'task')}`,
  printed: ['tasks'],
};

export function scaledUp(
  { from, tasks }: PlanOf<'scale'>,
  earlier: TaskOverride | undefined,
  by: Requester,
  at: number,
): TaskOverride {
  const borrowers = withClaim(earlier?.borrowers, { cluster: by.cluster, group: by.group, tasks });
  return { kind: 'tasks', since: earlier?.since ?? at, original: earlier?.original ?? from, ours: tasks, borrowers };
}

function planScale(situation: Situation, { maxTasks, drainWithinMs }: SettingsOf<'scale'>): Option {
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
  const objection = isAskedByHand(situation) ? undefined : scalingRuledOut(situation, from);
  if (objection) return objection;

  // A minimum below the number that the platform is running already would add nothing.
  const pollers = target?.selfScaling ? Math.max(from, status.members) : undefined;
  const working = pollers ?? from;
  const { useful } = fleetOf(situation);
  const cap = Math.min(maxTasks, target?.maxTasks ?? maxTasks);
  const full: Reason =
    status.type === 'share'
      ? { reason: 'group-full', sentence: `Only ${plural(useful, 'task')} fit within group.share.max.size.` }
      : { reason: 'partition-limit', sentence: `Only ${plural(useful, 'task')} can be given a partition.` };
  const limit: Reason =
    useful <= cap ? full : { reason: 'max-tasks', sentence: `The target may run at most ${plural(cap, 'task')}.` };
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
      ? `A member reads ${rate(capacityOf(status))} and ${rate(inputOf(status))} is coming in, with a backlog to drain.`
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
  // Early scaling may have no incident by which to remember.
  const lately = ({ startedAt }: ActionRecord): boolean =>
    !!rule.actions.scale?.early && situation.now - startedAt < SCALING.rememberedWindows * rule.windowMs;
  const reverts = [...triedInIncident(situation, 'return'), ...tried(situation, 'return').filter(lately)].filter(
    ({ plan }) => plan.loan === 'tasks',
  );
  if (status.mayBeDelayed) {
    const sentence = 'Records are read at the same age however many arrive, as if they were meant to wait.';
    return { reason: 'may-be-delayed', sentence };
  }
  const theirs: Reason = {
    reason: 'count-changed',
    sentence: withGitOps(
      'Someone else has changed the task count, and it is theirs for this incident.',
      situation.target,
    ),
  };
  if (status.incident?.resizedAt || reverts.some(({ finished }) => finished?.reason === 'yielded')) return theirs;
  if (isUnsampled(situation) && !isAutoScaled(rule.target, situation.target)) return theirs;
  if (reverts.some(({ plan }) => !plan.helped)) {
    return {
      reason: 'scaling-did-not-help',
      sentence: 'More tasks were tried in this incident, and output did not rise.',
    };
  }
  const since = (status.incident?.beganAt ?? situation.now) - rule.windowMs;
  const ours = [...tried(situation, 'scale'), ...tried(situation, 'return')].some(
    (action) => action.startedAt >= since,
  );
  return !ours && desired < (status.incident?.usual.tasks ?? 0) ? theirs : undefined;
}
