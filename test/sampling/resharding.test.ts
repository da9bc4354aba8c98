// A change of `shards` must not show in what is judged, though each shard samples at its own second of the minute.

import { Estate, MINUTE } from './estate';

const SECOND = 1000;
const RATE = 100;
const START = Date.UTC(2026, 2, 2, 9);
const CHANGE = 70 * MINUTE;
const endAt = (ms: number) => BigInt(Math.floor((RATE * (ms + 60 * MINUTE)) / SECOND));
const every = (period: number, phase: number) => (ms: number) => Math.floor((ms - phase) / period) * period + phase;

/** For each group, up to what moment it has committed by a given one. */
const READERS = {
  ...Object.fromEntries([1, 2, 3, 4].map((n) => [`prompt-${n}`, every(5 * SECOND, n * SECOND)])),
  ...Object.fromEntries([1, 2, 3, 4, 5, 6, 7, 8].map((n) => [`batch-${n}`, every(3 * MINUTE, n * 23 * SECOND)])),
  ...Object.fromEntries([1, 2, 3].map((n) => [`hung-${n}`, (ms: number) => Math.min(ms, CHANGE - (n + 1) * MINUTE)])),
};
const GROUPS = Object.keys(READERS);

/** Every group reads a topic of its own and one that all share. */
class StaggeredEstate extends Estate {
  snapshot(cluster: string, selection) {
    const ms = this.time - START;
    const partitions = [0, 1].map(() => ({ start: 0n, end: endAt(ms), stable: endAt(ms) }));
    const selected = GROUPS.filter(selection.wants);
    const groups = selected.map((id) => {
      const each = (value) => new Map([id, 'shared'].map((topic) => [topic, value]));
      const members = [{ id: `${id}-1`, host: '192.0.2.1', assigned: each([0, 1]) }];
      return [
        id,
        { type: 'classic', state: 'Stable', members, committed: each(Array(2).fill(endAt(READERS[id](ms)))) },
      ];
    });
    const topics = new Map([...selected, 'shared'].map((topic) => [topic, { partitions }]));
    return { time: this.time, cluster, topics, groups: new Map(groups), brokerErrors: [], probes: [] };
  }

  /** `seconds` says when in the minute each shard samples. */
  async play(from: number, to: number, seconds: number[]) {
    this.configure([{ match: '*' }], { shards: seconds.length });
    const statuses = [];
    for (let ms = from; ms < to; ms += MINUTE) {
      for (const [shard, second] of seconds.entries()) {
        this.time = START + ms + second * SECOND;
        statuses.push(...(await this.round(shard)).groups);
      }
    }
    return statuses;
  }
}

test.each([
  [[0], [5, 30, 55]],
  [[2, 25, 58], [1]],
  [
    [3, 48],
    [0, 20, 40],
  ],
])('from shards that sample at seconds %j to %j', async (before, after) => {
  const estate = new StaggeredEstate([], [{ match: '*' }]);
  await estate.play(0, CHANGE, before);
  const statuses = await estate.play(CHANGE, CHANGE + 8 * MINUTE, after);
  expect(statuses).toHaveLength(8 * GROUPS.length);

  for (const { group, time, diagnosis, incident, timeLagSeconds, timeLagEstimated, backfill, input } of statuses) {
    const age = (time - START - READERS[group](time - START)) / SECOND;
    expect(Math.abs(timeLagSeconds - age)).toBeLessThanOrEqual(1);
    expect(input).toBeCloseTo(4 * RATE, 0);
    expect({ group, timeLagEstimated, backfill }).toEqual({ group, timeLagEstimated: false, backfill: false });
    if (!group.startsWith('hung')) expect([group, diagnosis, incident]).toEqual([group, 'healthy', undefined]);
    // The wait began under the old shards, and is not counted afresh.
    else if (age > 7 * 60) expect([group, diagnosis, incident?.lost]).toEqual([group, 'stalled', []]);
  }
});
