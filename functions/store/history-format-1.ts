// Reads history as format 1 stored it: a JSON outline, then the numbers as varints in the outline's order, each as its
// distance from something near.

import type { EndOffsets, OffsetColumn } from '../diagnosis/end-offsets';
import type { Cursors, GroupFacts, GroupHistory, GroupPast, History, Point } from '../diagnosis/history';
import { readFrames } from './frame-parts';
import { decodeJson } from './json';
import { ByteReader, VarintReader } from './varints';

interface Outline extends Pick<History, 'cluster' | 'probes'> {
  readonly frames: readonly number[];
  readonly topics: readonly { readonly name: string; readonly id?: string; readonly seenAt: number }[];
  readonly groups: readonly (Omit<GroupHistory, 'past'> & {
    readonly id: string;
    readonly facts?: GroupFacts;
    readonly topics?: readonly string[];
  })[];
}

const FLAGS = ['fresh', 'churned', 'rebalancing', 'troubled'] as const;

export function unpackFormat1(head: Buffer, parts: ReadonlyMap<string, Buffer>): History | undefined {
  const numbersAt = 4 + head.readUInt32BE();
  const outline = decodeJson<Outline>(head.subarray(4, numbersAt));
  const bytes = new ByteReader(head.subarray(numbersAt));
  const numbers = new VarintReader(() => bytes);
  const ends: EndOffsets = {
    topics: new Map(
      outline.topics.map(({ name, id, seenAt }) => [
        name,
        { id, seenAt, columns: numbers.list(() => readColumn(numbers, seenAt)) },
      ]),
    ),
    frames: readFrames(outline.frames, parts),
  };
  if (ends.frames.at(-1)?.time !== outline.frames.at(-1)) return undefined;
  const heads = headsOf(ends);
  const groups = outline.groups.map(({ id, facts, topics = [], ...rest }): [string, GroupHistory] => [
    id,
    { ...rest, past: facts && readPast(numbers, facts, topics, heads) },
  ]);
  return { ends, cluster: outline.cluster, probes: outline.probes, groups: new Map(groups) };
}

/** Each partition's newest end offset, which most commits are close to. */
function headsOf({ topics, frames }: EndOffsets): Map<string, bigint[]> {
  const newest = frames.at(-1)?.ends ?? [];
  const head = (column: OffsetColumn | undefined): bigint =>
    column ? column.base + BigInt(newest[column.slot] || 0) : 0n;
  return new Map([...topics].map(([name, { columns }]) => [name, columns.map(head)]));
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

function readCommits(numbers: VarintReader, near: Commits = []): Commits {
  return numbers.list((partition) => numbers.offset(near[partition] ?? 0n));
}

function readPast(
  numbers: VarintReader,
  facts: GroupFacts,
  topics: readonly string[],
  heads: Map<string, bigint[]>,
): GroupPast {
  const cursors = new Map<string, Cursors>();
  for (const topic of topics) {
    const [bits, committed] = [numbers.unsigned(), readCommits(numbers, heads.get(topic))];
    let time = facts.readAt;
    const movedAt = numbers.list(() => {
      time -= numbers.signed();
      return time;
    });
    cursors.set(topic, { committed, movedAt, seenMoving: (bits & 1) > 0, leftover: (bits & 2) > 0 });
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
