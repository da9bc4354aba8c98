import fc from 'fast-check';
import { lagOf, lostOf } from '../../functions/model/lag';
import { line, orders, story, watch } from './script';

test.each([
  ['a commit within the log', { start: 10, end: 100, committed: 60 }, 40n],
  ['a commit below the log start counts only what is left', { start: 70, end: 100, committed: 20 }, 30n],
  ['an emptied topic', { start: 100, end: 100, committed: 20 }, 0n],
  ['a commit past the end', { start: 0, end: 100, committed: 130 }, 0n],
  ['offsets above 2^53', { start: '9007199254740993', end: '9007199254741000', committed: '9007199254740995' }, 5n],
])('lag of %s', (_, partition, lag) => {
  expect(watch(1, (minute) => line(minute, { orders: [partition] }))[1].lag).toBe(lag);
});

test('every offset from the commit to the end is either lost or lag', () => {
  const offsets = fc.array(fc.bigInt({ min: 0n, max: 2n ** 63n - 1n }), { minLength: 3, maxLength: 3 });
  fc.assert(
    fc.property(offsets, ([a, b, committed]) => {
      const log = a < b ? { start: a, end: b, stable: b } : { start: b, end: a, stable: a };
      expect(lagOf(log, committed) + lostOf(log, committed)).toBe(committed > log.end ? 0n : log.end - committed);
    }),
    { seed: 1 },
  );
});

test.each([
  ['a member holds it', undefined, 1_500_000n],
  ['nobody holds it', null, 0n],
])('a partition with no commit is not lag when %s', (_, owner, waiting) => {
  const script = (minute) =>
    line(minute, { orders: [...orders(minute), { start: 500_000, end: 2_000_000, committed: -1, owner }] });
  const statuses = watch(30, script);
  expect(statuses[30]).toMatchObject({ lag: 400n, waiting, unanchored: 1 });
  expect(story(statuses)).toBe('0 healthy');
});

test('a lag of one on an idle partition is reported, with no age and no incident', () => {
  const statuses = watch(120, (minute) => line(minute, { orders: [{ end: 50, committed: 49 }] }));
  expect(statuses[120]).toMatchObject({ lag: 1n, timeLagSeconds: 0 });
  expect(story(statuses)).toBe('0 healthy');
});

test('a record that follows an old marker is as young as it is', () => {
  const statuses = watch(61, (minute) => line(minute, { orders: [{ end: minute < 61 ? 50 : 52, committed: 49 }] }));
  expect(statuses[61].timeLagSeconds).toBeLessThan(60);
});

test('totals are unknown while one partition is unreadable', () => {
  const script = (minute) =>
    line(minute, {
      orders: orders(minute, undefined, (p) => (p === 2 && minute === 5 ? { error: 'LEADER_NOT_AVAILABLE' } : {})),
    });
  const statuses = watch(6, script);
  expect(statuses[5]).toMatchObject({
    diagnosis: 'unknown',
    lag: null,
    growth: null,
    timeLagSeconds: null,
    coverage: { read: 3, total: 4 },
  });
  expect(statuses[5].clusterStatus.gaps).toEqual([
    { what: 'partition', error: 'LEADER_NOT_AVAILABLE', count: 1, examples: ['orders-2'] },
  ]);
  expect(statuses[6]).toMatchObject({ diagnosis: 'healthy', lag: 400n });
});

test('offsets on a topic that the group no longer reads stay out of its lag, through a rebalance too', () => {
  const script = (minute) =>
    line(
      minute,
      {
        orders: orders(minute),
        old: orders(
          minute,
          () => -60,
          () => ({ owner: null }),
        ),
      },
      { group: minute === 10 ? { state: 'PreparingRebalance' } : {} },
    );
  const statuses = watch(30, script);
  expect(new Set(statuses.map((status) => status.lag))).toEqual(new Set([400n]));
  expect(statuses[30].topics).toContainEqual(expect.objectContaining({ topic: 'old', leftover: true }));
  expect(story(watch(30, script, { topics: ['old'] }))).toMatch(/no-consumers!$/);
});

test('a recreated topic is neither a rewind nor a backlog', () => {
  const recreated = (minute) =>
    [0, 1, 2, 3].map(() => ({ end: 6_000 * (minute - 20), committed: Math.max(0, 6_000 * (minute - 20) - 100) }));
  const statuses = watch(40, (minute) => line(minute, { orders: minute < 20 ? orders(minute) : recreated(minute) }));
  expect(story(statuses)).toBe('0 healthy');
  expect(statuses[40]).toMatchObject({ backfill: false, timeLagSeconds: 1 });
});

test('a share group with no acknowledgement has no lag', () => {
  const [status] = watch(0, (minute) => line(minute, {}, { group: { type: 'share' } }));
  expect(status).toMatchObject({
    diagnosis: 'unknown',
    lag: null,
    severity: 0,
    summary: expect.stringContaining('first acknowledgement'),
  });
});
