// Every group's figures from the rounds before, so that an incident's timeline can start before the incident does.
// Each round's are written once and read only when an incident opens, so they cost next to nothing.

import type { ClusterStatus } from '../model/status';
import { HOUR } from '../model/time';
import { packColumns, unpackJson } from './compression';
import { pointOf, type TimelinePoint } from './incident-record';
import { type Manifest, readParts } from './manifest';
import type { Table } from './table';

const PREFIX = 'lead-up/';
const KEPT_MS = 6 * HOUR;
/** Rounds are dropped as long as the gaps between the rest stay under this share of their age. */
const GAP_TO_AGE = 0.25;

export function leadUpParts(base: Manifest, status: ClusterStatus): { write: Map<string, Uint8Array>; keep: string[] } {
  const times = timesIn(base).filter((time) => status.time - time <= KEPT_MS);
  const kept: number[] = [];
  for (const [index, time] of times.entries()) {
    const gapWithout = (times[index + 1] ?? status.time) - (kept.at(-1) ?? Number.NEGATIVE_INFINITY);
    if (gapWithout > (status.time - time) * GAP_TO_AGE) kept.push(time);
  }
  const points = status.groups.map((group) => [group.group, pointOf(group)]);
  return { write: new Map([[PREFIX + status.time, packColumns(points)]]), keep: kept.map((time) => PREFIX + time) };
}

/** For each group, its points from the given time on, oldest first. */
export async function readLeadUp(
  table: Table,
  manifest: Manifest,
  since: ReadonlyMap<string, number>,
): Promise<Map<string, TimelinePoint[]>> {
  const earliest = [...since.values()].reduce((a, b) => Math.min(a, b), Number.POSITIVE_INFINITY);
  const names = timesIn(manifest)
    .filter((time) => time >= earliest)
    .map((time) => PREFIX + time);
  const leadUp = new Map([...since.keys()].map((group) => [group, [] as TimelinePoint[]]));
  for (const part of (await readParts(table, manifest, names)).values()) {
    for (const [group, point] of unpackJson<[string, TimelinePoint][]>(part)) {
      if (point.time >= (since.get(group) ?? 0)) leadUp.get(group)?.push(point);
    }
  }
  return leadUp;
}

function timesIn({ parts }: Manifest): number[] {
  return Object.keys(parts)
    .filter((name) => name.startsWith(PREFIX))
    .map((name) => Number(name.slice(PREFIX.length)))
    .sort((a, b) => a - b);
}
