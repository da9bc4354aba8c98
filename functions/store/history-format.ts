// History as bytes. The head is rewritten at every sample, so it is kept small: a JSON outline, then the numbers as
// varints in the outline's order, each as its distance from something near. A frame is written once.

import type { EndOffsets, OffsetColumn, OffsetFrame } from '../diagnosis/end-offsets';
import type { Cursors, GroupFacts, GroupHistory, GroupPast, History, Point } from '../diagnosis/history';
import { decodeJson, encodeJson } from './json';
import { VarintReader, VarintWriter } from './varints';

interface Outline extends Pick<History, 'cluster' | 'probes'> {
  readonly frames: readonly number[];
  readonly topics: readonly { readonly name: string; readonly id?: string; readonly seenAt: number }[];
  readonly groups: readonly (Omit<GroupHistory, 'past'> & {
    readonly id: string;
    readonly facts?: GroupFacts;
    readonly topics?: readonly string[];
    readonly learned?: readonly Learned[];
  })[];
}

type Learned = Pick<Cursors, 'waits' | 'habits'>;

const FLAGS = ['fresh', 'churned', 'rebalancing', 'troubled'] as const;

export function packHistory(history: History): { head: Buffer; frames: Map<string, () => Buffer> } {
  const { ends, cluster, probes } = history;
  const numbers = new VarintWriter();
  const topics = [...ends.topics].map(([name, { id, seenAt, columns }]) => {
    numbers.unsigned(columns.length);
    for (const column of columns) writeColumn(numbers, column, seenAt);
    return { name, id, seenAt };
  });
  const heads = headsOf(ends);
  const groups = [...history.groups].map(([id, { past, ...rest }]) => {
    if (!past) return { id, ...rest };
    const { cursors, points: _points, trail: _trail, ...facts } = past;
    writePast(numbers, past, heads);
    const learned = [...cursors.values()].map(({ waits, habits }) => ({ waits, habits }));
    return { id, ...rest, facts, topics: [...cursors.keys()], learned };
  });

  const outline = encodeJson({
    cluster,
    probes,
    frames: ends.frames.map(({ time }) => time),
    topics,
    groups,
  } satisfies Outline);
  const length = Buffer.alloc(4);
  length.writeUInt32BE(outline.length);
  return {
    head: Buffer.concat([length, outline, numbers.bytes()]),
    frames: new Map(ends.frames.map((frame) => [String(frame.time), () => packFrame(frame)])),
  };
}

/** A frame that is missing is left out, which only makes ages near it less exact. */
export function unpackHistory(head: Buffer, frames: ReadonlyMap<string, Buffer>): History {
  const numbersAt = 4 + head.readUInt32BE();
  const outline = decodeJson<Outline>(head.subarray(4, numbersAt));
  const numbers = new VarintReader(head.subarray(numbersAt));
  const ends: EndOffsets = {
    topics: new Map(
      outline.topics.map(({ name, id, seenAt }) => [
        name,
        { id, seenAt, columns: numbers.list(() => readColumn(numbers, seenAt)) },
      ]),
    ),
    frames: outline.frames.flatMap((time) => {
      const bytes = frames.get(String(time));
      return bytes ? [unpackFrame(time, bytes)] : [];
    }),
  };
  if (ends.frames.at(-1)?.time !== outline.frames.at(-1)) throw new Error('Stored history lacks its newest frame.');
  const heads = headsOf(ends);
  const lists = new Map<string, readonly number[]>();
  const shared = (list: readonly number[]): readonly number[] =>
    lists.get(String(list)) ?? lists.set(String(list), list).get(String(list)) ?? list;
  const withShared = ({ waits, habits }: Learned): Learned => ({ waits: waits?.map(shared), habits });
  const groups = outline.groups.map(({ id, facts, topics = [], learned = [], ...rest }): [string, GroupHistory] => [
    id,
    { ...rest, past: facts && readPast(numbers, facts, topics, learned.map(withShared), heads) },
  ]);
  return { ends, cluster: clusterOf(outline), probes: outline.probes, groups: new Map(groups) };
}

/** The first release stored only whether an outage had been confirmed. */
function clusterOf({ cluster }: Outline): History['cluster'] {
  const { outage } = cluster;
  if (!outage || !('confirmed' in outage)) return cluster;
  const { since, lastFailedAt, confirmed } = outage;
  return { ...cluster, outage: { since, lastFailedAt, confirmedAt: confirmed ? lastFailedAt : undefined } };
}

function packFrame({ ends }: OffsetFrame): Buffer {
  const numbers = new VarintWriter();
  numbers.unsigned(ends.length);
  for (const end of ends) numbers.unsigned(Number.isNaN(end) ? 0 : end + 1);
  return numbers.bytes();
}

function unpackFrame(time: number, bytes: Buffer): OffsetFrame {
  const numbers = new VarintReader(bytes);
  return { time, ends: Float64Array.from(numbers.list(() => (numbers.unsigned() || Number.NaN) - 1)) };
}

/** Each partition's newest end offset, which most commits are close to. */
function headsOf({ topics, frames }: EndOffsets): Map<string, bigint[]> {
  const newest = frames.at(-1)?.ends ?? [];
  const head = (column: OffsetColumn | undefined): bigint =>
    column ? column.base + BigInt(newest[column.slot] || 0) : 0n;
  return new Map([...topics].map(([name, { columns }]) => [name, columns.map(head)]));
}

function writeColumn(numbers: VarintWriter, column: OffsetColumn | undefined, seenAt: number): void {
  numbers.offset(column?.base, 0n);
  if (!column) return;
  numbers.unsigned(column.slot);
  numbers.unsigned(seenAt - column.since);
  numbers.offset(column.start, column.base);
  numbers.unsigned(column.trims);
  numbers.unsigned(column.marks.length);
  for (const { at, offset, timestamp } of column.marks) {
    numbers.signed(column.since - at);
    numbers.offset(offset, column.base);
    numbers.signed(timestamp - at);
  }
}

function readColumn(numbers: VarintReader, seenAt: number): OffsetColumn | undefined {
  const base = numbers.offset(0n);
  if (base === undefined) return undefined;
  const [slot, since] = [numbers.unsigned(), seenAt - numbers.unsigned()];
  const [start, trims] = [numbers.offset(base) ?? base, numbers.unsigned()];
  const marks = numbers.list(() => {
    const at = since - numbers.signed();
    return { at, offset: numbers.offset(base) ?? base, timestamp: at + numbers.signed() };
  });
  return { slot, since, base, start, trims, marks };
}

type Commits = Cursors['committed'];

function writeCommits(numbers: VarintWriter, committed: Commits, near: Commits = []): void {
  numbers.unsigned(committed.length);
  for (let partition = 0; partition < committed.length; partition++)
    numbers.offset(committed[partition], near[partition] ?? 0n);
}

function readCommits(numbers: VarintReader, near: Commits = []): Commits {
  return numbers.list((partition) => numbers.offset(near[partition] ?? 0n));
}

function writePast(
  numbers: VarintWriter,
  { cursors, points, trail, readAt }: GroupPast,
  heads: Map<string, bigint[]>,
): void {
  for (const [topic, { committed, movedAt, seenMoving, leftover }] of cursors) {
    numbers.unsigned(Number(seenMoving) + 2 * Number(leftover));
    writeCommits(numbers, committed, heads.get(topic));
    numbers.unsigned(movedAt.length);
    movedAt.forEach((time, partition) => {
      numbers.signed((movedAt[partition - 1] ?? readAt) - time);
    });
  }
  numbers.unsigned(points.length);
  for (const point of points) {
    numbers.unsigned(readAt - point.time);
    numbers.unsigned(point.lag);
    numbers.unsigned(point.floor === point.lag ? 0 : point.floor + 1);
    numbers.unsigned(point.floorAgeMs / 1000);
    numbers.unsigned(point.commitGapMs);
    numbers.unsigned(point.members);
    numbers.unsigned((point.tasks ?? -1) + 1);
    numbers.unsigned(FLAGS.reduce((bits, flag, index) => bits + (point[flag] ? 1 << index : 0), 0));
  }
  numbers.unsigned(trail.length);
  for (const { time, committed } of trail) {
    numbers.unsigned(readAt - time);
    for (const [topic, latest] of cursors) writeCommits(numbers, committed.get(topic) ?? [], latest.committed);
  }
}

function readPast(
  numbers: VarintReader,
  facts: GroupFacts,
  topics: readonly string[],
  learned: readonly Learned[],
  heads: Map<string, bigint[]>,
): GroupPast {
  const cursors = new Map<string, Cursors>();
  for (const [index, topic] of topics.entries()) {
    const [bits, committed] = [numbers.unsigned(), readCommits(numbers, heads.get(topic))];
    let time = facts.readAt;
    const movedAt = numbers.list(() => {
      time -= numbers.signed();
      return time;
    });
    cursors.set(topic, { committed, movedAt, seenMoving: (bits & 1) > 0, leftover: (bits & 2) > 0, ...learned[index] });
  }
  const points = numbers.list((): Point => {
    const [time, lag] = [facts.readAt - numbers.unsigned(), numbers.unsigned()];
    const floor = (numbers.unsigned() || lag + 1) - 1;
    const [floorAgeMs, commitGapMs] = [numbers.unsigned() * 1000, numbers.unsigned()];
    const [members, tasks, bits] = [numbers.unsigned(), numbers.unsigned(), numbers.unsigned()];
    const [fresh = false, churned = false, rebalancing = false, troubled = false] = FLAGS.map(
      (_, bit) => (bits & (1 << bit)) > 0,
    );
    const flags = { fresh, churned, rebalancing, troubled };
    return { time, lag, floor, floorAgeMs, commitGapMs, members, tasks: tasks === 0 ? null : tasks - 1, ...flags };
  });
  const trail = numbers.list(() => ({
    time: facts.readAt - numbers.unsigned(),
    committed: new Map([...cursors].map(([topic, latest]) => [topic, readCommits(numbers, latest.committed)])),
  }));
  return { ...facts, cursors, points, trail };
}
