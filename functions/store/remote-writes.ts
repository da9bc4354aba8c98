// What the sampler keeps about remote write. The items lie among a shard's chunks, and are removed with them.

import type { RemoteWriteFailure } from '../model/prometheus';
import { compress, decompress, packJson, unpackJson } from './compression';
import { chunkKey, MAX_CHUNK_BYTES, type ShardId } from './manifest';
import type { Key, Table } from './table';

/** Pairs of texts that say which series the receiver may hold. */
type Inventory = readonly (readonly [labels: string, gauges: string])[];

export interface RemoteWriteState {
  readonly sent: Inventory;
  readonly failure?: RemoteWriteFailure;
}

/** A shard writes a topic's series, or stopped doing so at some time. */
export type TopicWriter = { readonly shard: number } | { readonly leftAt: number };

const sentKey = (id: ShardId): Key => chunkKey(id, 'prometheus-series');
const failureKey = (id: ShardId): Key => chunkKey(id, 'prometheus-failure');
const writersKey = (id: ShardId): Key => chunkKey({ ...id, shard: 0 }, 'prometheus-topics');

/** When all the shards of a new stack start at once, those that lose this often wait for their next round. */
const WRITER_ATTEMPTS = 5;

export async function readRemoteWrite(table: Table, id: ShardId): Promise<RemoteWriteState> {
  const [sent, failure] = await table.getMany([sentKey(id), failureKey(id)]);
  const byGauges: [string, string[]][] = sent ? JSON.parse(decompress(sent.body).toString()) : [];
  return {
    sent: byGauges.flatMap(([gauges, sets]) => sets.map((labels) => [labels, gauges] as const)),
    failure: failure && unpackJson(failure.body),
  };
}

/** False if there are too many for one item, which then holds none. */
export async function writeSentSeries(table: Table, id: ShardId, sent: Inventory): Promise<boolean> {
  const byGauges = new Map<string, string[]>(sent.map(([, gauges]) => [gauges, []]));
  for (const [labels, gauges] of sent) byGauges.get(gauges)?.push(labels);
  const body = compress(Buffer.from(JSON.stringify([...byGauges])));
  const fits = body.length <= MAX_CHUNK_BYTES;
  await (fits ? table.put({ ...sentKey(id), body }) : table.delete(sentKey(id)));
  return fits;
}

export function writeRemoteWriteFailure(table: Table, id: ShardId, failure?: RemoteWriteFailure): Promise<void> {
  return failure ? table.put({ ...failureKey(id), body: packJson(failure) }) : table.delete(failureKey(id));
}

/** For each cluster whose series are not all arriving, the failure that began first. */
export async function readRemoteWriteFailures(
  table: Table,
  shards: readonly ShardId[],
): Promise<Map<string, RemoteWriteFailure>> {
  const items = await table.getMany(shards.map(failureKey));
  const failures = shards.flatMap(({ cluster }, index) => {
    const body = items[index]?.body;
    return body ? [[cluster, unpackJson<RemoteWriteFailure>(body)] as const] : [];
  });
  return new Map(failures.sort(([, a], [, b]) => b.since - a.since));
}

/** `change` edits the map, and says whether it did. The result is what the table holds. */
export async function updateTopicWriters(
  table: Table,
  id: ShardId,
  change: (writers: Map<string, TopicWriter>) => boolean,
): Promise<ReadonlyMap<string, TopicWriter>> {
  for (let attempt = 0; ; attempt++) {
    const item = await table.get(writersKey(id));
    const writers = new Map<string, TopicWriter>(item ? unpackJson(item.body) : []);
    if (attempt === WRITER_ATTEMPTS || !change(writers)) return writers;
    if (await table.replace({ ...writersKey(id), body: packJson([...writers]) }, item?.revision)) return writers;
  }
}
