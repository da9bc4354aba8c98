// What people have been told, and the messages that still have to reach them.

import { createHash } from 'node:crypto';
import { DAY } from '../model/time';
import { decodeJson, encodeJson } from './json';
import type { StoredItem, Table } from './table';

const LOGS = 'pages';
const BODIES = 'pages#body';
/** Longer than a ledger's week, so that no action that it still lists is told twice. */
const REMEMBER_MS = 8 * DAY;
const KEEP_BODY_MS = 30 * DAY;

export interface Memory {
  /** The incident that people were paged for, and have not heard the end of. */
  readonly open?: string;
  /** What was told, by key, and when. */
  readonly told: readonly (readonly [key: string, at: number])[];
}

/** Without `group` it is about the cluster itself. */
export interface Subject {
  readonly cluster: string;
  readonly group?: string;
}

export interface Delivery {
  readonly page: string;
  readonly channel: string;
}

/** One item holds both, so that deciding to tell and queueing the message are one conditional write. */
export interface NotificationLog extends Subject {
  readonly memory: Memory;
  /** The time of the sample behind `memory`. A run that holds an older one has nothing to add. */
  readonly asOf: number;
  /** Where the open incident was paged. Its close goes there too, whatever has become of the rule. */
  readonly channels: readonly string[];
  /** Where an incident was closed because a deploy was removing those channels, and has not been paged again. */
  readonly closedEarly?: { readonly incident?: string; readonly channels: readonly string[] };
  /** Oldest first. */
  readonly outbox: readonly Delivery[];
  /** Until then, one run is publishing the outbox and no other may. */
  readonly sendingUntil?: number;
}

export interface StoredNotificationLog {
  readonly log: NotificationLog;
  readonly revision: string;
}

/** A hash, because a sort key holds 1,024 bytes and a group id 32,767. */
function subjectKey({ cluster, group }: Subject): string {
  return createHash('sha256')
    .update(JSON.stringify([cluster, group]))
    .digest('base64url');
}

export async function readNotificationLogs(table: Table): Promise<StoredNotificationLog[]> {
  return (await table.query(LOGS)).map(decoded);
}

export async function readNotificationLog(table: Table, subject: Subject): Promise<StoredNotificationLog | undefined> {
  const item = await table.get({ pk: LOGS, sk: subjectKey(subject) });
  return item && decoded(item);
}

/** Undefined when another run has written since `revision`. */
export async function replaceNotificationLog(
  table: Table,
  log: NotificationLog,
  revision: string | undefined,
  now: number,
): Promise<StoredNotificationLog | undefined> {
  const settled = log.memory.open === undefined && log.outbox.length === 0;
  const key = { pk: LOGS, sk: subjectKey(log) };
  const expiresAt = settled ? now + REMEMBER_MS : undefined;
  const stored = await table.replace({ ...key, body: encodeJson(log), expiresAt }, revision);
  return stored && { log, revision: stored.revision };
}

/** Bodies are items of their own, so that a channel that is down for days cannot fill a log's item. */
export async function writePage(table: Table, page: { readonly id: string }, now: number): Promise<void> {
  await table.put({ pk: BODIES, sk: page.id, body: encodeJson(page), expiresAt: now + KEEP_BODY_MS });
}

export async function readPage<Page>(table: Table, id: string): Promise<Page | undefined> {
  const item = await table.get({ pk: BODIES, sk: id });
  return item && decodeJson<Page>(item.body);
}

function decoded({ body, revision }: StoredItem): StoredNotificationLog {
  return { log: decodeJson(body), revision };
}
