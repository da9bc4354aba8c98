// What looks like a habit, or like a wait that the rule allows, and must still be told.

import { line, orders, story, watch } from './script';

/** Input alternates a tenth either side of 6,000 records a minute. */
const end = (minute) => 1_000_000 + 6_000 * minute + (minute % 2) * 600;
const reading = (committed) => (minute) =>
  line(minute, { orders: [0, 1].map(() => ({ end: end(minute), committed: committed(minute) })) });

test('a backlog that stands while input wobbles is no deliberate delay', () => {
  const read = (m) => (m <= 30 ? end(m) - 100 : end(30) + 3_000 * (Math.min(m, 60) - 30) + 6_000 * Math.max(0, m - 60));
  const statuses = watch(200, reading(read));
  expect(statuses.slice(40).filter(({ severity }) => severity === 0)).toEqual([]);
  expect(statuses[200].habits).toBeUndefined();
});

test('a group that reads 99% of its input opens an incident once it is maxTimeLag late', () => {
  const statuses = watch(
    1100,
    reading((m) => (m <= 30 ? end(m) - 100 : end(30) + 5_940 * (m - 30))),
  );
  expect(statuses.find(({ severity }) => severity > 0).timeLagSeconds).toBeLessThan(11 * 60);
});

test('stallAfter allows a wait, and not a loss', () => {
  const kept = (m) => () => ({ start: Math.max(0, 1_000_000 + 6_000 * (m - 90)) });
  const script = (m) => line(m, { orders: orders(m, () => Math.min(m, 30), kept(m)) });
  expect(story(watch(100, script, { stallAfter: '3h' }))).toMatch(/^0 healthy, 6\d retention-risk!!$/);
});

test('two outages of a service do not become its commit interval', () => {
  const downSince = (m) => [30, 80, 130].find((from) => m > from && (m < from + 40 || from === 130));
  const script = (m) => {
    const running = downSince(m) ? 0 : 2;
    const services = { billing: { desired: 2, running, deploying: false } };
    return line(m, { orders: orders(m, () => downSince(m) ?? m) }, { members: running, services });
  };
  expect(story(watch(140, script))).toMatch(/ healthy, 136 no-consumers!$/);
});
