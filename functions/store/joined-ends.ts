// One history of end offsets from those of several shards. Each shard sampled at its own moments, and judgement takes
// two neighbouring frames for two neighbouring samples. So one shard's moments serve all, and the others' ends are
// read off at those.

import type { EndOffsets, OffsetFrame, TopicColumns } from '../diagnosis/end-offsets';
import { PROBE } from '../diagnosis/thresholds';

/** Of a shard's usual step between frames. Across a wider gap it was not watching, and its ends are unknown. */
const WIDEST_STEPS = 2.5;

/** Slots are numbered afresh, which leaves out the other topics' share of every frame. */
export function endsOfTopics(ends: EndOffsets, names: ReadonlySet<string>): EndOffsets {
  const slots: number[] = [];
  const since: number[] = [];
  const topics = new Map<string, TopicColumns>();
  for (const [name, topic] of ends.topics) {
    if (!names.has(name)) continue;
    for (const column of topic.columns) if (column) since.push(column.since);
    topics.set(
      name,
      withSlots(topic, (slot) => slots.push(slot) - 1),
    );
  }
  // Before a column began, its slot was another log's.
  const endIn = ({ time, ends }: OffsetFrame, slot: number, index: number): number =>
    time < (since[index] ?? 0) ? Number.NaN : (ends[slot] ?? Number.NaN);
  const frames = ends.frames.map((frame) => ({
    time: frame.time,
    ends: Float64Array.from(slots, (slot, index) => endIn(frame, slot, index)),
  }));
  return { topics, frames };
}

export function joinedEnds(all: readonly EndOffsets[], sampleEveryMs: number): EndOffsets {
  const sources = all.toSorted((a, b) => newestOf(b) - newestOf(a));
  const now = sources[0] ? newestOf(sources[0]) : 0;
  const stepAt = (time: number): number => Math.max(sampleEveryMs, PROBE.toleranceShare * (now - time));

  const topics = new Map<string, TopicColumns>();
  const origins: { source: number; slot: number }[] = [];
  for (const [name, { source, topic }] of bestWitnesses(sources, WIDEST_STEPS * sampleEveryMs))
    topics.set(
      name,
      withSlots(topic, (slot) => origins.push({ source, slot }) - 1),
    );

  const frames = momentsOf(sources, stepAt).map((time): OffsetFrame => {
    const readers = sources.map(({ frames }) => endsAt(frames, time, WIDEST_STEPS * stepAt(time)));
    return { time, ends: Float64Array.from(origins, ({ source, slot }) => readers[source]?.(slot) ?? Number.NaN) };
  });
  return { topics, frames };
}

/** For each topic, the shard that has watched it longest among those that saw it lately. */
function bestWitnesses(
  sources: readonly EndOffsets[],
  latelyMs: number,
): Map<string, { source: number; topic: TopicColumns }> {
  const best = new Map<string, { source: number; topic: TopicColumns }>();
  const since = ({ columns }: TopicColumns): number =>
    columns.reduce((latest, column) => Math.max(latest, column?.since ?? 0), 0);
  for (const [source, { topics }] of sources.entries()) {
    for (const [name, topic] of topics) {
      const rival = best.get(name)?.topic;
      const lead = rival ? topic.seenAt - rival.seenAt : 0;
      const better = !rival || (Math.abs(lead) > latelyMs ? lead > 0 : since(topic) < since(rival));
      if (better) best.set(name, { source, topic });
    }
  }
  return best;
}

/** The first source's, and the others' where it has none nearby. */
function momentsOf(sources: readonly EndOffsets[], stepAt: (time: number) => number): number[] {
  const moments: number[] = [];
  for (const { frames } of sources) {
    const uncovered = frames.filter(({ time }) => !moments.some((moment) => Math.abs(moment - time) < stepAt(time)));
    moments.push(...uncovered.map(({ time }) => time));
  }
  return moments.sort((a, b) => a - b);
}

/** Never beyond the newest frame: an end that was guessed too high would make the log seem truncated. */
function endsAt(
  frames: readonly OffsetFrame[],
  time: number,
  widestMs: number,
): ((slot: number) => number) | undefined {
  const index = frames.findIndex((frame) => frame.time >= time);
  const [low, high] = [frames[index - 1], frames[index]];
  if (high?.time === time) return (slot) => high.ends[slot] ?? Number.NaN;
  if (!low || !high || high.time - low.time > widestMs) return undefined;
  const share = (time - low.time) / (high.time - low.time);
  return (slot) => {
    const [from = Number.NaN, to = Number.NaN] = [low.ends[slot], high.ends[slot]];
    return from + Math.floor((to - from) * share);
  };
}

function withSlots(topic: TopicColumns, renumber: (slot: number) => number): TopicColumns {
  return { ...topic, columns: topic.columns.map((column) => column && { ...column, slot: renumber(column.slot) }) };
}

function newestOf({ frames }: EndOffsets): number {
  return frames.at(-1)?.time ?? 0;
}
