// Trouble that must not pass for health, for a recovery, or for something that a restart could mend.

import { configWith, line, orders, story, watch } from './script';

/** Reads at `pace` times the input from minute 20 on. */
const fromMinute20 = (minute, pace) => (minute <= 20 ? minute : 20 + pace * (minute - 20));
const target = { ecs: { cluster: 'apps', service: 'billing' } };

test('a topic that the rule names and no member holds has no consumers', () => {
  const script = (m) =>
    line(m, {
      orders: orders(
        m,
        () => fromMinute20(m, 0),
        () => (m > 20 ? { owner: null } : {}),
      ),
      other: orders(m),
    });
  const statuses = watch(30, script, { topics: ['orders'] });
  expect(story(statuses)).toBe('0 healthy, 26 no-consumers!');
  expect(statuses[30].summary).toMatch(/^None of the group's 2 members reads orders/);
});

test.each([0, 2])('a stuck partition whose commit vanishes has not recovered, with %d members', (members) => {
  const read = (m) => (p) => fromMinute20(m, p === 1 ? 0 : 1);
  const script = (m) =>
    line(m, { orders: orders(m, read(m), (p) => (p === 1 && m >= 30 ? { committed: -1 } : {})) }, { members });
  expect(story(watch(60, script))).toBe('0 healthy, 26 stuck-partition!, 30 unknown!, 31 offsets-lost!!');
});

test('a named group whose every commit turns to -1 has lost its offsets', () => {
  const script = (m) =>
    line(m, { orders: orders(m, undefined, () => (m >= 30 ? { committed: -1 } : {})) }, { members: m >= 30 ? 0 : 2 });
  expect(story(watch(40, script))).toBe('0 healthy, 30 unknown, 31 offsets-lost!!');
});

test('slow members that commit by turns are judged, though one is always standing still', () => {
  const read = (m) => (p) => (m <= 20 ? m : 20 + 0.5 * Math.floor((m - 20 + p) / 5));
  // One member keeps being replaced, so no commit interval is learned.
  const owner = (m) => (p) => ({ owner: `member-${p}-${p === 0 ? Math.floor(m / 3) : 0}` });
  const statuses = watch(60, (m) => line(m, { orders: orders(m, read(m), owner(m)) }));
  expect(story(statuses)).toMatch(/^0 healthy, (29|3\d) slowed!$/);
});

test('one deployment after another does not excuse a group for ever', () => {
  const services = (m) => ({ billing: { desired: 2, running: 2, deploying: m > 20 && m % 6 < 2 } });
  const script = (m) => line(m, { orders: orders(m, () => fromMinute20(m, 0.5)) }, { services: services(m) });
  const statuses = watch(60, script, { target });
  expect(statuses.slice(45).map(({ severity }) => severity)).toEqual(Array(16).fill(1));
});

test('a broker that failed long ago does not hide a group while some other topic stays offline', () => {
  const script = (m) => {
    const brokerErrors = m === 5 ? [{ broker: 'b:1', error: 'ECONNREFUSED' }] : [];
    const sample = line(m, { orders: orders(m, () => fromMinute20(m, 0)) }, { brokerErrors });
    return { ...sample, topics: { ...sample.topics, other: [{ partition: 0, error: 'LEADER_NOT_AVAILABLE' }] } };
  };
  expect(story(watch(40, script))).toBe('0 healthy, 26 stalled!');
});

test('a standby whose offsets expire is not missed', () => {
  const standby = { group: 'billing', target: { ecs: { cluster: 'apps', service: 'standby' } }, tasks: 2 };
  const main = { match: 'main', mode: 'auto', target, actions: { catchUp: { reorderTolerant: ['orders'], standby } } };
  const config = configWith({}, { groups: [main, { match: '*' }] });
  const stopped = (m) => line(m, { orders: orders(m, () => Math.min(m, 5)) }, { members: m > 5 ? 0 : 2 });
  const statuses = watch(
    40,
    (m) => ({ ...stopped(m), ...(m >= 30 && { groups: {} }) }),
    {},
    () => ({ config }),
  );
  expect(story(statuses)).toBe('0 inactive, 30 absent');
});
