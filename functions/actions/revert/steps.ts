// Ends a group's claim on a loan, and puts back what no one else claims. It needs no rule, alarm, budget or cooldown,
// and a return that is given up keeps the loan, so it is tried again.

import type { Timeouts } from '../../model/config';
import { isBorrower, type Loan, loanOf, type ParameterLoan, type StandbyLoan, type TaskLoan } from '../../model/ledger';
import { ruleFor } from '../../model/matching';
import { failureOf, Refusal } from '../../model/refusal';
import { MINUTE } from '../../model/time';
import { lacksCommit } from '../../policy/waiting';
import type { World } from '../../remediation/dependencies';
import type { Start } from '../../remediation/runner/bookkeeping';
import type { Run, Steps } from '../../remediation/runner/run';
import {
  type Effects,
  FRESH_MS,
  isSettling,
  type Next,
  type Order,
  type PlanOf,
  WAIT,
} from '../../remediation/runner/step';
import { requireSafeToRebalance } from '../../remediation/shared-steps/offset-reset-risk';
import { takeBack } from '../../remediation/shared-steps/stop';
import { requireNoDeployment, viewOf } from '../../remediation/shared-steps/target-checks';
import { readDeployment } from '../../store/deployment';
import type { LedgerItem, Progress } from '../../store/ledgers';
import { type Change, isSet, type Target } from '../../targets/target';
import { plural } from '../../wording/figures';
import { replaceTasks } from '../restart/steps';
import { buildsOn, lending, resized, withClaim } from '../scale/steps';

type ReturnRun = Run<PlanOf<'return'>>;

/** A return waits for consumers only to see what a rebalance did to a partition with no commit. */
const TIMEOUTS: Timeouts = { stopMs: FRESH_MS, startMs: 5 * MINUTE, settleMs: 0, holdMs: 0 };

/** No task was stopped or started, so there is no reset to look for. */
const UNDISTURBED: Effects = { progress: { positions: undefined } };

export async function prepareReturn(
  world: World,
  order: Order<PlanOf<'return'>>,
  { ledger, lent }: LedgerItem,
): Promise<Start> {
  const { forced } = order;
  const loan = loanOf(ledger, order.plan.loan);
  if (!loan) throw new Refusal('no-loan', 'There is nothing to return.');
  if (loan.kind === 'standby' && loan.remaining > 0n && !forced?.leaveStandby) {
    throw new Refusal(
      'standby-reading',
      `The standby ${loan.group} has ${plural(loan.remaining, 'record')} left to read, which would be lost if it stopped. Add --leave-standby to the restore command to leave it to you.`,
    );
  }
  const rebalances = loan.kind === 'tasks' || (loan.kind !== 'standby' && loan.restart);
  const state = rebalances ? await viewOf(world.target(ledger.target), lent.tasks) : undefined;
  // Changing a scalable target lifts its count to the minimum.
  if (state?.desired === 0 && loan.kind === 'tasks' && lent.tasks?.original.minimum && isSet(state, lent.tasks.to)) {
    throw new Refusal('target-at-zero', 'Someone has set the target to zero, and lowering its minimum would start it.');
  }
  const lapsed = loan.kind === 'tasks' && state && lent.tasks && !isSet(state, lent.tasks.to);
  const start = { timeouts: TIMEOUTS, forced, overridden: lapsed || order.why.reason === 'count-changed' };
  if (!state?.desired || start.overridden) return start;
  if (!forced) requireNoDeployment(state);
  try {
    const { config } = await readDeployment(world.table);
    const unruled = ledger.actions.filter(({ cluster, group }) => !ruleFor(config, cluster, group));
    const positions = await requireSafeToRebalance(world, config, ledger, [...loan.borrowers, ...unruled]);
    return { ...start, positions };
  } catch (error) {
    // A restore needs no broker. Only one that has seen a partition with no commit waits.
    if (forced && !lacksCommit(failureOf(error))) return start;
    throw error;
  }
}

export const returnSteps: Steps<PlanOf<'return'>> = {
  async return(run) {
    run.requireTime(FRESH_MS, 'what was lent to be put back');
    if (isSettling(run.item.ledger, run.world.now())) return WAIT;
    const loan = outstanding(run);
    if (loan.kind === 'tasks') return returnTasks(run, loan);
    return loan.kind === 'standby' ? returnStandby(run, loan) : returnParameter(run, loan);
  },
  async shrink(run) {
    if (!(await resized(run, async () => run.requireTime(FRESH_MS, 'the target to take the new count')))) return WAIT;
    const loan = outstanding(run) as TaskLoan;
    const smaller = afterReturn(run, loan);
    return returned(
      `Scaled back from ${loan.ours} to ${plural(smaller.ours, 'task')}.`,
      lending(smaller, run.saved('change')),
    );
  },
  async reload(run) {
    run.requireTime(FRESH_MS, 'the target to take the restart');
    await replaceTasks(run);
    const loan = outstanding(run) as ParameterLoan;
    return returned(`Put back the parameter ${loan.parameter}, and restarted the consumers.`, ended(loan));
  },
};

async function returnTasks(run: ReturnRun, loan: TaskLoan): Promise<Next> {
  const [smaller, lent] = [afterReturn(run, loan), run.item.lent.tasks];
  const state = await viewOf(run.target, lent);
  if (state && !run.progress.forced && state.desired > 0) requireNoDeployment(state);
  if (smaller.borrowers.length > 0 && !run.progress.overridden && state && lent && isSet(state, lent.to)) {
    if (smaller.ours === loan.ours) {
      return returned(`Another group still needs ${plural(loan.ours, 'task')}.`, {
        ...UNDISTURBED,
        loans: { tasks: smaller },
      });
    }
    const change = await run.target.planResize(smaller.ours, lent);
    if (buildsOn(change, lent)) return { to: 'shrink', sentence: 'Saved the smaller count.', progress: { change } };
  }
  // The change was made in full, so a count from before it is no longer ours: someone has set it again.
  const made = lent && { ...lent, from: lent.to };
  return revert(run, run.target, loan, made, `Scaled back from ${loan.ours} to ${plural(loan.original, 'task')}.`);
}

/** The loan once this group asks only for what the plan says that it still needs. */
function afterReturn({ record, progress }: ReturnRun, loan: TaskLoan): TaskLoan {
  const claims = withClaim(loan, record, Math.min(record.plan.tasks ?? 0, loan.ours));
  const borrowers = endsEveryClaim(progress.forced) ? [] : claims.filter(({ tasks }) => tasks > loan.original);
  return { ...loan, borrowers, ours: Math.max(loan.original, ...borrowers.map(({ tasks }) => tasks)) };
}

function returnStandby(run: ReturnRun, loan: StandbyLoan): Promise<Next> | Next {
  if (loan.remaining > 0n) {
    const left = `The standby ${loan.group} is left running with ${plural(loan.remaining, 'record')} to read. Stop it once it has.`;
    return returned(left, { ...ended(loan), lent: { standby: undefined } });
  }
  const read = loan.overtaken ? 'Retention took part of the range before it was read' : 'The whole range has been read';
  const sentence = `${read}, and the standby ${loan.group} is stopped.`;
  return revert(run, run.world.target(loan.target), loan, run.item.lent.standby, sentence).then((next) =>
    loan.overtaken && 'outcome' in next ? { ...next, outcome: 'failed', reason: 'standby-overtaken', sentence } : next,
  );
}

async function revert(
  run: ReturnRun,
  target: Target,
  loan: Loan,
  change: Change | undefined,
  sentence: string,
): Promise<Next> {
  const outcome = change ? await takeBack(run, target, change) : 'yielded';
  if (outcome === 'pending') return WAIT;
  const effects = { ...ended(loan), lent: { [loan.kind]: undefined } };
  // A count that someone has set back to the original looks just like one that we have.
  if (outcome === 'done' && !run.progress.overridden)
    return returned(sentence, { ...effects, before: { ...change?.to }, after: { ...change?.original } });
  return {
    outcome: 'done',
    reason: 'yielded',
    sentence: 'Someone else has changed the target, and their setting stands.',
    ...UNDISTURBED,
    ...effects,
  };
}

async function returnParameter(run: ReturnRun, loan: ParameterLoan): Promise<Next> {
  const { parameter: name, ours, original } = loan;
  const borrowers = endsEveryClaim(run.progress.forced)
    ? []
    : loan.borrowers.filter((other) => !isBorrower(other, run.record));
  if (borrowers.length > 0) {
    const loans = { [loan.kind]: { ...loan, borrowers } };
    return returned(`Another group still needs the ${loan.kind}.`, { ...UNDISTURBED, loans });
  }
  const value = await run.world.parameters.get(name).catch((error) => {
    // It has become a SecureString, so it is no longer our value.
    if (!(error instanceof Refusal)) throw error;
  });
  if (value !== ours && value !== original) {
    const sentence = `Someone else has changed the parameter ${name}, and their value stands.`;
    return { outcome: 'done', reason: 'yielded', sentence, ...UNDISTURBED, ...ended(loan) };
  }
  if (value === ours) await run.world.parameters.put(name, original);
  const facts = { before: { [name]: ours }, after: { [name]: original } };
  const sentence = `Put back the parameter ${name}.`;
  // Tasks that start later read the old value anyway. The loan lasts until those that run have been replaced.
  const state = loan.restart ? await viewOf(run.target) : undefined;
  const effects = { ...facts, ...UNDISTURBED, ...ended(loan) };
  if (!state?.desired) return returned(sentence, effects);
  if (state.cannot?.restart) {
    const stale = `${sentence} The running tasks keep Lagwarden's value until someone replaces them. ${state.cannot.restart}`;
    return { outcome: 'failed', reason: 'target-cannot', sentence: stale, ...effects };
  }
  return { to: 'reload', sentence, ...facts, progress: { restart: await run.target.planRestart() } };
}

function endsEveryClaim(forced: Progress['forced']): boolean {
  return forced !== undefined && !forced.ownClaimOnly;
}

function outstanding(run: ReturnRun): Loan {
  const loan = loanOf(run.item.ledger, run.record.plan.loan);
  if (!loan) throw new Refusal('no-loan', 'There is nothing to return.');
  return loan;
}

function ended(loan: Loan): Effects {
  return { loans: { [loan.kind]: undefined } };
}

function returned(sentence: string, effects: Effects): Next {
  return { outcome: 'done', reason: 'returned', sentence, ...effects };
}
