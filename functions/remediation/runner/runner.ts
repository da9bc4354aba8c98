// Starts actions and takes them from step to step, for as long as the invocation lasts.

import { prepareRevert } from '../../actions/revert/steps';
import { actionFor, stepsFor } from '../../actions/steps';
import { type ActionRecord, underWay } from '../../model/ledger';
import type { Reason } from '../../model/reasons';
import { isRefusal, messageOf, Refusal, reasonFor } from '../../model/refusal';
import type { StoredLedger } from '../../store/ledgers';
import type { Dependencies } from '../dependencies';
import { CHECK_RESETS, checkingResets, checkResets } from '../steps/check-resets';
import { RELEASE } from '../steps/stop';
import { ADMIT, admit } from './admission';
import { advanced, failing, type Start, started } from './bookkeeping';
import { Lease, LeaseLost } from './lease';
import { requirePermission } from './permission';
import { type Attempt, Run } from './run';
import { FRESH_MS, type Next, type Order, SETTLE_MS } from './step';

const POLL_MS = 2_000;

/** No step begins with less of the invocation left, so that it ends by choice and gives up its lease. */
export const RESERVE_MS = 20_000;

/** An action under lease. */
export interface Running {
  readonly id: string;
  /** Resolves, and never rejects, when the action has finished or must be left to a later invocation. */
  carryOn(): Promise<Stopped>;
}

export interface Stopped {
  /** Absent, with no error, if it was turned away at admission. */
  readonly action?: ActionRecord;
  /** What its last step threw, if that is why it is unfinished. */
  readonly error?: string;
}

interface Outset extends Omit<Attempt, 'untried'> {
  /** The `taken` of the last step that anyone may have tried. */
  readonly tried?: number;
}

/** Throws a refusal if the action may not start. `seen` is the item that the decision was made from. */
export async function start(deps: Dependencies, seen: StoredLedger, order: Order): Promise<Running> {
  if (underWay(seen.ledger)) throw busy();
  const prepared = await prepare(deps, seen, order);
  const id = deps.newId();
  const lease = await Lease.take(deps, { ...seen, ...started(seen, order, prepared, id, deps.now()) });
  if (!lease) throw busy();
  // Admission is tried here, so that actions which are started one after another do not turn each other away.
  const admission = await tryStep(deps, lease, { untried: true, restoring: false }).catch(messageOf);
  if (typeof admission === 'object' && 'outcome' in admission) {
    await lease.release();
    throw new Refusal(admission.reason, admission.sentence);
  }
  const lastError = typeof admission === 'string' ? admission : undefined;
  return { id, carryOn: () => carryOn(deps, lease, id, { tried: 0, restoring: false, lastError }) };
}

/** Takes up what another invocation left, if no one holds it: an unfinished action, or entries for the journal. */
export async function resume(deps: Dependencies, seen: StoredLedger, restoring = false): Promise<Stopped | undefined> {
  const lease = await Lease.take(deps, seen);
  return lease && carryOn(deps, lease, underWay(seen.ledger)?.id, { tried: seen.progress?.taken, restoring });
}

async function prepare(deps: Dependencies, seen: StoredLedger, order: Order): Promise<Start> {
  const { plan } = order;
  if (plan.type === 'return') return prepareRevert(deps, { ...order, plan }, seen);
  const subject = await requirePermission(deps, order, seen.ledger);
  return { timeouts: subject.rule.timeouts, ...(await actionFor(plan).prepare(subject, order, seen.ledger)) };
}

async function carryOn(deps: Dependencies, lease: Lease, id: string | undefined, outset: Outset): Promise<Stopped> {
  let { tried, lastError, restoring } = outset;
  while (lease.item.progress && deps.deadline - deps.now() > RESERVE_MS) {
    try {
      // The write that ended the last try may have landed after all, and then this is the next step.
      if (lastError) await lease.refresh();
      const untried = lease.item.progress?.taken !== tried;
      tried = lease.item.progress?.taken;
      const next = await tryStep(deps, lease, { untried, restoring, lastError });
      lastError = undefined;
      if (next && 'wait' in next) await deps.sleep(POLL_MS);
    } catch (error) {
      deps.warn('A step failed', error);
      if (error instanceof LeaseLost) return { error: error.message };
      lastError = messageOf(error);
      await deps.sleep(SETTLE_MS);
    }
  }
  if (lastError) await noteFailure(deps, lease, lastError);
  await lease.release();
  return { action: lease.item.ledger.actions.find((action) => action.id === id), error: lastError };
}

async function noteFailure(deps: Dependencies, lease: Lease, error: string): Promise<void> {
  try {
    await lease.refresh();
    const { progress } = lease.item;
    if (!progress || deps.now() - progress.since <= FRESH_MS) return;
    await lease.save(failing(lease.item, { error, starting: progress.step === RELEASE }));
  } catch (failure) {
    deps.warn('The failure of a step could not be noted', failure);
  }
}

async function tryStep(deps: Dependencies, lease: Lease, attempt: Attempt): Promise<Next | undefined> {
  const [record, progress] = [underWay(lease.item.ledger), lease.item.progress];
  if (!record || !progress) return undefined;
  const run = new Run(deps, lease.item, record, progress, attempt);
  const stepped = await takeStep(run).catch((error) => {
    // One failed look is no reason to give up a stop. The step looks again until its deadline.
    if (isRefusal(error, 'unreadable')) throw error;
    return givenUp(run, reasonFor(error));
  });
  const next = checkingResets(run, stepped);
  if (!('wait' in next) || next.progress) await lease.save(advanced(lease.item, next, deps.now()));
  return next;
}

async function takeStep(run: Run): Promise<Next> {
  const { first, steps } = stepsFor(run.record.plan);
  if (run.progress.step === ADMIT) {
    if (run.record.plan.type !== 'return') await admit(run);
    return { to: first, sentence: 'Nothing else stands in its way.' };
  }
  const step = run.progress.step === CHECK_RESETS ? checkResets : steps[run.progress.step];
  if (!step) throw new Error(`This release does not know the step ${run.progress.step}.`);
  return step(run);
}

function givenUp({ record }: Run, why: Reason): Next {
  if (record.heldSince === undefined) return { outcome: 'refused', ...why };
  return { to: RELEASE, sentence: why.sentence, progress: { ending: { outcome: 'rolled-back', ...why } } };
}

function busy(): Refusal {
  return new Refusal('target-busy', 'Another action on this target is under way, or has only just ended.');
}
