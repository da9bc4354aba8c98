// A group's commits beside its topics' logs, as actions read them from one snapshot.

import { Refusal } from './refusal';
import { type Group, isUnreadable, type LogOffsets, type OffsetRange, type Snapshot } from './snapshot';

export interface Place {
  readonly topic: string;
  readonly partition: number;
}

/** For a share group, its start offset: its progress is worked out from two readings, and wavers while records arrive. */
export function committedOn(group: Group | undefined, { topic, partition }: Place): bigint | undefined {
  return (group?.startOffsets ?? group?.committed)?.get(topic)?.[partition];
}

export function logOf(snapshot: Snapshot, { topic, partition }: Place): LogOffsets {
  const log = snapshot.topics.get(topic)?.partitions[partition] ?? { error: 'UNKNOWN_TOPIC_OR_PARTITION' };
  if (isUnreadable(log)) throw unreadableRefusal(nameOf({ topic, partition }), log.error);
  return log;
}

export function placesOf(snapshot: Snapshot, topics: Iterable<string>): Place[] {
  return [...topics].flatMap(
    (topic) => snapshot.topics.get(topic)?.partitions.map((_, partition) => ({ topic, partition })) ?? [],
  );
}

export function later(offset: bigint, other: bigint): bigint {
  return other > offset ? other : offset;
}

export function nameOf({ topic, partition }: Place): string {
  return `Partition ${partition} of ${topic}`;
}

export function unreadableRefusal(what: string, error: string): Refusal {
  return new Refusal('unreadable', `${what} could not be read just now (${error}).`);
}

/**
 * From each commit to the last stable offset, since a commit beyond it would split an open transaction.
 * A partition with no commit has no backlog that is the group's.
 */
export function backlogOf(snapshot: Snapshot, group: Group | undefined, topics: readonly string[]): OffsetRange[] {
  return placesOf(snapshot, topics).flatMap((place) => {
    const [from, to] = [committedOn(group, place), logOf(snapshot, place).stable];
    return from !== undefined && to > from ? [{ ...place, from, to }] : [];
  });
}

/** How many records of `ranges` the group has not committed yet. */
export function unread(ranges: readonly OffsetRange[], group: Group | undefined): bigint {
  return ranges.reduce((sum, range) => {
    const committed = committedOn(group, range) ?? range.from;
    if (committed >= range.to) return sum;
    return sum + range.to - later(committed, range.from);
  }, 0n);
}
