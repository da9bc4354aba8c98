// Each story is scripted to the record, so the minutes are exact. The expectations are model-labelled.

import { line, orders, story, watch } from './script';

/** Reads at `pace` times the input from minute 20 on. */
const fromMinute20 = (minute, pace) => (minute <= 20 ? minute : 20 + pace * (minute - 20));
const stopped = (minute) =>
  line(minute, { orders: orders(minute, () => Math.min(minute, 20)) }, { members: minute > 20 ? 0 : 2 });

/** From minute 20 on each partition gets `extra` more records a minute than are read. */
function rising(extra, members = 2) {
  return (minute) =>
    line(
      minute,
      { orders: orders(minute).map((p) => ({ ...p, end: p.end + extra * Math.max(0, minute - 20) })) },
      { members },
    );
}

describe('growth', () => {
  test('is measured over ten minutes by default, against 10,000 records', () => {
    const over = watch(50, rising(275));
    expect(over.findIndex((status) => status.severity > 0)).toBe(30);
    expect(over.slice(30).map((status) => status.growth)).toEqual(Array(21).fill(11_000));

    const under = watch(50, rising(225));
    expect(Math.max(...under.map((status) => status.growth))).toBe(9_000);
    expect(under.some((status) => status.severity > 0)).toBe(false);
  });

  test('follows the rule’s window', () => {
    expect(watch(60, rising(275), { window: '20m', growth: 20_000 })[60].growth).toBe(22_000);
  });

  test('does not wait out the window for a surge that is plain', () => {
    expect(story(watch(30, rising(6_000)))).toBe('0 healthy, 24 overloaded!');
  });
});

test.each([
  ['every partition has its own member', rising(6_000, 4), {}, '0 healthy, 24 partition-limit!'],
  ['output halves', (m) => line(m, { orders: orders(m, () => fromMinute20(m, 0.5)) }), {}, '0 healthy, 24 slowed!'],
  [
    'one offset stands still',
    (m) => line(m, { orders: orders(m, (p) => fromMinute20(m, p === 1 ? 0 : 1)) }),
    {},
    '0 healthy, 26 stuck-partition!',
  ],
  [
    'one member stands still',
    (m) => line(m, { orders: orders(m, (p) => fromMinute20(m, p % 2)) }),
    {},
    '0 healthy, 26 stuck-member!',
  ],
  ['all stand still', (m) => line(m, { orders: orders(m, () => fromMinute20(m, 0)) }), {}, '0 healthy, 26 stalled!'],
  ['the members leave', stopped, {}, '0 healthy, 26 no-consumers!'],
  [
    'a transaction stays open',
    (m) =>
      line(m, {
        orders: orders(
          m,
          (p) => fromMinute20(m, p === 1 ? 0 : 1),
          (p) => (p === 1 && m > 20 ? { stable: 1_119_901 } : {}),
        ),
      }),
    {},
    '0 healthy, 26 open-transaction!',
  ],
  [
    'only the group epoch shows the loop, as under KIP-848',
    (m) =>
      line(
        m,
        { orders: orders(m, () => fromMinute20(m, 0)) },
        { group: { type: 'consumer', epoch: Math.max(1, 2 * (m - 20)) } },
      ),
    {},
    '0 healthy, 26 rebalance-loop!',
  ],
  [
    'a busy member takes its partitions in long turns',
    (m) =>
      line(m, {
        orders: orders(m, (p) => (m <= 20 ? m : 20 + (p < 2 ? Math.min(m - 20, 12) : Math.max(0, m - 32)) * 0.4)),
      }),
    {},
    expect.not.stringMatching(/stuck|stalled/),
  ],
  [
    'a declared batch commit comes on time',
    (m) => line(m, { orders: orders(m, () => 15 * Math.floor(m / 15)) }),
    { commitEvery: '15m' },
    '0 healthy',
  ],
  [
    'a declared batch commit is missed',
    (m) => line(m, { orders: orders(m, () => Math.min(15, 15 * Math.floor(m / 15))) }),
    { commitEvery: '15m' },
    '0 healthy, 34 stalled!',
  ],
  [
    'a five-minute commit interval is not declared',
    (m) => line(m, { orders: orders(m, () => 5 * Math.floor(m / 5)) }),
    {},
    '0 healthy',
  ],
  [
    'lag stays above a ceiling',
    (m) => line(m, { orders: orders(m, () => m - (m < 20 || m > 30 ? 0 : 0.2)) }),
    { ceiling: { lag: 4_000, for: '5m' } },
    '0 healthy, 25 behind!, 31 catching-up!, 33 healthy',
  ],
  [
    'an old backlog never shrinks',
    (m) => line(m, { orders: orders(m, () => m - 30) }),
    {},
    '0 unknown, 2 behind, 9 behind!',
  ],
])('when %s', (_, script, rule, expected) => {
  expect(story(watch(40, script, rule))).toEqual(expected);
});

test.each([
  ['stuck-partition', (m, p) => fromMinute20(m, p === 1 ? 0 : 1)],
  ['slowed', (m) => fromMinute20(m, 0.5)],
])('a sample with no metadata at all does not wipe the past that shows %s', (diagnosis, read) => {
  const blind = (m) =>
    line(m, { orders: [{ error: 'BROKER_NOT_AVAILABLE' }] }, { group: { error: 'REQUEST_TIMED_OUT' } });
  const statuses = watch(30, (m) => (m === 22 ? blind(m) : line(m, { orders: orders(m, (p) => read(m, p)) })));
  expect(story(statuses)).toMatch(new RegExp(`^0 healthy, 22 unknown, 23 healthy, 2[456] ${diagnosis}!$`));
});

test('a poison pill is not taken for overload when its member is slightly behind on another partition', () => {
  const read = (m, p) => (p === 1 ? Math.min(m, 20) : m - (p === 3 && m > 20 ? 0.5 : 0));
  expect(story(watch(30, (m) => line(m, { orders: orders(m, (p) => read(m, p)) })))).toBe(
    '0 healthy, 26 stuck-partition!',
  );
});

test('the evidence names the partition, its offset, its owner and since when', () => {
  const status = watch(30, (m) => line(m, { orders: orders(m, (p) => fromMinute20(m, p === 1 ? 0 : 1)) }))[30];
  expect(status.summary).toBe(
    'orders partition 1 has stood at offset 1119900, since 09:20 UTC (10 min), while others move.',
  );
  expect(status).toMatchObject({ input: 400, output: 300, coverage: { read: 4, total: 4 }, timeLagSeconds: 601 });
  expect(status.partitions[0]).toMatchObject({
    partition: 1,
    committed: 1_119_900n,
    input: 100,
    output: 0,
    member: { id: 'member-1' },
  });
});

test('a group that only a pattern matches, and that nobody runs, is inactive', () => {
  const abandoned = (m) => line(m, { orders: orders(m, () => -100) }, { members: 0 });
  expect(story(watch(40, abandoned, { match: '*' }))).toBe('0 inactive');
  expect(story(watch(40, abandoned))).toMatch(/6 no-consumers!$/);
});

test('time to drain and time to loss are reported', () => {
  const draining = watch(10, (m) => line(m, { orders: orders(m, () => 2 * m - 30) }))[10];
  expect(draining).toMatchObject({ diagnosis: 'catching-up', secondsToDrain: 1_201, secondsToLoss: null });

  const script = (m) => ({ ...stopped(m), topicDetails: { orders: { retentionMs: 90 * 60_000 } } });
  const statuses = watch(60, script);
  expect(story(statuses)).toBe('0 healthy, 26 no-consumers!, 50 retention-risk!!');
  expect(statuses[60]).toMatchObject({ cause: 'no-consumers', secondsToLoss: 2_999 });
});

describe('an incident', () => {
  const endings = (statuses) => statuses.flatMap(({ incident }) => incident?.closed?.ending ?? []);
  /** Stopped from minute 20, and from minute 30 whatever `then` says. */
  const after = (then) => (m) => (m < 30 ? stopped(m) : then(m));
  const atHead = (m) => line(m, { orders: orders(m) });

  test('has one id, keeps the facts from before, and closes as drained', () => {
    const statuses = watch(
      60,
      after((m) => line(m, { orders: orders(m, () => Math.min(m, 20 + 3 * (m - 29))) })),
    );
    expect(new Set(statuses.flatMap(({ incident }) => incident?.id ?? [])).size).toBe(1);
    expect(statuses[33].incident.usual).toMatchObject({ input: 400, members: 2 });
    expect(endings(statuses)).toEqual(['drained']);
    expect(statuses[60].incident).toBeUndefined();
  });

  test('closes as skipped when a stopped group’s offsets are moved to the head', () => {
    const statuses = watch(
      50,
      after((m) => line(m, { orders: orders(m) }, { members: m === 30 ? 0 : 2 })),
    );
    expect(endings(statuses)).toEqual(['skipped']);
  });

  test('closes as lost when retention forced the jump, and names the ranges', () => {
    const statuses = watch(
      60,
      after((m) => line(m, { orders: orders(m, undefined, () => ({ start: 1_150_000 })) })),
    );
    expect(story(statuses)).toBe('0 healthy, 26 no-consumers!, 30 data-loss!!, 40 catching-up!, 42 healthy');
    expect(statuses[30].incident.lost[0]).toEqual({ topic: 'orders', partition: 0, from: 1_119_900n, to: 1_179_900n });
    expect(endings(statuses)).toEqual(['lost']);
  });

  test('closes as lost when the topic is deleted under it', () => {
    const fresh = (m) => line(m, { orders: [{ end: m, committed: m }] });
    expect(endings(watch(60, after(fresh)))).toEqual(['lost']);
  });

  test('is not ended by blindness', () => {
    const statuses = watch(
      60,
      after((m) => line(m, { orders: orders(m, undefined, () => ({ error: 'LEADER_NOT_AVAILABLE' })) })),
    );
    expect(story(statuses)).toBe('0 healthy, 26 no-consumers!, 30 unknown!');
  });

  test('is not ended by dropping the subscription', () => {
    const moved = (m) =>
      line(m, {
        orders: orders(
          m,
          () => 20,
          () => ({ owner: null }),
        ),
        other: orders(m),
      });
    expect(endings(watch(60, after(moved)))).toEqual([]);
  });

  test('is not ended by vanished offsets, and is lost if the group starts again at the head', () => {
    const gone = (m) => ({ ...stopped(m), groups: {} });
    const statuses = watch(
      70,
      after((m) => (m < 45 ? gone(m) : atHead(m))),
    );
    expect(story(statuses)).toBe(
      '0 healthy, 26 no-consumers!, 30 unknown!, 31 offsets-lost!!, 45 data-loss!!, 55 catching-up!, 57 healthy',
    );
    expect(endings(statuses)).toEqual(['lost']);
  });

  test('closed by hand stays closed until the group commits again', () => {
    const script = (m) => (m < 60 ? stopped(m) : line(m, { orders: orders(m, () => Math.min(m, 61)) }));
    const statuses = watch(70, script, {}, (minute, last) =>
      minute === 30 ? { closed: new Set([last.incident.id]) } : {},
    );
    expect(story(statuses)).toBe('0 healthy, 26 no-consumers!, 30 inactive, 60 healthy, 67 stalled!');
    expect(endings(statuses)).toEqual(['closed']);
  });
});

describe('a group that vanishes', () => {
  const vanishing =
    (rest = {}) =>
    (m) => ({ ...line(m, { orders: orders(m) }), ...(m >= 10 && { groups: {}, ...rest }) });

  test.each([
    ['is an incident if a rule names it', {}, {}, '0 healthy, 10 unknown, 11 offsets-lost!!'],
    ['is forgotten if only a pattern matched it and it had no backlog', { match: '*' }, {}, '0 healthy, 10 absent'],
    [
      'is unknown while a broker is down',
      {},
      { brokerErrors: [{ broker: 'b:1', error: 'ECONNREFUSED' }] },
      '0 healthy, 10 unknown',
    ],
  ])('%s', (_, rule, rest, expected) => {
    expect(story(watch(30, vanishing(rest), rule))).toBe(expected);
  });
});

describe('the cluster’s alarm', () => {
  const failing = (error, from, to) => (m) =>
    line(m, { orders: orders(m, undefined, (p) => (p === 0 && m >= from && m < to ? { error } : {})) });
  const minutes = (statuses, test) =>
    statuses.flatMap(({ clusterStatus }, minute) => (test(clusterStatus) ? minute : []));

  test('stays off while a leader moves, though actions wait', () => {
    const statuses = watch(30, failing('NOT_LEADER_OR_FOLLOWER', 10, 12));
    expect(minutes(statuses, (cluster) => cluster.alarm)).toEqual([]);
    expect(minutes(statuses, (cluster) => cluster.outageSince)).toEqual([10, 11, 12]);
  });

  test('is raised once by an outage, and actions wait for a window after it', () => {
    const statuses = watch(40, failing('LEADER_NOT_AVAILABLE', 10, 18));
    expect(minutes(statuses, (cluster) => cluster.alarm)).toEqual([14, 15, 16, 17, 18, 19, 20, 21]);
    expect(minutes(statuses, (cluster) => cluster.outageSince).at(-1)).toBe(26);
  });

  test('is raised by a missing permission, which holds back no other group’s actions', () => {
    const last = watch(20, failing('TOPIC_AUTHORIZATION_FAILED', 10, 30))[20].clusterStatus;
    expect([last.alarm, last.outageSince]).toEqual([true, undefined]);
  });
});
