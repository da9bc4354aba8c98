// A shard's state is too large for one item or one transaction. It is stored as named parts, cut into chunks, and one
// small manifest says which chunks, at which revisions, are the state. Replacing the manifest commits all at once.

import pLimit from 'p-limit';
import type { PatternFigures } from '../model/status';
import { packJson, unpackJson } from './compression';
import type { Key, StoredItem, Table } from './table';

const MANIFESTS = 'shard';
const FORMAT = 2;
export const MAX_CHUNK_BYTES = 290_000;
const CONCURRENT_WRITES = 8;

export interface ShardId {
  readonly cluster: string;
  readonly shard: number;
  /** Part of its identity: with another count, the same number holds other groups. */
  readonly shards: number;
}

/** What can be learned of a shard without reading its parts. */
export interface ShardSummary extends ShardId {
  readonly time: number;
  readonly patterns: readonly PatternFigures[];
}

type Chunk = readonly [slot: string, revision: string];

export interface Manifest {
  readonly id: ShardId;
  /** Absent before the first commit, and while the shard is being removed. */
  readonly summary?: ShardSummary;
  readonly parts: Readonly<Record<string, readonly Chunk[]>>;
  /** Absent when it is not in the table. */
  readonly revision?: string;
}

export interface ManifestCommit {
  readonly summary: ShardSummary;
  /** Compressed. A name is `<kind>` or `<kind>/<anything>`. */
  readonly write: ReadonlyMap<string, Uint8Array>;
  /** The parts that stay as they are. All others are dropped. */
  readonly keep: readonly string[];
}

export function sameShard(a: ShardId, b: ShardId): boolean {
  return a.cluster === b.cluster && a.shard === b.shard && a.shards === b.shards;
}

export async function readManifests(table: Table): Promise<Manifest[]> {
  return (await table.query(MANIFESTS)).map(unpackManifest);
}

export async function readManifest(table: Table, id: ShardId): Promise<Manifest> {
  const item = await table.get(manifestKey(id));
  return item ? unpackManifest(item) : { id, parts: {} };
}

/** Still compressed. A part is left out if any chunk is not the one listed, as when later commits have reused its slot. */
export async function readParts(
  table: Table,
  manifest: Manifest,
  names: readonly string[],
): Promise<Map<string, Buffer>> {
  const slots = names.flatMap((name) => manifest.parts[name] ?? []).map(([slot]) => chunkKey(manifest.id, slot));
  const bodies = new Map((await table.getMany(slots)).map((item) => [item?.revision, item?.body]));
  const parts = new Map<string, Buffer>();
  for (const name of names) {
    const chunks = manifest.parts[name]?.map(([, revision]) => bodies.get(revision));
    if (chunks?.every((chunk) => chunk !== undefined)) parts.set(name, Buffer.concat(chunks));
  }
  return parts;
}

/**
 * Undefined when another writer got in between; the state is then wholly the old one or wholly theirs.
 *
 * Chunks go into slots that `base` does not list, over whatever an earlier commit or a crash left there. So nothing
 * needs collecting, which matters because DynamoDB charges as much to delete an item as to write it.
 */
export async function commit(
  table: Table,
  base: Manifest,
  { summary, write, keep }: ManifestCommit,
): Promise<Manifest | undefined> {
  const chunks = assignSlots(base, write);
  const occupants = await table.getMany(chunks.map(({ slot }) => chunkKey(base.id, slot)));
  // An occupant may be a rival's chunk that is about to be committed. Touching the manifest makes that commit fail,
  // and a rival who starts later changes the slot's revision before listing it, which makes our write fail.
  const fenced = await replaceManifest(table, base);
  if (!fenced) return undefined;

  const limit = pLimit(CONCURRENT_WRITES);
  const written = await Promise.all(
    chunks.map(({ slot, body }, index) =>
      limit(() => table.replace({ ...chunkKey(base.id, slot), body, format: FORMAT }, occupants[index]?.revision)),
    ),
  );
  const parts: Record<string, readonly Chunk[]> = Object.fromEntries(
    keep.map((name) => [name, base.parts[name] ?? []]),
  );
  for (const [index, { name, slot }] of chunks.entries()) {
    const item = written[index];
    if (!item) return undefined;
    parts[name] = [...(parts[name] ?? []), [slot, item.revision]];
  }
  return replaceManifest(table, { ...fenced, summary, parts });
}

/** Readers stop seeing it first, and the manifest goes last, so that a crash leaves something to find and finish. */
export async function removeShard(table: Table, manifest: Manifest): Promise<void> {
  const { id, revision } = manifest;
  if (!(await replaceManifest(table, { id, parts: {}, revision }))) return;
  const limit = pLimit(CONCURRENT_WRITES);
  const chunks = await table.query(chunkKey(id, '').pk);
  await Promise.all(chunks.map((chunk) => limit(() => table.delete(chunk))));
  await table.delete(manifestKey(id));
}

/** Each kind of part has slots of its own, since overwriting costs as much as the larger of the two items. */
function assignSlots(
  base: Manifest,
  write: ManifestCommit['write'],
): { name: string; slot: string; body: Uint8Array }[] {
  const taken = new Set(Object.values(base.parts).flatMap((chunks) => chunks.map(([slot]) => slot)));
  const freeSlot = (kind: string | undefined): string => {
    let number = 0;
    while (taken.has(`${kind}/${number}`)) number++;
    taken.add(`${kind}/${number}`);
    return `${kind}/${number}`;
  };
  return [...write].flatMap(([name, bytes]) =>
    Array.from({ length: Math.ceil(bytes.length / MAX_CHUNK_BYTES) }, (_, index) => ({
      name,
      slot: freeSlot(name.split('/')[0]),
      body: bytes.subarray(index * MAX_CHUNK_BYTES, (index + 1) * MAX_CHUNK_BYTES),
    })),
  );
}

async function replaceManifest(table: Table, { revision, ...manifest }: Manifest): Promise<Manifest | undefined> {
  const item = { ...manifestKey(manifest.id), body: packJson(manifest), format: FORMAT };
  const stored = await table.replace(item, revision);
  return stored && { ...manifest, revision: stored.revision };
}

function unpackManifest({ body, revision }: StoredItem): Manifest {
  return { ...unpackJson<Manifest>(body), revision };
}

function manifestKey({ cluster, shard, shards }: ShardId): Key {
  return { pk: MANIFESTS, sk: `${cluster}/${shard}-of-${shards}` };
}

export function chunkKey(id: ShardId, slot: string): Key {
  return { pk: `shard/${manifestKey(id).sk}`, sk: slot };
}
