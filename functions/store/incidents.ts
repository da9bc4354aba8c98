// An open incident's record is part of its shard's state. Once closed it moves to items of its own, the archive.

import { dimensionValue } from '../model/names';
import { DAY } from '../model/time';
import { packJson, unpackJson } from './compression';
import type { IncidentRecord } from './incident-record';
import { readPartOfEach } from './statuses';
import type { Key, Table } from './table';

const KEPT_MS = 90 * DAY;

export interface IncidentQuery {
  readonly cluster?: string;
  /** Needs `cluster`. */
  readonly group?: string;
  readonly limit: number;
}

export async function readIncident(table: Table, id: string): Promise<IncidentRecord | undefined> {
  // In this order, because a record is archived before it leaves its shard.
  const current = (await unarchived(table)).find((record) => idOf(record) === id);
  const archived = await table.get(recordKey(id));
  return archived ? unpackJson<IncidentRecord>(archived.body) : current;
}

/** Open and closed alike, the latest to open first. */
export async function listIncidents(table: Table, { cluster, group, limit }: IncidentQuery): Promise<IncidentRecord[]> {
  const current = (await unarchived(table, cluster)).filter(({ latest }) => latest.group === (group ?? latest.group));
  const entries = await table.query(indexKey(cluster, group), { newestFirst: true, limit });
  const items = await table.getMany(entries.map(({ body }) => recordKey(Buffer.from(body).toString())));
  const archived = items.flatMap((item) => (item ? [unpackJson<IncidentRecord>(item.body)] : []));
  const records = new Map([...current, ...archived].map((record) => [idOf(record), record]));
  return [...records.values()].sort((a, b) => b.latest.incident.openedAt - a.latest.incident.openedAt).slice(0, limit);
}

/** May be repeated. The first record of an incident stands. */
export async function archiveIncident(table: Table, record: IncidentRecord): Promise<void> {
  const { cluster, group, time, incident } = record.latest;
  const expiresAt = (incident.closed?.at ?? time) + KEPT_MS;
  const sk = `${new Date(incident.openedAt).toISOString()}/${recordKey(incident.id).sk}`;
  const indexes = [indexKey(), indexKey(cluster), indexKey(cluster, group)];
  await Promise.all([
    table.replace({ ...recordKey(incident.id), body: packJson(record), expiresAt }, undefined),
    ...indexes.map((pk) => table.put({ pk, sk, body: Buffer.from(incident.id), expiresAt })),
  ]);
}

export function idOf(record: IncidentRecord): string {
  return record.latest.incident.id;
}

async function unarchived(table: Table, cluster?: string): Promise<IncidentRecord[]> {
  const shards = await readPartOfEach<IncidentRecord[]>(table, 'incidents', cluster);
  return shards.flatMap(({ part, answersFor }) => part.filter(({ latest }) => answersFor(latest.group)));
}

function recordKey(id: string): Key {
  return { pk: 'incident', sk: dimensionValue(id) };
}

function indexKey(cluster?: string, group?: string): string {
  const scope = [cluster, group].filter((name) => name !== undefined);
  return ['incidents', ...scope.map((name) => dimensionValue(name))].join('/');
}
