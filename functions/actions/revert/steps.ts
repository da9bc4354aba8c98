// Ends a group's claim on an override, and puts back what no one else claims. It needs no rule, alarm, budget or cooldown,
// and a revert that is given up keeps the override, so it is tried again.

import type { Timeouts } from '../../model/config';
import {
  type Override,
  overrideOf,
  type ParameterOverride,
  type StandbyOverride,
  type TaskOverride,
} from '../../model/ledger';
import { ruleFor } from '../../model/matching';
import type { PlanOf } from '../../model/plan';
import { hasTrait } from '../../model/reasons';
import { failureOf, Refusal } from '../../model/refusal';
import { MINUTE } from '../../model/time';
import type { Dependencies } from '../../remediation/dependencies';
import type { Start } from '../../remediation/runner/bookkeeping';
import type { Run, Steps } from '../../remediation/runner/run';
import { type Effects, FRESH_MS, isSettling, type Next, type Order, WAIT } from '../../remediation/runner/step';
import { requireSafeToRebalance } from '../../remediation/steps/offset-reset-risk';
import { revertChange } from '../../remediation/steps/stop';
import { requireNoDeployment, viewOf } from '../../remediation/steps/target-checks';
import { readDeployment } from '../../store/deployment';
import type { LedgerItem, Progress } from '../../store/ledgers';
import type { ManagedTarget } from '../../targets/managed-target';
import { type Change, isSet } from '../../targets/target';
import { plural } from '../../wording/figures';
import { replaceTasks } from '../restart/steps';
import { buildsOn, overriding, resized } from '../scale/steps';
import { scaledDown, withoutClaim } from './index';

type RevertRun = Run<PlanOf<'return'>>;

/** A revert waits for consumers only to see what a rebalance did to a partition with no commit. */
const TIMEOUTS: Timeouts = { stopMs: FRESH_MS, startMs: 5 * MINUTE, settleMs: 0, holdMs: 0 };

/** No task was stopped or started, so there is no reset to look for. */
const UNDISTURBED: Effects = { progress: { positions: undefined } };

export async function prepareRevert(
  deps: Dependencies,
  order: Order<PlanOf<'return'>>,
  { ledger, lent }: LedgerItem,
): Promise<Start> {
  const { forced } = order;
  const override = overrideOf(ledger, order.plan.loan);
  if (!override) throw new Refusal('no-loan', 'There is nothing to revert.');
  if (override.kind === 'standby' && override.remaining > 0n && !forced?.leaveStandby) {
    throw new Refusal(
      'standby-reading',
      `The standby ${override.group} has ${plural(override.remaining, 'record')} left to read, which would be lost if it stopped. Add --leave-standby to the restore command to leave it to you.`,
    );
  }
  const rebalances = override.kind === 'tasks' || (override.kind !== 'standby' && override.restart);
  const state = rebalances ? await viewOf(deps.target(ledger.target), lent.tasks) : undefined;
  // Changing a scalable target lifts its count to the minimum.
  if (
    ledger.target.type === 'ecs' &&
    state?.desired === 0 &&
    override.kind === 'tasks' &&
    lent.tasks?.original.minimum &&
    isSet(state, lent.tasks.to)
  ) {
    throw new Refusal('target-at-zero', 'Someone has set the target to zero, and lowering its minimum would start it.');
  }
  const lapsed = override.kind === 'tasks' && state && lent.tasks && !isSet(state, lent.tasks.to);
  const start = { timeouts: TIMEOUTS, forced, overridden: lapsed || order.why.reason === 'count-changed' };
  if (!state?.desired || start.overridden) return start;
  if (!forced) requireNoDeployment(state);
  try {
    const { config } = await readDeployment(deps.table);
    const unruled = ledger.actions.filter(({ cluster, group }) => !ruleFor(config, cluster, group));
    const positions = await requireSafeToRebalance(deps, config, ledger, [...override.borrowers, ...unruled]);
    return { ...start, positions };
  } catch (error) {
    // A restore needs no broker. Only one that has seen a partition with no commit waits.
    if (forced && !hasTrait(failureOf(error), 'no-commit')) return start;
    throw error;
  }
}

export const revertSteps: Steps<PlanOf<'return'>> = {
  async return(run) {
    run.requireTime(FRESH_MS, 'what was overridden to be put back');
    if (isSettling(run.item.ledger, run.deps.now())) return WAIT;
    const override = outstanding(run);
    if (override.kind === 'tasks') return revertTasks(run, override);
    return override.kind === 'standby' ? revertStandby(run, override) : revertParameter(run, override);
  },
  async shrink(run) {
    if (!(await resized(run, async () => run.requireTime(FRESH_MS, 'the target to take the new count')))) return WAIT;
    const override = outstanding(run) as TaskOverride;
    const smaller = afterRevert(run, override);
    return reverted(
      `Scaled back from ${override.ours} to ${plural(smaller.ours, 'task')}.`,
      overriding(smaller, run.saved('change')),
    );
  },
  async reload(run) {
    run.requireTime(FRESH_MS, 'the target to take the restart');
    await replaceTasks(run);
    const override = outstanding(run) as ParameterOverride;
    return reverted(`Put back the parameter ${override.parameter}, and restarted the consumers.`, ended(override));
  },
};

async function revertTasks(run: RevertRun, override: TaskOverride): Promise<Next> {
  const [smaller, applied] = [afterRevert(run, override), run.item.lent.tasks];
  const state = await viewOf(run.target, applied);
  if (state && !run.progress.forced && state.desired > 0) requireNoDeployment(state);
  if (smaller.borrowers.length > 0 && !run.progress.overridden && state && applied && isSet(state, applied.to)) {
    if (smaller.ours === override.ours) {
      return reverted(`Another group still needs ${plural(override.ours, 'task')}.`, {
        ...UNDISTURBED,
        loans: { tasks: smaller },
      });
    }
    const change = await run.target.planResize(smaller.ours, applied);
    if (buildsOn(change, applied)) return { to: 'shrink', sentence: 'Saved the smaller count.', progress: { change } };
  }
  // The change was made in full, so a count from before it is no longer ours: someone has set it again.
  const made = applied && { ...applied, from: applied.to };
  return revert(
    run,
    run.target,
    override,
    made,
    `Scaled back from ${override.ours} to ${plural(override.original, 'task')}.`,
  );
}

/** The override once this group asks only for what the plan says that it still needs. */
function afterRevert({ record, progress }: RevertRun, override: TaskOverride): TaskOverride {
  return scaledDown(
    endsEveryClaim(progress.forced) ? { ...override, borrowers: [], ours: 0 } : override,
    record,
    record.plan.tasks,
  );
}

function revertStandby(run: RevertRun, override: StandbyOverride): Promise<Next> | Next {
  if (override.remaining > 0n) {
    const left = `The standby ${override.group} is left running with ${plural(override.remaining, 'record')} to read. Stop it once it has.`;
    return reverted(left, { ...ended(override), lent: { standby: undefined } });
  }
  const read = override.overtaken
    ? 'Retention took part of the range before it was read'
    : 'The whole range has been read';
  const sentence = `${read}, and the standby ${override.group} is stopped.`;
  return revert(run, run.deps.target(override.target), override, run.item.lent.standby, sentence).then((next) =>
    override.overtaken && 'outcome' in next
      ? { ...next, outcome: 'failed', reason: 'standby-overtaken', sentence }
      : next,
  );
}

async function revert(
  run: RevertRun,
  target: ManagedTarget,
  override: Override,
  change: Change | undefined,
  sentence: string,
): Promise<Next> {
  const outcome = change ? await revertChange(run, target, change) : 'yielded';
  if (outcome === 'pending') return WAIT;
  const effects = { ...ended(override), lent: { [override.kind]: undefined } };
  // A count that someone has set back to the original looks just like one that we have.
  if (outcome === 'done' && !run.progress.overridden)
    return reverted(sentence, { ...effects, before: { ...change?.to }, after: { ...change?.original } });
  return {
    outcome: 'done',
    reason: 'yielded',
    sentence: 'Someone else has changed the target, and their setting stands.',
    ...UNDISTURBED,
    ...effects,
  };
}

async function revertParameter(run: RevertRun, override: ParameterOverride): Promise<Next> {
  const { parameter: name, ours, original } = override;
  const rest = withoutClaim(override, run.record);
  if (rest.borrowers.length > 0 && !endsEveryClaim(run.progress.forced)) {
    const overrides = { [override.kind]: rest };
    return reverted(`Another group still needs the ${override.kind}.`, { ...UNDISTURBED, loans: overrides });
  }
  const value = await run.deps.parameters.get(name).catch((error) => {
    // It has become a SecureString, so it is no longer our value.
    if (!(error instanceof Refusal)) throw error;
  });
  if (value !== ours && value !== original) {
    const sentence = `Someone else has changed the parameter ${name}, and their value stands.`;
    return { outcome: 'done', reason: 'yielded', sentence, ...UNDISTURBED, ...ended(override) };
  }
  if (value === ours) await run.deps.parameters.put(name, original);
  const facts = { before: { [name]: ours }, after: { [name]: original } };
  const sentence = `Put back the parameter ${name}.`;
  // Tasks that start later read the old value anyway. The override lasts until those that run have been replaced.
  const state = override.restart ? await viewOf(run.target) : undefined;
  const effects = { ...facts, ...UNDISTURBED, ...ended(override) };
  if (!state?.desired) return reverted(sentence, effects);
  if (state.cannot?.restart) {
    const stale = `${sentence} The running tasks keep Lagwarden's value until someone replaces them. ${state.cannot.restart}`;
    return { outcome: 'failed', reason: 'target-cannot', sentence: stale, ...effects };
  }
  return { to: 'reload', sentence, ...facts, progress: { restart: await run.target.planRestart() } };
}

function endsEveryClaim(forced: Progress['forced']): boolean {
  return forced !== undefined && !forced.ownClaimOnly;
}

function outstanding(run: RevertRun): Override {
  const override = overrideOf(run.item.ledger, run.record.plan.loan);
  if (!override) throw new Refusal('no-loan', 'There is nothing to revert.');
  return override;
}

function ended(override: Override): Effects {
  return { loans: { [override.kind]: undefined } };
}

function reverted(sentence: string, effects: Effects): Next {
  return { outcome: 'done', reason: 'returned', sentence, ...effects };
}
