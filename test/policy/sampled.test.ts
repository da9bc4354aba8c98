// The real judgement and the policy together, on what the samples alone can show.

import { DAY, HOUR, MINUTE } from '../../functions/model/time';
import { DryRun } from '../../functions/remediation/dry-run';
import { parseTraceLine } from '../../functions/store/trace';
import { configWith, line, orders, START } from '../diagnosis/script';

const target = { ecs: { cluster: 'apps', service: 'billing' } };
const skip = { dropTolerant: ['orders'], whenOlderThan: '5m' };

/** From minute 20 `orders` stalls, or gets twice what is read. Gives the decision of each minute. */
function play({ actions, rule = {}, payments = undefined, retentionMs = undefined, tasks = (_minute) => 2, ...more }) {
  const run = new DryRun(configWith({ mode: 'auto', target, actions, ...rule }));
  const pace = actions.restart ? 0 : 1;
  return Array.from({ length: 50 }, (_, minute) => {
    const read = () => Math.min(minute, 20) + pace * Math.max(0, minute - 20);
    const topics = {
      orders: orders(minute + pace * Math.max(0, minute - 20), read),
      ...(payments && { payments: [payments(minute)] }),
    };
    const services = { billing: { desired: tasks(minute), ...more.service } };
    const parsed = parseTraceLine(JSON.stringify(line(minute, topics, { services })));
    const { snapshot } = parsed;
    Object.assign(snapshot.topics.get('payments') ?? {}, { retentionMs });
    const probes = more.answer ? run.probes('main').map(more.answer) : [];
    return run.step({ ...snapshot, probes }, parsed.services).decisions.get('billing');
  });
}

const firstAction = (decisions) => decisions.find(({ verdict }) => verdict === 'act')?.plan.type;
const empty = (offset) => () => ({ start: offset, end: offset });
const quiet = () => ({ start: 0, end: 70 });

describe('a partition with no commit', () => {
  test.each([
    ['quiet since we began to watch', { payments: quiet }, false],
    ['empty, with an hour of retention', { payments: empty(70), retentionMs: HOUR }, false],
    ['empty, with a retention that we may not read', { payments: empty(70) }, false],
    [
      'emptied by someone, just after a record',
      { payments: (minute) => empty(minute < 10 ? 70 : 71)(), retentionMs: 7 * DAY },
      false,
    ],
    [
      'found by a search to have had a record yesterday',
      { payments: quiet, answer: (probe) => ({ ...probe, found: { offset: 69n, timestamp: START - DAY } }) },
      false,
    ],
    ['empty, with a week of retention', { payments: empty(70), retentionMs: 7 * DAY }, true],
    ['never written', { payments: empty(0) }, true],
    ['found by a search to have had no record for days', { payments: quiet, answer: (probe) => probe }, true],
    ['read by consumers that reset to the earliest', { payments: quiet, rule: { offsetReset: 'earliest' } }, true],
  ])('%s', (_, world, allowed) => {
    const [restart, scale] = [{ restart: {} }, { scale: { maxTasks: 4 } }].map((actions) =>
      play({ ...world, actions }),
    );
    expect([firstAction(restart), firstAction(scale)]).toEqual(allowed ? ['restart', 'scale'] : [undefined, undefined]);
    if (allowed) return;
    expect(restart.at(-1)).toMatchObject({ verdict: 'refuse', reason: 'would-reset-offsets' });
    expect(restart.at(-1).sentence).toMatch(/^Partition 0 of payments has no commit.*offsetReset: earliest/);
  });

  test('blocks a stop however idle it is, unless the consumers reset to the earliest', () => {
    const world = { actions: { skip }, payments: empty(0), retentionMs: 7 * DAY };
    expect(play(world).at(-1)).toMatchObject({ verdict: 'refuse', reason: 'would-reset-offsets' });
    expect(firstAction(play({ ...world, rule: { offsetReset: 'earliest' } }))).toBe('skip');
  });

  test('of a drop-tolerant topic blocks nothing while it is quiet', () => {
    const actions = { skip: { ...skip, dropTolerant: ['orders', 'payments'] } };
    expect(firstAction(play({ actions, payments: quiet }))).toBe('skip');
  });
});

test.each([
  [18 * MINUTE, undefined],
  [2 * HOUR, 'skip'],
])('with a backlog on a topic that is kept for %i ms, the action is %s', (retentionMs, action) => {
  const payments = (minute) => ({ end: 600 * minute, committed: 600 * Math.min(minute, 10 + minute / 2) });
  const decisions = play({ actions: { skip }, payments, retentionMs });
  expect(firstAction(decisions)).toBe(action);
  expect(decisions.some(({ reason }) => reason === 'retention-first')).toBe(action === undefined);
});

test.each([
  ['raises it', (minute) => (minute < 30 ? 2 : 3)],
  ['raises it and sets it back', (minute) => (minute === 30 ? 3 : 2)],
])('once someone %s in an incident, the count is theirs', (_, tasks) => {
  const decisions = play({ actions: { scale: { maxTasks: 4 } }, rule: { mode: 'manual' }, tasks });
  expect([decisions[29].reason, decisions[49].reason]).toEqual(['awaiting-approval', 'count-changed']);
});

test.each([{ restart: {} }, { skip }])('a failed deployment in a trace refuses %j', (actions) => {
  const decisions = play({ actions, service: { failedDeployment: 'ecs-svc/42' } });
  expect([firstAction(decisions), decisions.at(-1).sentence]).toEqual([
    undefined,
    expect.stringContaining('ecs-svc/42'),
  ]);
});
