// What `auto.offset.reset` may have passed over while an action stopped or rebalanced a target.

import { isSameGroup, type LostRange } from '../../model/ledger';
import { ruleFor } from '../../model/matching';
import { committedOn, later, logOf, nameOf } from '../../model/offsets';
import type { Commit, Group, Snapshot } from '../../model/snapshot';
import { readDeployment } from '../../store/deployment';
import type { Position } from '../../store/ledgers';
import type { TargetState } from '../../targets/target';
import { listed } from '../../wording/lists';
import { describeRanges } from '../../wording/ranges';
import { ADMIT } from '../runner/admission';
import type { Run } from '../runner/run';
import { digestOf, type Effects, type Next, SETTLE_MS, WAIT } from '../runner/step';
import { membersOf } from './offset-reset-risk';
import { isEmpty, readWhole } from './readings';
import { viewOf } from './target-checks';

export const CHECK_RESETS = 'check-resets';

/** Tasks that run have been seen to take 30 s to join, and a member that was killed is missed after 45 s. */
const JOIN_MS = 45_000;

/** How long a stopped target waits for Kafka before it is started regardless. */
const COMMIT_TIMEOUT_MS = 5_000;

/** The positions as the stopped groups left them. `sentence` is there if a commit was made. */
type Committed = Effects & { readonly sentence?: string };

interface Sighting {
  readonly position: Position;
  readonly snapshot: Snapshot;
  readonly group: Group | undefined;
  readonly earliest: boolean;
}

/** An action that noted positions does not end until it has looked at them again. */
export function checkingResets({ progress, attempt }: Run, next: Next): Next {
  if (!('outcome' in next) || progress.step === CHECK_RESETS) return next;
  // A step that was given up may have made its change in an earlier try.
  if (next.outcome === 'refused' && (attempt.untried || progress.step === ADMIT)) return next;
  if (!{ ...progress, ...next.progress }.positions?.length) return next;
  const { outcome, reason, sentence, ...effects } = next;
  return { ...effects, to: CHECK_RESETS, sentence, progress: { ending: { outcome, reason, sentence } } };
}

export async function checkResets(run: Run): Promise<Next> {
  const [positions, { timeouts }] = [run.saved('positions'), run.progress];
  const overdue = run.isOverdue(timeouts.startMs);
  // Kafka alone can show a loss. A target that cannot be read only makes it wait for the deadline.
  const state = await viewOf(run.target).catch(() => 'unreadable' as const);
  const sightings = await sight(run).catch((error) => {
    if (!overdue) throw error;
  });
  const exposed = positions.filter(({ committed }) => !committed);
  // What retention takes while Kafka is out of reach is the sampler's to find.
  if (!sightings) return ended(run, run.record.lost ?? [], exposed);

  // A read from before the target was started again would look as if nobody were coming back.
  const unsure = state === 'unreadable' || (state?.desired === 0 && run.elapsedMs < SETTLE_MS);
  const members = unsure ? undefined : membersOnceBack(state, sightings);
  const passed = sightings.flatMap((each) => passedOver(run, each) ?? []);
  // A running consumer soon trips over a commit that retention has passed. Of a reset to the end there is no sign.
  const wait =
    exposed.length === 0
      ? members === undefined && (passed.length > 0 || run.saved('ending').outcome === 'done') && WAIT
      : run.untilSteady(members, JOIN_MS);
  if (wait && !overdue) return wait;

  // By the deadline a settled group is taken for done, though a task may be missing. A restore comes at any moment.
  const back = members !== undefined || (!run.attempt.restoring && hasSettled(sightings));
  const overtaken = passed.map(({ from, ...place }) => ({ ...place, offset: from }));
  return ended(run, lostWith(run, passed), back ? [] : [...exposed, ...overtaken]);
}

/** For an action that stops its target again, and so would forget the positions of the stop before. */
export async function mayHaveCostRecords(run: Run): Promise<boolean> {
  return run.record.lost !== undefined || (await sight(run)).some((each) => passedOver(run, each));
}

/** On the `open` partitions the consumers have yet to be reset, so how far they will jump is unknown. */
function ended(run: Run, lost: readonly LostRange[], open: readonly Commit[]): Next {
  const ending = run.saved('ending');
  if (lost.length === 0 && open.length === 0) return ending;
  const places = [
    ...new Set(open.map(({ topic, partition, offset }) => `${topic}/${partition} from offset ${offset}`)),
  ];
  const sentences = [
    ending.sentence,
    lost.length > 0 && `Meanwhile up to ${describeLost(lost)} may have gone unread.`,
    open.length > 0 && `It did not see the consumers return, and records may go unread on ${listed(places)}.`,
  ];
  const record = { lost: lost.length > 0 ? lost : undefined };
  return { outcome: 'failed', reason: 'records-at-risk', sentence: sentences.filter(Boolean).join(' '), record };
}

/**
 * Where retention has passed a stopped group's commit, commits the log start, so that the consumers go on from the
 * oldest record that is left and not from the end. A role that may not commit there only finds the loss afterwards.
 */
export async function commitLogStart(run: Run): Promise<Committed | undefined> {
  // Retention that never stands still must not keep the target from being started.
  if ((run.progress.anchored && !run.attempt.lastError) || !run.progress.positions?.length) return undefined;
  const committing = commitStarts(run).catch((error) => void run.deps.warn('Commits could not be checked', error));
  return Promise.race([committing, run.deps.sleep(COMMIT_TIMEOUT_MS).then(() => undefined)]);
}

async function commitStarts(run: Run): Promise<Committed> {
  const [{ config }, sightings] = await Promise.all([readDeployment(run.deps.table), sight(run)]);
  const overtaken = sightings.flatMap(({ position, snapshot, group }) => {
    const [from, to] = [committedOn(group, position), logOf(snapshot, position).start];
    const acts = (ruleFor(config, position.cluster, position.group)?.mode ?? 'observe') !== 'observe';
    return acts && position.committed && isEmpty(group) && from !== undefined && from < to
      ? [{ position, from, to }]
      : [];
  });
  const moved = new Map<Position, LostRange>();
  for (const own of groupedBy(overtaken, ({ position }) => JSON.stringify([position.cluster, position.group]))) {
    const { cluster: name, group } = own[0].position;
    const cluster = config.clusters[name];
    const commits = own.map(({ position: { topic, partition }, to }): Commit => ({ topic, partition, offset: to }));
    const results = cluster ? await run.deps.kafka(cluster, (kafka) => kafka.commit(group, commits)) : [];
    const taken = new Set(results.filter(({ error }) => !error).map(nameOf));
    for (const { position, from, to } of own)
      if (taken.has(nameOf(position))) moved.set(position, rangeOf(position, from, to));
  }
  const reached = new Map(sightings.map((each) => [each.position, readUpTo(run, each)]));
  const positions = run
    .saved('positions')
    .map((each) => ({ ...each, offset: moved.get(each)?.to ?? reached.get(each) ?? each.offset }));
  if (moved.size === 0) return { progress: { positions } };
  return {
    sentence: `Retention took ${describeLost([...moved.values()])}. Committed the log start, so that the rest is read.`,
    record: { lost: lostWith(run, [...moved.values()]) },
    progress: { anchored: true, positions },
  };
}

/** Consumers read on while they stop. But one that has been reset meanwhile commits at the end, and has read nothing. */
function readUpTo({ attempt }: Run, { position, snapshot, group }: Sighting): bigint | undefined {
  const committed = position.committed ? committedOn(group, position) : undefined;
  const { start } = logOf(snapshot, position);
  if (committed === undefined || start <= position.offset) return committed;
  // A commit of the log start may be our own, from a try that died before it could say so.
  return committed < position.end && (attempt.untried || committed !== start) ? committed : undefined;
}

async function sight({ deps, progress: { positions = [] } }: Run): Promise<Sighting[]> {
  const { config } = await readDeployment(deps.table);
  const sightings: Sighting[] = [];
  for (const own of groupedBy(positions, ({ cluster }) => cluster)) {
    const cluster = config.clusters[own[0].cluster];
    if (!cluster) throw new Error(`The cluster ${own[0].cluster} is no longer configured.`);
    const distinct = (key: 'group' | 'topic'): string[] => [...new Set(own.map((position) => position[key]))];
    const snapshot = await readWhole(deps, cluster, { named: distinct('group'), topics: distinct('topic') });
    // A topic that has been deleted has nothing left to pass over.
    for (const position of own.filter(({ topic }) => snapshot.topics.has(topic))) {
      logOf(snapshot, position);
      const earliest = ruleFor(config, cluster.name, position.group)?.offsetReset === 'earliest';
      sightings.push({ position, snapshot, group: snapshot.groups.get(position.group), earliest });
    }
  }
  return sightings;
}

/** Who the members are, once every task runs and every group has settled. A target at zero brings nobody back. */
function membersOnceBack(state: TargetState | undefined, sightings: readonly Sighting[]): string | undefined {
  if (!state?.desired) return 'none';
  if (state.deploying || state.running !== state.desired || !hasSettled(sightings)) return undefined;
  const now = new Map(joiningGroups(sightings).map((group) => [group, membersOf(group)]));
  // The tasks can run, and the old members look settled, long before the rebalance.
  const unchanged = sightings.some(({ position, group }) => position.members && position.members === now.get(group));
  return unchanged && sightings.some(({ position }) => !position.committed) ? undefined : digestOf([...now.values()]);
}

function hasSettled(sightings: readonly Sighting[]): boolean {
  return joiningGroups(sightings).every((group) => group?.state === 'Stable' && group.members.length > 0);
}

/** Consumers that assign partitions themselves never show as members. */
function joiningGroups(sightings: readonly Sighting[]): (Group | undefined)[] {
  return [...new Set(sightings.filter(({ position }) => position.members).map(({ group }) => group))];
}

function passedOver({ record }: Run, { position, snapshot, group, earliest }: Sighting): LostRange | undefined {
  const { start, end } = logOf(snapshot, position);
  const moved = isSameGroup(position, record) && record.ranges?.find((range) => nameOf(range) === nameOf(position));
  const from = !moved ? position.offset : record.plan.type === 'undo' ? moved.from : later(moved.to, position.offset);
  if (position.committed && from >= start) return undefined;
  // A consumer that was reset commits at or past the offset that it was reset to.
  const committed = committedOn(group, position) ?? -1n;
  const to = earliest ? start : committed >= start && committed > from ? committed : end;
  return to > from ? rangeOf(position, from, to) : undefined;
}

/** One range for each partition of each group. `more` lies after what the action has found so far. */
function lostWith({ record }: Run, more: readonly LostRange[]): LostRange[] {
  const keyOf = (range: LostRange): string => JSON.stringify([range.cluster, range.group, nameOf(range)]);
  return groupedBy([...(record.lost ?? []), ...more], keyOf).map(([first, ...rest]) => ({
    ...first,
    to: rest.at(-1)?.to ?? first.to,
  }));
}

function describeLost(lost: readonly LostRange[]): string {
  return listed(groupedBy(lost, ({ group }) => group).map((own) => `${describeRanges(own)} for ${own[0].group}`));
}

function rangeOf({ cluster, group, topic, partition }: Position, from: bigint, to: bigint): LostRange {
  return { cluster, group, topic, partition, from, to };
}

function groupedBy<T>(items: readonly T[], keyOf: (item: T) => string): [T, ...T[]][] {
  const groups = new Map<string, [T, ...T[]]>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return [...groups.values()];
}
