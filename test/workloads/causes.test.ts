// The causes that a group shows, and what may be done about each. The expectations are model-labelled.

import { MINUTE } from '../drill/cases';
import { faults } from '../drill/weeks/faults';
import { range } from '../drill/world';
import { actions, causes, endings, pages, plain, settled, staysOpen } from './watcher';

function suffering(fault, rule, minutes, options = {}) {
  const scene = plain(options);
  const watched = settled(scene, rule);
  const begun = faults[fault].begin(scene);
  return { ...begun, rows: watched.during(minutes * MINUTE) };
}

test('consumers that hang and leave the group are stalled throughout', () => {
  expect(causes(suffering('all-hung', { mode: 'observe' }, 40).rows)).toEqual(['stalled']);
});

test('one restart cures them', () => {
  const { rows, cured } = suffering('all-hung', {}, 40);
  expect(actions(rows).filter((type) => type === 'restart')).toHaveLength(1);
  expect(cured()).toBe(true);
  expect(endings(rows)).toEqual(['drained']);
});

test('a service whose tasks do not run has no consumers, and is left alone', () => {
  const { rows } = suffering('service-down', {}, 30);
  expect([causes(rows), actions(rows)]).toEqual([['no-consumers'], []]);
});

test('tasks that keep dying of one record are one crash-loop, which names the partition and the offset', () => {
  const { rows, partition, cursor } = suffering('crash-loop', { mode: 'observe' }, 40);
  expect(causes(rows)).toEqual(['crash-loop']);
  expect(pages(rows)).toHaveLength(1);
  expect(staysOpen(rows)).toBe(true);
  expect(rows.at(-1).summary).toMatch(new RegExp(`orders\\D{1,12}${partition.id}\\b`));
  expect(rows.at(-1).summary.replaceAll(',', '')).toContain(String(cursor.committed));
});

test.each([
  ['no-consumers', 'all-hung'],
  ['stuck-partition', 'crash-loop'],
  ['stuck-member', 'crash-loop'],
  ['rebalance-loop', 'crash-loop'],
])('a playbook row for %s still restrains what is done about %s', (row, fault) => {
  // Members leave so soon that the first release never called this stalled.
  const scene = { ...plain(), maxPollInterval: MINUTE };
  const watched = settled(scene, { playbook: { [row]: [] } });
  faults[fault].begin(scene);
  const rows = watched.during(30 * MINUTE);

  expect(staysOpen(rows)).toBe(true);
  expect(actions(rows)).toEqual([]);
});

test.each(['bad-record-then-surge', 'hot-key-then-hang'])('in %s, the second trouble is treated too', (fault) => {
  const { after, needs } = faults[fault].second;
  const { rows } = suffering(fault, {}, after / MINUTE + 15, { partitions: 18 });
  expect(actions(rows.slice(after / MINUTE))).toContain(needs);
});

describe('a surge is scaled, and not blamed on the number of partitions,', () => {
  function expectScaled(scene, begin) {
    const watched = settled(scene);
    begin();
    const rows = watched.during(15 * MINUTE);
    expect(actions(rows)).toContain('scale');
    expect(causes(rows)[0]).toBe('overloaded');
  }

  test('where topics of one partition are dealt out in turn', () => {
    const scene = plain({ partitions: 1, rate: 50, load: 0.04 });
    const { world, group } = scene;
    const tables = range(11).map((index) => world.topic(`table-${index}`, { partitions: 1, rate: 50 }));
    group.topics.push(...tables);
    group.roundRobin = true;
    group.rebalance(0);
    expectScaled(scene, () => {
      for (const table of tables) table.rate *= 3.5;
    });
  });

  test('where each task runs one member for each topic', () => {
    const scene = plain({ perTask: 2, load: 0.25 });
    const { world, group, topic } = scene;
    const refunds = world.topic('refunds', { partitions: 6, rate: 30 });
    group.topics.push(refunds);
    for (const [index, member] of group.members.entries()) member.topics = [index % 2 ? refunds : topic];
    group.rebalance(0);
    expectScaled(scene, () => (scene.extra = 0.5));
  });
});
