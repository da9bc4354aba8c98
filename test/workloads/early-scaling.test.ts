// `scale: { early: true }`. The expectations are model-labelled.

import { MINUTE } from '../drill/cases';
import { HOUR } from '../drill/weeks/calendar';
import { faults } from '../drill/weeks/faults';
import { actions, plain, settled, stirs, watch } from './watcher';

const early = (settings = {}) => ({ actions: { scale: { maxTasks: 24, early: true, ...settings } } });

function surging(extra, rule) {
  const scene = plain({ partitions: 24 });
  const watched = settled(scene, rule);
  scene.extra = extra;
  return { scene, watched };
}

test.each([1, 2, 4])(
  'the first surge, of %d times the capacity, is scaled in two minutes, before any alarm',
  (extra) => {
    const { watched } = surging(extra, early());
    const acted = watched.during(2 * MINUTE).find((row) => row.action);
    expect(acted).toMatchObject({ action: { type: 'scale' }, alarm: false });

    const later = watched.during(20 * MINUTE);
    expect(later.at(-1).truth.age).toBeLessThan(90);
  },
);

test('without the setting, nothing is done before the alarm', () => {
  expect(
    surging(2, {})
      .watched.during(15 * MINUTE)
      .find((row) => row.action).alarm,
  ).toBe(true);
});

test('the tasks go back after the surge', () => {
  const { scene, watched } = surging(2, early());
  expect(watched.during(15 * MINUTE).at(-1).truth.tasks).toBeGreaterThan(3);
  scene.extra = 0;
  expect(watched.during(HOUR).at(-1).truth.tasks).toBe(3);
});

test.each(['slow-database', 'hung-member', 'all-hung', 'bad-record', 'rebalance-loop', 'crash-loop'])(
  '%s is not scaled while it lasts',
  (fault) => {
    const scene = plain({ partitions: 24 });
    const watched = settled(scene, { ...early(), playbook: { stalled: [], 'stuck-member': [] } });
    faults[fault].begin(scene);
    const rows = watched.during(25 * MINUTE);

    expect(rows.at(-1).alarm).toBe(true);
    expect(actions(rows)).not.toContain('scale');
  },
);

test('a rise that the tasks can take is not scaled', () => {
  expect(stirs(surging(0.3, early()).watched.during(20 * MINUTE))).toEqual([]);
});

test('the sawtooth of a group that commits every three minutes is not scaled', () => {
  const scene = plain({ partitions: 24, commitEvery: 3 * MINUTE, checkpoint: true });
  expect(stirs(watch(scene, early()).until(HOUR))).toEqual([]);
});

test('it keeps to maxTasks', () => {
  const rows = surging(4, early({ maxTasks: 6 })).watched.during(20 * MINUTE);
  expect(Math.max(...rows.map((row) => row.truth.tasks))).toBe(6);
});

test.each([{ mode: 'observe' }, { mode: 'manual' }, { playbook: { overloaded: [], behind: [] } }])(
  'it does nothing under %j',
  (rule) => {
    expect(actions(surging(2, { ...early(), ...rule }).watched.during(10 * MINUTE))).toEqual([]);
  },
);

test('its default budget lasts for a day with twelve surges', () => {
  const scene = plain({ partitions: 24 });
  const watched = settled(scene, early());
  // Uneven gaps, so that the surges are no habit.
  const scaled = [50, 65, 45, 80, 55, 70, 45, 60, 85, 50, 75, 10].map((gap) => {
    scene.extra = 1.5;
    const rows = watched.during(10 * MINUTE);
    scene.extra = 0;
    watched.during(gap * MINUTE);
    return rows.at(-1).truth.tasks > 3;
  });
  expect(scaled).not.toContain(false);
});
