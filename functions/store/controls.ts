// What operators ask for without a deploy: pauses, silences, and closing an incident by hand. Only people write these.

import type { Pause } from '../model/ledger';
import { globMatches } from '../model/matching';
import { dimensionValue } from '../model/names';
import { DAY } from '../model/time';
import { decodeJson, encodeJson } from './json';
import type { Key, Table } from './table';

const PAUSES = 'pause';
const SILENCES = 'silence';
const CLOSE_REQUESTS = 'close';
const CLOSE_REQUEST_KEPT_MS = 7 * DAY;

export type PauseScope = Pick<Pause, 'cluster' | 'group' | 'glob'>;

/** It holds back pages as a pause holds back actions. */
export interface Silence extends Pause {
  /** Data that is at risk or lost is not paged either. */
  readonly dataAtRisk?: true;
}

export interface CloseRequest {
  readonly incident: string;
  readonly at: number;
  readonly reason: string;
  readonly by: string;
}

function keyOf(pk: string, { cluster, group }: PauseScope): Key {
  return { pk, sk: dimensionValue(JSON.stringify([cluster, group])) };
}

/** Replaces any pause of the same scope. */
export async function putPause(table: Table, pause: Pause): Promise<void> {
  await table.put({ ...keyOf(PAUSES, pause), body: encodeJson(pause), expiresAt: pause.until });
}

/** Lifts the pause of exactly this scope. Wider and narrower ones stay. */
export async function deletePause(table: Table, scope: PauseScope): Promise<void> {
  await table.delete(keyOf(PAUSES, scope));
}

/** Those in force. */
export function readPauses(table: Table, now: number): Promise<Pause[]> {
  return readInForce(table, PAUSES, now);
}

/** Replaces any silence of the same scope. */
export async function putSilence(table: Table, silence: Silence): Promise<void> {
  await table.put({ ...keyOf(SILENCES, silence), body: encodeJson(silence), expiresAt: silence.until });
}

export async function deleteSilence(table: Table, scope: PauseScope): Promise<void> {
  await table.delete(keyOf(SILENCES, scope));
}

/** Those in force. */
export function readSilences(table: Table, now: number): Promise<Silence[]> {
  return readInForce(table, SILENCES, now);
}

async function readInForce<Control extends Pause>(table: Table, pk: string, now: number): Promise<Control[]> {
  const items = await table.query(pk);
  return items.map((item) => decodeJson<Control>(item.body)).filter(({ until }) => until > now);
}

/** Of the pauses that cover a group, the one that lasts longest. */
export function pauseFor(pauses: readonly Pause[], cluster: string, group: string): Pause | undefined {
  return pauses.filter((pause) => covers(pause, { cluster, group })).sort((a, b) => b.until - a.until)[0];
}

export function isSameScope(a: PauseScope, b: PauseScope): boolean {
  return a.cluster === b.cluster && a.group === b.group;
}

/** Whether a pause or a silence takes in the whole of a group, a cluster or everything. */
export function covers(pause: PauseScope, { cluster, group }: PauseScope): boolean {
  if ((pause.cluster ?? cluster) !== cluster) return false;
  if (pause.group === undefined) return true;
  return group !== undefined && (pause.glob ? globMatches(pause.group, group) : pause.group === group);
}

/** The sampler closes the incident in its next round. */
export async function requestClose(table: Table, request: CloseRequest): Promise<void> {
  await table.put({
    pk: CLOSE_REQUESTS,
    sk: dimensionValue(request.incident),
    body: encodeJson(request),
    expiresAt: request.at + CLOSE_REQUEST_KEPT_MS,
  });
}

export async function readCloseRequests(table: Table): Promise<CloseRequest[]> {
  return (await table.query(CLOSE_REQUESTS)).map((item) => decodeJson<CloseRequest>(item.body));
}
