// The record of every decision and step: who or what asked, why, before and after.

import { createHash } from 'node:crypto';
import type { Decision } from '../model/decision';
import type { LostRange, Outcome, Requester } from '../model/ledger';
import type { Plan } from '../model/plan';
import type { OffsetRange } from '../model/snapshot';
import { DAY } from '../model/time';
import { decodeJson, encodeJson } from './json';
import type { Table } from './table';

const JOURNAL_PK = 'journal';

const KEPT_MS = 90 * DAY;

/** Keeps an entry well inside DynamoDB's 400 KB. An action that moved more is recorded in several entries. */
const RANGES_PER_ENTRY = 1000;

/** What a step changed, such as `{ tasks: 4 }`. */
export type Facts = Readonly<Record<string, string | number | boolean | null>>;

export interface JournalEntry {
  /** Writing an entry with the same `at` and `id` again changes nothing. Entries of one moment sort by it. */
  readonly id: string;
  readonly at: number;
  readonly cluster: string;
  readonly group: string;
  readonly incident?: string;
  /** `alarm`, `schedule`, `deploy`, or the person who asked. */
  readonly requestedBy: string;
  /** A `decision` has a `verdict`. A `step` and an `outcome` belong to an `action`. */
  readonly kind: 'decision' | 'step' | 'outcome';
  /** A reason code or, for a step, its name. */
  readonly reason: string;
  readonly sentence: string;
  readonly verdict?: Decision['verdict'];
  readonly passedOver?: Decision['passedOver'];
  readonly action?: string;
  readonly plan?: Plan;
  readonly outcome?: Outcome;
  readonly before?: Facts;
  readonly after?: Facts;
  readonly ranges?: readonly OffsetRange[];
  readonly lost?: readonly LostRange[];
}

/** Each entry is filed twice, with all others and with its group's, so that either list is one query. */
export async function record(table: Table, entry: JournalEntry): Promise<void> {
  const { ranges, lost } = entry;
  const longest = Math.max(1, ranges?.length ?? 0, lost?.length ?? 0);
  for (let part = 0; part * RANGES_PER_ENTRY < longest; part++) {
    const [from, to] = [part * RANGES_PER_ENTRY, (part + 1) * RANGES_PER_ENTRY];
    const item = {
      sk: `${new Date(entry.at).toISOString()}/${entry.id}/${part}`,
      body: encodeJson({ ...entry, ranges: ranges?.slice(from, to), lost: lost?.slice(from, to) }),
      expiresAt: entry.at + KEPT_MS,
    };
    await table.put({ ...item, pk: JOURNAL_PK });
    await table.put({ ...item, pk: groupPartition(entry) });
  }
}

/** The schedule decides afresh every minute. A decision that repeats the group's last entry is not written again. */
export async function recordIfNew(table: Table, entry: JournalEntry): Promise<void> {
  const [last] = await readJournal(table, { of: entry, limit: 1 });
  if (!last || gist(last) !== gist(entry)) await record(table, entry);
}

/** Newest first: one group's entries, or everyone's. */
export async function readJournal(
  table: Table,
  { of, limit }: { readonly of?: Requester; readonly limit?: number } = {},
): Promise<JournalEntry[]> {
  const items = await table.query(of ? groupPartition(of) : JOURNAL_PK, { newestFirst: true, limit });
  return items.map((item) => decodeJson<JournalEntry>(item.body));
}

/** Sentences and task counts quote figures that change with every sample, so they are left out. */
function gist({ kind, incident, verdict, reason, plan, passedOver }: JournalEntry): string {
  return JSON.stringify([kind, incident, verdict, reason, plan?.type, passedOver?.map((passed) => passed.reason)]);
}

/** Hashed, since a group id can be longer than a key may be. */
function groupPartition({ cluster, group }: Requester): string {
  return `${JOURNAL_PK}/${createHash('sha256')
    .update(JSON.stringify([cluster, group]))
    .digest('base64url')}`;
}
