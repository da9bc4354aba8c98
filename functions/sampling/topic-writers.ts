// Several shards may read one topic, but a series must have one writer: a receiver refuses a whole request over one
// sample that is out of order. So the first shard to read a topic claims it, and keeps it for as long as it reads it.

import { LOOKBACK_MS } from '../model/prometheus';
import type { ShardId } from '../store/manifest';
import { updateTopicWriters } from '../store/remote-writes';
import type { Table } from '../store/table';

/** Gives every topic that this shard holds, including those that it no longer reads. */
export async function claimTopics(
  table: Table,
  id: ShardId,
  read: readonly string[],
  time: number,
): Promise<Set<string>> {
  const writers = await updateTopicWriters(table, id, (stored) => {
    const free = read.filter((topic) => {
      const writer = stored.get(topic);
      // The last writer's stale marker may be later than this sample.
      return !writer || ('leftAt' in writer && writer.leftAt < time);
    });
    for (const topic of free) stored.set(topic, { shard: id.shard });
    return free.length > 0;
  });
  return new Set(
    [...writers].flatMap(([topic, writer]) => ('shard' in writer && writer.shard === id.shard ? [topic] : [])),
  );
}

/** Call it only after their stale markers have gone out. */
export async function releaseTopics(table: Table, id: ShardId, topics: readonly string[], time: number): Promise<void> {
  if (topics.length === 0) return;
  await updateTopicWriters(table, id, (stored) => {
    for (const [topic, writer] of stored)
      if ('leftAt' in writer && time - writer.leftAt > LOOKBACK_MS) stored.delete(topic);
    for (const topic of topics) stored.set(topic, { leftAt: time });
    return true;
  });
}
