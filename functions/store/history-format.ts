// History as bytes. The head is rewritten at every sample, so whatever seldom or never changes is in parts of its own.
// The head can be read without any of them: a part that is lost takes only what it held.

import type { EndOffsets, TopicColumns } from '../diagnosis/end-offsets';
import type { Cursors, GroupFacts, GroupHistory, History } from '../diagnosis/history';
import { readColumns, writeColumns } from './columns';
import { EPISODES, episodeParts, readEpisodes } from './episode-parts';
import { FRAME, frameParts, readFrame, readFrames, writeFrame } from './frame-parts';
import { unpackFormat1 } from './history-format-1';
import { isLanes, LanesReader, LanesWriter } from './lanes';
import { type ByPartition, PartitionsReader, PartitionsWriter } from './partition-lanes';
import { POINTS, pointParts, pointReader, type StoredPoint } from './point-parts';

interface Outline extends Pick<History, 'cluster' | 'probes'> {
  readonly frames: readonly number[];
  readonly topics: readonly { readonly name: string; readonly topic: TopicColumns }[];
  readonly groups: readonly GroupOutline[];
}

interface GroupOutline {
  readonly id: string;
  readonly rest: Omit<GroupHistory, 'past'>;
  readonly past?: {
    readonly facts: GroupFacts;
    readonly topics: readonly { readonly name: string; readonly rest: Omit<Cursors, keyof ByPartition> }[];
    readonly points: readonly StoredPoint[];
  };
}

export interface PackedHistory {
  readonly head: Buffer;
  /** By name. One that is already stored under its name need not be packed again. */
  readonly parts: ReadonlyMap<string, () => Buffer>;
}

export function isHistoryPart(name: string): boolean {
  return [FRAME, POINTS, EPISODES].some((prefix) => name.startsWith(prefix));
}

export function packHistory({ ends, cluster, probes, groups }: History): PackedHistory {
  const points = pointParts(groups);
  const lanes = new LanesWriter();
  writeColumns(lanes, {
    cluster,
    probes,
    frames: ends.frames.map(({ time }) => time),
    topics: [...ends.topics].map(([name, topic]) => ({ name, topic })),
    groups: [...groups].map(([id, { past, ...rest }]): GroupOutline => {
      if (!past) return { id, rest };
      const { cursors, points: own, trail: _trail, episodes: _episodes, ...facts } = past;
      const topics = [...cursors].map(
        ([name, { committed: _committed, movedAt: _movedAt, waits: _waits, ...rest }]) => ({ name, rest }),
      );
      return { id, rest, past: { facts, topics, points: own.map(points.stored) } };
    }),
  } satisfies Outline);

  // Commits are stored as distances from the newest frame, so that one stays in the head until there is a newer.
  const newest = ends.frames.at(-1);
  if (newest) writeFrame(lanes.lane(), newest);
  const partitions = new PartitionsWriter(lanes, ends);
  for (const { past } of groups.values()) {
    if (!past) continue;
    for (const [topic, cursors] of past.cursors) partitions.cursors(topic, cursors, past.readAt);
    partitions.trail(past);
  }
  return {
    head: lanes.bytes(),
    parts: new Map([...frameParts(ends.frames.slice(0, -1)), ...points.parts, ...episodeParts(groups)]),
  };
}

/** Undefined for a head of format 1 whose newest frame is lost, since its commits are distances from that. */
export function unpackHistory(head: Buffer, parts: ReadonlyMap<string, Buffer>): History | undefined {
  const history = isLanes(head) ? unpackLanes(new LanesReader(head), parts) : unpackFormat1(head, parts);
  return history && { ...history, cluster: clusterOf(history) };
}

function unpackLanes(lanes: LanesReader, parts: ReadonlyMap<string, Buffer>): History {
  const outline = readColumns<Outline>(lanes);
  const ends: EndOffsets = {
    topics: new Map(
      outline.topics.map(({ name, topic }) => [
        name,
        { ...topic, columns: topic.columns.map((column) => column ?? undefined) },
      ]),
    ),
    frames: [
      ...readFrames(outline.frames.slice(0, -1), parts),
      ...outline.frames.slice(-1).map((time) => readFrame(lanes.lane(), time)),
    ],
  };
  const [partitions, pointsOf, episodes] = [new PartitionsReader(lanes, ends), pointReader(parts), readEpisodes(parts)];
  const groups = outline.groups.map(({ id, rest, past }): [string, GroupHistory] => {
    if (!past) return [id, rest];
    const { facts, topics, points } = past;
    const cursors = new Map(
      topics.map(({ name, rest }) => [name, { ...partitions.cursors(name, facts.readAt), ...rest }]),
    );
    const trail = partitions.trail(cursors, facts.readAt);
    return [
      id,
      { ...rest, past: { ...facts, cursors, trail, points: pointsOf(id, points), episodes: episodes.get(id) } },
    ];
  });
  return { ends, cluster: outline.cluster, probes: outline.probes, groups: new Map(groups) };
}

/** The first release stored only whether an outage had been confirmed. */
function clusterOf({ cluster }: History): History['cluster'] {
  const { outage } = cluster;
  if (!outage || !('confirmed' in outage)) return cluster;
  const { since, lastFailedAt, confirmed } = outage;
  return { ...cluster, outage: { since, lastFailedAt, confirmedAt: confirmed ? lastFailedAt : undefined } };
}
