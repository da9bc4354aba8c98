import { REASONS } from '../../functions/model/reasons';
import { decide } from '../../functions/policy/decide';
import { configWith, line, orders, watch } from '../diagnosis/script';

const MINUTE = 60_000;
const target = { ecs: { cluster: 'apps', service: 'billing' } };
const ALL = {
  scale: { maxTasks: 40 },
  restart: {},
  boost: { parameter: '/billing/batch', value: 'big' },
  catchUp: {
    reorderTolerant: ['orders'],
    standby: { group: 'billing-standby', target: { ecs: { cluster: 'apps', service: 'standby' } }, tasks: 4 },
  },
  degrade: { parameter: '/billing/shed', value: 'on' },
  skip: { dropTolerant: ['orders'], whenOlderThan: '10m' },
};

/** 24 partitions and 6 members that each read 1,000 records a second, with 10,000 coming in. */
const overloaded = (() => {
  const script = (minute) => {
    const [end, committed] = [10_000, 6_000].map(
      (rate) => (60 * (4_000 * Math.min(minute, 20) + rate * Math.max(0, minute - 20))) / 24,
    );
    return line(
      minute,
      { orders: Array(24).fill({ end, committed }) },
      { members: 6, services: { billing: { desired: 6 } } },
    );
  };
  return watch(50, script, { target });
})();
const stalled = watch(30, (minute) => line(minute, { orders: orders(minute, () => Math.min(minute, 20)) }))[30];

function situation({ actions = ALL, rule = {}, status = overloaded[24], done = [], loans = [], ...rest } = {}) {
  const [configured] = configWith({ mode: 'auto', target, actions, ...rule }).groups;
  const records = done.map(({ minutesAgo = 3, outcome = 'done', reason = '', ...plan }) => {
    const at = status.time - minutesAgo * MINUTE;
    return {
      id: 'a',
      cluster: 'main',
      group: 'billing',
      plan,
      manual: false,
      startedAt: at,
      finished: { at, outcome, reason },
    };
  });
  return {
    now: status.time,
    rule: configured,
    sampleEveryMs: MINUTE,
    status,
    neighbours: [],
    outage: false,
    target: { desired: status.members, running: status.members, deploying: false },
    ledger: { target: configured.target, actions: records, loans },
    alarm: true,
    clusterBusy: false,
    ...rest,
  };
}

const pick = (...types) => Object.fromEntries(types.map((type) => [type, ALL[type]]));
const tasks = (desired, rest = {}) => ({ desired, running: desired, deploying: false, ...rest });
const borrower = { cluster: 'main', group: 'billing' };
const lent = (ours) => ({ kind: 'tasks', original: 6, ours, borrowers: [{ ...borrower, tasks: ours }] });
const pause = { until: overloaded[50].time, reason: 'migration', by: 'ops' };

describe('scaling', () => {
  test.each([
    ['in one step, to a count that divides the partitions', {}, 12],
    ['further to drain sooner', { actions: { scale: { maxTasks: 40, drainWithin: '2m' } } }, 24],
    [
      'to 8 under a cap of 11, since 9 to 11 still leave someone three partitions',
      { actions: { scale: { maxTasks: 11 } } },
      8,
    ],
    ['within Auto Scaling’s maximum', { target: tasks(6, { maxTasks: 8 }) }, 8],
    [
      'by tasks, when each runs two consumers',
      {
        target: tasks(3),
        status: { ...overloaded[24], incident: { ...overloaded[24].incident, usual: { tasks: 3 } } },
      },
      6,
    ],
  ])('%s', (_, changes, expected) => {
    expect(decide(situation(changes))).toMatchObject({ verdict: 'act', plan: { type: 'scale', tasks: expected } });
  });

  test.each([
    ['max-tasks', { actions: { scale: { maxTasks: 6 } } }],
    ['no-even-split', { actions: { scale: { maxTasks: 7 } } }],
    ['count-changed', { target: tasks(7) }],
    ['count-changed', { target: tasks(5) }],
    ['target-cannot', { target: tasks(6, { cannot: { scale: 'It is a daemon service.' } }) }],
    ['budget-spent', { actions: { scale: { maxTasks: 40, perDay: 1 } }, done: [{ type: 'scale', minutesAgo: 600 }] }],
    ['scaling-did-not-help', { status: overloaded[40], done: [{ type: 'return', loan: 'tasks', helped: false }] }],
  ])('is refused for %s', (reason, changes) => {
    expect(decide(situation({ actions: pick('scale'), ...changes }))).toMatchObject({
      verdict: 'refuse',
      reason,
      plan: undefined,
    });
  });

  test.each([
    ['tasks-not-running', { target: tasks(6, { running: 4 }) }],
    [
      'cooldown',
      { actions: { ...ALL, scale: { maxTasks: 40, perDay: 1 } }, done: [{ type: 'scale', minutesAgo: 1438 }] },
    ],
  ])('is waited for, with every other action enabled, on %s', (reason, changes) => {
    expect(decide(situation({ status: overloaded[50], ...changes }))).toMatchObject({ verdict: 'wait', reason });
  });

  test("raises a mapping's minimum past the pollers that are at work", () => {
    const status = { ...overloaded[24], service: tasks(2), incident: { ...overloaded[24].incident, usual: {} } };
    const changes = { status, actions: pick('scale'), target: tasks(2, { selfScaling: true }) };
    expect(decide(situation(changes))).toMatchObject({
      plan: { type: 'scale', from: 2, tasks: 12, pollers: 6 },
      sentence: expect.stringContaining('Raise the minimum from 2 to 12 pollers, past the 6 at work.'),
    });
    expect(decide(situation({ ...changes, request: { action: 'scale', tasks: 4 } })).reason).toBe('not-more-tasks');
  });

  test('is undone before anything else when output has not risen', () => {
    const status = { ...overloaded[32], members: 12 };
    const done = [{ type: 'scale', tasks: 12, from: 6, output: 6_000, minutesAgo: 7 }];
    expect(decide(situation({ status, done, loans: [lent(12)] }))).toMatchObject({
      verdict: 'act',
      reason: 'scaling-did-not-help',
      plan: { type: 'return', tasks: 6, helped: false },
    });
  });

  describe('is given back', () => {
    const calm = (input, changes = {}) => {
      const topics = [{ topic: 'orders', partitions: 24, lag: 0n, input, output: input }];
      const status = {
        ...overloaded[50],
        diagnosis: 'healthy',
        incident: undefined,
        members: 24,
        input,
        latestInput: input,
        output: input,
        topics,
      };
      const done = [{ type: 'scale', tasks: 24, from: 6, output: 6_000, minutesAgo: 20 }];
      return decide(situation({ status, done, loans: [lent(24)], alarm: false, ...changes }));
    };

    test.each([
      [4_000, 6],
      [7_000, 8],
      [10_000, 12],
      [14_000, undefined],
    ])('as far as an input of %d allows', (input, expected) => {
      expect(calm(input).plan?.tasks).toBe(expected);
    });

    test('during a pause, but not during a deployment or an outage', () => {
      expect(calm(4_000, { pause }).verdict).toBe('act');
      expect(calm(4_000, { target: tasks(24, { deploying: true }) }).verdict).toBe('wait');
      expect(calm(4_000, { outage: true }).verdict).toBe('wait');
    });

    test('at once, on paper, when someone else has changed the count', () => {
      expect(calm(14_000, { target: tasks(30) })).toMatchObject({
        reason: 'count-changed',
        plan: { type: 'return', tasks: 6 },
      });
    });
  });
});

test('actions are tried gentlest first', () => {
  const ladder = ['scale', 'boost', 'catchUp', 'degrade', 'skip'];
  const chosen = ladder.map(
    (_, from) =>
      decide(situation({ status: overloaded[50], actions: pick(...ladder.slice(from), 'restart') })).plan.type,
  );
  expect(chosen).toEqual(ladder);
});

test('a rule can replace a row of the playbook', () => {
  expect(decide(situation({ rule: { playbook: { overloaded: ['degrade', 'scale'] } } })).plan.type).toBe('degrade');
});

test('a gentler action in its cooldown is waited for, not passed over', () => {
  const changes = { status: overloaded[50], actions: pick('scale', 'skip'), done: [{ type: 'scale', minutesAgo: 3 }] };
  expect(decide(situation(changes))).toMatchObject({ verdict: 'wait', reason: 'cooldown' });
});

test('a boost that did not help is returned, and then not tried again', () => {
  const [status, boost] = [overloaded[40], { type: 'boost', output: 6_000, minutesAgo: 8 }];
  const changes = { status, actions: pick('boost', 'degrade'), done: [boost] };
  const loans = [{ kind: 'boost', restart: false, borrowers: [borrower] }];
  expect(decide(situation({ ...changes, loans })).plan).toEqual({ type: 'return', loan: 'boost', helped: false });
  expect(decide(situation(changes))).toMatchObject({
    plan: { type: 'degrade' },
    passedOver: [{ action: 'boost', reason: 'already-tried' }],
  });
});

test('a parameter that takes a restart is not set where the tasks cannot be replaced', () => {
  const actions = { boost: { ...ALL.boost, restart: true } };
  const target = tasks(6, { cannot: { restart: 'It is blue/green.' } });
  expect(decide(situation({ actions, target }))).toMatchObject({ verdict: 'refuse', sentence: 'It is blue/green.' });
});

test('what refuses every action is given as the reason', () => {
  const cannot = Object.fromEntries(
    ['run', 'scale', 'restart', 'stop'].map((ability) => [ability, 'Its deployment has failed.']),
  );
  expect(decide(situation({ target: tasks(6, { cannot }) })).sentence).toBe('Its deployment has failed.');
});

test('a restart is tried once an incident', () => {
  expect(decide(situation({ status: stalled })).plan).toEqual({ type: 'restart' });
  expect(decide(situation({ status: stalled, done: [{ type: 'restart' }] })).reason).toBe('already-restarted');
});

test('a standby is refused the backlog that retention would reach first', () => {
  const status = { ...overloaded[50], secondsToLoss: 600 };
  expect(decide(situation({ status, actions: pick('catchUp') })).reason).toBe('retention-first');
});

describe('a skip', () => {
  const skip = (changes) => decide(situation({ status: overloaded[50], actions: pick('skip'), ...changes }));
  const byHand = { request: { action: 'skip', execute: true } };

  test('waits for records to be old enough, unless a person asks', () => {
    expect(skip({ status: overloaded[40] }).reason).toBe('not-old-enough');
    expect(skip({ status: overloaded[40], ...byHand }).plan).toMatchObject({
      type: 'skip',
      topics: ['orders'],
      keepSeconds: 0,
    });
  });

  test('leaves a backfill alone', () => {
    expect(skip({ status: { ...overloaded[50], backfill: true } }).reason).toBe('backfill');
  });

  test.each([
    ['other topics', { skip: { dropTolerant: ['clicks'], whenOlderThan: '1m' } }],
    ['none', pick('scale')],
  ])('is refused by hand too when the rule declares %s drop-tolerant', (_, actions) => {
    expect(skip({ actions, ...byHand })).toMatchObject({
      verdict: 'refuse',
      reason: 'not-drop-tolerant',
      plan: undefined,
    });
  });
});

describe.each([
  ['stale-data', { now: overloaded[24].time + 4 * MINUTE }],
  ['cluster-outage', { outage: true }],
  ['partial-data', { status: { ...overloaded[24], lag: null } }],
  ['target-unreadable', { target: undefined }],
  ['deployment-under-way', { target: tasks(6, { deploying: true }) }],
  ['target-at-zero', { target: tasks(0) }],
  ['paused', { pause }],
  ['cluster-busy', { clusterBusy: true }],
  ['action-under-way', { ledger: { actions: [{ plan: { type: 'restart' } }], loans: [] } }],
  ['would-reset-offsets', { status: { ...overloaded[24], unanchored: 1 } }],
  ['would-reset-offsets', { neighbours: [{ ...stalled, group: 'audit', unanchored: 2 }] }],
  ['observe-mode', { rule: { mode: 'observe' } }],
])('%s', (reason, changes) => {
  test.each([
    ['an automatic action', undefined],
    ['a manual one', { action: 'scale', tasks: 8, execute: true }],
  ])('stops %s', (_, request) => {
    const decision = decide(situation({ actions: pick('scale'), ...changes, request }));
    expect(decision.reason).toBe(reason);
    expect(decision.verdict).not.toBe('act');
  });
});

test.each([
  ['alarm-not-on', { alarm: false }],
  ['awaiting-approval', { rule: { mode: 'manual' } }],
  ['cooldown', { done: [{ type: 'scale', minutesAgo: 4 }] }],
  ['budget-spent', { actions: { scale: { maxTasks: 40, perDay: 1 } }, done: [{ type: 'scale', minutesAgo: 600 }] }],
])('%s stops an automatic action, and not a manual one', (reason, changes) => {
  const given = { actions: pick('scale'), ...changes };
  expect(decide(situation(given))).toMatchObject({ reason, verdict: expect.not.stringMatching('act') });
  expect(decide(situation({ ...given, request: { action: 'scale', tasks: 8, execute: true } })).verdict).toBe('act');
  expect(decide(situation({ ...given, request: { action: 'scale', tasks: 8, execute: false } })).verdict).toBe(
    'propose',
  );
});

test('a person cannot scale past the partitions or the cap', () => {
  const ask = (count, maxTasks) =>
    decide(situation({ actions: { scale: { maxTasks } }, request: { action: 'scale', tasks: count, execute: true } }));
  expect([ask(25, 40).reason, ask(13, 12).reason]).toEqual(['partition-limit', 'max-tasks']);
});

test("a skip waits to see the effect of someone else's resize, and then goes on", () => {
  const after = (minutes) => {
    const incident = { ...overloaded[50].incident, resizedAt: overloaded[50].time - minutes * MINUTE };
    return decide(situation({ status: { ...overloaded[50], incident }, actions: pick('scale', 'skip') })).reason;
  };
  expect([after(1), after(6)]).toEqual(['settling', 'drop-backlog']);
});

test('a degrade whose parameter the boost holds is passed over', () => {
  const actions = { boost: ALL.boost, degrade: { ...ALL.degrade, parameter: ALL.boost.parameter }, skip: ALL.skip };
  const loans = [{ kind: 'boost', parameter: ALL.boost.parameter, restart: false, borrowers: [borrower] }];
  expect(decide(situation({ status: overloaded[50], actions, loans })).plan.type).toBe('skip');
});

describe('with scale refused and the harsher skip at hand', () => {
  const after = (reason) =>
    decide(
      situation({
        actions: pick('scale', 'skip'),
        status: overloaded[50],
        refused: { scale: { reason, sentence: 'No.' } },
      }),
    );
  const codesOf = (kind) => Object.keys(REASONS).filter((code) => REASONS[code][0] === kind);

  test.each(codesOf('transient'))('the policy waits for %s to pass', (reason) => {
    expect(after(reason)).toMatchObject({ verdict: 'wait', reason, plan: undefined });
  });

  test('it goes on to the skip after any permanent refusal', () => {
    expect(codesOf('permanent').filter((reason) => after(reason).plan?.type !== 'skip')).toEqual([]);
  });
});

test.each([
  [{}, 'scale'],
  [{ 'stuck-partition': [] }, undefined],
])('with the playbook %j, a second trouble gets %s', (playbook, action) => {
  const status = { ...overloaded[30], diagnosis: 'stuck-partition', otherCauses: ['overloaded'] };
  const decision = decide(situation({ actions: { scale: ALL.scale }, rule: { playbook }, status }));
  expect(decision.plan?.type).toBe(action);
});
