// A share group is judged by its progress, as another group is by its commits. Its start offset says too little: that
// stands still behind one unacknowledged record, however well the group reads the others.

import { MARKER } from '../model/lag';
import { later } from '../model/offsets';
import { holdersOf } from '../model/share-groups';
import type { Group, Member } from '../model/snapshot';
import type { GroupPast } from './history';
import { PartitionLog } from './partition-log';
import type { GroupSample, Position, Row } from './row';
import type { SampleContext } from './sample-context';
import { SHARE_GROUP } from './thresholds';

/** The parts of a share group's sample that differ from another group's. */
export function asShareGroup(
  group: Group,
  past: GroupPast | undefined,
  sample: SampleContext,
): Pick<GroupSample, 'group' | 'share'> {
  const committed = [...group.committed].map(([topic, reported]) => {
    const before = past?.cursors.get(topic);
    const progress = reported.map((reached, partition) => {
      const [log, start] = [sample.logs.get(topic)?.[partition], group.startOffsets?.get(topic)?.[partition]];
      if (reached === undefined || start === undefined || !(log instanceof PartitionLog)) return reached;
      const { stable, end } = log.offsets;
      // Only the start offset shows exactly that an open transaction holds the group.
      if (stable < end && start <= stable && start >= stable - MARKER) return start;
      const [was, startWas] = [before?.committed[partition], before?.startOffsets?.[partition] ?? undefined];
      if (!past || was === undefined || startWas === undefined || log.column.since > past.readAt || start < startWas)
        return reached;
      // What arrives between Kafka's reading of the end and ours passes for progress, and must not hide a hang.
      if (start === startWas)
        return Number(reached - was) > SHARE_GROUP.waverShare * log.arrivedSince(past.readAt) ? reached : was;
      return later(reached, was < end ? was + 1n : end);
    });
    return [topic, progress] as const;
  });
  return {
    group: { ...group, committed: new Map(committed) },
    share: { reported: group.committed, holders: holdersOf(group) },
  };
}

export function sharedPosition({ group, share, sample }: GroupSample, position: Position): Position {
  const { topic, partition, log, lag, ageMs } = position;
  const startOffset = group.startOffsets?.get(topic)?.[partition];
  const shared = { ...position, startOffset, holders: share?.holders.get(topic)?.[partition]?.length };
  const oldest = later(startOffset ?? log.offsets.end, log.offsets.start);
  if (ageMs === null || lag === 0n || oldest >= log.offsets.end - lag) return shared;
  const { time } = log.arrival(oldest);
  return { ...shared, ageMs: time === undefined ? null : backlogAge(sample.now - time, ageMs, sample.sampleEveryMs) };
}

/**
 * Kafka counts the unacknowledged records, and names only the first. The backlog's age is known if that one is about as
 * old as the record at the group's progress. Otherwise one record may be old, or most of them.
 */
export function backlogAge(firstMs: number, atProgressMs: number, precisionMs: number): number | null {
  return firstMs - atProgressMs <= Math.max(precisionMs, SHARE_GROUP.alikeShare * firstMs) ? firstMs : null;
}

/** Members that hold one partition are taken to read equal parts of it. */
export function readsBySharer(
  { share }: GroupSample,
  rows: readonly Row[],
  rateOf: (row: Row) => number | null,
): Map<Member, number> {
  const reads = new Map<Member, number>();
  for (const row of rows) {
    const holders = share?.holders.get(row.topic)?.[row.partition] ?? [];
    for (const member of holders) reads.set(member, (reads.get(member) ?? 0) + (rateOf(row) ?? 0) / holders.length);
  }
  return reads;
}
