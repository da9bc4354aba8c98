// scale, boost, degrade and restart, and the revert of what they lent.

import { Estate } from '../simulator/estate';
import { PARAMETERS } from '../simulator/setup';
import { KINDS } from '../simulator/workload';

const ask = (action: string, more = {}) => ({ group: 'billing', action, execute: true, ...more });

async function calm(estate: Estate, minutes = 12) {
  estate.troubled = [];
  await estate.tickFor(minutes);
}

describe('scale', () => {
  test.each(KINDS)('lends a %s target tasks, and gives them back in spite of a pause', async (kind) => {
    const estate = await Estate.with({ kind, actions: ['scale'] });
    expect(await estate.invoke(ask('scale', { tasks: 8 }))).toMatchObject({ status: 'done' });
    expect(estate.workloads.billing).toMatchObject({
      desired: 8,
      minimum: ['autoScaled', 'hpa', 'keda'].includes(kind) ? 8 : 2,
    });
    expect(estate.loans).toMatchObject([{ original: 4, ours: 8 }]);
    await estate.pause();
    await calm(estate);
    expect(estate.workloads.billing).toMatchObject({ desired: 4, minimum: 2 });
    expect(estate.loans).toEqual([]);
  });

  test('a shared target runs what its neediest requester asks for', async () => {
    const estate = await Estate.with({ actions: ['scale'], mode: 'manual' });
    estate.troubled = ['billing', 'audit'];
    await estate.invoke(ask('scale', { tasks: 6 }));
    await estate.clock.pass(10_000);
    await estate.invoke(ask('scale', { group: 'audit', tasks: 10 }));
    estate.troubled = ['billing'];
    await estate.tickFor(12);
    // Nothing is taken from a group that is still short of tasks. Once its trouble is another, only its claim counts.
    expect(estate.workloads.billing.desired).toBe(10);
    estate.kafka.groups.get('billing').hung = true;
    await estate.tickFor(2);
    expect(estate.loans).toMatchObject([{ original: 4, ours: 6, borrowers: [{ group: 'billing', tasks: 6 }] }]);
    expect(estate.workloads.billing.desired).toBe(6);
    await calm(estate, 2);
    expect(estate.workloads.billing.desired).toBe(4);
  });

  test.each([0, 7])('leaves a count of %i that someone else set, and forgets the override', async (theirs) => {
    const estate = await Estate.with({ actions: ['scale'] });
    await estate.invoke(ask('scale', { tasks: 8 }));
    estate.workloads.billing.setDesired(theirs);
    await calm(estate);
    expect([estate.workloads.billing.desired, estate.loans]).toEqual([theirs, []]);
  });

  test('does not lower a minimum while that would start a service that someone stopped', async () => {
    const estate = await Estate.with({ kind: 'autoScaled', actions: ['scale'] });
    await estate.invoke(ask('scale', { tasks: 8 }));
    estate.workloads.billing.setDesired(0);
    await calm(estate);
    expect(estate.workloads.billing).toMatchObject({ desired: 0, minimum: 8 });
    estate.workloads.billing.setDesired(9);
    await calm(estate, 2);
    expect(estate.workloads.billing).toMatchObject({ desired: 9, minimum: 2 });
  });

  test.each([
    ['its rule is gone', { removed: true }],
    ['its rule only observes', { mode: 'observe' }],
    ['its rule no longer scales', { actions: ['restart'] }],
  ] as const)('an override is returned in mid-incident when %s', async (_, changes) => {
    const estate = await Estate.with({ actions: ['scale'] });
    await estate.invoke(ask('scale', { tasks: 8 }));
    await estate.deploy(changes as never);
    await estate.invoke();
    expect([estate.workloads.billing.desired, estate.loans]).toEqual([4, []]);
  });

  test('an override is returned when its group is gone', async () => {
    const estate = await Estate.with({ actions: ['scale'] });
    await estate.invoke(ask('scale', { tasks: 8 }));
    estate.reported = { group: 'other' };
    await estate.invoke();
    expect([estate.workloads.billing.desired, estate.loans]).toEqual([4, []]);
  });

  test('a write that is always denied is given up with its error, and leaves no override', async () => {
    const estate = await Estate.with({ actions: ['scale'] });
    estate.intercept = ({ name }) => (name === 'count' ? 'throttle' : undefined);
    const reply = await estate.invoke(ask('scale', { tasks: 8 }));
    expect(reply).toMatchObject({ status: 'refused', sentence: expect.stringContaining('count: throttle') });
    expect(estate.loans).toEqual([]);
  });
});

describe.each(['boost', 'degrade'] as const)('%s', (action) => {
  const name = PARAMETERS[action];

  test.each([false, true])('sets the parameter and puts it back, with restart %s', async (reload) => {
    const estate = await Estate.with({ actions: [action], reload });
    await estate.invoke(ask(action));
    expect(estate.parameters.get(name)).not.toBe('normal');
    await calm(estate);
    expect([estate.parameters.get(name), estate.workloads.billing.deployment]).toEqual(['normal', reload ? 3 : 1]);
  });

  test("leaves someone else's value", async () => {
    const estate = await Estate.with({ actions: [action] });
    await estate.invoke(ask(action));
    estate.parameters.set(name, 'theirs');
    await calm(estate);
    expect([estate.parameters.get(name), estate.loans]).toEqual(['theirs', []]);
  });

  test('is refused before the parameter changes if the target cannot restart', async () => {
    const estate = await Estate.with({ kind: 'mapping', actions: [action], reload: true });
    expect(await estate.invoke(ask(action))).toMatchObject({ status: 'refused', reason: 'target-cannot' });
    expect(estate.parameters.get(name)).toBe('normal');
  });
});

describe('restart', () => {
  test('checks that offsets move again, and counts the repeats', async () => {
    const estate = await Estate.with({ actions: ['restart'] });
    estate.billing.hung = true;
    expect(await estate.invoke(ask('restart'))).toMatchObject({
      status: 'done',
      sentence: 'Restarted, and offsets are moving.',
    });
    await estate.clock.pass(2 * 86_400_000);
    expect((await estate.invoke(ask('restart'))).sentence).toContain('2 restarts in a week');
  });

  test('fails when they do not, and is not tried again in that incident', async () => {
    const estate = await Estate.with({ actions: ['restart'], limits: { cooldown: '1m' } });
    estate.billing.speed = 0;
    estate.reported = { diagnosis: 'stalled' };
    await estate.tickFor(10);
    expect(estate.actions).toMatchObject([{ finished: { outcome: 'failed', reason: 'still-stuck' } }]);
  });

  test('starts one deployment, though the reply was lost', async () => {
    const estate = await Estate.with({ actions: ['restart'] });
    estate.intercept = ({ name }) => (name === 'restart' ? 'lost-reply' : undefined);
    expect(await estate.invoke(ask('restart'))).toMatchObject({ status: 'done' });
    expect(estate.workloads.billing.deployment).toBe(2);
  });
});

test('a restart whose deployment fails is failed', async () => {
  const estate = await Estate.with({ actions: ['restart'] });
  estate.workloads.billing.deploymentsFail = true;
  expect(await estate.invoke(ask('restart'))).toMatchObject({ status: 'failed', reason: 'deployment-failed' });
});

test.each(['scale', 'skip'] as const)('%s is refused on a mapping that runs another group', async (action) => {
  const estate = await Estate.with({ kind: 'mapping', actions: [action] });
  estate.workloads.billing.groupId = 'payroll';
  expect(await estate.invoke(ask(action))).toMatchObject({ status: 'refused', reason: 'target-cannot' });
  expect(estate.workloads.billing.changes).toBe(0);
});
