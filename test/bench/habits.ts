// What a fortnight of watching would have left in each group's history. Playing it would take hours, so it is made up,
// and the same timetables go on ending episodes while the rounds are measured.

import type { Cursors, Episode, GroupPast, History } from '../../functions/diagnosis/history';
import { hash } from '../../functions/model/hash';
import { DAY, HOUR, MINUTE } from '../../functions/model/time';

const KEPT_MS = 15 * DAY;
const MAX_EPISODES = 64;

export interface Manner {
  /** Absent for a group that commits every few seconds. */
  readonly batchMs?: number;
  /** On its first topic. */
  readonly delayMs?: number;
  readonly timetables: readonly Timetable[];
}

interface Timetable {
  readonly kind: Episode['kind'];
  readonly everyMs: number;
  /** How far from its time each may start, and how long it usually lasts. */
  readonly spreadMs: number;
  readonly lastsMs: number;
}

/** From 0 to 1, and the same on every run. */
function chance(...words: (string | number)[]): number {
  return hash(String(hash(words.join(' ')))) / 2 ** 32;
}

/** Every group has a nightly backlog and a hiccup or two a day. A tenth each have an hourly job, nights off or batches. */
export function mannerOf(group: string): Manner {
  const sort = Math.floor(20 * chance(group, 'sort'));
  const timetables: Timetable[] = [
    { kind: 'backlog', everyMs: DAY, spreadMs: 3 * MINUTE, lastsMs: (15 + 120 * chance(group, 'import')) * MINUTE },
    { kind: 'hiccup', everyMs: 16 * HOUR, spreadMs: 15 * HOUR, lastsMs: 3 * MINUTE },
  ];
  if (sort < 2) timetables.push({ kind: 'paused', everyMs: HOUR, spreadMs: MINUTE, lastsMs: 8 * MINUTE });
  else if (sort < 4) timetables.push({ kind: 'off', everyMs: DAY, spreadMs: 2 * MINUTE, lastsMs: 7 * HOUR });
  return {
    timetables,
    batchMs: { 4: 5 * MINUTE, 5: 10 * MINUTE }[sort],
    delayMs: sort === 6 ? 5 * MINUTE : undefined,
  };
}

/** For a history that has just met its groups. */
export function withHabits(history: History, now: number): History {
  return withPasts(history, (group, past) => {
    const { batchMs, delayMs } = mannerOf(group);
    const ago = (what: string): number => now - HOUR - Math.round(chance(group, what) * (KEPT_MS - HOUR));
    const [deployedAt, presentSince] = [ago('deployed'), ago('present')].sort((a, b) => b - a);
    const cursors = [...past.cursors].map(([topic, own], index): [string, Cursors] => {
      const habits = delayMs && index === 0 ? { reachesEnd: true, delayMs } : { reachesEnd: true, prompt: true };
      const waits = own.movedAt.map((_, partition) => waitsOf(`${group} ${topic}`, partition, batchMs));
      return [topic, { ...own, seenMoving: true, waits, habits }];
    });
    return {
      ...past,
      watchedSince: ago('watched') - KEPT_MS,
      steadySince: ago('steady'),
      ...{ presentSince, joinedAt: deployedAt, membersChangedAt: deployedAt, leftAt: deployedAt - 60_217 },
      memberCapacity: 20_000 * (1 + chance(group, 'capacity')),
      troubledSince: undefined,
      episode: undefined,
      episodes: endedBetween(group, now - KEPT_MS, now).slice(-MAX_EPISODES),
      cursors: new Map(cursors),
    };
  });
}

/** Adds the episodes that end in that time. Judgement drops those that expire. */
export function withEpisodesEnded(history: History, from: number, to: number): History {
  return withPasts(history, (group, past) => {
    const ended = endedBetween(group, from, to);
    return ended.length > 0 ? { ...past, episodes: [...past.episodes, ...ended].slice(-MAX_EPISODES) } : past;
  });
}

function withPasts(history: History, change: (group: string, past: GroupPast) => GroupPast): History {
  const groups = [...history.groups].map(([id, known]) => [id, { ...known, past: change(id, known.past) }] as const);
  return { ...history, groups: new Map(groups) };
}

const PROMPT: readonly number[] = Array(8).fill(0);

/** On a quiet partition, as a quarter are, the first record comes some seconds after each commit. */
function waitsOf(reader: string, partition: number, batchMs: number | undefined): readonly number[] {
  if (!batchMs) return PROMPT;
  const quiet = chance(reader, partition) < 0.25;
  return PROMPT.map((_, commit) => batchMs / 1000 - (quiet ? Math.floor(10 * chance(reader, partition, commit)) : 0));
}

function endedBetween(group: string, from: number, to: number): Episode[] {
  const seconds = (ms: number): number => Math.round(ms / 1000) * 1000;
  const episodes = mannerOf(group).timetables.flatMap(({ kind, everyMs, spreadMs, lastsMs }) => {
    const phase = everyMs * chance(group, kind);
    const ended: Episode[] = [];
    for (let turn = Math.floor((from - phase) / everyMs) - 2; turn * everyMs + phase <= to; turn++) {
      const luck = (what: string): number => chance(group, kind, turn, what);
      const start = seconds(turn * everyMs + phase + spreadMs * luck('start'));
      const lateMs = seconds(lastsMs + Math.min(0.3 * lastsMs, 10 * MINUTE) * luck('length'));
      const end = start + lateMs + seconds(MINUTE * (1 + 2 * luck('drain')));
      const [resumedAt, peakMs] = kind === 'backlog' ? [start, seconds(lateMs / 3)] : [start + lateMs, lateMs];
      const usualMs = kind === 'hiccup' ? 0 : seconds(kind === 'backlog' ? 0.4 * lastsMs : 1.1 * lastsMs);
      if (end > from && end <= to) ended.push({ kind, start, resumedAt, end, peakMs, usualMs });
    }
    return ended;
  });
  return episodes.sort((a, b) => a.end - b.end);
}
