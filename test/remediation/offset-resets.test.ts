// No action loses a record through auto.offset.reset without saying so, and no stop loses one at all.

import { DAY, HOUR } from '../../functions/model/time';
import { MINUTE, SECOND, START } from '../simulator/clock';
import { BACKLOG, Estate } from '../simulator/estate';
import { IDLE, RATE } from '../simulator/kafka';
import { pagesOf } from '../simulator/pages';

const ask = (action: string, more = {}) => ({ group: 'billing', action, execute: true, ...more });

/** The group also reads `refunds`, where it has no commit. */
async function withIdle(setup, { group = 'billing', retention = 7 * DAY, lastRecord = undefined } = {}) {
  const estate = await Estate.with(setup);
  estate.kafka.retention.refunds = retention;
  if (lastRecord) estate.kafka.idleRecords.push(START - lastRecord);
  estate.kafka.advance();
  estate.kafka.groups.get(group).subscribeToIdle();
  return estate;
}

/** Runs `act` so long after the remediator next changes the service. */
function afterNextChange(estate: Estate, act: () => unknown, ms = SECOND) {
  estate.witness = ({ name, workload }, effect) => {
    if (workload === estate.workloads.billing && name !== 'describe') {
      estate.witness = (_, later) => later();
      estate.clock.after(ms, act);
    }
    return effect();
  };
}

describe.each(['skip', 'catchUp'] as const)('%s', (action) => {
  test.each([
    ['that has never had a record', {}],
    ['whose last record is a week old', { lastRecord: 7 * DAY, retention: 30 * DAY }],
    ["of a neighbour's", { group: 'audit' }],
  ])('is refused for a partition with no commit %s, and names the cure', async (_, idle) => {
    const estate = await withIdle({ actions: [action] }, idle);
    const reply = await estate.invoke(ask(action));
    expect(reply).toMatchObject({ status: 'refused', reason: 'side-door' });
    expect(reply.sentence).toMatch(/^Partition 0 of refunds has no commit for .*offsetReset: earliest/);
    expect(estate.workloads.billing.changes).toBe(0);
  });

  test('goes ahead under offsetReset: earliest, and what arrives meanwhile is read', async () => {
    const estate = await withIdle({ actions: [action], offsetReset: 'earliest' });
    estate.billing.resetsToEarliest = true;
    afterNextChange(estate, () => estate.kafka.wakeIdle());
    expect(await estate.invoke(ask(action))).toMatchObject({ status: 'done' });
    await estate.tickFor(1);
    expect(estate.billing.read.get(IDLE)).toEqual([[0, 5]]);
  });

  test.each([
    ['is ten minutes from its oldest unread record', (BACKLOG / RATE) * SECOND + 10 * MINUTE, 'payments', 'refused'],
    ['is shorter than a stop, though nothing is unread', 5 * MINUTE, 'refunds', 'refused'],
    ['is half an hour away', (BACKLOG / RATE) * SECOND + 30 * MINUTE, 'payments', 'done'],
  ])('when retention %s', async (_, retentionMs, topic, status) => {
    const estate = await withIdle({ actions: [action] });
    estate.billing.commits.set(IDLE, 0);
    estate.kafka.retention[topic] = retentionMs;
    const reply = await estate.invoke(ask(action));
    expect(reply.status).toBe(status);
    expect(reply.sentence.includes(`on partition 0 of ${topic} within the 15 min`)).toBe(status === 'refused');
  });
});

test('a skip is not held back by the retention of the topic that it drops', async () => {
  const estate = await Estate.with({ actions: ['skip'] });
  estate.kafka.retention.clicks = (BACKLOG / RATE) * SECOND + 5 * MINUTE;
  expect(await estate.invoke(ask('skip'))).toMatchObject({ status: 'done' });
});

describe('when someone deletes unread records during a stop', () => {
  async function skipWith(denied?: string) {
    const estate = await Estate.with({ actions: ['skip'] });
    estate.kafka.denied = denied;
    afterNextChange(estate, () => estate.kafka.deleted.set('payments/0', 90_000), 5 * SECOND);
    return { estate, reply: await estate.invoke(ask('skip')) };
  }

  test('the groups go on from the log start, and each team hears what went', async () => {
    const { estate, reply } = await skipWith();
    expect(reply).toMatchObject({ status: 'failed', reason: 'records-at-risk' });
    expect(estate.billing.passed).toEqual([]);
    await estate.invoke();
    const [[, from]] = estate.billing.read.get('payments/0');
    const told = (await pagesOf(estate)).filter(({ data }) => data.join().includes(`payments/0 offsets ${from}-89999`));
    expect(told.map(({ group }) => group).sort()).toEqual(['audit', 'billing']);
    expect((await estate.journal()).findLast(({ kind }) => kind === 'outcome').lost).toMatchObject([
      { topic: 'payments', from: BigInt(from), to: 90_000n },
      { topic: 'payments', from: BigInt(from), to: 90_000n },
    ]);
  });

  test('and the role may not commit there, the range reaches to where the consumers began', async () => {
    const { estate } = await skipWith('payments/0');
    const { from, to } = estate.actions[0].lost.find(({ group }) => group === 'billing');
    expect(Number(from)).toBe(estate.billing.read.get('payments/0')[0][1]);
    expect(Number(to)).toBeGreaterThanOrEqual(estate.billing.passed[0].to);
    expect(estate.workloads.billing.desired).toBe(4);
  });
});

describe.each([
  ['restart', {}],
  ['scale', { tasks: 8 }],
  ['boost', {}],
] as const)('%s', (action, more) => {
  const setup = { actions: [action], reload: true, patient: true };

  test.each([
    ['an empty log that keeps records for an hour', { retention: HOUR }, 'refused'],
    ['a last record of yesterday', { lastRecord: DAY }, 'refused'],
    ['an empty log that keeps records for a week', {}, 'done'],
    ['a last record of three days ago', { lastRecord: 3 * DAY }, 'done'],
  ])('with no commit on %s', async (_, idle, status) => {
    const estate = await withIdle(setup, idle);
    expect(await estate.invoke(ask(action, more))).toMatchObject({ status });
  });

  test.each(['billing', 'audit'])('pages %s with the range if its idle partition wakes meanwhile', async (group) => {
    const estate = await withIdle(setup, { group });
    afterNextChange(estate, () => estate.kafka.wakeIdle());
    expect(await estate.invoke(ask(action, more))).toMatchObject({ status: 'failed', reason: 'records-at-risk' });
    expect(estate.kafka.groups.get(group).passed).toEqual([{ place: IDLE, from: 0, to: 5 }]);
    await estate.invoke();
    const page = (await pagesOf(estate)).find((each) => each.group === group && each.text.includes('MAY BE UNREAD'));
    expect(page.data.join()).toContain('refunds/0 offsets 0-4');
    expect(page.text).not.toContain('Nothing has been lost');
  });
});

test('tasks are kept while a partition has no commit, the team is paged, and a commit lets them go back', async () => {
  const estate = await Estate.with({ actions: ['scale'] });
  await estate.invoke();
  estate.kafka.wakeIdle();
  estate.billing.subscribeToIdle();
  estate.troubled = [];
  await estate.tickFor(14);
  expect(await pagesOf(estate)).toHaveLength(1);
  await estate.tickFor(20);
  const [, waiting, ...more] = await pagesOf(estate);
  expect([estate.workloads.billing.desired, more]).toEqual([12, []]);
  expect(waiting.text).toMatch(/ecs\/apps\/billing has not been put back.*Partition 0 of refunds has no commit/s);
  expect(waiting.text).not.toContain('lagwarden restore');
  estate.kafka.wakeIdle();
  await estate.tickFor(3);
  expect(estate.workloads.billing.desired).toBe(4);
});

test('a partition with no commit is no reason to shed events in place of scaling', async () => {
  const estate = await withIdle({ actions: ['scale', 'degrade'] }, { retention: HOUR });
  await estate.tickFor(3);
  expect(estate.actions).toEqual([]);
  expect(await estate.journal()).toMatchObject([{ verdict: 'refuse', reason: 'side-door' }]);
});

test('records that were read before the stop are not reported, though the log start passes them', async () => {
  const estate = await Estate.with({ actions: ['skip'] });
  for (const group of estate.kafka.groups.values()) group.speed = 50;
  const deleteRead = () => estate.kafka.deleted.set('payments/0', estate.billing.commits.get('payments/0'));
  afterNextChange(estate, () => [estate.kafka.advance(), deleteRead()], 5 * SECOND);
  expect(await estate.invoke(ask('skip'))).toMatchObject({ status: 'done' });
  expect(estate.kafka.deleted.get('payments/0')).toBeGreaterThan(80_000);
});

describe('the restart of a hung group', () => {
  async function hung(setup = {}) {
    const estate = await Estate.with({ actions: ['restart'], ...setup });
    estate.billing.hung = true;
    return estate;
  }

  test.each([
    [undefined, { status: 'refused', reason: 'retention-first' }],
    ['earliest', { action: expect.any(String) }],
  ])('that retention is about to reach, with offsetReset %s', async (offsetReset, reply) => {
    const estate = await hung({ offsetReset });
    estate.kafka.retention.payments = (BACKLOG / RATE + 10) * SECOND;
    expect(await estate.invoke(ask('restart'))).toMatchObject(reply);
  });

  test('is not done if its commit was overtaken meanwhile', async () => {
    const estate = await hung();
    afterNextChange(estate, () => estate.kafka.deleted.set('payments/0', 90_000), 0);
    expect(await estate.invoke(ask('restart'))).toMatchObject({ status: 'failed', reason: 'records-at-risk' });
    expect(estate.actions[0].lost).toMatchObject([{ topic: 'payments', from: 80_000n }]);
  });
});

test('a scale is not checked until the members have changed', async () => {
  const estate = await withIdle({ actions: ['scale'], patient: true });
  const { describe } = estate.billing;
  const [before, joinsAt] = [estate.billing.describe().members, estate.clock.now + 70 * SECOND];
  estate.billing.describe = () => ({
    ...describe.call(estate.billing),
    ...(estate.clock.now < joinsAt && { members: before }),
  });
  estate.clock.after(65 * SECOND, () => estate.kafka.wakeIdle());
  await estate.tickFor(4);
  expect(estate.actions[0].finished.reason).toBe('records-at-risk');
});

test('an empty log with a short retention passes once the sampler has seen it idle for days', async () => {
  const estate = await withIdle({ actions: ['restart'] }, { retention: HOUR });
  estate.reported = { topics: [{ topic: 'refunds', partitions: 1, lag: 0n }] as never };
  expect(await estate.invoke(ask('restart'))).toMatchObject({ status: 'done' });
});

test('a deploy gives no tasks back past a partition with no commit, and an operator can', async () => {
  const estate = await Estate.with({ actions: ['scale'] });
  await estate.invoke();
  estate.kafka.wakeIdle();
  estate.billing.subscribeToIdle();
  const { held } = await estate.invoke({ restore: {} });
  expect([held[0].sentence, estate.workloads.billing.desired]).toEqual([expect.stringContaining('has no commit'), 12]);
  await estate.outcomeOf(estate.startRestore());
  expect(estate.workloads.billing.desired).toBe(4);
});
