// Whatever was stopped or enlarged is put back, or its own team is paged with the service and the error.

import { Estate } from '../simulator/estate';
import { pagesOf } from '../simulator/pages';
import { deletedGroup } from '../simulator/sampled';

async function scaled(setup = {}) {
  const estate = await Estate.with({ actions: ['scale'], ...setup });
  await estate.invoke();
  expect(estate.workloads.billing.desired).toBe(12);
  return estate;
}

const failing = (call: string) => (estate: Estate) => {
  estate.intercept = ({ name }) => (name === call ? 'throttle' : undefined);
};

test.each([false, true])(
  'a named group that was deleted gives its tasks back (incident closed: %s)',
  async (closed) => {
    const estate = await scaled();
    estate.deletedGroups = { billing: deletedGroup(closed) };
    await estate.tickFor(2);
    expect([estate.workloads.billing.desired, estate.loans]).toEqual([4, []]);
  },
);

test("a neighbour that was deleted does not keep a group's tasks from going back", async () => {
  const estate = await scaled();
  Object.assign(estate, { troubled: [], deletedGroups: { audit: deletedGroup(false) } });
  await estate.tickFor(3);
  expect(estate.workloads.billing.desired).toBe(4);
});

test('the override to a service that was deleted is written off', async () => {
  const estate = await scaled();
  estate.workloads.billing.missing = true;
  await estate.tickFor(2);
  expect(estate.loans).toEqual([]);
});

test.each([
  ['the sampler is dead', (estate) => Object.assign(estate, { samplerDead: true }), 'The last sample is'],
  ['the group cannot be read', (estate) => Object.assign(estate, { reported: { lag: null } }), 'Nothing is done blind'],
  ['ECS refuses every write', failing('count'), 'count: throttle'],
  ['ECS refuses every read', failing('describe'), 'describe: throttle'],
  [
    'its rule is gone and ECS refuses every read',
    (estate) => estate.deploy({ removed: true }).then(() => failing('describe')(estate)),
    'describe: throttle',
  ],
])('while %s, the team is paged once about its tasks', async (_, arrange, cause) => {
  const estate = await scaled();
  estate.troubled = [];
  await estate.sample();
  await arrange(estate);
  await estate.tickFor(45);
  const pages = (await pagesOf(estate)).filter(({ title }) => title.includes('has not been put back'));
  expect(pages).toMatchObject([{ title: 'main/billing: ecs/apps/billing has not been put back' }]);
  expect(pages[0].text).toContain('12 tasks in place of 4');
  expect(pages[0].text).toContain(cause);
  expect(pages[0].text).toContain('lagwarden restore --cluster main --group billing --execute');
});

test('tasks that are still needed are no reason to page', async () => {
  const estate = await scaled();
  estate.reported = { diagnosis: 'catching-up' };
  await estate.tickFor(45);
  expect([estate.workloads.billing.desired, (await pagesOf(estate)).length]).toEqual([12, 1]);
});

test('a service that cannot be started again is paged to its own team within five minutes, once', async () => {
  const estate = await Estate.with({ actions: ['skip'] });
  estate.intercept = ({ name, workload }) => (name === 'count' && workload.desired === 0 ? 'throttle' : undefined);
  await estate.tickFor(5);
  const [, page] = await pagesOf(estate);
  expect(page.title).toBe('main/billing: ecs/apps/billing has not been started again');
  expect(page.text).toContain('It keeps failing: count: throttle');
  await estate.tickFor(30);
  expect(await pagesOf(estate)).toHaveLength(2);
});

test.each(['ecs', 'autoScaled'] as const)(
  "an %s service is started again while Auto Scaling's API is down",
  async (kind) => {
    const estate = await Estate.with({ kind, actions: ['skip'] });
    const service = estate.workloads.billing;
    const { describeScaling } = service as never as { describeScaling(): unknown };
    Object.assign(service, {
      describeScaling() {
        if (service.changes > 0) throw new Error('Rate exceeded');
        return describeScaling.call(service);
      },
    });
    await estate.tickFor(3);
    expect([estate.actions[0].plan.type, service.changes, service.desired]).toEqual(['skip', 2, 4]);
  },
);

test.each([
  ['ecs', 5],
  ['ecs', 4],
  ['autoScaled', 5],
  ['autoScaled', 4],
  ['function', 4],
  ['mapping', 4],
] as const)('on an %s target, a count of %i that someone sets stands for the incident', async (kind, tasks) => {
  const estate = await scaled({ kind });
  await estate.clock.pass(10_000);
  estate.workloads.billing.setDesired(tasks);
  await estate.tickFor(20);
  expect(estate.actions.map(({ finished }) => finished.reason)).toEqual(['scaled', 'yielded']);
  expect(estate.workloads.billing.desired).toBe(tasks);
});

test('a minimum that someone sets stands for the incident', async () => {
  const estate = await scaled({ kind: 'autoScaled' });
  estate.workloads.billing.minimum = 3;
  await estate.tickFor(20);
  expect(estate.actions.map(({ finished }) => finished.reason)).toEqual(['scaled', 'yielded']);
  expect(estate.workloads.billing.minimum).toBe(3);
});

test.each(['ecs', 'function', 'mapping'] as const)(
  'on an %s target, a count that we once set is theirs too',
  async (kind) => {
    const estate = await Estate.with({ kind, actions: ['scale'], mode: 'manual' });
    for (const tasks of [8, 12]) {
      await estate.invoke({ group: 'billing', action: 'scale', tasks, execute: true });
      await estate.clock.pass(10_000);
    }
    estate.workloads.billing.setDesired(8);
    await estate.tickFor(3);
    expect([estate.workloads.billing.desired, estate.loans]).toEqual([8, []]);
  },
);

test('tasks go back to a service with no Auto Scaling while that API is down', async () => {
  const estate = await scaled();
  Object.assign(estate.workloads.billing, { describeScaling: () => Promise.reject(new Error('Rate exceeded')) });
  estate.troubled = [];
  await estate.tickFor(3);
  expect(estate.workloads.billing.desired).toBe(4);
});

test('a service that runs again while its Auto Scaling stays suspended is paged as that', async () => {
  const estate = await Estate.with({ kind: 'autoScaled', actions: ['skip'] });
  estate.intercept = ({ name, workload }) => (name === 'scaling' && workload.changes > 1 ? 'throttle' : undefined);
  await estate.tickFor(5);
  const [, page] = await pagesOf(estate);
  expect(page.title).toBe('main/billing: ecs/apps/billing may have been left changed');
  expect(page.text).toContain('put back the Auto Scaling of ecs/apps/billing, which runs again');
});

test('one failed read does not make a page advise giving back tasks that are needed', async () => {
  const estate = await scaled();
  failing('describe')(estate);
  estate.reported = { severity: 2 };
  await estate.tickFor(1);
  const atRisk = (await pagesOf(estate)).at(-1);
  expect([atRisk.title, atRisk.text.includes('lagwarden restore')]).toEqual([
    expect.stringContaining('at risk'),
    false,
  ]);
});

test('a group that is now ignored gives its tasks back, and gets no more, not even by hand', async () => {
  const estate = await scaled();
  await estate.deploy({ ignored: true });
  await estate.tickFor(20);
  expect([estate.workloads.billing.desired, estate.loans, estate.actions.length]).toEqual([4, [], 2]);
  expect(await estate.invoke({ group: 'billing', action: 'scale', tasks: 8, execute: true })).toMatchObject({
    status: 'invalid',
    sentence: expect.stringContaining('which is ignored'),
  });
});
