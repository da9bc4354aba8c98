// What `doctor` says of a target, before any action has met it.

import { parseConfig } from '../../functions/config/parse';
import { checkTargets } from '../../functions/doctor/target-checks';
import { openTarget, targetClients } from '../../functions/targets/drivers';
import { type Gateway, startGateway } from '../harness/aws/gateway';

let aws: Gateway;
beforeEach(async () => {
  aws = await startGateway();
});
afterEach(() => aws.stop());

const ecs = (service: string, more = {}) => ({ ecs: { cluster: 'apps', service, ...more } });
const addService = (options = {}) =>
  aws.ecs.addService({ cluster: 'apps', service: 'billing', desired: 4, ...options });
const scale = { maxTasks: 8 };
const skip = { dropTolerant: ['clicks'], whenOlderThan: '15m' };
const catchUp = { reorderTolerant: ['orders'], standby: { group: 'standby', target: ecs('standby') } };
const parameter = (name: string, restart: boolean) => ({ parameter: name, value: 'on', restart });

async function findings(rule: object): Promise<string[]> {
  const config = parseConfig({
    clusters: { main: { bootstrap: 'kafka:9092' } },
    groups: [{ match: 'billing', mode: 'auto', target: ecs('billing'), ...rule }],
  });
  const clients = targetClients(aws.clientConfig);
  const reach = { target: (target) => openTarget(target, clients), parameters: { get: async () => 'off' } };
  return (await Promise.all(checkTargets(config, reach, Date.now() + 60_000)))
    .flat()
    .filter(({ subject }) => !subject.startsWith('parameter'))
    .map(({ result, message, fix = '' }) => `${result}: ${message} ${fix}`.trim());
}
const matching = (...patterns: RegExp[]) => patterns.map((pattern) => expect.stringMatching(pattern));

test('a load balancer fails the actions that stop the service, and neither the others nor the standby', async () => {
  addService({ reachedBy: 'loadBalancer' });
  addService({ reachedBy: 'loadBalancer', service: 'standby', desired: 0 });
  expect(await findings({ actions: { scale, restart: true, catchUp, skip } })).toEqual(
    matching(/^failed: catchUp cannot work.*load balancer/, /^failed: skip .*stopBehindLoadBalancer: true/, /^ok/),
  );
  expect(await findings({ actions: { scale, restart: true } })).toEqual(matching(/^ok/));
});

test('a stop that is allowed behind a load balancer must outlast the draining', async () => {
  addService({ reachedBy: 'loadBalancer' });
  const rule = { target: ecs('billing', { stopBehindLoadBalancer: true }), actions: { skip } };
  expect(await findings(rule)).toEqual(matching(/^warning: .*300 s.*waits 180 s, so skip .*timeouts.stop to 7m/));
  expect(await findings({ ...rule, timeouts: { stop: '5m' } })).toEqual(matching(/^warning/));
  expect(await findings({ ...rule, timeouts: { stop: '7m' } })).toEqual(matching(/^ok/));
  expect(await findings({ ...rule, actions: { scale } })).toEqual(matching(/^ok/));
});

test('a name in Cloud Map is a warning, until the target says that it may be stopped', async () => {
  addService({ reachedBy: 'cloudMap' });
  expect(await findings({ actions: { skip } })).toEqual(matching(/^warning: It is listed in Cloud Map/));
  const target = ecs('billing', { stopBehindLoadBalancer: true });
  expect(await findings({ target, actions: { skip } })).toEqual(matching(/^ok/));
});

test('a blue/green strategy fails whatever restarts the tasks', async () => {
  addService({ strategy: 'BLUE_GREEN' });
  const actions = { scale, restart: true, boost: parameter('/a', true), degrade: parameter('/b', false), skip };
  expect(await findings({ actions })).toEqual(
    matching(/^failed: restart cannot work.*BLUE_GREEN/, /^failed: boost cannot work.*BLUE_GREEN/),
  );
});

test('a failed deployment is named, on the target and on the standby', async () => {
  const services = [addService(), addService({ service: 'standby', desired: 0 })];
  for (const service of services) service.failDeployment();
  const [main, standby] = services.map(({ primary }) => primary.id);
  expect(await findings({ actions: { boost: parameter('/a', false), catchUp } })).toEqual(
    matching(
      new RegExp(`^failed: boost cannot work.*${main} has failed`),
      new RegExp(`^failed: catchUp cannot work.*${main} has failed`),
      new RegExp(`^failed: It cannot be a standby.*${standby} has failed`),
    ),
  );
  expect(await findings({ mode: 'observe' })).toEqual(matching(new RegExp(`^ok: .*${main} has failed`)));
});

test("a mapping's minimum is not given as the number of pollers that run", async () => {
  const { uuid } = aws.addMapping({ group: 'billing', topic: 'orders', pollers: { min: 2, max: 20 } });
  expect(await findings({ target: { eventSourceMapping: { uuid } }, actions: { scale } })).toEqual([
    'ok: It is enabled, and Lambda runs at least 2 pollers.',
  ]);
});

test('a mapping that runs another group is named, as a target and as a standby', async () => {
  const mapping = (group: string) => ({
    eventSourceMapping: { uuid: aws.addMapping({ group, topic: 'orders', enabled: group === 'payroll' }).uuid },
  });
  const standby = { group: 'standby', target: mapping('spare') };
  const rule = { target: mapping('payroll'), actions: { catchUp: { ...catchUp, standby } } };
  expect(await findings(rule)).toEqual(
    matching(/^failed: It runs the group payroll,/, /^failed: It runs the group spare, and not the standby/),
  );
  const corrected = { catchUp: { ...catchUp, standby: { ...standby, group: 'spare' } } };
  expect(await findings({ ...rule, match: 'payroll', actions: corrected })).toEqual(matching(/^ok/, /^ok/));
});
