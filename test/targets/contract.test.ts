// What every driver must do under `ManagedTarget`. A new kind of target joins by its entry in the simulator's KINDS.

import { parseConfig } from '../../functions/config/parse';
import { TARGET_KINDS } from '../../functions/targets';
import { openTarget } from '../../functions/targets/drivers';
import { Clock, MINUTE } from '../simulator/clock';
import { KINDS, type Kind, Workload } from '../simulator/workload';

function setUp(kind: Kind, tasks = 4) {
  const clock = new Clock();
  const workload = new Workload(clock, 'billing', kind, tasks);
  const writes: string[] = [];
  const client = {
    async send(command) {
      const { write, answer } = workload.requestFor(command);
      if (write) writes.push(write);
      return answer();
    },
  };
  const groups = [{ match: 'billing', target: workload.target }];
  const config = parseConfig({ clusters: { main: { bootstrap: 'localhost' } }, groups }).groups[0].target;
  const target = openTarget(config, { ecs: client, autoScaling: client, lambda: client, kubernetes: client } as never);
  /** Each call finds the platform settled, and its change has been through storage. */
  const settled = async <T>(call: Promise<T>): Promise<T> => {
    const result = await call;
    await clock.pass(MINUTE);
    return result && JSON.parse(JSON.stringify(result));
  };
  const state = () => ({
    desired: workload.desired,
    minimum: workload.minimum,
    ...workload.suspended,
    pausedAt: workload.kubernetes.pausedAt,
  });
  return { workload, target, writes, settled, state, config };
}

test('the contract covers every kind of target', () => {
  expect(new Set(KINDS.map((kind) => setUp(kind).config.type))).toEqual(new Set(Object.keys(TARGET_KINDS)));
});

describe.each(KINDS)('%s', (kind) => {
  // A standby on Kubernetes may have no autoscaler.
  const autoscaled = kind === 'hpa' || kind === 'keda';

  describe.each([
    ['resize', 4, (target) => target.planResize(8), 8],
    ['stop', 4, (target) => target.planStop(), 0],
    ...(autoscaled ? [] : [['start', 0, (target) => target.planStart(3), 3]]),
  ])('a %s', (_, tasks, plan, after) => {
    test('is planned with no write, and applied and reverted once however often it is asked', async () => {
      const { workload, target, writes, settled, state } = setUp(kind, tasks);
      const before = state();
      const change = await settled(plan(target));
      expect(writes).toEqual([]);
      for (const _ of [1, 2]) expect([await settled(target.apply(change)), workload.desired]).toEqual(['done', after]);
      expect(workload.changes).toBe(1);
      for (const _ of [1, 2]) expect([await settled(target.revert(change)), state()]).toEqual(['done', before]);
      expect(workload.changes).toBe(2);
    });

    test('that was never applied is reverted with no change', async () => {
      const { workload, target, settled, state } = setUp(kind, tasks);
      const before = state();
      expect(await settled(target.revert(await settled(plan(target))))).toBe('done');
      expect([state(), workload.changes]).toEqual([before, 0]);
    });
  });

  test('a second resize goes back to the count from before the first', async () => {
    const { target, settled, state } = setUp(kind);
    const before = state();
    const first = await settled(target.planResize(6));
    await settled(target.apply(first));
    const second = await settled(target.planResize(9, first));
    await settled(target.apply(second));
    expect([await settled(target.revert(second)), state()]).toEqual(['done', before]);
  });

  test.each(['apply', 'revert'])("%s leaves someone else's setting alone", async (call) => {
    const { workload, target, settled, state } = setUp(kind);
    const change = await settled(target.planResize(8));
    if (call === 'revert') await settled(target.apply(change));
    workload.minimum = 11;
    await settled(Promise.resolve(workload.setDesired(11)));
    const theirs = state();
    expect([await settled(target[call](change)), state()]).toEqual(['yielded', theirs]);
  });

  test('a target that someone stopped is not resized, and a running one is no standby', async () => {
    await expect(setUp(kind, 0).target.planResize(8)).rejects.toMatchObject({ reason: 'target-at-zero' });
    await expect(setUp(kind).target.planStart(2)).rejects.toMatchObject({
      reason: autoscaled ? 'target-cannot' : 'target-running',
    });
  });

  test('a restart happens once, or is refused for the reason that the target gives', async () => {
    const { target, writes, settled } = setUp(kind);
    const message = (await target.view()).cannot?.restart;
    expect(message !== undefined).toBe(kind === 'mapping');
    if (message) return expect(target.planRestart()).rejects.toMatchObject({ reason: 'target-cannot', message });
    const intent = await settled(target.planRestart());
    for (const _ of [1, 2]) await settled(target.restart(intent));
    expect(writes).toEqual(['restart']);
  });
});
