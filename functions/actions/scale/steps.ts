// Saves the settings to put back, then resizes the target.

import { overrideOf, type TaskOverride } from '../../model/ledger';
import type { PlanOf } from '../../model/plan';
import { Refusal } from '../../model/refusal';
import type { Action, Run } from '../../remediation/runner/run';
import { type Effects, FRESH_MS, type Next, WAIT } from '../../remediation/runner/step';
import { requireSafeToRebalance } from '../../remediation/steps/offset-reset-risk';
import { changedByOthers, requireRuns, requireSteady } from '../../remediation/steps/target-checks';
import { type Change, isSet } from '../../targets/target';
import { plural } from '../../wording/figures';
import { scaledUp } from './index';

export const scaleSteps: Action<PlanOf<'scale'>> = {
  async prepare({ deps, config, rule }, order) {
    const { tasks, from } = order.plan;
    const state = await deps.target(order.target).view();
    requireSteady(state, 'scale');
    requireRuns(state, order.group);
    if (state.desired !== from) throw changedByOthers();
    const most = Math.min(rule.actions.scale?.maxTasks ?? 0, state.maxTasks ?? Infinity);
    if (tasks > most) throw new Refusal('max-tasks', `The target may run at most ${plural(most, 'task')}.`);
    if (tasks <= from) throw new Refusal('not-more-tasks', `The target runs ${plural(from, 'task')} already.`);
    return { positions: await requireSafeToRebalance(deps, config, order) };
  },
  first: 'plan-resize',
  steps: {
    async 'plan-resize'(run) {
      await run.proceed(FRESH_MS, 'the target to answer');
      const change = await run.target.planResize(run.record.plan.tasks, run.item.lent.tasks);
      if (change.from.tasks !== undefined && change.from.tasks !== run.record.plan.from) throw changedByOthers();
      return {
        to: 'resize',
        sentence: 'Saved the settings to put back.',
        before: { ...change.from },
        progress: { change },
      };
    },
    async resize(run) {
      const { tasks, from } = run.record.plan;
      if (!(await resized(run, () => run.proceed(FRESH_MS, 'the target to take the new count')))) return WAIT;
      const change = run.saved('change');
      const earlier = buildsOn(change, run.item.lent.tasks) ? overrideOf(run.item.ledger, 'tasks') : undefined;
      const override = scaledUp(run.record.plan, earlier, run.record, run.deps.now());
      const sentence = run.record.plan.pollers
        ? `Raised the minimum from ${from} to ${plural(tasks, 'poller')}.`
        : `Scaled from ${from} to ${plural(tasks, 'task')}.`;
      return { outcome: 'done', reason: 'scaled', sentence, ...overriding(override, change) } satisfies Next;
    },
  },
};

/** Makes the saved change, unless an earlier try has. It ends only by learning whether the change was made. */
export async function resized(run: Run, mayGoOn: () => Promise<unknown>): Promise<boolean> {
  const change = run.saved('change');
  const state = await run.target.view();
  if (!run.attempt.untried && isSet(state, change.to)) return true;
  if (!isSet(state, change.from)) throw changedByOthers();
  requireSteady(state);
  await mayGoOn();
  const outcome = await run.target.apply(change);
  if (outcome === 'yielded') throw changedByOthers();
  return outcome === 'done';
}

export function overriding(override: TaskOverride, change: Change): Effects {
  return { loans: { tasks: override }, lent: { tasks: change }, before: { ...change.from }, after: { ...change.to } };
}

/** Whether the earlier override's value was still ours when this change was planned. */
export function buildsOn(change: Change, earlier: Change | undefined): boolean {
  return earlier !== undefined && change.from.tasks === earlier.to.tasks && change.from.minimum === earlier.to.minimum;
}
