// Episodes are most of a shard's state, and a round changes few of them. They are kept in small parts, a few groups to
// each. A part is named after what it holds, so it is written only when that has changed.

import { createHash } from 'node:crypto';
import type { Episode, History } from '../diagnosis/history';
import { hash } from '../model/hash';
import { decodeColumns, encodeColumns } from './columns';

export const EPISODES = 'episodes/';
/** About 3 KB. Smaller parts would cost more in the manifest, which lists them all, than they saved. */
const MAX_EPISODES_A_PART = 400;
const HASH_BITS = 32;

interface Row {
  readonly group: string;
  readonly episodes: readonly Episode[];
}

/** Judgement keeps a group's array until it changes, so each is digested once. */
const digests = new WeakMap<readonly Episode[], string>();

export function episodeParts(groups: History['groups']): [name: string, pack: () => Buffer][] {
  const rows = [...groups].flatMap(([group, { past }]) => (past?.episodes ? [{ group, episodes: past.episodes }] : []));
  // Brokers list groups in any order.
  rows.sort((a, b) => (a.group < b.group ? -1 : 1));
  return split(rows, 0).map((part) => [
    EPISODES + digest(part.map(({ group, episodes }) => [group, digestOf(episodes)])),
    () => encodeColumns(part.map((row) => shifted(row, -1))),
  ]);
}

/** By group. Those of a missing part have none, and learn them again. */
export function readEpisodes(parts: ReadonlyMap<string, Buffer>): Map<string, readonly Episode[]> {
  const rows = [...parts].flatMap(([name, bytes]) => (name.startsWith(EPISODES) ? decodeColumns<Row[]>(bytes) : []));
  return new Map(rows.map((row) => [row.group, shifted(row, 1).episodes]));
}

/** By the bits of each name's hash, so that a group that comes, goes or grows disturbs no other part than its own. */
function split(rows: readonly Row[], bit: number): (readonly Row[])[] {
  if (rows.length === 0) return [];
  const size = rows.reduce((sum, { episodes }) => sum + episodes.length, 0);
  if (size <= MAX_EPISODES_A_PART || bit === HASH_BITS) return [rows];
  const halves = [0, 1].map((half) => rows.filter(({ group }) => ((hash(group) >>> bit) & 1) === half));
  return halves.flatMap((half) => split(half, bit + 1));
}

/** An episode's later times are stored as distances from its start. */
function shifted({ group, episodes }: Row, sign: 1 | -1): Row {
  return {
    group,
    episodes: episodes.map((episode) => ({
      ...episode,
      resumedAt: episode.resumedAt + sign * episode.start,
      end: episode.end + sign * episode.start,
    })),
  };
}

function digestOf(episodes: readonly Episode[]): string {
  const known = digests.get(episodes) ?? digest(episodes);
  digests.set(episodes, known);
  return known;
}

function digest(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('base64url').slice(0, 8);
}
