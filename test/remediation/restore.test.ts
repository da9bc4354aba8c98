import { unreverted } from '../../functions/remediation/restore';
import { Estate } from '../simulator/estate';

const ask = (action: string, more = {}) => ({ group: 'billing', action, execute: true, ...more });
const TARGET = 'ecs/apps/billing';

test('an operator, with no way to Kafka, gets back a held service, tasks and a parameter', async () => {
  const estate = await Estate.with({ kind: 'autoScaled', actions: ['scale', 'boost', 'skip'] });
  await estate.invoke(ask('boost'));
  await estate.invoke(ask('scale', { tasks: 8 }));
  estate.intercept = ({ name }) => (name === 'commit' ? 'crash-before' : undefined);
  await estate.invoke(ask('skip'));
  expect(estate.workloads.billing.desired).toBe(0);
  expect(await unreverted(estate.table)).toHaveLength(3);

  const { restored, held } = await estate.outcomeOf(estate.startRestore());
  expect([restored.length, held]).toEqual([3, []]);
  // It cannot ask Kafka whether the commit was made, and says so.
  expect(restored[0].sentence).toContain('may have been moved');
  expect(estate.workloads.billing).toMatchObject({
    desired: 4,
    minimum: 2,
    suspended: { DynamicScalingInSuspended: false },
  });
  expect([...estate.parameters.values()]).toEqual(['normal', 'normal']);
  expect((await estate.journal()).at(-1)).toMatchObject({ requestedBy: 'operator', reason: 'returned' });
});

test('the deploy guard restores only the targets that it names', async () => {
  const estate = await Estate.with({ actions: ['scale'] });
  await estate.invoke(ask('scale', { tasks: 8 }));
  expect(await estate.invoke({ restore: { targets: ['ecs/apps/search'] } })).toEqual({ restored: [], held: [] });
  expect(await estate.invoke({ restore: { targets: [TARGET] }, requestedBy: 'deploy' })).toMatchObject({
    restored: [{ target: TARGET, sentence: expect.stringContaining('8 tasks in place of 4') }],
    held: [],
  });
});

describe("one group's restore", () => {
  const restoreOf = (estate: Estate, group: string) =>
    estate.outcomeOf(estate.startRestore({ cluster: 'main', group }));

  /** Leaves the group's service at zero, with nobody at work on it. */
  async function crashDuringSkip(estate: Estate, group: string) {
    estate.troubled = ['billing', group];
    estate.intercept = ({ name }) => (name === 'commit' ? 'crash-before' : undefined);
    await estate.invoke(ask('skip', { group }));
    estate.intercept = () => undefined;
  }

  test("leaves another service's override alone", async () => {
    const estate = await Estate.with({ actions: ['scale'] });
    await estate.invoke(ask('scale', { tasks: 8 }));
    await crashDuringSkip(estate, 'search');
    expect(estate.workloads.search.desired).toBe(0);
    expect(await unreverted(estate.table, { cluster: 'main', group: 'search' })).toMatchObject([
      { target: 'ecs/apps/search' },
    ]);
    expect(await restoreOf(estate, 'search')).toMatchObject({ restored: [{ target: 'ecs/apps/search' }], held: [] });
    expect([estate.workloads.search.desired, estate.workloads.billing.desired]).toEqual([4, 8]);
  });

  test("does not call off another service's action, and needs no rule", async () => {
    const estate = await Estate.with({ actions: ['scale', 'boost'] });
    await estate.invoke(ask('boost'));
    await estate.invoke(ask('scale', { tasks: 8 }));
    await crashDuringSkip(estate, 'search');
    await estate.deploy({ removed: true });
    expect((await restoreOf(estate, 'billing')).held).toEqual([]);
    expect([estate.workloads.billing.desired, estate.loans, estate.workloads.search.desired]).toEqual([4, [], 0]);
    expect([...estate.parameters.values()]).toEqual(['normal', 'normal']);
  });

  test('leaves alone a group of the same name in another cluster', async () => {
    const estate = await Estate.with({ actions: ['scale'] });
    await estate.invoke(ask('scale', { tasks: 8 }));
    await estate.outcomeOf(estate.startRestore({ cluster: 'other', group: 'billing' }));
    expect(estate.workloads.billing.desired).toBe(8);
  });

  test.each([
    [{ group: 'audit' }, 6, ['billing']],
    [{ group: 'billing' }, 8, ['audit']],
    [{ cluster: 'main' }, 4, []],
    [{}, 4, []],
  ])('of %j leaves a shared service with %i tasks, for %j', async (scope, tasks, borrowers) => {
    const estate = await Estate.with({ actions: ['scale'] });
    estate.troubled = ['billing', 'audit'];
    await estate.invoke(ask('scale', { tasks: 6 }));
    await estate.clock.pass(10_000);
    await estate.invoke(ask('scale', { group: 'audit', tasks: 8 }));
    expect(estate.loans).toMatchObject([{ ours: 8, borrowers: [{ group: 'billing' }, { group: 'audit' }] }]);
    expect((await estate.outcomeOf(estate.startRestore(scope))).held).toEqual([]);
    expect(estate.workloads.billing.desired).toBe(tasks);
    expect(estate.loans.flatMap((loan) => loan.borrowers.map(({ group }) => group))).toEqual(borrowers);
  });

  test("does not call off a neighbour's action on a shared service, and says that it is in the way", async () => {
    const estate = await Estate.with({ actions: ['skip'] });
    await estate.invoke(ask('scale', { group: 'audit', tasks: 8 }));
    await crashDuringSkip(estate, 'billing');
    expect(await restoreOf(estate, 'audit')).toEqual({
      restored: [],
      held: [{ target: TARGET, sentence: expect.stringContaining('An action for billing is under way') }],
    });
    expect([estate.workloads.billing.desired, estate.actions.at(-1).finished]).toEqual([0, undefined]);
  });
});

test('what cannot be put back is named with the cause, and the rest is put back', async () => {
  const estate = await Estate.with({ actions: ['scale', 'boost'] });
  await estate.invoke(ask('scale', { tasks: 8 }));
  await estate.invoke(ask('boost'));
  estate.intercept = ({ name }) => (name === 'count' ? 'throttle' : undefined);
  expect(await estate.invoke({ restore: {} })).toMatchObject({
    restored: [{ sentence: expect.stringContaining('boost') }],
    held: [{ target: TARGET, sentence: expect.stringContaining('count: throttle') }],
  });
});

test('nothing is owed to a service that has been deleted', async () => {
  const estate = await Estate.with({ actions: ['scale'] });
  await estate.invoke(ask('scale', { tasks: 8 }));
  estate.workloads.billing.missing = true;
  expect((await estate.invoke({ restore: {} })).held).toEqual([]);
});

test('a standby that has not read its range is never stopped, and is left to an operator who asks', async () => {
  const estate = await Estate.with({ actions: ['catchUp'] });
  await estate.invoke(ask('catchUp'));
  expect((await estate.invoke({ restore: {} })).held).toMatchObject([
    { sentence: expect.stringContaining('--leave-standby') },
  ]);
  expect((await estate.outcomeOf(estate.startRestore({ leaveStandby: true }))).held).toEqual([]);
  expect([estate.workloads.standby.desired, estate.loans]).toEqual([2, []]);
});
