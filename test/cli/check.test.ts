import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { App, CfnResource, Stack } from 'aws-cdk-lib';
import { estimateUsage } from '../../cli/commands/check/estimate';
import { monthlyCost } from '../../cli/commands/check/prices';
import { parseConfig } from '../../functions/config/parse';
import { Lagwarden } from '../../infra';
import { blueprint } from '../../infra/blueprint/blueprint';
import { scratchFolder } from '../harness/cleanup';
import { lagwarden, lagwardenJson } from './lagwarden';

const cwd = scratchFolder('check');
const file = join(cwd, 'lagwarden.yaml');
const clusters = { main: { bootstrap: 'kafka:9092', shards: 2 } };
const scaling = {
  match: 'billing',
  target: { ecs: { cluster: 'apps', service: 'billing' } },
  actions: { scale: { maxTasks: 8 } },
};

function check(config, run = lagwardenJson) {
  writeFileSync(file, typeof config === 'string' ? config : JSON.stringify(config));
  return run(['check'], { cwd });
}

test('gives the configuration as it was understood, and exits with 0 despite warnings', async () => {
  const input = { clusters, groups: [{ match: 12, growth: '10k' }] };
  const { code, json } = await check(input);
  expect([code, json.config]).toEqual([0, parseConfig(input)]);
  expect(json.warnings.map(({ key }) => key)).toEqual(['channels.default', 'watchdog']);
});

test('exits with 2 and gives each mistake with its key and line', async () => {
  const { code, json, stderr } = await check(
    'clusters: { main: { bootstrap: a } }\ngroups:\n  - match: a\n    windw: 5m\n    growth: x\n',
  );
  expect([code, stderr]).toEqual([2, expect.stringContaining('lagwarden.yaml, line 4: groups[0].windw')]);
  expect(json.error.problems).toMatchObject([
    { key: 'groups[0].windw', line: 4 },
    { key: 'groups[0].growth', line: 5 },
  ]);
});

test('refuses what is too large to deploy', async () => {
  const { code, stderr } = await check({ clusters, groups: Array.from({ length: 1201 }, (_, match) => ({ match })) });
  expect([code, stderr]).toEqual([2, expect.stringContaining('has 1201 rules')]);
});

test('counts the resources that the construct really creates', async () => {
  const { json } = await check({
    clusters,
    groups: [scaling, { match: '*' }],
    channels: { default: { emails: ['a@example.com'] }, own: { topicArn: 'arn:aws:sns:us-east-1:111122223333:own' } },
    vpc: { id: 'vpc-0a1b2c3d', subnets: ['subnet-0a1b2c3d'] },
  });
  const app = new App({ outdir: join(cwd, 'cdk.out') });
  Lagwarden.fromConfigFile(new Stack(app, 'Stack'), 'Lagwarden', file);
  app.synth();
  const types = app.node
    .findAll()
    .filter(CfnResource.isCfnResource)
    .map(({ cfnResourceType }) => cfnResourceType);
  const plumbing = /Policy$|Permission$|EventInvokeConfig$|CloudFormation::|^Custom::/;
  const counts = Object.fromEntries(
    types.filter((type) => !plumbing.test(type)).map((type) => [type, types.filter((each) => each === type).length]),
  );
  expect(Object.fromEntries(json.resources.map(({ type, count }) => [type, count]))).toEqual(counts);
});

test('shows a write on a target only once its rule may act', async () => {
  const shown = async (mode) => (await check({ clusters, groups: [{ ...scaling, mode }] }, lagwarden)).stdout;
  expect(await shown('observe')).not.toContain('ecs:UpdateService');
  expect(await shown('auto')).toMatch(
    /remediator's role[\s\S]*ecs:UpdateService on arn:.*service\/apps\/billing[\s\S]*About \$\d+\.\d\d a month/,
  );
});

test("shows each rule's limits and whom it wakes, and nothing of the kind for one that ignores", async () => {
  const limits = { maxTimeLag: '10m', minLag: 100, stallAfter: '20m', habits: false, wake: 'never' };
  const groups = [
    { ...scaling, ...limits, actions: { scale: { maxTasks: 8, early: true } } },
    { ...scaling, match: 'test-*', ignore: true },
    { match: '*' },
  ];
  const { stdout } = await check({ clusters, groups }, lagwarden);
  expect(stdout).toMatch(
    /billing .* 10m +minLag 100, stallAfter 20m, no habits +never +observe .*scale \(early, to 8\)/,
  );
  expect(stdout).toMatch(/test-\* +ignored *$/m);
  expect(stdout).toMatch(/ \* .* 10m beyond habit +always +observe/);
});

test("a group's name cannot write to the terminal", async () => {
  const { stdout } = await check({ clusters, groups: [{ match: 'a\x1b]0;title\x07\nb' }] }, lagwarden);
  expect(stdout).toContain('a\\u001b]0;title\\u0007\\nb');
});

describe('cost', () => {
  const usage = (groups, top = {}, groupsPerPattern = 50) => {
    const config = parseConfig({ clusters: { main: { bootstrap: 'a' } }, groups, ...top });
    return estimateUsage(config, blueprint(config), { groupsPerPattern, partitionsPerGroup: 24 });
  };
  const all = [{ match: '*' }];

  test('is the sum of quantities at list prices, with metrics cheaper past ten thousand', () => {
    expect(
      monthlyCost({ metrics: 300, alarms: 100, metricRequests: 43_800, lambdaGigabyteSeconds: 109_500 }).dollars,
    ).toBe(101.9);
    expect(monthlyCost({ metrics: 11_000 }).dollars).toBe(3100);
  });

  test('follows what is named: four metrics and two alarms a rule, however many groups a pattern matches', () => {
    const [one, two] = [usage(all), usage([{ match: 'a' }, ...all])];
    expect([two.metrics - one.metrics, two.alarms - one.alarms]).toEqual([4, 2]);
    expect(usage(all, {}, 1000).metrics).toBe(one.metrics);
  });

  test('is nothing for a rule that ignores', () => {
    expect(usage([{ match: 'test-*', ignore: true, metrics: 'groups' }, ...all])).toEqual(usage(all));
  });

  test('counts the detail that is opted into', () => {
    const extra = (metrics) => usage([{ match: '*', metrics }]).metrics - usage(all).metrics;
    expect([extra('groups'), extra('partitions')]).toEqual([50 * 4, 50 * (4 + 24)]);
  });

  test('sampling within the minute pays for the waits, and for high-resolution alarms', () => {
    const [usual, fast] = [usage(all), usage(all, { sampleEvery: '10s' })];
    expect(fast.lambdaGigabyteSeconds - usual.lambdaGigabyteSeconds).toBeCloseTo(50 * 43_800);
    expect([usual.highResolutionAlarms, fast.highResolutionAlarms]).toEqual([0, 4]);
  });
});
