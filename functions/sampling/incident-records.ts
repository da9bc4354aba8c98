// Keeps a shard's incident records in step with its statuses.

import pLimit from 'p-limit';
import { logger } from '../aws/logger';
import type { Config } from '../model/config';
import type { ClusterStatus, GroupStatus } from '../model/status';
import { abandonRecord, advanceRecord, hasIncident, type IncidentRecord, openRecord } from '../store/incident-record';
import { archiveIncident, idOf } from '../store/incidents';
import { readLeadUp } from '../store/lead-up';
import type { ShardState } from '../store/shard-state';
import type { Table } from '../store/table';

const RECENT_MS = 3_600_000;
const LEAD_UP_WINDOWS = 2;
/** When a thousand incidents end together, the rest wait for later rounds. */
const MAX_ARCHIVED_A_ROUND = 100;
const CONCURRENT_ARCHIVES = 4;

/** Returns the records that stay. Only a close that was committed is archived, so the archive never has to retract. */
export async function archiveClosed(table: Table, records: readonly IncidentRecord[]): Promise<IncidentRecord[]> {
  const closed = records.filter(({ latest }) => latest.incident.closed).slice(0, MAX_ARCHIVED_A_ROUND);
  try {
    await archiveAll(table, closed);
    return records.filter((record) => !closed.includes(record));
  } catch (error) {
    logger.warn('Closed incidents could not be archived, and wait for the next round', { error });
    return [...records];
  }
}

export async function archiveAll(table: Table, records: readonly IncidentRecord[]): Promise<void> {
  const limit = pLimit(CONCURRENT_ARCHIVES);
  await Promise.all(records.map((record) => limit(() => archiveIncident(table, record))));
}

export async function recordIncidents(
  table: Table,
  config: Config,
  before: Omit<ShardState, 'history'>,
  status: ClusterStatus,
): Promise<{ records: IncidentRecord[]; recentlyClosed: GroupStatus[] }> {
  const unrecorded = new Map(status.groups.filter(hasIncident).map((group) => [group.incident.id, group]));
  const closing: GroupStatus[] = [...unrecorded.values()].filter(({ incident }) => incident.closed);

  const continued = before.records.map((record) => {
    const group = unrecorded.get(idOf(record));
    unrecorded.delete(idOf(record));
    if (record.latest.incident.closed) return record;
    if (group) return advanceRecord(record, group);
    const abandoned = abandonRecord(record, status.time);
    closing.push(abandoned.latest);
    return abandoned;
  });

  const windows = new Map(config.groups.map((rule) => [rule.id, rule.windowMs]));
  const opening = [...unrecorded.values()];
  const since = opening.map(
    ({ group, rule, incident }) => [group, incident.beganAt - LEAD_UP_WINDOWS * (windows.get(rule) ?? 0)] as const,
  );
  const leadUp = await readLeadUp(table, before.manifest, new Map(since));
  const stillRecent = before.recentlyClosed.filter(
    ({ incident }) => status.time - (incident?.closed?.at ?? 0) < RECENT_MS,
  );
  return {
    records: [...continued, ...opening.map((group) => openRecord(group, leadUp.get(group.group) ?? []))],
    recentlyClosed: [...stillRecent, ...closing],
  };
}
