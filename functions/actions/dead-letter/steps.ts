// Each stop copies a range, checks that the copies are there, commits past it, and watches the partition. Unless a
// person named the bad record, a partition that stays stuck gets another stop, which reaches further.

import { DEAD_LETTER } from '../../diagnosis/thresholds';
import { copyOf, flawInSize, flawInTime, flawOf } from '../../kafka/records/dead-letters';
import { type Packed, packedFor } from '../../kafka/records/destination';
import { MARKER } from '../../model/lag';
import { backlogOf, committedOn, logOf, nameOf, type Place } from '../../model/offsets';
import type { PlanOf } from '../../model/plan';
import type { Reason } from '../../model/reasons';
import { isRefusal, Refusal, reasonFor } from '../../model/refusal';
import type { Commit, Group, OffsetRange, Snapshot } from '../../model/snapshot';
import type { GroupUnderRule } from '../../remediation/runner/permission';
import type { Action, Run, Steps } from '../../remediation/runner/run';
import type { Next } from '../../remediation/runner/step';
import { mayHaveCostRecords } from '../../remediation/steps/check-resets';
import { moveSteps, toCommit, verify } from '../../remediation/steps/move-offsets';
import { requireSafeToStop } from '../../remediation/steps/offset-reset-risk';
import { clusterOf, readGroup, readWhole } from '../../remediation/steps/readings';
import { type Drained, prepareStop } from '../../remediation/steps/stop';
import { requireSteady } from '../../remediation/steps/target-checks';
import { plural } from '../../wording/figures';
import { type Copying, deadLetterTopicOf } from '.';

type DeadLetter = PlanOf<'deadLetter'>;

/** One stop's records, ready to be written. */
interface Copy {
  readonly range: OffsetRange;
  readonly into: Place;
  readonly batches: readonly Packed[];
  readonly records: number;
}

const NOTHING_YET: Copying = { stops: 0, records: 0 };

export const deadLetterSteps: Action<DeadLetter> = {
  async prepare(subject, order) {
    const reading = await readGroup(subject);
    const stop = await prepareStop(subject, order, reading.group);
    const { range } = await nextCopy({ subject, ...reading }, order.plan, NOTHING_YET);
    const commitEveryMs = (order.status?.commitEverySeconds ?? 0) * 1000;
    return { planned: [range], copying: NOTHING_YET, commitEveryMs, ...stop };
  },
  first: 'hold',
  steps: countingEarlierStops({ ...moveSteps(copy), confirm, resume, 'still-stuck': stillStuck }),
};

/** Reads the records and fits them to the dead-letter topic. It changes nothing, so it also runs before each stop. */
async function nextCopy(reading: Drained, plan: DeadLetter, copying: Copying): Promise<Copy> {
  const { subject, group } = reading;
  const { deps, rule } = subject;
  const { topic, partition, into, through } = plan;
  const settings = rule.actions.deadLetter;
  if (!settings || deadLetterTopicOf(settings, topic) !== into)
    throw new Refusal('rule-changed', `The rule no longer sends ${topic} to ${into}.`);
  const unread = unreadRange(reading, plan, copying);
  const unfit = (flaw: string, fix: string): Refusal =>
    new Refusal('dead-letter-unfit', `The dead-letter topic ${into} ${flaw}. ${fix}`);
  if (group.committed.has(into) || group.members.some(({ assigned }) => assigned?.has(into)))
    throw unfit('is read by the group, which would meet the record again', 'Name another.');

  const most = through ? settings.maxRecords + 1 : reachOf(copying, settings.maxRecords) - copying.records;
  const [destination, records] = await deps.kafka(clusterOf(subject), (kafka) =>
    Promise.all([kafka.destination(into), kafka.read(unread, { records: most, bytes: DEAD_LETTER.bytes })]),
  );
  const last = records.at(-1);
  if (!last) throw new Refusal('nothing-to-move', `${nameOf(plan)} has no record to move from offset ${unread.from}.`);
  if (records.length > settings.maxRecords) {
    const sentence = `Over ${plural(settings.maxRecords, 'record')} lie from the commit, ${unread.from}, through offset ${through}. Check the offset, or move them in parts.`;
    throw new Refusal('max-records', sentence);
  }
  const copies = records.map((record) => copyOf(record, { topic, partition, group: subject.group }));
  const batches = destination ? packedFor(destination, copies) : [];
  const found =
    flawOf(destination) ??
    (destination && flawInSize(destination, batches)) ??
    (destination &&
      records.map((record) => flawInTime(destination, record, deps.now(), DEAD_LETTER.keptMs)).find(Boolean));
  if (found) throw unfit(found.flaw, found.fix);
  return {
    range: through ? unread : { ...unread, to: last.offset + 1n },
    into: { topic: into, partition: partition % (destination?.partitions ?? 1) },
    batches,
    records: records.length,
  };
}

/** From the commit through the record that was named, or else to the last stable offset. */
function unreadRange({ snapshot, group }: Drained, plan: DeadLetter, { passed }: Copying): OffsetRange {
  const { topic, partition, through, stuckAt } = plan;
  const nothing = (why: string): Refusal => new Refusal('nothing-to-move', `${nameOf(plan)} ${why}.`);
  const from = committedOn(group, plan);
  if (from === undefined) throw nothing('has no commit of this group');
  const { start, stable } = logOf(snapshot, plan);
  if (from < start) throw nothing(`no longer holds offset ${from}, the commit`);
  if (through === undefined) {
    const expected = passed?.to ?? BigInt(stuckAt ?? -1);
    if (from !== expected)
      throw new Refusal('offsets-moved', `${nameOf(plan)} has moved from offset ${expected} to ${from} by itself.`);
    return { topic, partition, from, to: stable };
  }
  if (BigInt(through) < from) throw nothing(`is committed at offset ${from}, which is past ${through}`);
  if (BigInt(through) >= stable) throw nothing(`can be read only up to offset ${stable - 1n}, not ${through}`);
  return { topic, partition, from, to: BigInt(through) + 1n };
}

/** How many records the next stop brings the total to. Each multiplies it alike, and the last reaches `maxRecords`. */
function reachOf({ stops, records }: Copying, maxRecords: number): number {
  return Math.min(maxRecords, Math.max(records + 1, Math.round(maxRecords ** (stops / (DEAD_LETTER.stops - 1)))));
}

/** A try that dies after writing leaves copies that nothing refers to, and the next try writes its own. */
async function copy(run: Run<DeadLetter>, drained: Drained): Promise<Next> {
  const copying = run.saved('copying');
  const { range, into, batches, records } = await nextCopy(drained, run.record.plan, copying);
  const written = await run.deps.kafka(clusterOf(drained.subject), (kafka) => kafka.append(into, batches));
  return {
    to: 'confirm',
    sentence: `The group is empty and its commits stand still. Copied ${plural(records, 'record')} to ${into.topic}.`,
    ranges: [range],
    after: { ...into, from: String(written.from), to: String(written.to), records },
    progress: {
      planned: [range],
      copying: { ...copying, copies: { ...written, records } },
      stuck: othersWaiting(drained, range),
    },
  };
}

/** It goes by the log's offsets, since the remediator has no permission to read the dead-letter topic. */
async function confirm(run: Run<DeadLetter>): Promise<Next> {
  const subject = await run.proceed(run.progress.timeouts.stopMs, 'the dead-letter topic to show the copies');
  const { into } = run.record.plan;
  const { copies } = run.saved('copying');
  const snapshot = await readWhole(run.deps, clusterOf(subject), { named: [subject.group], topics: [into] });
  if (!copies || !holds(snapshot, copies))
    throw new Refusal('copy-failed', `The dead-letter topic ${into} does not hold the copies that it took.`);
  return toCommit(run.saved('planned'), `${nameOf(copies)} holds the copies, at offsets ${offsetsOf(copies)}.`);
}

function holds(snapshot: Snapshot, copies: OffsetRange): boolean {
  const log = snapshot.topics.has(copies.topic) ? logOf(snapshot, copies) : undefined;
  return log !== undefined && log.start <= copies.from && log.end >= copies.to;
}

/** The topic's other partitions that the consumers, once they run, have reason to commit. */
function othersWaiting({ snapshot, group }: Drained, own: Place): Commit[] {
  return backlogOf(snapshot, group, [own.topic])
    .filter(({ partition, from, to }) => partition !== own.partition && to - from > MARKER)
    .slice(0, DEAD_LETTER.watchedPartitions)
    .map(({ topic, partition, from }) => ({ topic, partition, offset: from }));
}

async function resume(run: Run<DeadLetter>): Promise<Next> {
  const copying = afterThisStop(run);
  return verify(
    run,
    () => succeeded(run.record.plan, copying),
    () => ({
      to: 'still-stuck',
      sentence: `${nameOf(run.record.plan)} has not moved on.`,
      record: { ranges: undefined },
      progress: { copying, commit: undefined },
    }),
  );
}

/** Goes on to another stop only while all still points to a record on this partition. */
async function stillStuck(run: Run<DeadLetter>): Promise<Next> {
  const [{ plan }, copying] = [run.record, run.saved('copying')];
  const subject = await run.proceed(run.progress.timeouts.stopMs, 'a look at the partition');
  const { snapshot, group } = await readGroup(subject);
  const from = committedOn(group, plan) ?? -1n;
  const rest = { ...plan, from, to: logOf(snapshot, plan).stable };
  // With only markers and aborted records left, the consumers have nothing to commit.
  const waiting = () =>
    run.deps.kafka(clusterOf(subject), (kafka) => kafka.read(rest, { records: 1, bytes: DEAD_LETTER.bytes }));
  if (from > (copying.passed?.to ?? from) || (group.members.length > 0 && (await waiting()).length === 0))
    return { outcome: 'done', ...succeeded(plan, copying) };

  const why = whyNoFurther(run, group, subject);
  if (why) throw new Refusal('still-stuck', `${nameOf(plan)} still stands at offset ${from}. ${why}`);
  if (await mayHaveCostRecords(run)) throw new Refusal('retention-first', 'Retention has reached unread records.');
  requireSteady(await run.target.view(), 'stop');
  const { range } = await nextCopy({ subject, snapshot, group }, plan, copying);
  const positions = await requireSafeToStop(subject, run.item.ledger);
  return {
    to: 'hold',
    sentence: `The bad record lies further on. The next stop is for offsets ${offsetsOf(range)}.`,
    progress: { positions, anchored: undefined, change: undefined },
  };
}

function whyNoFurther(run: Run<DeadLetter>, group: Group, { rule }: GroupUnderRule): string | undefined {
  const [{ stops, records }, others] = [run.saved('copying'), run.saved('stuck')];
  const maxRecords = rule.actions.deadLetter?.maxRecords ?? 0;
  if (run.record.plan.through !== undefined) return "Look for another offset in the consumer's log.";
  if (records >= maxRecords || stops >= DEAD_LETTER.stops)
    return `Lagwarden moves at most ${plural(maxRecords, 'record')} by itself, in ${DEAD_LETTER.stops} stops.`;
  const standing = others.find((other) => committedOn(group, other) === other.offset);
  if (standing) return `${nameOf(standing)} stands still too, so the cause may be elsewhere.`;
  return others.length === 0 && group.members.length === 0 ? 'No consumer is seen to run.' : undefined;
}

function afterThisStop(run: Run): Copying {
  const { stops, records, copies } = run.saved('copying');
  return { stops: stops + 1, records: records + (copies?.records ?? 0), passed: joined(run, run.record.ranges) };
}

/** The stops' ranges adjoin. */
function joined(run: Run, ranges: readonly OffsetRange[] = []): OffsetRange | undefined {
  const [{ passed }, [range]] = [run.saved('copying'), ranges];
  return passed && range ? { ...passed, to: range.to } : (passed ?? range);
}

function succeeded(plan: DeadLetter, { records, stops }: Copying): Reason {
  const sentence = `Moved ${plural(records, 'record')} to ${plan.into} in ${plural(stops, 'stop')}, and the partition is no longer stuck.`;
  return { reason: 'dead-lettered', sentence };
}

/** The shared steps know of one stop. Once an earlier one has moved records, no ending may say that nothing changed. */
function countingEarlierStops(steps: Steps<DeadLetter>): Steps<DeadLetter> {
  const counting = (step: Steps<DeadLetter>[string]) => async (run: Run<DeadLetter>) => {
    const { passed, records } = run.saved('copying');
    if (!passed) return step(run);
    const next = await step(run).catch((error): Next => {
      if (run.record.heldSince !== undefined || isRefusal(error, 'unreadable')) throw error;
      return { outcome: 'failed', ...reasonFor(error) };
    });
    if (!('outcome' in next)) return next;
    const record = { ...next.record, ranges: [joined(run, run.record.ranges) ?? passed] };
    if (next.outcome === 'done') return { ...next, record };
    const sentence = `${next.sentence} Before that, ${plural(records, 'record')} went to ${run.record.plan.into}.`;
    return { ...next, outcome: 'failed' as const, sentence, record };
  };
  return Object.fromEntries(Object.entries(steps).map(([name, step]) => [name, counting(step)]));
}

function offsetsOf({ from, to }: OffsetRange): string {
  return `${from}-${to - 1n}`;
}
