// The first release is deployed and put to work, and today's code is deployed over it with the same configuration.
// The tests run in order. They use the command line and AWS's APIs, and import no source, so that any of it may move.

import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { brotliDecompressSync } from 'node:zlib';
import { CloudFormationClient, DescribeStackResourcesCommand } from '@aws-sdk/client-cloudformation';
import { DynamoDBClient, GetItemCommand } from '@aws-sdk/client-dynamodb';
import { ConsumerTasks } from '../harness/aws/consumer-tasks';
import type { EcsService } from '../harness/aws/ecs-service';
import { type LocalAws, startLocalAws } from '../harness/aws/local-aws';
import { expectCallsAllowed } from '../harness/aws/permissions';
import type { Stack } from '../harness/aws/stack';
import { PROJECT_ROOT } from '../harness/cache';
import { run } from '../harness/child';
import { scratchFolder } from '../harness/cleanup';
import { type LocalKafka, startKafka } from '../harness/kafka/broker';
import { type Producer, startProducer } from '../harness/kafka/producer';
import { waitFor } from '../harness/wait';
import { firstRelease } from './first-release';

jest.setTimeout(1_500_000);
const PATIENCE = { timeoutMs: 420_000, everyMs: 5000 };
const WINDOW_MS = 50_000;
const PARTITIONS = [0, 1];
const KEPT_TYPES = ['AWS::DynamoDB::Table', 'AWS::KMS::Key', 'AWS::SNS::Topic', 'AWS::CloudWatch::Alarm'];

let kafka: LocalKafka;
let aws: LocalAws;
let stack: Stack;
/** The folder of the release that is deployed. Its own command line is the one that is run. */
let release: string;
let producer: Producer;
/** `billing` borrows tasks, `clicks` is skipped, and `search` is paused. `retired` has no consumers, and an incident. */
const groups: Record<string, { tasks: ConsumerTasks; service: EcsService }> = {};
const configFile = join(scratchFolder('upgrade'), 'lagwarden.json');
let before: { resources; rules; incident: string; pages; pause; skip; history };

async function deploy(folder: string) {
  stack = await aws.deployApp({ cwd: folder, args: ['--context', `config=${configFile}`] });
  release = folder;
}

async function lagwarden(...args: string[]) {
  const argv = [join(release, 'dist/cli/main.js'), ...args, '--stack', stack.name, '--json'];
  return JSON.parse((await run(process.execPath, argv, { env: aws.env, mayFail: true })).stdout);
}

/** Asks until the samples allow it. */
function carryOut(...args: string[]) {
  const attempt = async () => {
    const reply = await lagwarden(...args, '--execute');
    if (reply.status !== 'done' && reply.status !== 'under-way') throw new Error(JSON.stringify(reply));
    return reply;
  };
  return waitFor(args.join(' '), attempt, PATIENCE);
}

function outcomeOf({ action }, group: string) {
  const outcome = async () => (await history(group)).find((entry) => entry.action === action && entry.outcome);
  return waitFor(`the end of ${action}`, outcome, PATIENCE);
}

const history = async (group: string) => (await lagwarden('history', '--group', group, '--limit', '1000')).entries;
const statusOf = async (group: string) => (await lagwarden('status', '--group', group)).groups[0];
const messages = (channel: string) => stack.pages(channel).map(({ message }) => JSON.parse(message));
const pagesOf = (group: string) => messages('default').filter((page) => page.group === group);

/** Until the sampler has run for a window, and the remediator has looked at what it found. */
async function aWindowOfSamples() {
  const until = Date.now() + WINDOW_MS;
  const sampled = async () => Date.parse((await lagwarden('status')).clusters[0].sampledAt) > until;
  await waitFor('a window of samples', sampled, PATIENCE);
  await stack.tick();
}

/** The emulator gives a replaced resource the same name where it has one, so the logical ids are compared too. */
async function keptResources(StackName = stack.name) {
  const client = new CloudFormationClient(aws.clientConfig);
  const { StackResources } = await client.send(new DescribeStackResourcesCommand({ StackName }));
  client.destroy();
  const found = [];
  for (const { ResourceType: type, LogicalResourceId: id, PhysicalResourceId: physical } of StackResources) {
    if (type === 'AWS::CloudFormation::Stack') found.push(...(await keptResources(physical)));
    else if (KEPT_TYPES.includes(type)) found.push({ type, id, physical });
  }
  return found;
}

/** As the table holds them, with nothing filled in by a reader. */
async function storedRules() {
  const client = new DynamoDBClient(aws.clientConfig);
  const Key = { pk: { S: 'deployment' }, sk: { S: 'current' } };
  const { Item } = await client.send(new GetItemCommand({ TableName: stack.deployment.tableName, Key }));
  client.destroy();
  return JSON.parse(brotliDecompressSync(Item.body.B).toString()).deployment.config.groups;
}

/** Every group starts with a commit on every partition, and reads more slowly than records arrive. */
async function startWorkloads() {
  const { bootstrap } = kafka;
  await kafka.createTopic('events', { partitions: PARTITIONS.length });
  const partitions = PARTITIONS.map((partition) => ({ partition, offset: '0' }));
  for (const groupId of ['billing', 'clicks', 'search', 'retired']) {
    await kafka.withAdmin((admin) =>
      waitFor('the first commits', () => admin.setOffsets({ groupId, topic: 'events', partitions }).then(() => true)),
    );
  }
  for (const group of ['billing', 'clicks', 'search']) {
    const tasks = new ConsumerTasks({ bootstrap, group, topics: ['events'], perRecordMs: 300 });
    const service = aws.ecs.addService({ cluster: 'apps', service: group, desired: 1, start: tasks.start });
    groups[group] = { tasks, service };
  }
  producer = await startProducer({ bootstrap, topic: 'events', rate: 10 });
}

function writeConfig() {
  const watched = (match: string) => ({ match, window: `${WINDOW_MS}ms`, growth: 100, notify: ['default', 'pager'] });
  const acting = (match: string, mode: string, actions: object) => ({
    ...watched(match),
    mode,
    target: { ecs: { cluster: 'apps', service: match } },
    actions,
    timeouts: { settle: '1s' },
  });
  const config = {
    name: 'upgraded',
    sampleEvery: '10s',
    clusters: { main: { bootstrap: kafka.bootstrap } },
    channels: { default: { format: 'json' }, pager: { format: 'pagerduty' } },
    groups: [
      acting('billing', 'manual', { scale: { maxTasks: 2 } }),
      acting('clicks', 'manual', { skip: { dropTolerant: ['events'], whenOlderThan: '1h' } }),
      acting('search', 'auto', { scale: { maxTasks: 2 } }),
      { ...watched('retired'), maxTimeLag: '20s' },
    ],
  };
  writeFileSync(configFile, JSON.stringify(config));
}

beforeAll(async () => {
  const first = await firstRelease();
  [kafka, aws] = await Promise.all([startKafka(), startLocalAws()]);
  writeConfig();
  await deploy(first);
  const { paused: pause } = await lagwarden('pause', '--group', 'search', '--for', '2h', '--reason', 'migration');
  await startWorkloads();
  await stack.fireSchedules();

  const opened = (group: string) => pagesOf(group).find(({ kind }) => kind === 'opened');
  await waitFor('a page for each group', () => ['billing', 'clicks', 'search', 'retired'].every(opened), PATIENCE);
  const [scale, skip] = await Promise.all([
    carryOut('remediate', '--group', 'billing', '--action', 'scale', '--tasks', '2').then((reply) =>
      outcomeOf(reply, 'billing'),
    ),
    carryOut('remediate', '--group', 'clicks', '--action', 'skip').then((reply) => outcomeOf(reply, 'clicks')),
  ]);
  expect([scale.outcome, skip.outcome]).toEqual(['done', 'done']);
  // By then the first release has said all that it has to say about `retired`.
  await aWindowOfSamples();
  before = {
    resources: await keptResources(),
    rules: await storedRules(),
    incident: opened('retired').incident,
    pages: pagesOf('retired'),
    pause,
    skip,
    history: await history('clicks'),
  };

  await deploy(PROJECT_ROOT);
  await aWindowOfSamples();
});

afterAll(async () => {
  await Promise.all([producer?.kill(), aws?.stop()]);
  await kafka?.stop();
});

test('no table, key, topic or alarm is replaced', async () => {
  expect(new Set(before.resources.map(({ type }) => type))).toEqual(new Set(KEPT_TYPES));
  expect(await keptResources()).toEqual(expect.arrayContaining(before.resources));
});

test("the configuration is stored afresh, with today's defaults", async () => {
  const resets = (rules) => rules.map(({ offsetReset }) => offsetReset);
  expect(resets(before.rules)).toEqual(Array(4).fill(undefined));
  expect(resets(await storedRules())).toEqual(Array(4).fill('latest'));
});

test('an open incident keeps its id, and is not paged again', async () => {
  expect(await statusOf('retired')).toMatchObject({ stale: false, incident: { id: before.incident } });
  expect(pagesOf('retired')).toEqual(before.pages);
  expect(pagesOf('search').filter(({ kind }) => kind === 'opened')).toHaveLength(1);
});

test('the pause holds, and is all that keeps the group from being scaled', async () => {
  const { service } = groups.search;
  expect((await lagwarden('status')).pauses).toEqual([before.pause]);
  expect(
    await lagwarden('remediate', '--group', 'search', '--action', 'scale', '--tasks', '2', '--execute'),
  ).toMatchObject({
    status: 'refused',
    reason: 'paused',
  });
  expect(service.history).toHaveLength(1);

  expect((await lagwarden('resume', '--group', 'search')).ended).toEqual(before.pause);
  await waitFor('the policy to scale', () => service.desired === 2, PATIENCE);
});

test('the borrowed tasks are kept while the backlog lasts, and then go back', async () => {
  const { service, tasks } = groups.billing;
  const loans = async () => (await lagwarden('status', '--group', 'billing')).loans;
  expect([service.desired, await loans()]).toMatchObject([2, [{ kind: 'tasks' }]]);

  await producer.set({ rate: 1 });
  await tasks.set({ perRecordMs: 0 });
  await waitFor('the override to end', async () => (await loans()).length === 0, PATIENCE);
  expect(service.history.map(({ desired }) => desired)).toEqual([1, 2, 1]);
});

test('history and report still tell of the skip, and undo brings its records back', async () => {
  const { skip } = before;
  expect((await history('clicks')).slice(0, before.history.length)).toMatchObject(before.history);
  const file = join(scratchFolder('report'), 'report.html');
  expect((await lagwarden('report', '--incident', skip.incident, '--output', file)).incidents).toEqual([skip.incident]);
  expect(readFileSync(file, 'utf8')).toContain(skip.sentence);

  const { tasks } = groups.clicks;
  await tasks.set({ perRecordMs: 0 });
  const missing = () =>
    producer.sent
      .without(tasks.processed)
      .map((range) => ({ ...range, from: Number(range.from), to: Number(range.to) }));
  const dropped = (range) => missing().some((gap) => gap.partition === range.partition && gap.to === range.to);
  expect(skip.ranges).not.toEqual([]);
  await waitFor('the group to read on past the skipped records', () => skip.ranges.every(dropped), PATIENCE);

  const undone = await outcomeOf(await carryOut('undo', '--group', 'clicks'), 'clicks');
  expect(undone).toMatchObject({ outcome: 'done', plan: { type: 'undo', action: skip.action } });
  await producer.set({ rate: 0 });
  await waitFor('every record to be read', () => missing().length === 0, PATIENCE);
});

test('destroying the stack resolves in PagerDuty what the first release opened there', async () => {
  await stack.destroy();
  const alarms = messages('pager').filter(({ AlarmName }) => AlarmName.endsWith(before.incident));
  expect([alarms[0].NewStateValue, alarms.at(-1).NewStateValue]).toEqual(['ALARM', 'OK']);
  expect(new Set(alarms.map(({ AlarmName }) => AlarmName)).size).toBe(1);
});

test('every call was allowed by the policies of its time', () => expectCallsAllowed(aws));
