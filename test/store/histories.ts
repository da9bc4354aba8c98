// Histories written by hand, for tests of storage that must not depend on what judgement would learn.

import { emptyHistory } from '../../functions/diagnosis/history';

export const NOW = Date.UTC(2026, 2, 20, 9);
const [MINUTE, HOUR] = [60_000, 3_600_000];
const upTo = (count: number) => [...Array(count).keys()];

export function episodeAt(start: number) {
  return {
    kind: 'paused',
    start,
    resumedAt: start + 9 * MINUTE,
    end: start + 11 * MINUTE,
    peakMs: 541_000,
    usualMs: 0,
  };
}

export function pointAt(time: number, lag: number) {
  const flags = { fresh: true, churned: false, rebalancing: false, troubled: false };
  return { time, lag, floor: lag, floorAgeMs: 2000, commitGapMs: 0, members: 2, tasks: null, ...flags };
}

/** Groups that have read `orders` for three samples, each with 40 episodes. */
export function historyOf(groups: number) {
  const times = [NOW - 2 * MINUTE, NOW - MINUTE, NOW];
  const column = (slot: number) => ({ slot, since: times[0], base: 5000n, start: 0n, trims: 0, marks: [] });
  const groupOf = (index: number) => ({
    verdict: { diagnosis: 'healthy', summary: 'Keeping up.', since: times[0], severity: 0, growth: 0 },
    past: {
      watchedSince: NOW - 400 * HOUR,
      readAt: NOW,
      members: [index],
      cursors: new Map([
        [
          'orders',
          {
            committed: [BigInt(5200 - index), 5400n, undefined],
            movedAt: [NOW, NOW - MINUTE, times[0]],
            seenMoving: true,
            leftover: false,
            waits: [
              [0, 0],
              [600, 590, 0],
              [0, 0],
            ],
            habits: { prompt: true, delayMs: 300_000 },
          },
        ],
      ]),
      episodes: upTo(40).map((step) => episodeAt(NOW - (40 - step) * 8 * HOUR + index * 1000)),
      points: times.map((time) => pointAt(time, index + (time % 97))),
      trail: [],
    },
  });
  return {
    ...emptyHistory(),
    ends: {
      topics: new Map([['orders', { id: 'a', seenAt: NOW, columns: [column(0), column(1), undefined] }]]),
      frames: times.map((time, step) => ({ time, ends: Float64Array.of(100 * step, 200 * step) })),
    },
    groups: new Map(upTo(groups).map((index) => [`group-${index}`, groupOf(index)])),
  };
}

export function withPast(history, group: string, change: object) {
  const known = history.groups.get(group);
  return { ...history, groups: new Map(history.groups).set(group, { ...known, past: { ...known.past, ...change } }) };
}
