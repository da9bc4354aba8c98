// The latest that each shard concluded, for everyone but the sampler. It needs no configuration.

import { shardOf } from '../model/matching';
import type { ClusterStatus, GroupStatus } from '../model/status';
import { unpackJson } from './compression';
import { type Manifest, readManifests, readParts, type ShardId, type ShardSummary } from './manifest';
import type { Table } from './table';

/** A part's slot is reused two commits later, so a reader fails only if it is slower than a whole round. */
const READ_ATTEMPTS = 3;

export interface ShardStatus extends ClusterStatus, ShardId {
  readonly sampleEveryMs: number;
  /** The closing status of each incident that closed in the last hour. */
  readonly recentlyClosed: readonly GroupStatus[];
}

type Committed = Manifest & { readonly summary: ShardSummary };

/** One small query. A shard that has never finished a round is absent: compare with `shards`. */
export async function readShards(table: Table): Promise<ShardSummary[]> {
  return inForce(await readManifests(table)).map(({ summary }) => summary);
}

/** Each group appears once, also while its cluster moves to another number of shards. */
export async function readStatuses(table: Table, cluster?: string): Promise<ShardStatus[]> {
  const shards = await readPartOfEach<ShardStatus>(table, 'status', cluster);
  return shards.map(({ part, answersFor }) => ({
    ...part,
    groups: part.groups.filter(({ group }) => answersFor(group)),
    recentlyClosed: part.recentlyClosed.filter(({ group }) => answersFor(group)),
  }));
}

export async function readPartOfEach<Part>(
  table: Table,
  name: 'status' | 'incidents',
  cluster?: string,
): Promise<{ part: Part; answersFor: (group: string) => boolean }[]> {
  for (let attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
    const shards = inForce(await readManifests(table)).filter(({ id }) => id.cluster === (cluster ?? id.cluster));
    const parts = await Promise.all(
      shards.map(async (shard) => {
        const bytes = (await readParts(table, shard, [name])).get(name);
        return bytes && { part: unpackJson<Part>(bytes), answersFor: answersFor(shard, shards) };
      }),
    );
    if (parts.every((part) => part !== undefined)) return parts;
  }
  throw new Error(`Some of a shard's stored ${name} is missing from the table. The sampler's next round replaces it.`);
}

/** After a change of `shards`, the old shards stay in force until every one of the new has reported. */
export function inForce(manifests: readonly Manifest[]): Committed[] {
  const committed = manifests.filter((manifest): manifest is Committed => manifest.summary !== undefined);
  return committed.filter((shard) => {
    const counts = successorsOf(shard, committed).map(({ id }) => id.shards);
    return !counts.some((count) => counts.filter((other) => other === count).length === count);
  });
}

/** Which of its groups no newer shard has taken over. */
export function answersFor(shard: Committed, all: readonly Committed[]): (group: string) => boolean {
  const successors = successorsOf(shard, all);
  return (group) => !successors.some(holds(group));
}

function successorsOf({ id, summary }: Committed, all: readonly Committed[]): Committed[] {
  return all.filter(
    (other) => other.id.cluster === id.cluster && other.id.shards !== id.shards && other.summary.time > summary.time,
  );
}

function holds(group: string): (manifest: Manifest) => boolean {
  return ({ id }) => shardOf(group, id.shards) === id.shard;
}
