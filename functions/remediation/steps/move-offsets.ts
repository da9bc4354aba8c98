// Moving a stopped group's offsets: commit, read back, and look again once its consumers run.

import type { CommitResult } from '../../kafka/cluster';
import { committedOn, logOf, nameOf } from '../../model/offsets';
import type { Plan } from '../../model/plan';
import type { Reason, ReasonCode } from '../../model/reasons';
import { isRefusal, Refusal, reasonFor } from '../../model/refusal';
import type { Commit, Group, OffsetRange, Snapshot } from '../../model/snapshot';
import type { Progress } from '../../store/ledgers';
import { exact, plural } from '../../wording/figures';
import { recordsIn } from '../../wording/ranges';
import type { Run, Steps } from '../runner/run';
import { FRESH_MS, type Next, WAIT } from '../runner/step';
import { clusterOf, isEmpty, readGroup } from './readings';
import type { Drained } from './stop';
import { RELEASE, requireStopped, stopSteps, whenDrained } from './stop';

/** Every range is kept in the ledger's item, and DynamoDB takes 400 KB. */
const MAX_PARTITIONS = 2_500;

type Ending = NonNullable<Progress['ending']>;

/** The steps that stop the target, commit and start it again. `whenEmpty` leads on to `commit`, and `resume` follows. */
export function moveSteps<P extends Plan>(whenEmpty: (run: Run<P>, drained: Drained) => Promise<Next>): Steps<P> {
  const drain = (run: Run<P>): Promise<Next> => whenDrained(run, (drained) => whenEmpty(run, drained));
  return { ...stopSteps, drain, commit, 'read-back': readBack };
}

export function requireMovable(ranges: readonly OffsetRange[], nothing: Reason): void {
  if (ranges.length === 0) throw new Refusal(nothing.reason, nothing.sentence);
  if (ranges.length > MAX_PARTITIONS) {
    throw new Refusal(
      'too-many-partitions',
      `It would move ${exact(ranges.length)} partitions, and one action moves at most ${exact(MAX_PARTITIONS)}.`,
    );
  }
}

/** The ranges are the record's before they are committed, so that the sampler never takes the jump for reading. */
export function toCommit(ranges: readonly OffsetRange[], sentence: string): Next {
  return { to: 'commit', sentence, ranges, record: { ranges }, progress: { planned: undefined } };
}

/** As in "2,400 records on 3 partitions". */
export function extent(ranges: readonly OffsetRange[]): string {
  const records = recordsIn(ranges);
  return `${exact(records)} ${records === 1n ? 'record' : 'records'} on ${plural(ranges.length, 'partition')}`;
}

/** Refuses whatever Kafka would accept and should not: it checks no range. */
export function requireInLog(snapshot: Snapshot, commits: readonly Commit[]): void {
  for (const each of commits) {
    const { start, end } = logOf(snapshot, each);
    if (each.offset < start || each.offset > end) {
      throw new Refusal('out-of-range', `${nameOf(each)} no longer holds offset ${each.offset}.`);
    }
  }
}

async function commit(run: Run): Promise<Next> {
  const ranges = run.record.ranges ?? [];
  const { untried } = run.attempt;
  try {
    const refused = (await commitPending(run, ranges)).filter(({ error }) => error);
    const [first] = refused;
    if (!first)
      return { to: 'read-back', sentence: 'Kafka accepted the commit.', progress: { commit: 'acknowledged' } };

    const why = commitRefusal(first, refused.length);
    if (!untried || refused.length === ranges.length) throw new Refusal(why.reason, why.sentence);
    const names = new Set(refused.map(nameOf));
    return {
      to: 'read-back',
      sentence: why.sentence,
      record: { ranges: ranges.filter((range) => !names.has(nameOf(range))) },
      progress: { commit: 'acknowledged', ending: { outcome: 'failed', ...why, reason: 'partial-commit' } },
    };
  } catch (error) {
    if (isRefusal(error, 'unreadable')) throw error;
    const ending: Ending = { outcome: 'rolled-back', ...reasonFor(error) };
    // An earlier try may have committed, and only reading back can tell.
    if (!untried) return { to: 'read-back', sentence: ending.sentence, progress: { commit: 'unknown', ending } };
    return { to: RELEASE, sentence: ending.sentence, record: { ranges: undefined }, progress: { ending } };
  }
}

async function commitPending(run: Run, ranges: readonly OffsetRange[]): Promise<CommitResult[]> {
  const subject = await run.proceed(run.progress.timeouts.stopMs, 'Kafka to take the commit');
  requireStopped(run, await run.target.view());
  const { snapshot, group } = await readGroup(subject);
  if (!isEmpty(group)) throw new Refusal('group-not-empty', 'A consumer joined the group again.');
  const pending = ranges.flatMap((range) => {
    const [committed, { was, offset }] = [committedOn(group, range), endsOf(run, range)];
    if (committed === was) return [{ topic: range.topic, partition: range.partition, offset }];
    if (committed === offset) return [];
    throw new Refusal('offsets-moved', `${nameOf(range)} was committed by someone else while the group was stopped.`);
  });
  requireInLog(snapshot, pending);
  return pending.length > 0 ? run.deps.kafka(clusterOf(subject), (kafka) => kafka.commit(subject.group, pending)) : [];
}

function commitRefusal({ error }: CommitResult, count: number): Reason {
  return error?.includes('MEMBER')
    ? { reason: 'group-not-empty', sentence: 'A consumer joined the group again, so Kafka refused the commit.' }
    : { reason: 'commit-refused', sentence: `Kafka refused the commit on ${plural(count, 'partition')} (${error}).` };
}

async function readBack(run: Run): Promise<Next> {
  const ranges = run.record.ranges ?? [];
  const reading = await run.look(FRESH_MS, readGroup);
  if (!reading) {
    const ending = failed(
      'unconfirmed',
      `The offsets could not be read back, so ${extent(ranges)} may have been moved.`,
    );
    return { to: RELEASE, sentence: ending.sentence, progress: { ending } };
  }
  const moved = ranges.filter((range) => hasMoved(run, range, reading.group));
  const ending = endingAfterReadBack(run, moved, reading.group);
  return {
    to: RELEASE,
    sentence: `Read the offsets back: ${moved.length} of ${plural(ranges.length, 'partition')} moved.`,
    record: { ranges: moved.length > 0 ? moved : undefined },
    progress: { ending },
  };
}

function endingAfterReadBack(run: Run, moved: readonly OffsetRange[], group: Group): Ending | undefined {
  const { commit, ending } = run.progress;
  const missed = (run.record.ranges?.length ?? 0) - moved.length;
  if (commit === 'unknown' && moved.length === 0) return ending;
  if (missed > 0) return failed('did-not-take', `The new offsets did not take on ${plural(missed, 'partition')}.`);
  if (commit === 'acknowledged') return ending;
  if (isEmpty(group) && moved.every((range) => committedOn(group, range) === endsOf(run, range).offset))
    return undefined;
  return failed(
    'unconfirmed',
    'Consumers ran before the commit was confirmed, so it cannot be told from their reading.',
  );
}

/**
 * The step after the release. `success` is claimed only when running consumers have kept the new offsets.
 * `unmoved` is for an action that needs more: it says what follows when they have not read on in time.
 */
export async function verify(
  run: Run,
  success: (ranges: readonly OffsetRange[]) => Reason,
  unmoved?: () => Next,
): Promise<Next> {
  const { ranges = [] } = run.record;
  const { ending, timeouts, commitEveryMs = 0 } = run.progress;
  if (ending) {
    const moved = ranges.length > 0 && ending.reason !== 'unconfirmed' ? ` It moved ${extent(ranges)}.` : '';
    return { ...ending, sentence: `${ending.sentence}${moved}` };
  }
  const seen = await run.look(timeouts.startMs, async (subject) => ({
    state: await run.target.view(),
    ...(await readGroup(subject)),
  }));
  if (!seen) return failed('unconfirmed', `It moved ${extent(ranges)}, but could not look again once consumers ran.`);

  const { state, snapshot, group } = seen;
  const offsetOf = (range: OffsetRange): bigint => committedOn(group, range) ?? -1n;
  const undone = ranges.find((range) => offsetOf(range) < endsOf(run, range).offset);
  if (undone) {
    return failed(
      'overwritten',
      `${nameOf(undone)} is back at offset ${offsetOf(undone)}: the consumers keep their position outside Kafka.`,
    );
  }
  const reading = ranges.some((range) => offsetOf(range) > endsOf(run, range).offset);
  const joined = group.state === 'Stable' && group.members.length > 0;
  if (run.isOverdue(timeouts.startMs + commitEveryMs)) {
    if (!reading && unmoved) return unmoved();
    if (reading || joined) return { outcome: 'done', ...success(ranges) };
    return failed(
      'consumers-not-back',
      `It moved ${extent(ranges)}, but no consumer had come back when it last looked.`,
    );
  }
  if (state.running < state.desired) return WAIT;
  if (reading) return { outcome: 'done', ...success(ranges) };
  // With nothing to read they will commit nothing new, so give them time to commit something old.
  const idle = ranges.every((range) => {
    const log = snapshot.topics.get(range.topic)?.partitions[range.partition];
    return log !== undefined && 'stable' in log && log.stable <= offsetOf(range);
  });
  const wait = run.untilSteady(joined && idle ? 'idle' : undefined, run.saved('quietMs'));
  return wait ?? { outcome: 'done', ...success(ranges) };
}

/** An undo moves from a range's end back to its start. Everything else moves forwards. */
function endsOf({ record }: Run, { from, to }: OffsetRange): { was: bigint; offset: bigint } {
  return record.plan.type === 'undo' ? { was: to, offset: from } : { was: from, offset: to };
}

/** Consumers may have read on from the new offset already. */
function hasMoved(run: Run, range: OffsetRange, group: Group): boolean {
  const committed = committedOn(group, range);
  if (committed === undefined) return false;
  return run.record.plan.type === 'undo' ? committed < range.to : committed >= range.to;
}

function failed(reason: ReasonCode, sentence: string): Ending {
  return { outcome: 'failed', reason, sentence };
}
