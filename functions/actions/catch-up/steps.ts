// Nothing is dropped: the main group moves only after the standby has been seen to read, and the standby then stays.

import { type Standby, standbyOf } from '../../model/config';
import { overrideOf } from '../../model/ledger';
import { backlogOf, committedOn, logOf, nameOf, placesOf } from '../../model/offsets';
import type { PlanOf } from '../../model/plan';
import { Refusal } from '../../model/refusal';
import type { Commit, Group, OffsetRange, Snapshot } from '../../model/snapshot';
import { standbyClaims } from '../../remediation/runner/admission';
import type { GroupUnderRule } from '../../remediation/runner/permission';
import type { Action, Run } from '../../remediation/runner/run';
import { type Next, WAIT } from '../../remediation/runner/step';
import {
  extent,
  moveSteps,
  requireInLog,
  requireMovable,
  toCommit,
  verify,
} from '../../remediation/steps/move-offsets';
import { clusterOf, firstSince, isEmpty, readGroup, readWhole } from '../../remediation/steps/readings';
import { commitsOf, prepareStop, requireStopped, revertChange } from '../../remediation/steps/stop';
import { changedByOthers, requireRuns } from '../../remediation/steps/target-checks';
import { isSet } from '../../targets/target';
import { plural } from '../../wording/figures';
import { handedOver } from './index';

type CatchUpRun = Run<PlanOf<'catchUp'>>;

export const catchUpSteps: Action<PlanOf<'catchUp'>> = {
  async prepare(subject, order, ledger) {
    const standby = standbyOf(subject.rule);
    if (!standby) throw new Refusal('not-enabled', 'The rule does not enable catchUp.');
    if (overrideOf(ledger, 'standby'))
      throw new Refusal('standby-busy', 'The standby is still reading an earlier range.');
    const { snapshot, group } = await readGroup(subject);
    const planned = await rangesToHandOver(subject, order.plan, snapshot, group);
    requireUnused(standby, (await readStandby(subject, standby)).group);
    const target = subject.deps.target(standby.target);
    await target.planStart(standby.tasks);
    requireRuns(await target.view(), standby.group);
    return {
      planned,
      standby,
      claims: standbyClaims(standby),
      ...(await prepareStop(subject, order, group)),
    };
  },
  first: 'hold',
  steps: {
    ...moveSteps(async (run, { subject, snapshot, group }) => {
      const ranges = await rangesToHandOver(subject, run.record.plan, snapshot, group);
      const sentence = `The group is empty and its commits stand still. The standby will read ${extent(ranges)}.`;
      return { to: 'seed', sentence, ranges, progress: { planned: ranges } };
    }),
    seed,
    lend: recordOverride,
    'start-standby': startStandby,
    'await-standby': awaitStandby,
    resume,
  },
};

async function rangesToHandOver(
  subject: GroupUnderRule,
  { topics }: PlanOf<'catchUp'>,
  snapshot: Snapshot,
  group: Group,
): Promise<OffsetRange[]> {
  const ranges = backlogOf(snapshot, group, topics);
  requireMovable(ranges, { reason: 'no-backlog', sentence: 'No reorder-tolerant partition has a backlog.' });
  const { stopMs, startMs } = subject.rule.timeouts;
  for (const topic of topics) {
    const own = ranges.filter((range) => range.topic === topic);
    // What is older than this may be deleted before the standby has even started.
    const expiring = subject.deps.now() + stopMs + startMs - (snapshot.topics.get(topic)?.retentionMs ?? Infinity);
    const safe = expiring > 0 ? await firstSince(subject.deps, clusterOf(subject), own, expiring) : undefined;
    const doomed = own.find(
      (range, index) => range.from < logOf(snapshot, range).start || (safe && (safe[index] ?? range.to) > range.from),
    );
    if (doomed)
      throw new Refusal(
        'retention-first',
        `${nameOf(doomed)} would lose records to retention before the standby read them.`,
      );
  }
  return ranges;
}

async function readStandby(subject: GroupUnderRule, standby: Standby): Promise<{ snapshot: Snapshot; group?: Group }> {
  const topics = subject.rule.actions.catchUp?.reorderTolerant;
  const snapshot = await readWhole(subject.deps, clusterOf(subject), { named: [standby.group], topics });
  const group = snapshot.groups.get(standby.group);
  return { snapshot, group: group?.state === 'Dead' ? undefined : group };
}

function requireUnused(standby: Standby, group: Group | undefined): void {
  if (!isEmpty(group)) throw new Refusal('standby-busy', `The standby group ${standby.group} has members.`);
}

/** Every step of the hand-over needs the main target still stopped, and the standby still the one that is declared. */
async function proceed(run: CatchUpRun, limitMs: number, awaited: string): Promise<GroupUnderRule> {
  const subject = await run.proceed(limitMs, awaited);
  const declared = standbyOf(subject.rule);
  if (declared?.group !== run.saved('standby').group)
    throw new Refusal('rule-changed', 'The rule has another standby now.');
  requireStopped(run, await run.target.view());
  return subject;
}

async function seed(run: CatchUpRun): Promise<Next> {
  const standby = run.saved('standby');
  const subject = await proceed(run, run.progress.timeouts.stopMs, "the standby's offsets to be set");
  const { snapshot, group } = await readStandby(subject, standby);
  requireUnused(standby, group);
  // A group that does not exist has no commits that could be moving.
  const wait = group && run.untilSteady(commitsOf(group), run.saved('quietMs'));
  if (wait) return wait;

  // Partitions outside the range start at their end, or the standby's auto.offset.reset would choose.
  const starts = new Map(run.saved('planned').map((range) => [nameOf(range), range.from]));
  const commits = placesOf(snapshot, subject.rule.actions.catchUp?.reorderTolerant ?? []).map(
    (place): Commit => ({ ...place, offset: starts.get(nameOf(place)) ?? logOf(snapshot, place).stable }),
  );
  requireInLog(snapshot, commits);
  const results = await run.deps.kafka(clusterOf(subject), (kafka) => kafka.commit(standby.group, commits));
  const refused = results.find(({ error }) => error);
  if (refused) throw new Refusal('commit-refused', `Kafka refused the standby's offsets (${refused.error}).`);
  return { to: 'lend', sentence: `Set the offsets of the standby group ${standby.group}.` };
}

async function recordOverride(run: CatchUpRun): Promise<Next> {
  const [standby, ranges] = [run.saved('standby'), run.saved('planned')];
  const subject = await proceed(run, run.progress.timeouts.stopMs, "the standby's offsets to be read back");
  const { group } = await readStandby(subject, standby);
  requireUnused(standby, group);
  if (ranges.some((range) => committedOn(group, range) !== range.from)) {
    throw new Refusal('did-not-take', "The standby's offsets did not take.");
  }
  const change = await run.deps.target(standby.target).planStart(standby.tasks);
  const override = handedOver(standby, { by: run.record, at: run.deps.now(), ranges });
  return {
    to: 'start-standby',
    sentence: "Read the standby's offsets back.",
    loans: { standby: override },
    lent: { standby: change },
  };
}

async function startStandby(run: CatchUpRun): Promise<Next> {
  await proceed(run, run.progress.timeouts.startMs, 'the standby to start');
  const [standby, change] = [run.saved('standby'), run.item.lent.standby];
  const outcome = change && (await run.deps.target(standby.target).apply(change));
  if (outcome === 'pending') return WAIT;
  if (outcome !== 'done') throw changedByOthers();
  const sentence = `Started the standby with ${plural(standby.tasks, 'task')}.`;
  return { to: 'await-standby', sentence, before: { ...change?.from }, after: { ...change?.to } };
}

async function awaitStandby(run: CatchUpRun): Promise<Next> {
  const [standby, ranges] = [run.saved('standby'), run.saved('planned')];
  const subject = await proceed(run, run.progress.timeouts.startMs, 'the standby to commit');
  const { group } = await readStandby(subject, standby);
  const topics = new Set(group?.members.flatMap((member) => [...member.assigned.keys(), ...(member.subscribed ?? [])]));
  const foreign = [...topics].find((topic) => !subject.rule.actions.catchUp?.reorderTolerant.includes(topic));
  if (foreign) throw new Refusal('standby-topics', `The standby reads ${foreign}, which does not tolerate duplicates.`);

  const covered = topics.size === 0 || ranges.every(({ topic }) => topics.has(topic));
  if (!covered || !ranges.some((range) => (committedOn(group, range) ?? 0n) > range.from)) return WAIT;
  if (!isSet(await run.deps.target(standby.target).view(), run.item.lent.standby?.to ?? {})) throw changedByOthers();
  return toCommit(ranges, 'The standby is committing, so the main group can move. The standby stays from here on.');
}

async function resume(run: CatchUpRun): Promise<Next> {
  const [standby, change] = [run.saved('standby'), run.item.lent.standby];
  if (change && run.progress.commit === undefined) {
    if ((await revertChange(run, run.deps.target(standby.target), change)) === 'pending') return WAIT;
    return {
      to: 'resume',
      sentence: 'Stopped the standby, since the main group never moved.',
      before: { ...change.to },
      after: { ...change.original },
      loans: { standby: undefined },
      lent: { standby: undefined },
    };
  }
  const next = await verify(run, (ranges) => ({
    reason: 'handed-over',
    sentence: `Handed ${extent(ranges)} to the standby ${standby.group}, and moved the main group past them.`,
  }));
  if (!change || !('outcome' in next) || next.outcome === 'done') return next;
  return {
    ...next,
    outcome: 'failed',
    sentence: `${next.sentence} The standby keeps reading until it has the whole range.`,
  };
}
