// One broker and one deployment for the whole file, with the scenarios running side by side on groups of their own.

import { once } from 'node:events';
import { type AddressInfo, connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';
import { watchdogAlarmName } from '../../functions/notify/watchdog';
import { ConsumerTasks } from '../harness/aws/consumer-tasks';
import type { EcsService } from '../harness/aws/ecs-service';
import { type LocalAws, startLocalAws } from '../harness/aws/local-aws';
import { deniedCalls, expectCallsAllowed, unusedWrites } from '../harness/aws/permissions';
import type { Stack } from '../harness/aws/stack';
import { type LocalKafka, startKafka } from '../harness/kafka/broker';
import { type Producer, startProducer } from '../harness/kafka/producer';
import { LOOPBACK } from '../harness/ports';
import { waitFor } from '../harness/wait';
import { playBoth } from './incidents';
import { closeShop, latestStatuses, openShop, type Shop, shopConfig, USUAL_TASKS } from './shop';

jest.setTimeout(600_000);
const PATIENCE = { timeoutMs: 300_000, everyMs: 1000 };

let kafka: LocalKafka;
let aws: LocalAws;
let stack: Stack;
let shop: Shop;
/** Hopelessly behind on refunds. Its rule allows a skip, but of another topic. */
let accounts: { service: EcsService; tasks: ConsumerTasks; producer: Producer };
let reachable = false;
/** The bootstrap address of the cluster `remote`: a way to the broker that is cut at first. */
const link = createServer((socket) => {
  if (!reachable) return void socket.resetAndDestroy();
  pipeline(socket, connect(Number(kafka.bootstrap.split(':')[1]), LOOPBACK), socket, () => {});
});

beforeAll(async () => {
  [kafka, aws] = await Promise.all([startKafka(), startLocalAws(), once(link.listen(0, LOOPBACK), 'listening')]);
  const { bootstrap } = kafka;
  const workloads = await openShop(kafka, aws);

  await kafka.createTopic('refunds', { partitions: 1 });
  const tasks = new ConsumerTasks({ bootstrap, group: 'accounts', topics: ['refunds'], perRecordMs: 100 });
  const service = aws.ecs.addService({ cluster: 'shop', service: 'accounts', desired: 1, start: tasks.start });
  accounts = { service, tasks, producer: await startProducer({ bootstrap, topic: 'refunds', rate: 40 }) };

  const { clusters, groups, ...rest } = shopConfig(bootstrap);
  stack = await aws.deploy({
    ...rest,
    // The scenarios begin together, and have nothing to do with each other.
    channels: { default: { grouping: false } },
    clusters: {
      ...clusters,
      minutely: { bootstrap, sampleEvery: '1m' },
      remote: { bootstrap: `${LOOPBACK}:${(link.address() as AddressInfo).port}` },
    },
    groups: [
      ...groups,
      {
        match: 'accounts',
        cluster: 'main',
        growth: 500,
        window: '50s',
        mode: 'auto',
        target: { ecs: { cluster: 'shop', service: 'accounts' } },
        actions: { skip: { dropTolerant: ['clicks'], whenOlderThan: '5s' } },
      },
      { match: 'checkout', cluster: 'minutely' },
      { match: 'billing', cluster: 'remote', window: '50s', growth: '1M' },
    ],
  });
  shop = { ...workloads, stack };
  await stack.fireSchedules();
});

afterAll(async () => {
  link.close();
  await Promise.all([shop && closeShop(shop), accounts?.producer.kill(), aws?.stop(), kafka?.stop()]);
});

const lagMetrics = (cluster) =>
  aws.metrics.all.filter(
    ({ name, dimensions }) => dimensions.Cluster === cluster && ['Lag', 'LagGrowth', 'TimeLag'].includes(name),
  );

function expectAccountsUntouched() {
  expect(accounts.service.history).toHaveLength(1);
  const offsets = accounts.tasks.processed.list().map(({ offset }) => Number(offset));
  expect(offsets.length).toBeGreaterThan(0);
  expect(offsets).toEqual(offsets.map((_, index) => index));
}

describe('side by side', () => {
  test.concurrent('a surge is scaled out and its tasks given back, and a flood is skipped', async () => {
    await playBoth(shop);

    const counts = (group) => shop.groups[group].service.history.map(({ desired }) => desired);
    expect(counts('billing').at(-1)).toBe(USUAL_TASKS);
    expect(counts('billing').length).toBeLessThanOrEqual(5);
    expect(counts('checkout')).toEqual([USUAL_TASKS, 0, USUAL_TASKS]);
    const alarmTopic = aws.published.filter(({ topicArn }) => topicArn === stack.deployment.alarmTopicArn);
    expect(alarmTopic.map(({ message }) => JSON.parse(message).AlarmName)).toEqual(
      expect.arrayContaining(['billing', 'checkout'].map((group) => stack.alarmName(group, 'LagGrowth'))),
    );
  });

  test.concurrent('the one-minute schedule fires by itself', async () => {
    const samples = () => aws.metrics.read('Severity', { Cluster: 'minutely', Group: 'checkout' });
    await waitFor('three samples', () => samples().length >= 3, PATIENCE);

    const byHand = aws.calls.filter(({ input }) => input.Payload?.includes('"minutely"'));
    expect(byHand).toHaveLength(1);
    const [, second, third] = samples();
    expect(Math.round((third.time - second.time) / 60_000)).toBe(1);
  });

  test.concurrent('an unreachable broker raises the watchdog alarm, and no lag is published until it is back', async () => {
    const blind = watchdogAlarmName('lagwarden', 'Blind/remote');
    const page = await waitFor('the watchdog', () => stack.watchdogPages().at(0), PATIENCE);
    expect(page.publisher).toBe('cloudwatch');
    expect(JSON.parse(page.message)).toMatchObject({ AlarmName: blind, NewStateValue: 'ALARM' });
    expect(lagMetrics('remote')).toEqual([]);
    expect(aws.alarms.state('lagwarden/remote/billing/Severity')).toBe('INSUFFICIENT_DATA');

    reachable = true;
    const recovery = await waitFor('the all-clear', () => stack.watchdogPages().at(1), PATIENCE);
    expect(JSON.parse(recovery.message)).toMatchObject({ AlarmName: blind, NewStateValue: 'OK' });
    await waitFor('lag to be published', () => lagMetrics('remote').length);
  });

  test.concurrent('a topic that is not drop-tolerant is not skipped, by the policy or by hand', async () => {
    await waitFor('a page', () => stack.pages().some(({ subject }) => subject.includes('accounts')), PATIENCE);
    const refusal = { status: 'refused', sentence: expect.stringMatching(/drop-tolerant/i) };

    const payload = { cluster: 'main', group: 'accounts', action: 'skip', execute: true };
    expect(await stack.invoke('remediator', payload)).toMatchObject(refusal);

    const words = ['remediate', '--cluster', 'main', '--group', 'accounts', '--action', 'skip', '--execute', '--json'];
    const { code, stdout } = await stack.cli(words);
    expect(JSON.parse(stdout)).toMatchObject(refusal);
    expect(code).toBe(1);
    expectAccountsUntouched();
  });

  const skip = { cluster: 'main', group: 'accounts', action: 'skip', execute: true };
  test.concurrent.each([
    [{ ...skip, topics: ['refunds'] }, /topics/],
    [{ ...skip, force: true }, /force/],
    [{ ...skip, action: 'skipp' }, /action.*skipp.*skip/s],
    [{ ...skip, action: 'scale', tasks: -1 }, /tasks.*-1/s],
    [{ ...skip, cluster: 'mian' }, /cluster.*mian.*main/s],
    [{ ...skip, group: undefined }, /group/],
    ['skip accounts', /group/],
  ])('the payload %j is explained and changes nothing', async (payload, sentence) => {
    await waitFor('accounts to be reading', () => accounts.tasks.processed.size > 0);
    const reply = await stack.invoke('remediator', payload);
    expect(reply).toMatchObject({ status: 'invalid', sentence: expect.stringMatching(sentence) });
    expectAccountsUntouched();
  });
});

describe('after all that', () => {
  test('nothing else went wrong: no function failed, AWS refused no call, and accounts was left alone', () => {
    expect(aws.metrics.all.filter(({ name, value }) => name === 'Errors' && value > 0)).toEqual([]);
    expect(aws.calls.filter(({ caller, error }) => caller && error)).toEqual([]);
    expect(stack.watchdogPages()).toHaveLength(2);
    expectAccountsUntouched();
  });

  test.each(['billing', 'checkout'])(
    'people were paged at most once about %s, and heard of the close',
    async (group) => {
      const labels = () =>
        stack
          .pages()
          .flatMap(({ subject }) => (subject.includes(`main/${group}`) ? subject.slice(0, subject.indexOf(' ')) : []));
      await waitFor('the closing message', () => labels().includes('[CLOSED]'), PATIENCE);
      expect(labels().filter((label) => label === '[PAGE]').length).toBeLessThanOrEqual(1);
      expect(labels().filter((label) => label === '[CLOSED]')).toHaveLength(1);
    },
  );

  test('a broker that goes away leaves a backlog unknown, not zero, and its alarm on', async () => {
    await kafka.stop();
    const stopped = Date.now();
    const status = await waitFor(
      'a sample without the broker',
      async () => (await latestStatuses(stack)).find(({ group, time }) => group === 'accounts' && time > stopped),
      PATIENCE,
    );
    expect(status).toMatchObject({ lag: null, severity: 1 });
    const severity = () => aws.metrics.read('Severity', { Cluster: 'main', Group: 'accounts' }).at(-1);
    await waitFor("that sample's metrics", () => severity().time > stopped);
    expect(severity().value).toBe(1);
    expect(lagMetrics('main').filter(({ time }) => time > stopped)).toEqual([]);
  });

  test("every call was allowed by its function's policies", () => expectCallsAllowed(aws));

  test('every permission to write was used, but for two whose occasion did not arise', async () => {
    const unused = (role) => unusedWrites(aws, stack.functionName(role));
    // The rule for accounts allows a skip, which never came about.
    expect(await unused('remediator')).toEqual([expect.stringMatching(/^ecs:UpdateService on .*shop\/accounts$/)]);
    expect(await unused('widget')).toEqual([]);
    // It deletes only what a removed shard has left.
    expect(await unused('sampler')).toEqual([expect.stringMatching(/^dynamodb:DeleteItem on /)]);
  });

  test.each([
    ['UpdateService', 'remediator', { service: 'another' }, /remediator: ecs:UpdateService on .*shop\/another$/],
    ['UpdateService', 'sampler', {}, /sampler: ecs:UpdateService/],
    ['PutMetricData', 'sampler', { Namespace: 'Another' }, /sampler: cloudwatch:PutMetricData/],
    ['PutItem', 'sampler', { Item: { pk: { S: 'ledger' } } }, /sampler: dynamodb:PutItem .* ledger$/],
    ['Publish', 'sampler', {}, /sampler: sns:Publish/],
  ] as const)('the check would catch %s by the %s with %j', async (operation, role, change, finding) => {
    const real = aws.calls.findLast((call) => call.caller && call.operation === operation);
    const forged = { ...real, caller: stack.functionName(role), input: { ...real.input, ...change } };
    const denied = await deniedCalls({ calls: [forged], published: [], policies: aws.policies });
    expect(denied[0]).toMatch(finding);
  });

  test('the check would catch a key or a topic that CloudWatch may not use', async () => {
    const withoutCloudWatch = (policy) => JSON.parse(JSON.stringify(policy).replaceAll('cloudwatch.', 'events.'));
    const policies = aws.policies.map((each) => ({
      ...each,
      topics: new Map([...each.topics].map(([arn, topic]) => [arn, withoutCloudWatch(topic)])),
    }));
    const denied = (await deniedCalls({ calls: [], published: aws.published, policies })).join('\n');
    expect(denied).toMatch(/cloudwatch.amazonaws.com: sns:Publish/);
    expect(denied).toMatch(/cloudwatch.amazonaws.com: kms:GenerateDataKey/);
  });
});
