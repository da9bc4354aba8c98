// One item for each target that was ever acted on. It holds the lease too, so that each write proves the lease.

import type { Copying } from '../actions/dead-letter';
import type { ParameterChange } from '../actions/parameter';
import type { Standby, Timeouts } from '../model/config';
import type { Ledger, Outcome, Requester } from '../model/ledger';
import type { Reason } from '../model/reasons';
import type { Commit, OffsetRange } from '../model/snapshot';
import { targetKey } from '../targets';
import type { Change, Restart } from '../targets/target';
import { packJson, unpackJson } from './compression';
import type { JournalEntry } from './journal';
import type { StoredItem, Table } from './table';

export const LEDGER_PK = 'ledger';

export interface LedgerItem {
  readonly ledger: Ledger;
  readonly lease?: { readonly owner: string; readonly until: number };
  /** Present while the ledger has an unfinished action. */
  readonly progress?: Progress;
  /** The way back for each override on a target. */
  readonly lent: { readonly tasks?: Change; readonly standby?: Change };
  /** Written with the change that they describe and copied to the journal afterwards, so that a crash loses none. */
  readonly unrecorded: readonly JournalEntry[];
}

/** How far an action has come, and all that is needed to end it once its rule is gone. */
export interface Progress {
  readonly step: string;
  readonly since: number;
  /** How many steps went before. */
  readonly taken: number;
  readonly timeouts: Timeouts;
  /** What no other target's action or override may use meanwhile. */
  readonly claims?: readonly string[];
  /** What is being done to the target. */
  readonly change?: Change;
  readonly restart?: Restart;
  readonly parameter?: ParameterChange;
  readonly standby?: Standby;
  /** What is to be moved, before it is the record's. */
  readonly planned?: readonly OffsetRange[];
  readonly copying?: Copying;
  /** Commits that a restart should get moving. */
  readonly stuck?: readonly Commit[];
  /** How long the group usually takes over a commit. */
  readonly commitEveryMs?: number;
  /** How long commits must stand still. */
  readonly quietMs?: number;
  /** What was last seen, and since when it has been so. */
  readonly steady?: { readonly seen: string; readonly since: number };
  /** Whether Kafka answered the commit. Absent while no commit can have taken. */
  readonly commit?: 'acknowledged' | 'unknown';
  /** A revert that waits for nothing. It ends every requester's claim, or with `ownClaimOnly` its own group's. */
  readonly forced?: { readonly leaveStandby: boolean; readonly ownClaimOnly?: boolean };
  /** Where the partitions that a reset could cost records stood before the change. They are looked at again after it. */
  readonly positions?: readonly Position[];
  /** Commits that retention passed during the stop have been moved to the log start. */
  readonly anchored?: boolean;
  /** Someone else had changed what was overridden before this revert began. */
  readonly overridden?: boolean;
  /** How the action will end once everything is put back. */
  readonly ending?: Reason & { readonly outcome: Outcome };
}

/** `offset` is the group's commit or, where it has no usable one, the log's end. */
export interface Position extends Requester, Commit {
  readonly committed: boolean;
  readonly end: bigint;
  /** A digest of the ids of the group's members, if it had any. */
  readonly members?: string;
}

export interface StoredLedger extends LedgerItem {
  /** Absent for a target that has no item yet. */
  readonly revision?: string;
}

/** By target key, in one query. It includes targets that the configuration no longer names. */
export async function readLedgers(table: Table): Promise<Map<string, Ledger>> {
  return ledgersOf(await readLedgerItems(table));
}

export function ledgersOf(items: ReadonlyMap<string, LedgerItem>): Map<string, Ledger> {
  return new Map([...items].map(([key, { ledger }]) => [key, ledger]));
}

export async function readLedgerItems(table: Table): Promise<Map<string, StoredLedger>> {
  return new Map((await table.query(LEDGER_PK)).map((item) => [item.sk, unpack(item)]));
}

export async function readLedgerItem(table: Table, target: Ledger['target']): Promise<StoredLedger> {
  const item = await table.get({ pk: LEDGER_PK, sk: targetKey(target) });
  return item ? unpack(item) : blankLedger(target);
}

export function blankLedger(target: Ledger['target']): StoredLedger {
  return { ledger: { target, actions: [], loans: [] }, lent: {}, unrecorded: [] };
}

/** Writes over the item's own `revision`. Undefined when someone else has written since. */
export async function writeLedgerItem(
  table: Table,
  { revision, ...item }: StoredLedger,
): Promise<StoredLedger | undefined> {
  const key = { pk: LEDGER_PK, sk: targetKey(item.ledger.target) };
  const stored = await table.replace({ ...key, body: packJson(item) }, revision);
  return stored && { ...item, revision: stored.revision };
}

function unpack({ body, revision }: StoredItem): StoredLedger {
  return { ...unpackJson<LedgerItem>(body), revision };
}
