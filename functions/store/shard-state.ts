// What the sampler carries from one round to the next, and the parts that it is stored as.

import { logger } from '../aws/logger';
import { emptyHistory, type History } from '../diagnosis/history';
import { shardOf } from '../model/matching';
import type { GroupStatus } from '../model/status';
import { compress, decompress, packColumns, unpackJson } from './compression';
import { isHistoryPart, packHistory, unpackHistory } from './history-format';
import type { IncidentRecord } from './incident-record';
import { type Holdings, joined, shareOf } from './inheritance';
import { leadUpParts } from './lead-up';
import {
  commit,
  type Manifest,
  readManifest,
  readManifests,
  readParts,
  type ShardId,
  type ShardSummary,
} from './manifest';
import { answersFor, inForce, type ShardStatus } from './statuses';
import type { Table } from './table';

export interface ShardState {
  /** What the next commit must replace. */
  readonly manifest: Manifest;
  readonly history: History;
  /** Open incidents, and closed ones that are not archived yet. */
  readonly records: readonly IncidentRecord[];
  readonly recentlyClosed: readonly GroupStatus[];
  /** The last round's groups and their topics. */
  readonly seen: { readonly groups: readonly string[]; readonly topics: readonly string[] };
}

export interface NextState {
  readonly history: History;
  readonly records: readonly IncidentRecord[];
  readonly status: ShardStatus;
  readonly summary: ShardSummary;
}

/** Undefined when another sampler changed it during the read. */
export async function loadShardState(table: Table, manifest: Manifest): Promise<ShardState | undefined> {
  const stored = manifest.summary ? await readHoldings(table, manifest) : await inherit(table, manifest.id);
  if (!stored) return undefined;
  const { history, records, recentlyClosed, statuses, missing = [] } = stored;
  // The next commit must not take a lost part for one that is already stored.
  const parts = Object.fromEntries(Object.entries(manifest.parts).filter(([name]) => !missing.includes(name)));
  return { manifest: { ...manifest, parts }, history, records, recentlyClosed, seen: seenIn(statuses) };
}

/** Undefined when another sampler got in between. */
export async function saveShardState(table: Table, base: Manifest, next: NextState): Promise<ShardState | undefined> {
  const { history, records, status, summary } = next;
  const { head, parts } = packHistory(history);
  const { write, keep } = leadUpParts(base, status);
  write.set('history', compress(head)).set('status', packColumns(status)).set('incidents', packColumns(records));
  for (const [name, pack] of parts) {
    if (base.parts[name]) keep.push(name);
    else write.set(name, compress(pack()));
  }
  const manifest = await commit(table, base, { summary, write, keep });
  return manifest && { manifest, history, records, recentlyClosed: status.recentlyClosed, seen: seenIn(status.groups) };
}

type Stored = Holdings & { readonly missing?: readonly string[] };

/** Whatever is left of a shard. To stop at a part that is missing would be to stop for good. */
async function readHoldings(table: Table, manifest: Manifest): Promise<Stored | undefined> {
  const names = ['history', 'status', 'incidents', ...Object.keys(manifest.parts).filter(isHistoryPart)];
  const parts = await readParts(table, manifest, names);
  const missing = names.filter((name) => !parts.has(name));
  if (missing.length > 0) {
    if ((await readManifest(table, manifest.id)).revision !== manifest.revision) return undefined;
    logger.error("Items of a shard's state are missing from the table", { ...manifest.id, missing });
  }

  const [statusPart, recordsPart] = [parts.get('status'), parts.get('incidents')];
  const status = statusPart && unpackJson<ShardStatus>(statusPart);
  const records = recordsPart ? unpackJson<IncidentRecord[]>(recordsPart) : [];
  return {
    // Without its head history starts again, with the open incidents still open.
    history: historyIn(parts) ?? emptyHistory(status?.groups ?? records.map(({ latest }) => latest)),
    statuses: status?.groups ?? [],
    recentlyClosed: status?.recentlyClosed ?? [],
    records,
    sampleEveryMs: status?.sampleEveryMs,
    missing,
  };
}

function historyIn(parts: ReadonlyMap<string, Buffer>): History | undefined {
  const head = parts.get('history');
  const rest = [...parts].filter(([name]) => isHistoryPart(name));
  return head && unpackHistory(decompress(head), new Map(rest.map(([name, bytes]) => [name, decompress(bytes)])));
}

/** A new shard takes over its groups from the shards that held them before `shards` changed. */
async function inherit(table: Table, id: ShardId): Promise<Stored | undefined> {
  const shards = inForce(await readManifests(table)).filter((shard) => shard.id.cluster === id.cluster);
  const shares: Holdings[] = [];
  // One at a time: all the old shards together may not fit in one function's memory.
  for (const shard of shards.filter((other) => mayShareGroups(other.id, id))) {
    const holdings = await readHoldings(table, shard);
    if (!holdings) return undefined;
    const answers = answersFor(shard, shards);
    shares.push(shareOf(holdings, (group) => isInShard(group, id) && answers(group)));
  }
  return joined(shares);
}

/** A group's shard is the remainder of its hash, so two shards can share one only if they agree on every common factor. */
function mayShareGroups(a: ShardId, b: ShardId): boolean {
  let [factor, rest] = [a.shards, b.shards];
  while (rest > 0) [factor, rest] = [rest, factor % rest];
  return a.shard % factor === b.shard % factor;
}

function seenIn(groups: readonly GroupStatus[]): ShardState['seen'] {
  const topics = new Set<string>();
  for (const group of groups) for (const { topic, leftover } of group.topics) if (!leftover) topics.add(topic);
  return { groups: groups.map(({ group }) => group), topics: [...topics] };
}

export function isInShard(group: string, { shard, shards }: ShardId): boolean {
  return shardOf(group, shards) === shard;
}
