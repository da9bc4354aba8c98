// What one sample shows that every group's judgement shares.

import { isUnreadable, type Snapshot, type Unreadable } from '../model/snapshot';
import type { EndOffsets } from './end-offsets';
import { PartitionLog } from './partition-log';

export interface SampleContext {
  readonly snapshot: Snapshot;
  readonly now: number;
  readonly sampleEveryMs: number;
  /** By topic, indexed by partition number. */
  readonly logs: ReadonlyMap<string, readonly (PartitionLog | Unreadable)[]>;
  /** The time of the sample before the one taken at `time`, or an interval earlier if either is not kept. */
  sampleBefore(time: number): number;
  /** Where a log that has been deleted or recreated since the last sample ended then. Undefined for any other. */
  lastEnd(topic: string, partition: number): bigint | undefined;
}

/** `ends` is `before` with this sample in it. */
export function sampleContextOf(
  snapshot: Snapshot,
  before: EndOffsets,
  ends: EndOffsets,
  now: number,
  sampleEveryMs: number,
): SampleContext {
  const logs = new Map<string, (PartitionLog | Unreadable)[]>();
  for (const [name, topic] of snapshot.topics) {
    const columns = ends.topics.get(name)?.columns ?? [];
    const topicLogs = Array.from(topic.partitions, (partition, index) => {
      const column = columns[index];
      if (partition && isUnreadable(partition)) return partition;
      return partition && column ? new PartitionLog(partition, column, ends.frames, sampleEveryMs) : MISSING;
    });
    logs.set(name, topicLogs);
  }
  const sampleBefore = (time: number): number => {
    const index = ends.frames.findLastIndex((frame) => frame.time <= time);
    return (ends.frames[index]?.time === time && ends.frames[index - 1]?.time) || time - sampleEveryMs;
  };
  const lastEnd = (topic: string, partition: number): bigint | undefined => {
    const column = before.topics.get(topic)?.columns[partition];
    const log = logs.get(topic)?.[partition];
    const ended = log === undefined || (log instanceof PartitionLog && log.column.since === now);
    const end = column && ended ? before.frames.at(-1)?.ends[column.slot] : undefined;
    return column && end !== undefined && !Number.isNaN(end) ? column.base + BigInt(end) : undefined;
  };
  return { snapshot, now, sampleEveryMs, logs, sampleBefore, lastEnd };
}

const MISSING: Unreadable = { error: 'UNKNOWN_TOPIC_OR_PARTITION' };
