// What the sampler carries from one round to the next, and the parts that it is stored as.

import { logger } from '../aws/logger';
import { emptyHistory, type History } from '../diagnosis/history';
import { shardOf } from '../model/matching';
import type { GroupStatus } from '../model/status';
import { compress, decompress, packJson, unpackJson } from './compression';
import { packHistory, unpackHistory } from './history-format';
import type { IncidentRecord } from './incident-record';
import { leadUpParts } from './lead-up';
import { commit, type Manifest, readManifest, readParts, type ShardId, type ShardSummary } from './manifest';
import { readPartOfEach, readStatuses, type ShardStatus } from './statuses';
import type { Table } from './table';

const FRAME = 'frame/';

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
  if (!manifest.summary) return inherit(table, manifest);

  const frames = Object.keys(manifest.parts).filter((name) => name.startsWith(FRAME));
  const names = ['history', 'status', 'incidents', ...frames];
  const parts = await readParts(table, manifest, names);
  const missing = names.filter((name) => !parts.has(name));
  if (missing.length > 0 && (await readManifest(table, manifest.id)).revision !== manifest.revision) return undefined;

  const [head, statusPart, recordsPart] = [parts.get('history'), parts.get('status'), parts.get('incidents')];
  const status = statusPart && unpackJson<ShardStatus>(statusPart);
  const records = recordsPart ? unpackJson<IncidentRecord[]>(recordsPart) : [];
  const known = { records, recentlyClosed: status?.recentlyClosed ?? [], seen: seenIn(status?.groups ?? []) };
  if (missing.length > 0)
    logger.error("Items of a shard's state are missing from the table", { ...manifest.id, missing });
  if (!head || frames.some((name) => !parts.has(name))) {
    // Stopping here would be for good. History starts again instead, with the open incidents still open.
    const carried = status?.groups ?? records.map(({ latest }) => latest);
    return { ...known, manifest: withoutFrames(manifest), history: emptyHistory(carried) };
  }
  const unpacked = [...parts]
    .filter(([name]) => name.startsWith(FRAME))
    .map(([name, bytes]) => [name.slice(FRAME.length), decompress(bytes)] as const);
  return { ...known, manifest, history: unpackHistory(decompress(head), new Map(unpacked)) };
}

/** Undefined when another sampler got in between. */
export async function saveShardState(table: Table, base: Manifest, next: NextState): Promise<ShardState | undefined> {
  const { history, records, status, summary } = next;
  const { head, frames } = packHistory(history);
  const { write, keep } = leadUpParts(base, status);
  write.set('history', compress(head)).set('status', packJson(status)).set('incidents', packJson(records));
  for (const [name, pack] of frames) {
    if (base.parts[FRAME + name]) keep.push(FRAME + name);
    else write.set(FRAME + name, compress(pack()));
  }
  const manifest = await commit(table, base, { summary, write, keep });
  return manifest && { manifest, history, records, recentlyClosed: status.recentlyClosed, seen: seenIn(status.groups) };
}

/** A new shard takes over its groups' incidents from the shards that held them before `shards` changed. */
async function inherit(table: Table, manifest: Manifest): Promise<ShardState> {
  const { cluster } = manifest.id;
  const [statuses, incidents] = await Promise.all([
    readStatuses(table, cluster),
    readPartOfEach<IncidentRecord[]>(table, 'incidents', cluster),
  ]);
  const mine = ({ group }: GroupStatus): boolean => isInShard(group, manifest.id);
  const carried = statuses.flatMap(({ groups }) => groups).filter(mine);
  return {
    manifest,
    history: emptyHistory(carried),
    seen: seenIn(carried),
    records: incidents.flatMap(({ part, answersFor }) =>
      part.filter(({ latest }) => mine(latest) && answersFor(latest.group)),
    ),
    recentlyClosed: statuses.flatMap(({ recentlyClosed }) => recentlyClosed).filter(mine),
  };
}

function seenIn(groups: readonly GroupStatus[]): ShardState['seen'] {
  const topics = new Set<string>();
  for (const group of groups) for (const { topic, leftover } of group.topics) if (!leftover) topics.add(topic);
  return { groups: groups.map(({ group }) => group), topics: [...topics] };
}

function withoutFrames(manifest: Manifest): Manifest {
  return {
    ...manifest,
    parts: Object.fromEntries(Object.entries(manifest.parts).filter(([name]) => !name.startsWith(FRAME))),
  };
}

export function isInShard(group: string, { shard, shards }: ShardId): boolean {
  return shardOf(group, shards) === shard;
}
