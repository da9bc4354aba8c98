// Where each partition ended at past samples. Ages and input rates come from this, so no record is ever read.

import { isUnreadable, type LogOffsets, type Probe, type Snapshot, type Topic } from '../model/snapshot';
import { HOUR } from '../model/time';
import { PROBE, RETENTION } from './thresholds';

const KEEP_EVERY_FRAME = 2 * HOUR;
const KEEP_FRAMES = 8 * 24 * HOUR;
/** A topic can be out of sight for a while without being gone, as when its readers' coordinator is down. */
const KEEP_UNSEEN_TOPIC = 24 * HOUR;
const MAX_MARKS_PER_PARTITION = 12;

export interface EndOffsets {
  readonly topics: ReadonlyMap<string, TopicColumns>;
  /** Oldest first. */
  readonly frames: readonly OffsetFrame[];
}

/** One sample. Each value is a distance from its column's `base`, which a double holds exactly, or NaN if unread. */
export interface OffsetFrame {
  readonly time: number;
  readonly ends: Float64Array;
}

export interface TopicColumns {
  readonly id?: string;
  readonly seenAt: number;
  /** Indexed by partition number. */
  readonly columns: readonly (OffsetColumn | undefined)[];
}

export interface OffsetColumn {
  /** Its index in every frame from `since` on. In earlier frames that index belongs to another log. */
  readonly slot: number;
  readonly since: number;
  readonly base: bigint;
  readonly start: bigint;
  /** How often the log start has been seen to move, up to `RETENTION.trims`. */
  readonly trims: number;
  readonly marks: readonly Mark[];
}

/** A probe's answer: records below `offset` are older than `at`, and the one at `offset` is stamped `timestamp`. */
export interface Mark {
  readonly at: number;
  readonly offset: bigint;
  readonly timestamp: number;
}

export function recordEnds(past: EndOffsets, snapshot: Snapshot, time: number): EndOffsets {
  const topics = new Map([...past.topics].filter(([, { seenAt }]) => time - seenAt < KEEP_UNSEEN_TOPIC));
  const slots = freeSlots(topics);
  const values: number[] = [];
  const probes = new Map(snapshot.probes.map(({ topic }): [string, Probe[]] => [topic, []]));
  for (const probe of snapshot.probes) probes.get(probe.topic)?.push(probe);
  for (const [name, topic] of snapshot.topics) {
    const known = sameTopic(topics.get(name), topic);
    // With no metadata to go by, a snapshot cannot even say how many partitions a topic has.
    if (known && topic.partitions.every(isUnreadable)) {
      topics.set(name, { ...known, seenAt: time });
      continue;
    }
    const columns = Array.from(topic.partitions, (partition, index) => {
      const old = known?.columns[index];
      if (!partition || isUnreadable(partition)) return old;
      const column =
        old && continues(old, partition, past.frames)
          ? withStart(old, partition.start)
          : { slot: slots.next().value, since: time, base: partition.end, start: partition.start, trims: 0, marks: [] };
      values[column.slot] = Number(partition.end - column.base);
      return column;
    });
    for (const probe of probes.get(name) ?? []) {
      const column = columns[probe.partition];
      if (column) columns[probe.partition] = withMark(column, probe, values[column.slot]);
    }
    topics.set(name, { id: topic.id ?? known?.id, seenAt: time, columns });
  }
  // The holes of a sparse array become NaN.
  return { topics, frames: [...thinned(past.frames, time), { time, ends: Float64Array.from(values) }] };
}

function sameTopic(known: TopicColumns | undefined, topic: Topic): TopicColumns | undefined {
  return known?.id && topic.id && known.id !== topic.id ? undefined : known;
}

/** A log whose end went back was recreated or truncated, and its past no longer describes it. */
function continues(column: OffsetColumn, { end }: LogOffsets, frames: readonly OffsetFrame[]): boolean {
  const last = frames.findLast((frame) => frame.time >= column.since && Number.isFinite(frame.ends[column.slot]));
  return Number(end - column.base) >= (last?.ends[column.slot] ?? 0);
}

function withStart(column: OffsetColumn, start: bigint): OffsetColumn {
  if (start === column.start) return column;
  const marks = column.marks.filter((mark) => mark.offset >= start);
  return { ...column, start, marks, trims: Math.min(RETENTION.trims, column.trims + 1) };
}

function withMark(column: OffsetColumn, { at, found }: Probe, end: number | undefined): OffsetColumn {
  if (!found && end === undefined) return column;
  const mark = { at, ...(found ?? { offset: column.base + BigInt(end ?? 0), timestamp: at }) };
  return { ...column, marks: [...column.marks, mark].slice(-MAX_MARKS_PER_PARTITION) };
}

function* freeSlots(topics: ReadonlyMap<string, TopicColumns>): Generator<number, never> {
  const used = new Set([...topics.values()].flatMap(({ columns }) => columns.map((column) => column?.slot)));
  for (let slot = 0; ; slot++) if (!used.has(slot)) yield slot;
}

function thinned(frames: readonly OffsetFrame[], now: number): OffsetFrame[] {
  const kept: OffsetFrame[] = [];
  // It runs over hundreds of frames at every sample, so it makes no object.
  let before: OffsetFrame | undefined;
  for (let index = 0; index < frames.length; index++) {
    const frame = frames[index] as OffsetFrame;
    const after = frames[index + 1];
    const age = now - (after ?? frame).time;
    const spare = before && after && age > KEEP_EVERY_FRAME && after.time - before.time <= PROBE.toleranceShare * age;
    if (spare || age >= KEEP_FRAMES) continue;
    kept.push(frame);
    before = frame;
  }
  return kept;
}
