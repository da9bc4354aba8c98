import { MINUTE } from '../simulator/clock';
import { Estate } from '../simulator/estate';

const CATCH_UP = { group: 'billing', action: 'catchUp', execute: true };

async function estateWith(standbyChanges = {}) {
  const estate = await Estate.with({ actions: ['catchUp'], mode: 'manual' });
  const standby = Object.assign(estate.kafka.groups.get('standby'), { speed: 100 }, standbyChanges);
  return { estate, standby, tasks: () => [estate.workloads.billing.desired, estate.workloads.standby.desired] };
}

test('stops the main group, seeds the standby, starts it, and only then moves and starts the main group', async () => {
  const { estate } = await estateWith();
  const writes: string[] = [];
  estate.witness = ({ name, workload, detail }, effect) => {
    const result = effect();
    if (name === 'count') writes.push(`${workload.name} to ${workload.desired}`);
    if (name === 'commit') writes.push(`commit ${detail.group}`);
    return result;
  };
  expect(await estate.invoke(CATCH_UP)).toMatchObject({
    status: 'done',
    ranges: [{ topic: 'orders' }, { topic: 'orders' }],
  });
  expect(writes).toEqual(['billing to 0', 'commit standby', 'standby to 2', 'commit billing', 'billing to 4']);
});

test('follows the standby, through a pause and the loss of its rule, and stops it when every range is read', async () => {
  const { estate, tasks } = await estateWith();
  await estate.invoke(CATCH_UP);
  expect(await estate.invoke(CATCH_UP)).toMatchObject({ status: 'refused', reason: 'standby-busy' });
  const [first] = estate.loans;
  await estate.pause();
  await estate.deploy({ removed: true });
  await estate.tickFor(2);
  expect(estate.loans[0].remaining).toBeLessThan(first.remaining);
  expect(estate.loans[0].progressedAt).toBeGreaterThan(first.progressedAt);
  expect(tasks()).toEqual([4, 2]);
  await estate.tickFor(3);
  expect([estate.loans, tasks()]).toEqual([[], [4, 0]]);
});

test('a standby at work does not keep the next action from its target', async () => {
  const estate = await Estate.with({ actions: ['catchUp', 'degrade'] });
  estate.kafka.groups.get('standby').speed = 10;
  await estate.tickFor(3);
  expect(estate.actions.map(({ plan }) => plan.type).slice(0, 2)).toEqual(['catchUp', 'degrade']);
});

test('a standby that stalls stays, and shows when it last moved', async () => {
  const { estate, standby, tasks } = await estateWith();
  await estate.invoke(CATCH_UP);
  standby.hung = true;
  await estate.tickFor(10);
  expect(estate.clock.now - estate.loans[0].progressedAt).toBeGreaterThanOrEqual(10 * MINUTE);
  expect(tasks()).toEqual([4, 2]);
});

test('does not take what retention deleted for read', async () => {
  const { estate } = await estateWith();
  await estate.invoke(CATCH_UP);
  estate.kafka.start = 95_000;
  await estate.tickFor(6);
  expect(estate.actions.at(-1).finished).toMatchObject({ outcome: 'failed', reason: 'standby-overtaken' });
});

test.each([
  ['never commits', { hung: true }, 'timed-out'],
  ['reads a topic that does not tolerate duplicates', { topics: ['orders', 'payments'] }, 'standby-topics'],
])('puts both services back, with the main group unmoved, if the standby %s', async (_, changes, reason) => {
  const { estate, tasks } = await estateWith(changes);
  expect(await estate.invoke(CATCH_UP)).toMatchObject({ status: 'rolled-back', reason, ranges: undefined });
  expect([estate.loans, tasks()]).toEqual([[], [4, 0]]);
});

test('keeps the standby when it is unknown whether the main group moved', async () => {
  const { estate, tasks } = await estateWith();
  estate.intercept = ({ name, detail }) => (name === 'commit' && detail.group === 'billing' ? 'throttle' : undefined);
  expect(await estate.invoke(CATCH_UP)).toMatchObject({
    status: 'failed',
    sentence: expect.stringContaining('keeps reading'),
  });
  expect(tasks()).toEqual([4, 2]);
});

test.each([
  ['retention-first', (estate: Estate) => Object.assign(estate.kafka, { retentionMs: 34 * MINUTE })],
  ['standby-busy', (estate: Estate) => Object.assign(estate.kafka.groups.get('standby'), { strayUntil: Infinity })],
  ['target-missing', (estate: Estate) => Object.assign(estate.workloads.standby, { missing: true })],
])('is refused before anything changes: %s', async (reason, arrange) => {
  const { estate } = await estateWith();
  arrange(estate);
  expect(await estate.invoke(CATCH_UP)).toMatchObject({ status: 'refused', reason });
  expect(estate.actions).toEqual([]);
});
