// The messages that wait for the notifier. A channel's are in one item, so their order depends on no clock.

import { DAY } from '../model/time';
import { decodeJson, encodeJson } from './json';
import type { Table } from './table';

const QUEUES = 'pages#queue';
/** As long as the bodies of its messages. */
const KEEP_MS = 30 * DAY;

export interface ChannelQueue {
  readonly channel: string;
  /** The ids of pages, oldest first. */
  readonly waiting: readonly string[];
  /** How many requests of the oldest message the service has taken, if it needs several. */
  readonly requestsDone?: number;
  /** The service's rate, or its Retry-After, allows no request before this. */
  readonly notBefore: number;
  /** Until then, one run is sending and no other may. */
  readonly claim?: { readonly by: string; readonly until: number };
  /** Why the oldest message has not gone. */
  readonly failing?: { readonly since: number; readonly attempts: number; readonly error: string };
  /** The latest messages that will not be tried again, oldest first. */
  readonly refused: readonly RefusedPage[];
  /** By watchdog alarm, the time of the latest change that was queued. */
  readonly alarms?: Readonly<Record<string, number>>;
}

export interface RefusedPage {
  readonly at: number;
  readonly title: string;
  readonly thread?: string;
  readonly error: string;
}

export async function readChannelQueues(table: Table): Promise<ChannelQueue[]> {
  return (await table.query(QUEUES)).map(({ body }) => decodeJson(body));
}

/** Gives what was written. `change` gives undefined to write nothing, and is asked again if another run wrote first. */
export async function updateChannelQueue(
  table: Table,
  channel: string,
  now: number,
  change: (before: ChannelQueue) => ChannelQueue | undefined,
): Promise<ChannelQueue | undefined> {
  const key = { pk: QUEUES, sk: channel };
  for (;;) {
    const item = await table.get(key);
    const after = change(item ? decodeJson(item.body) : { channel, waiting: [], notBefore: 0, refused: [] });
    if (!after) return undefined;
    if (await table.replace({ ...key, body: encodeJson(after), expiresAt: now + KEEP_MS }, item?.revision))
      return after;
  }
}
