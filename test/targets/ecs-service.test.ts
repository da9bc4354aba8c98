import { openTarget, targetClients } from '../../functions/targets/drivers';
import { readServices } from '../../functions/targets/read-drivers';
import { isSet } from '../../functions/targets/target';
import type { ServiceOptions } from '../harness/aws/ecs-service';
import { type Gateway, startGateway } from '../harness/aws/gateway';
import { waitFor } from '../harness/wait';

let aws: Gateway;
beforeEach(async () => {
  aws = await startGateway();
});
afterEach(() => aws.stop());

function setUp(
  options: Partial<ServiceOptions> & {
    scaling?: { min: number; max: number };
    declared?: boolean;
    mayStop?: boolean;
  } = {},
) {
  const { scaling, declared = scaling !== undefined, mayStop, ...rest } = options;
  const service = aws.ecs.addService({ cluster: 'apps', service: 'billing', desired: 4, ...rest });
  const scalable = scaling && aws.autoScaling.addTarget(service, scaling);
  const clients = targetClients({ ...aws.clientConfig, maxAttempts: 1 });
  const target = openTarget(
    { type: 'ecs', cluster: 'apps', service: 'billing', autoScaling: declared, stopBehindLoadBalancer: mayStop },
    clients,
  );
  return { service, scalable, target };
}
const writes = () => aws.calls.map(({ operation }) => operation).filter((name) => !name.startsWith('Describe'));
const stored = (change) => JSON.parse(JSON.stringify(change));
const RUNNING = {
  DynamicScalingInSuspended: false,
  DynamicScalingOutSuspended: false,
  ScheduledScalingSuspended: false,
};

describe('replacing only what is stuck', () => {
  async function stuckAt(host: (addresses: string[]) => string, awsvpc = true) {
    const { service, target } = setUp({ awsvpc });
    const tasks = await waitFor('the tasks', () => service.running.length === 4 && service.running);
    const intent = stored(await target.planEviction([host(tasks.map(({ address }) => address))]));
    return { service, target, tasks, intent };
  }

  test('stops the one task that has the address, however often it is asked', async () => {
    const { service, target, tasks, intent } = await stuckAt(([, second]) => second);
    expect([await target.evict(intent), await target.evict(intent)]).toEqual(['done', 'done']);
    expect(tasks.map(({ desiredStatus }) => desiredStatus)).toEqual(['RUNNING', 'STOPPED', 'RUNNING', 'RUNNING']);
    expect(service.restarts).toBe(0);
  });

  test.each([true, false])('with awsvpc %s, plans a new deployment for an address that is no task', async (awsvpc) => {
    expect((await stuckAt(() => '192.0.2.1', awsvpc)).intent).toEqual({ deployment: expect.any(String) });
  });
});

describe('a plain service', () => {
  test('planning changes nothing, and a stored change is applied and reverted once however often it is asked', async () => {
    const { service, target } = setUp();
    const change = stored(await target.planResize(12));
    expect(writes()).toEqual([]);
    expect([await target.apply(change), await target.apply(change), service.desired]).toEqual(['done', 'done', 12]);
    expect((await target.view()).deploying).toBe(false);
    expect([await target.revert(change), await target.revert(change), service.desired]).toEqual(['done', 'done', 4]);
    expect(writes()).toHaveLength(2);
  });

  test('a count that someone else set is overwritten neither on the way out nor on the way back', async () => {
    const { service, target } = setUp();
    const change = await target.planResize(12);
    service.setDesired(6);
    expect([await target.apply(change), await target.revert(change), service.desired]).toEqual([
      'yielded',
      'yielded',
      6,
    ]);
    expect(isSet(await target.view(), change.to)).toBe(false);
  });

  test.each([
    ['was applied', true],
    ['never was', false],
  ])('a second resize goes back to the first count when it %s', async (_, applied) => {
    const { service, target } = setUp();
    const first = await target.planResize(8);
    await target.apply(first);
    const second = await target.planResize(12, first);
    if (applied) await target.apply(second);
    await target.revert(second);
    expect(service.desired).toBe(4);
  });

  test("a resize on top of someone else's count goes back to theirs", async () => {
    const { service, target } = setUp();
    const first = await target.planResize(8);
    await target.apply(first);
    service.setDesired(10);
    const second = await target.planResize(12, first);
    await target.apply(second);
    await target.revert(second);
    expect(service.desired).toBe(10);
  });

  test('a deployment that began after the plan is yielded to, but does not keep a stopped service stopped', async () => {
    const { service, target } = setUp();
    const [resize, stop] = [await target.planResize(12), await target.planStop()];
    await target.apply(stop);
    service.holdRollout = true;
    service.deploy();
    expect([await target.revert(stop), service.desired]).toEqual(['done', 4]);
    expect([await target.apply(resize), service.desired]).toEqual(['yielded', 4]);
  });

  test('a stop is put back although ECS still shows the count from before it', async () => {
    const { service, target } = setUp();
    const change = await target.planStop();
    const stale = service.describe();
    await target.apply(change);
    jest.spyOn(service, 'describe').mockReturnValueOnce(stale);
    await target.revert(change);
    expect(service.desired).toBe(4);
  });

  test('a stop that was denied leaves nothing to put back', async () => {
    const { target } = setUp();
    aws.inject({ operation: 'UpdateService', effect: 'deny', times: Infinity });
    const change = await target.planStop();
    await expect(target.apply(change)).rejects.toThrow('not authorized');
    expect(await target.revert(change)).toBe('done');
  });

  test('a restart whose reply was lost is not repeated', async () => {
    const { service, target } = setUp();
    const intent = stored(await target.planRestart());
    aws.inject({ operation: 'UpdateService', effect: 'lose-reply' });
    await expect(target.restart(intent)).rejects.toThrow();
    await target.restart(intent);
    expect(service.restarts).toBe(1);
  });

  test('a service that someone has just set to zero is not deployed again', async () => {
    const { service, target } = setUp();
    const intent = stored(await target.planRestart());
    await target.apply(await target.planStop());
    await target.restart(intent);
    expect(service.restarts).toBe(0);
  });

  test('a standby is started and stopped again, and one that runs is refused', async () => {
    const { service, target } = setUp({ desired: 0 });
    const change = await target.planStart(3);
    await target.apply(change);
    await waitFor('its tasks', () => service.running.length === 3);
    await expect(target.planStart(3)).rejects.toMatchObject({ reason: 'target-running' });
    await target.revert(change);
    await waitFor('the stop', async () => (await target.view()).stopped);
  });

  test('it is found by ARNs too', async () => {
    const { service } = setUp();
    const config = { type: 'ecs', cluster: service.clusterArn, service: service.arn, autoScaling: false } as const;
    expect(await openTarget(config, targetClients(aws.clientConfig)).view()).toMatchObject({ desired: 4 });
  });
});

describe('under Application Auto Scaling', () => {
  const scaling = { min: 2, max: 20 };

  test('a resize raises the minimum, so a policy cannot undo it, and both minimum and count come back', async () => {
    const { service, scalable, target } = setUp({ scaling });
    const change = stored(await target.planResize(12));
    await target.apply(change);
    scalable.policyAsksFor(3);
    expect([scalable.min, service.desired]).toEqual([12, 12]);
    const fewer = await target.planResize(6, change);
    await target.apply(fewer);
    expect([scalable.min, service.desired]).toEqual([6, 6]);
    await target.revert(fewer);
    expect([scalable.min, scalable.max, service.desired]).toEqual([2, 20, 4]);
  });

  test('tasks that a policy added are left to it', async () => {
    const { service, scalable, target } = setUp({ scaling });
    const change = await target.planResize(12);
    await target.apply(change);
    scalable.policyAsksFor(15);
    expect(isSet(await target.view(), change.to)).toBe(true);
    expect([await target.revert(change), scalable.min, service.desired]).toEqual(['done', 2, 15]);
  });

  test('a service that someone set to zero is not revived by giving the minimum back', async () => {
    const { service, scalable, target } = setUp({ scaling });
    const change = await target.planResize(12);
    await target.apply(change);
    service.setDesired(0);
    expect([await target.revert(change), service.desired]).toEqual(['pending', 0]);
    service.setDesired(5);
    expect([await target.revert(change), scalable.min, service.desired]).toEqual(['done', 2, 5]);
  });

  test("a stop suspends it first, and puts back the user's own suspensions", async () => {
    const { service, scalable, target } = setUp({ scaling });
    scalable.suspended.DynamicScalingInSuspended = true;
    const change = stored(await target.planStop());
    await target.apply(change);
    scalable.policyAsksFor(10);
    expect(service.desired).toBe(0);
    await target.revert(change);
    expect(writes()).toEqual(['RegisterScalableTarget', 'UpdateService', 'UpdateService', 'RegisterScalableTarget']);
    expect([service.desired, scalable.min]).toEqual([4, 2]);
    expect(scalable.suspended).toEqual({ ...RUNNING, DynamicScalingInSuspended: true });
  });

  test.each([0, 1, 2, 3].flatMap((write) => [[write, 'lose-request'] as const, [write, 'lose-reply'] as const]))(
    'a stop comes wholly back when write %i meets %s',
    async (write, effect) => {
      const { service, scalable, target } = setUp({ scaling });
      const change = await target.planStop();
      const fault = aws.inject({
        effect,
        when: ({ operation }) => !operation.startsWith('Describe') && writes().length > write,
      });
      await target.apply(change).catch(() => {});
      await target.revert(change).catch(() => target.revert(change));
      expect(fault.hits).toHaveLength(1);
      expect([service.desired, scalable.min, scalable.suspended]).toEqual([4, 2, RUNNING]);
    },
  );

  test('a stop yields to a policy that acted just before it was suspended', async () => {
    const { service, scalable, target } = setUp({ scaling });
    const change = await target.planStop();
    aws.inject({ operation: 'RegisterScalableTarget', before: () => scalable.policyAsksFor(7) });
    expect(await target.apply(change)).toBe('yielded');
    await target.revert(change);
    expect([service.desired, scalable.min, scalable.suspended]).toEqual([7, 2, RUNNING]);
  });

  test('a scalable target that was deregistered meanwhile is not created again', async () => {
    const { service, target } = setUp({ scaling });
    const change = await target.planStop();
    await target.apply(change);
    aws.autoScaling.targets.clear();
    await target.revert(change);
    expect([service.desired, aws.autoScaling.targets.size]).toEqual([4, 0]);
  });

  test('one that was registered after the plan is not fought', async () => {
    const { service, target } = setUp();
    const change = await target.planResize(12);
    aws.autoScaling.addTarget(service, scaling);
    expect([await target.apply(change), writes()]).toEqual(['yielded', []]);
  });

  test('a standby goes back to zero, minimum and all', async () => {
    const { service, scalable, target } = setUp({ desired: 0, scaling: { min: 0, max: 5 } });
    const change = await target.planStart(3);
    await target.apply(change);
    expect([scalable.min, service.desired]).toEqual([3, 3]);
    await target.revert(change);
    expect([scalable.min, service.desired]).toEqual([0, 0]);
  });
});

describe('what it cannot do is refused before anything changes', () => {
  const undeclared = { scaling: { min: 2, max: 20 }, declared: false };
  test.each([
    ['resizing a daemon', { daemon: true }, 'planResize', 'target-cannot', 'daemon service'],
    ['stopping a daemon', { daemon: true }, 'planStop', 'target-cannot', 'daemon service'],
    ['restarting under CodeDeploy', { controller: 'CODE_DEPLOY' }, 'planRestart', 'target-cannot', 'CODE_DEPLOY'],
    ['resizing under undeclared scaling', undeclared, 'planResize', 'target-cannot', 'autoScaling: true'],
    ['stopping under undeclared scaling', undeclared, 'planStop', 'target-cannot', 'autoScaling: true'],
    ['passing the maximum', { scaling: { min: 2, max: 10 } }, 'planResize', 'target-cannot', 'maximum of 10'],
    ['resizing from zero', { desired: 0 }, 'planResize', 'target-at-zero', 'is stopped'],
    ['restarting blue/green', { strategy: 'BLUE_GREEN' }, 'planRestart', 'target-cannot', 'BLUE_GREEN'],
    ['restarting in linear steps', { strategy: 'LINEAR' }, 'planRestart', 'target-cannot', 'LINEAR'],
    ['restarting with a canary', { strategy: 'CANARY' }, 'planRestart', 'target-cannot', 'Use the ROLLING strategy'],
    ['restarting into a pause', { lifecycleHooks: [{ targetType: 'PAUSE' }] }, 'planRestart', 'target-cannot', 'hook'],
    ['restarting with no room', { maximumPercent: 120 }, 'planRestart', 'target-cannot', 'neither stop a task nor'],
    ['a service that is not there', { service: 'other' }, 'planStop', 'target-missing', 'apps/billing does not exist'],
    ['a cluster that is not there', { cluster: 'other' }, 'planStop', 'target-missing', 'does not exist'],
  ] as const)('%s', async (_, options, plan, reason, words) => {
    const { target } = setUp(options);
    await expect(target[plan](12)).rejects.toMatchObject({ reason, message: expect.stringContaining(words) });
    expect(writes()).toEqual([]);
  });

  test.each(['ECS', 'CODE_DEPLOY'] as const)('anything during a deployment by %s', async (controller) => {
    const { service, target } = setUp({ controller });
    service.holdRollout = true;
    service.deploy();
    await expect(target.planResize(12)).rejects.toMatchObject({ reason: 'target-deploying' });
  });
});

test.each([
  [{ maximumPercent: 125 }],
  [{ maximumPercent: 100, minimumHealthyPercent: 75 }],
  [{ reachedBy: 'loadBalancer' }],
] as const)('a rolling service with %j is restarted', async (options) => {
  const { service, target } = setUp(options);
  await target.restart(await target.planRestart());
  await waitFor('the deployment to complete', () => !service.deploying);
  expect(service.restarts).toBe(1);
});

describe('a service that takes requests', () => {
  test.each([
    [{ reachedBy: 'loadBalancer' }, 'a load balancer'],
    [{ reachedBy: 'loadBalancer', controller: 'EXTERNAL' }, 'a load balancer'],
    [{ reachedBy: 'express' }, 'a load balancer'],
    [{ reachedBy: 'lattice' }, 'VPC Lattice'],
    [{ reachedBy: 'serviceConnect' }, 'Service Connect'],
  ] as const)('with %j is resized, but not stopped', async (options, through) => {
    const { target } = setUp(options);
    const message = expect.stringMatching(`through ${through}, .*stopBehindLoadBalancer: true`);
    await expect(target.planStop()).rejects.toMatchObject({ reason: 'target-cannot', message });
    expect((await target.view()).cannot).toMatchObject({ stop: message });
    expect((await target.planResize(6)).to).toEqual({ tasks: 6 });
    expect(writes()).toEqual([]);
  });

  test('is stopped if its target says that it may be', async () => {
    const { service, target } = setUp({ reachedBy: 'loadBalancer', mayStop: true });
    expect([await target.apply(await target.planStop()), service.desired]).toEqual(['done', 0]);
  });

  test('can be a standby', async () => {
    const { service, target } = setUp({ reachedBy: 'loadBalancer', desired: 0 });
    const change = await target.planStart(2);
    expect([await target.apply(change), service.desired]).toEqual(['done', 2]);
    expect([await target.revert(change), service.desired]).toEqual(['done', 0]);
  });
});

describe('a failed deployment', () => {
  const sampled = async () => {
    const config = { type: 'ecs', cluster: 'apps', service: 'billing', autoScaling: false } as const;
    return (await readServices([config], targetClients(aws.clientConfig))[0])[0][1];
  };

  test.each(['alone', 'beside an older one'])('%s refuses every action, and is not under way', async (where) => {
    const { service, target } = setUp();
    if (where !== 'alone') service.deploy();
    service.failDeployment();
    const message = expect.stringMatching(`${service.primary.id} has failed .*tasks failed to start.*roll back`);
    const abilities = ['run', 'scale', 'restart', 'evict', 'stop', 'start'];
    expect((await target.view()).cannot).toEqual(Object.fromEntries(abilities.map((ability) => [ability, message])));
    for (const plan of ['planResize', 'planStop', 'planStart', 'planRestart']) {
      await expect(target[plan](6)).rejects.toMatchObject({ reason: 'target-cannot', message });
    }
    expect(await sampled()).toMatchObject({ deploying: false, failedDeployment: service.primary.id });
    expect(writes()).toEqual([]);
  });

  test('is a deployment under way while ECS rolls it back, and nothing afterwards', async () => {
    const { service, target } = setUp();
    service.holdRollout = true;
    service.deploy();
    service.failDeployment({ rollBack: true });
    await expect(target.planStop()).rejects.toMatchObject({ reason: 'target-deploying' });
    expect(await sampled()).toEqual({ desired: 4, running: expect.any(Number), deploying: true });
    service.holdRollout = false;
    await waitFor('the rollback', () => !service.deploying);
    expect((await target.view()).cannot).toEqual({});
  });

  test('keeps a stop that was planned before it from being made', async () => {
    const { service, target } = setUp();
    const change = await target.planStop();
    service.failDeployment();
    expect([await target.apply(change), writes()]).toEqual(['yielded', []]);
  });

  test.each(['planStop', 'planResize'])('does not keep the count from going back after %s', async (plan) => {
    const { service, target } = setUp();
    const change = await target[plan](12);
    await target.apply(change);
    service.failDeployment();
    expect([await target.revert(change), service.desired]).toEqual(['done', 4]);
  });
});

describe('while Application Auto Scaling does not answer', () => {
  const outage = (times = Infinity) => aws.inject({ operation: 'DescribeScalableTargets', effect: 'throttle', times });

  test.each(['planStop', 'planResize'])(
    'a plain service gets its count back after %s, without asking it',
    async (plan) => {
      const { service, target } = setUp();
      const change = await target[plan](12);
      await target.apply(change);
      const fault = outage();
      expect(isSet(await target.view(change), change.to)).toBe(true);
      expect([await target.revert(change), service.desired, fault.hits]).toEqual(['done', 4, []]);
    },
  );

  test('a service that it manages is started at once, and gets its scaling back at a later try', async () => {
    const { service, scalable, target } = setUp({ scaling: { min: 2, max: 20 } });
    const change = await target.planStop();
    await target.apply(change);
    outage(1);
    await expect(target.revert(change)).rejects.toThrow();
    expect([service.desired, scalable.min]).toEqual([4, 0]);
    expect([await target.revert(change), service.desired]).toEqual(['done', 4]);
    expect([scalable.min, scalable.suspended]).toEqual([2, RUNNING]);
  });
});
