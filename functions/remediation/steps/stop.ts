// Stopping a target until Kafka shows its group empty, and starting it again whatever happened in between.

import { withGitOps } from '../../model/decision';
import { Refusal, reasonFor } from '../../model/refusal';
import { NO_OFFSETS_TO_MOVE } from '../../model/share-groups';
import type { Group, Snapshot } from '../../model/snapshot';
import type { Progress } from '../../store/ledgers';
import type { ManagedTarget } from '../../targets/managed-target';
import { type Change, isSet, type TargetState } from '../../targets/target';
import type { GroupUnderRule } from '../runner/permission';
import type { Run, Steps } from '../runner/run';
import { digestOf, FRESH_MS, type Next, type Order, SETTLE_MS, WAIT } from '../runner/step';
import { commitLogStart } from './check-resets';
import { requireSafeToStop } from './offset-reset-risk';
import { isEmpty, readGroup } from './readings';
import { changedByOthers, requireNoDeployment, requireRuns, requireSteady } from './target-checks';

export const RELEASE = 'release';

/** Longer than Kafka's default `auto.commit.interval.ms`. */
const QUIET_MS = 6_000;

export async function prepareStop(
  subject: GroupUnderRule,
  order: Order,
  group: Group,
): Promise<Pick<Progress, 'quietMs' | 'positions'>> {
  if (group.type === 'share') throw new Refusal(NO_OFFSETS_TO_MOVE.reason, NO_OFFSETS_TO_MOVE.sentence);
  const state = await subject.deps.target(order.target).view();
  requireSteady(state, 'stop');
  requireRuns(state, order.group);
  const positions = await requireSafeToStop(subject, order);
  // Consumers that assign partitions themselves are never members, so only their commits show that they still run.
  const intervalMs = group.members.length > 0 ? 0 : 1500 * (order.status?.commitEverySeconds ?? 0);
  return { quietMs: Math.max(QUIET_MS, intervalMs), positions };
}

/** An action that uses these starts at `hold`, and brings the steps `drain` and `resume`. */
export const stopSteps: Steps = { hold, stop, [RELEASE]: release };

async function hold(run: Run): Promise<Next> {
  await run.proceed(FRESH_MS, 'the target to answer');
  const change = await run.target.planStop();
  return {
    to: 'stop',
    sentence: 'Saved the settings to put back.',
    before: { ...change.from },
    progress: { change },
    record: { heldSince: run.deps.now() },
  };
}

async function stop(run: Run): Promise<Next> {
  const change = run.saved('change');
  const subject = await run.proceed(run.progress.timeouts.stopMs, 'the target to stop');
  const { untried } = run.attempt;
  try {
    // Once the group is empty, its leftover offsets can no longer be told from those that it reads.
    if (untried || !isSet(await run.target.view(), change.to)) await requireSafeToStop(subject, run.item.ledger);
    const state = await run.target.view();
    requireNoDeployment(state);
    // A zero that is not ours must not be taken for ours and "put back".
    if (untried && !isSet(state, change.from)) throw changedByOthers();
  } catch (error) {
    if (!untried) throw error;
    return { outcome: 'refused', ...reasonFor(error), record: { heldSince: undefined } };
  }
  const outcome = await run.target.apply(change);
  if (outcome === 'pending') return WAIT;
  if (outcome === 'yielded') throw changedByOthers();
  return { to: 'drain', sentence: 'Told the target to stop.', before: { ...change.from }, after: { ...change.to } };
}

export interface Drained {
  readonly subject: GroupUnderRule;
  readonly snapshot: Snapshot;
  readonly group: Group;
}

/** Calls `then` once the target is stopped, the group is empty, and its commits have stood still. */
export async function whenDrained(run: Run, then: (drained: Drained) => Promise<Next>): Promise<Next> {
  const subject = await run.proceed(run.progress.timeouts.stopMs, 'the group to be empty with its commits still');
  const state = await run.target.view();
  if (!isSet(state, run.saved('change').to) && run.elapsedMs < SETTLE_MS) return WAIT;
  requireStopped(run, state);
  const { snapshot, group } = await readGroup(subject);
  const seen = state.stopped && isEmpty(group) ? commitsOf(group) : undefined;
  return run.untilSteady(seen, run.saved('quietMs')) ?? then({ subject, snapshot, group });
}

export function requireStopped(run: Run, state: TargetState): void {
  requireNoDeployment(state);
  if (isSet(state, run.saved('change').to)) return;
  if (!state.gitOps) throw changedByOthers();
  throw new Refusal('gitops-reverted', withGitOps('The target was started again in mid-action.', state));
}

export function commitsOf(group: Group | undefined): string {
  return digestOf([...(group?.committed ?? [])].sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** It has no deadline and asks no permission: it is tried until it works. */
async function release(run: Run): Promise<Next> {
  const change = run.saved('change');
  const { sentence, ...committed } = (await commitLogStart(run)) ?? {};
  if (sentence) return { ...committed, to: RELEASE, sentence };
  const outcome = await revertChange(run, run.target, change);
  if (outcome === 'pending') return WAIT;
  const next = { ...committed, to: 'resume', record: { heldSince: undefined } };
  if (outcome === 'yielded')
    return { ...next, sentence: "Put back what was still Lagwarden's, and left what someone had changed." };
  return { ...next, sentence: 'Started the target again.', before: { ...change.to }, after: { ...change.original } };
}

/** Reverts a change that may have been made only a moment ago. Nothing is owed to a target that is gone. */
export async function revertChange(
  run: Run,
  target: ManagedTarget,
  change: Change,
): ReturnType<ManagedTarget['revert']> {
  try {
    // A read from before our own write would look as if there were nothing to put back.
    if (run.elapsedMs < SETTLE_MS && !isSet(await target.view(change), change.to)) return 'pending';
    return await target.revert(change);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    if (error.reason === 'target-missing') return 'yielded';
    throw new Error(error.message, { cause: error });
  }
}
