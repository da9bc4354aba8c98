// A change of `shards` must not show in what is judged, though each shard samples at its own second of the minute.

import { HOUR, MINUTE } from '../../functions/model/time';
import { readManifests } from '../../functions/store/manifest';
import { loadShardState } from '../../functions/store/shard-state';
import { every, pausing, RATE, ScriptedEstate, SECOND, START } from './scripted-estate';

const CHANGE = 70 * MINUTE;

const READERS = {
  ...Object.fromEntries([1, 2, 3, 4].map((n) => [`prompt-${n}`, every(5 * SECOND, n * SECOND)])),
  ...Object.fromEntries([1, 2, 3, 4, 5, 6, 7, 8].map((n) => [`batch-${n}`, every(3 * MINUTE, n * 23 * SECOND)])),
  ...Object.fromEntries([1, 2, 3].map((n) => [`hung-${n}`, (ms: number) => Math.min(ms, CHANGE - (n + 1) * MINUTE)])),
};
const GROUPS = Object.keys(READERS);

test.each([
  [[0], [5, 30, 55]],
  [[2, 25, 58], [1]],
  [
    [3, 48],
    [0, 20, 40],
  ],
])('from shards that sample at seconds %j to %j', async (before, after) => {
  const estate = new ScriptedEstate(READERS);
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

  for (const manifest of await readManifests(estate.table)) {
    for (const [group, { past }] of (await loadShardState(estate.table, manifest)).history.groups) {
      expect([group, past.rewoundAt]).toEqual([group, undefined]);
      expect(past.watchedSince).toBeLessThan(START + MINUTE);
      expect([group, past.points.some(({ troubled }) => troubled)]).toEqual([group, group.startsWith('hung')]);
    }
  }
});

test('an hourly pause that the old shards learned is no incident to the new', async () => {
  const estate = new ScriptedEstate({ billing: pausing(9 * MINUTE), audit: pausing(9 * MINUTE) });
  const learning = await estate.play(0, 4 * HOUR + 30 * MINUTE, [0]);
  expect(learning.some(({ incident }) => incident)).toBe(true);
  const statuses = await estate.play(4 * HOUR + 30 * MINUTE, 5 * HOUR + 20 * MINUTE, [10, 40]);
  expect(statuses.filter(({ incident }) => incident)).toEqual([]);
  expect(statuses[0].habits).toEqual([expect.stringContaining('commits nothing')]);
});
