// With little history a page is cheap and a restart is not. The expectations are model-labelled.

import { MINUTE } from '../drill/cases';
import { HOUR } from '../drill/weeks/calendar';
import { faults } from '../drill/weeks/faults';
import { ownTimers } from '../drill/weeks/habits';
import { actions, pages, plain, settled, watch } from './watcher';

test('a group that has stood still since it was first seen is paged, and not restarted', () => {
  const scene = plain();
  faults['all-hung'].begin({ ...scene, maxPollInterval: HOUR });
  const watched = watch(scene);

  expect(pages(watched.until(15 * MINUTE))).toHaveLength(1);
  watched.until(50 * MINUTE);
  expect(actions(watched.rows)).toEqual([]);
});

test('partitions that were never seen to be committed often are not restarted for the sake of those that are', () => {
  const scene = plain();
  ownTimers(scene, [1, 1, 1, 1, 1, 35]);
  expect(actions(watch(scene).until(2 * HOUR))).toEqual([]);
});

test('a group that was seen committing every few seconds is restarted when it hangs', () => {
  const scene = plain();
  const watched = settled(scene);
  faults['hung-member'].begin(scene);
  expect(actions(watched.during(15 * MINUTE))).toEqual(['restart']);
});

test('tasks that restore their state for 20 minutes after a deployment are not restarted', () => {
  const scene = plain({ load: 0.3 });
  const { group, world } = scene;
  const watched = settled(scene);
  group.commits = false;
  group.restart();
  world.after(20 * MINUTE, () => (group.commits = true));

  expect(actions(watched.during(40 * MINUTE))).not.toContain('restart');
  expect(watched.rows.at(-1).alarm).toBe(false);
});

test('a group that is overloaded from the first sample is scaled', () => {
  expect(actions(watch(plain({ load: 1.6, partitions: 12 })).until(15 * MINUTE))).toContain('scale');
});
