// Who is woken, under each value of `wake`. The expectations are model-labelled.

import { MINUTE } from '../drill/cases';
import { faults } from '../drill/weeks/faults';
import { actions, plain, settled } from './watcher';

const surge = (extra, minutes) => (scene) => {
  scene.extra = extra;
  scene.world.after(minutes * MINUTE, () => (scene.extra = 0));
};

function sentAbout(begin, rule, options = {}) {
  const scene = plain({ partitions: 12, ...options });
  const watched = settled(scene, rule);
  begin(scene);
  const rows = watched.during(40 * MINUTE);
  const sent = (urgency) => rows.filter(({ messages }) => messages.some((message) => message.urgency === urgency));
  expect(rows.filter((row) => row.page)).toEqual(sent('page'));
  expect(rows.some((row) => row.alarm)).toBe(true);
  return { rows, woken: sent('page'), notices: sent('notice') };
}

test.each([{}, { wake: 'always' }])('with %j, a hang wakes someone even though a restart cures it', (rule) => {
  const { rows, woken } = sentAbout(faults['hung-member'].begin, rule);
  expect(actions(rows)).toContain('restart');
  expect(woken).toHaveLength(1);
});

describe('when-needed', () => {
  const rule = { wake: 'when-needed' };

  test.each([
    ['a hang that a restart cures', faults['hung-member'].begin, 'restart'],
    ['a surge that more tasks absorb', surge(1.2, 20), 'scale'],
  ])('sends only notices about %s', (_, begin, action) => {
    const { rows, woken, notices } = sentAbout(begin, rule);
    expect(actions(rows)).toContain(action);
    expect(woken.map((row) => row.summary)).toEqual([]);
    expect(notices).not.toEqual([]);
  });

  test.each([
    ['no action can help', faults['service-down'].begin, {}],
    ['the action that would help is not permitted', faults['hung-member'].begin, { mode: 'observe' }],
    ['the action needs approval', faults['hung-member'].begin, { mode: 'manual' }],
    ['the restart does not help', faults['bad-record'].begin, {}],
    ['the most tasks allowed are too few', surge(3, 40), { actions: { scale: { maxTasks: 4 } } }],
  ])('wakes someone once, within a quarter of an hour, when %s', (_, begin, settings) => {
    const { rows, woken } = sentAbout(begin, { ...rule, ...settings });
    expect(woken).toHaveLength(1);
    expect(woken[0].at - rows[0].at).toBeLessThan(15 * MINUTE);
  });

  test('wakes someone as soon as data is at risk, though an action is under way', () => {
    const { rows, woken } = sentAbout(surge(8, 40), rule, { topic: { retention: 20 * MINUTE } });
    expect(woken[0].at).toBeLessThanOrEqual(rows.find((row) => row.severity === 2).at);
  });
});

test('never sends only notices, and still acts', () => {
  const { rows, woken, notices } = sentAbout(faults['bad-record'].begin, { wake: 'never' });
  expect(actions(rows)).toEqual(['restart']);
  expect(woken).toEqual([]);
  expect(notices).not.toEqual([]);
});

test('when-needed pages a breached ceiling while the backlog drains with no action', () => {
  const rule = { wake: 'when-needed', actions: { restart: {} }, ceiling: { lag: 20_000, for: '5m' } };
  const { woken } = sentAbout(surge(6, 1), rule);
  expect(woken.map(({ diagnosis }) => diagnosis)).toEqual(['catching-up']);
  expect(woken[0].timeLagSeconds).toBeLessThan(10 * MINUTE);
});
