// What people have been told, and the messages that still have to reach them.

import { createHash } from 'node:crypto';
import type { Ending } from '../model/status';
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
  /** It goes to the channel's own log, and is sent from there. */
  readonly grouped?: { readonly incident?: string };
}

/** Why a page wakes. `released` is the end of a silence or of a schedule's hours. */
export type News =
  'backlog' | 'fault' | 'approval' | 'no-action' | 'failed' | 'stopped' | 'at-risk' | 'lost' | 'released';

export type Trait = readonly [kind: 'cluster' | 'cause' | 'topic' | 'target', name: string];

/** What grouping needs to know of a message, beside its words. */
export interface Labels {
  readonly headline: string;
  /** It is the first of its incident to wake anyone. */
  readonly first?: boolean;
  readonly news?: readonly News[];
  readonly beganAt?: number;
  readonly traits?: readonly Trait[];
}

/** Incidents that one channel hears of as one. */
export interface Outage {
  /** That of its first incident. */
  readonly id: string;
  readonly openedAt: number;
  readonly joinedAt: number;
  readonly began: readonly [first: number, last: number];
  /** Ids of incidents. */
  readonly open: readonly string[];
  readonly total: number;
  /** How many were open when the channel last heard. */
  readonly toldOpen: number;
  /** Of its first groups. */
  readonly names: readonly string[];
  /** The commonest first. */
  readonly traits: readonly (readonly [Trait, groups: number])[];
  readonly endings: Readonly<Partial<Record<Ending, number>>>;
  /** When each kind of news last woke someone. */
  readonly woke: Readonly<Partial<Record<News, number>>>;
  /** The dedup keys of its pages. */
  readonly keys: readonly string[];
}

/** One item holds both, so that deciding to tell and queueing the message are one conditional write. */
export interface NotificationLog extends Subject {
  readonly memory: Memory;
  /** The time of the sample behind `memory`. A run that holds an older one has nothing to add. */
  readonly asOf: number;
  /** Where the open incident was paged. Its close goes there too, whatever has become of the rule. */
  readonly channels: readonly string[];
  /** Those of `channels` that heard of it through grouping. Its close goes the same way. */
  readonly grouping?: readonly string[];
  /** How many pages the open incident has had. */
  readonly wakes?: number;
  /** Where an incident was closed because a deploy was removing those channels, and has not been paged again. */
  readonly closedEarly?: { readonly incident?: string; readonly channels: readonly string[] };
  /** Oldest first. */
  readonly outbox: readonly Delivery[];
  /** Until then, one run is publishing the outbox and no other may. */
  readonly sendingUntil?: number;

  /** Set in the log of a channel with grouping, which alone has the keys below. */
  readonly channel?: string;
  readonly outages?: readonly Outage[];
  /** Messages that it has taken, and that may still be in their groups' outboxes. */
  readonly taken?: readonly string[];
}

export interface StoredNotificationLog {
  readonly log: NotificationLog;
  readonly revision: string;
}

export function emptyLog({ cluster, group }: Subject): NotificationLog {
  return { cluster, group, memory: { told: [] }, asOf: 0, channels: [], outbox: [] };
}

/** No cluster's name holds a colon. An earlier release sees a cluster with nothing open, and sends its outbox. */
export function channelLog(channel: string): NotificationLog {
  return { ...emptyLog({ cluster: `channel:${channel}` }), channel };
}

/** The deliveries that go this way and can go now. One that waits to go the other way holds up those behind it. */
export function leading(outbox: readonly Delivery[], way: 'grouped' | 'direct'): Delivery[] {
  const blocked = new Set<string>();
  return outbox.filter(({ channel, grouped }) => {
    if ((grouped ? 'grouped' : 'direct') !== way) blocked.add(channel);
    return !blocked.has(channel);
  });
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
  const settled = log.memory.open === undefined && log.outbox.length === 0 && !log.outages?.length;
  const key = { pk: LOGS, sk: subjectKey(log) };
  const expiresAt = settled ? now + REMEMBER_MS : undefined;
  const stored = await table.replace({ ...key, body: encodeJson(log), expiresAt }, revision);
  return stored && { log, revision: stored.revision };
}

/** `change` gives undefined to leave it as it is. It is asked again when another run has written meanwhile. */
export async function updateNotificationLog(
  table: Table,
  stored: StoredNotificationLog,
  change: (before: NotificationLog) => Promise<NotificationLog | undefined>,
  now: () => number,
): Promise<StoredNotificationLog | undefined> {
  const after = await change(stored.log);
  const written = after ? await replaceNotificationLog(table, after, stored.revision, now()) : stored;
  if (written) return written;
  const latest = await readNotificationLog(table, stored.log);
  return latest && updateNotificationLog(table, latest, change, now);
}

/** Bodies are items of their own, so that a channel that is down for days cannot fill a log's item. */
export async function writePage(
  table: Table,
  page: { readonly id: string },
  now: number,
  labels?: Labels,
): Promise<void> {
  await table.put({ pk: BODIES, sk: page.id, body: encodeJson({ ...page, labels }), expiresAt: now + KEEP_BODY_MS });
}

export async function readPage<Page>(table: Table, id: string): Promise<Page | undefined> {
  return (await readLabelledPage<Page>(table, id))?.page;
}

export async function readLabelledPage<Page>(
  table: Table,
  id: string,
): Promise<{ page: Page; labels: Labels } | undefined> {
  const item = await table.get({ pk: BODIES, sk: id });
  if (!item) return undefined;
  const { labels = { headline: '' }, ...page } = decodeJson<{ labels?: Labels }>(item.body);
  return { page: page as Page, labels };
}

function decoded({ body, revision }: StoredItem): StoredNotificationLog {
  return { log: decodeJson(body), revision };
}
