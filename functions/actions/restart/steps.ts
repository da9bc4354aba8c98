// Replaces the tasks, and watches whether the offsets that stood still move again.

import { committedOn, logOf, placesOf } from '../../model/offsets';
import type { PlanOf } from '../../model/plan';
import { objectionOf, Refusal, reasonFor } from '../../model/refusal';
import type { Commit, Group } from '../../model/snapshot';
import type { Action, Run } from '../../remediation/runner/run';
import { FRESH_MS, type Next, type Order, WAIT } from '../../remediation/runner/step';
import { requireSafeToRestart } from '../../remediation/steps/offset-reset-risk';
import { readGroup } from '../../remediation/steps/readings';
import { changedByOthers, requireSteady } from '../../remediation/steps/target-checks';
import { plural } from '../../wording/figures';
import { listed } from '../../wording/lists';
import { replacesOnlyStuck } from './stuck-members';

/** Enough to tell whether a restart helped, and few enough to store. */
const MAX_WATCHED = 100;

export const restartSteps: Action<PlanOf<'restart'>> = {
  async prepare(subject, order) {
    const target = subject.deps.target(order.target);
    const evicts = replacesOnlyStuck(subject.rule);
    requireSteady(await target.view(), evicts ? 'evict' : 'restart');
    const { snapshot, group } = await readGroup(subject);
    const still = order.status?.partitions.filter(({ stillSince }) => stillSince !== undefined) ?? [];
    const stuck = (still.length > 0 ? still : placesOf(snapshot, group.committed.keys())).flatMap(
      ({ topic, partition }): Commit[] => {
        const offset = committedOn(group, { topic, partition });
        const waiting = offset !== undefined && logOf(snapshot, { topic, partition }).stable > offset + 1n;
        return waiting ? [{ topic, partition, offset }] : [];
      },
    );
    const positions = await requireSafeToRestart(subject, order, stuck);
    const commitEveryMs = (order.status?.commitEverySeconds ?? 0) * 1000;
    const restart = await (evicts ? target.planEviction(stuckHosts(order, group)) : target.planRestart());
    return { stuck: stuck.slice(0, MAX_WATCHED), commitEveryMs, positions, restart };
  },
  first: 'restart',
  steps: {
    async restart(run) {
      if (run.saved('restart').tasks) return evict(run);
      const objection = await objectionOf(run.proceed(FRESH_MS, 'the target to take the restart'));
      if (!objection) await replaceTasks(run);
      else if (run.attempt.untried) return { outcome: 'refused', ...objection };
      // Whether an earlier try got through is not known, so it counts as this incident's restart.
      else
        return { outcome: 'failed', reason: 'unconfirmed', sentence: `It may have restarted. ${objection.sentence}` };
      return { to: 'watch', sentence: 'Told the target to replace its tasks.' };
    },
    watch,
  },
};

/** Of the members that the plan names, those that are still there and still at the commit that was sampled. */
function stuckHosts({ plan: { stuck = [] }, status }: Order<PlanOf<'restart'>>, group: Group): string[] {
  const still = status?.partitions.filter((at) => at.stillSince && (committedOn(group, at) ?? null) === at.committed);
  const hosts = stuck
    .filter(({ id }) => group.members.some((member) => member.id === id))
    .filter(({ id }) => still?.some(({ member }) => member?.id === id))
    .map(({ host }) => host);
  if (stuck.length > 0 && hosts.length === 0) {
    throw new Refusal('measuring', 'The stuck member has left the group, or has committed, since the last sample.');
  }
  return hosts;
}

async function evict(run: Run): Promise<Next> {
  const { stopMs, startMs } = run.progress.timeouts;
  const { untried } = run.attempt;
  try {
    await run.proceed(untried ? FRESH_MS : stopMs + startMs, 'new tasks to be ready, or for a disruption budget');
    const outcome = await run.target.evict(run.saved('restart'));
    if (outcome === 'pending') return WAIT;
    if (outcome === 'done') return { to: 'watch', sentence: `Told the target to replace ${evicted(run)}.` };
    if (untried) throw changedByOthers();
    return { to: 'watch', sentence: 'Left the rest to a change that someone else has made.' };
  } catch (error) {
    const objection = reasonFor(error);
    if (untried) return { outcome: 'refused', ...objection };
    if (objection.reason === 'disruption-budget') return WAIT;
    const sentence = `It may have replaced only some of ${evicted(run)}. ${objection.sentence}`;
    return { outcome: 'failed', reason: 'unconfirmed', sentence };
  }
}

function evicted(run: Run): string {
  return listed(run.saved('restart').tasks?.map(({ name }) => name) ?? []);
}

/** A deployment that is newer than the saved intent has replaced the tasks already, whoever began it. */
export async function replaceTasks(run: Run): Promise<void> {
  const state = await run.target.view();
  if (run.attempt.untried || !state.deploying) requireSteady(state);
  await run.target.restart(run.saved('restart'));
}

async function watch(run: Run): Promise<Next> {
  const limitMs = run.progress.timeouts.stopMs + run.progress.timeouts.startMs + (run.progress.commitEveryMs ?? 0);
  const seen = await run.look(limitMs, async (subject) => ({
    state: await run.target.view(),
    ...(await readGroup(subject)),
  }));
  const restarts = run.item.ledger.actions.filter(
    ({ plan, finished }) => plan.type === 'restart' && finished?.outcome !== 'refused',
  ).length;
  const repeats =
    restarts > 1 ? ` That makes ${restarts} restarts in a week, which may be hiding a fault in its configuration.` : '';
  const restarted = `Restarted ${evicted(run)}`.trim();
  if (!seen) {
    return {
      outcome: 'failed',
      reason: 'unconfirmed',
      sentence: `${restarted}, but could not see what came of it.${repeats}`,
    };
  }
  const { failedDeployment } = seen.state;
  if (failedDeployment) {
    const sentence = `The restart's deployment ${failedDeployment} has failed, so the target starts no more tasks.${repeats}`;
    return { outcome: 'failed', reason: 'deployment-failed', sentence };
  }
  const stuck = run.saved('stuck').filter((commit) => committedOn(seen.group, commit) === commit.offset);
  const overdue = run.isOverdue(limitMs);
  if (stuck.length === 0 && (overdue || !seen.state.deploying)) {
    return { outcome: 'done', reason: 'restarted', sentence: `${restarted}, and offsets are moving.${repeats}` };
  }
  if (!overdue) return WAIT;
  const sentence = `${restarted}, but the commit still does not move on ${plural(stuck.length, 'partition')}.${repeats}`;
  return { outcome: 'failed', reason: 'still-stuck', sentence };
}
