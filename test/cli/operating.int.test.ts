// An operator's night, command by command: one real broker, one deployed stack, and the tests in order.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { CloudFormationClient, CreateStackCommand } from '@aws-sdk/client-cloudformation';
import { estimateUsage } from '../../cli/commands/check/estimate';
import { LOCATOR_DESCRIPTION } from '../../functions/model/deployment';
import { readPauses } from '../../functions/store/controls';
import { readIncident } from '../../functions/store/incidents';
import { readStatuses } from '../../functions/store/statuses';
import { shellCommand } from '../../functions/wording/quoting';
import { blueprint } from '../../infra/blueprint/blueprint';
import { ConsumerTasks } from '../harness/aws/consumer-tasks';
import type { EcsService } from '../harness/aws/ecs-service';
import { type LocalAws, startLocalAws } from '../harness/aws/local-aws';
import type { Stack } from '../harness/aws/stack';
import { run } from '../harness/child';
import { scratchFolder } from '../harness/cleanup';
import { type LocalKafka, startKafka } from '../harness/kafka/broker';
import { type Producer, startProducer } from '../harness/kafka/producer';
import { waitFor } from '../harness/wait';
import { LAGWARDEN, lagwarden, lagwardenJson } from './lagwarden';

jest.setTimeout(600_000);
const PATIENCE = { timeoutMs: 300_000, everyMs: 1000 };

/** Every command that is printed for pasting has to survive this name. */
const GROUP = `it's $(echo) "größe"`;

let kafka: LocalKafka;
let aws: LocalAws;
let stack: Stack;
let tasks: ConsumerTasks;
let service: EcsService;
let producer: Producer;

const text = (...args: string[]) => lagwarden(args, { env: aws.env });
const json = (...args: string[]) => lagwardenJson(args, { env: aws.env });

/** Runs the last command that an output offers, as a shell would once it is pasted. */
function paste({ stdout }) {
  const command = stdout.match(/^ +lagwarden .*$/gm).at(-1);
  const script = `lagwarden() { ${shellCommand([process.execPath, LAGWARDEN])} "$@"; }\n${command}`;
  return run('sh', ['-c', script], { env: aws.env, mayFail: true });
}

async function statusOf(group: string) {
  return (await readStatuses(stack.table)).flatMap(({ groups }) => groups).find((status) => status.group === group);
}

/** Until the sampler has seen the group at rest again, after whatever was last done to it. */
async function untilSteady() {
  const since = Date.now();
  await waitFor(
    'the group to be steady',
    async () => {
      const status = await statusOf(GROUP);
      return (
        status.time > since && status.state === 'Stable' && status.members === service.desired && !status.disturbed
      );
    },
    PATIENCE,
  );
}

beforeAll(async () => {
  [kafka, aws] = await Promise.all([startKafka(), startLocalAws()]);
  const { bootstrap } = kafka;
  await kafka.createTopic('clicks', { partitions: 2 });
  tasks = new ConsumerTasks({ bootstrap, group: GROUP, topics: ['clicks'] });
  service = aws.ecs.addService({ cluster: 'apps', service: 'clicks', desired: 1, start: tasks.start });
  producer = await startProducer({ bootstrap, topic: 'clicks', rate: 20 });
  // A group whose consumers are gone for good.
  await kafka.withAdmin((admin) =>
    waitFor('the offsets to be set', async () => {
      const partitions = [0, 1].map((partition) => ({ partition, offset: '0' }));
      await admin.setOffsets({ groupId: 'retired', topic: 'clicks', partitions });
      return true;
    }),
  );
  const window = '50s';
  stack = await aws.deploy({
    name: 'night',
    sampleEvery: '10s',
    clusters: { main: { bootstrap } },
    groups: [
      {
        match: GROUP,
        window,
        mode: 'manual',
        target: { ecs: { cluster: 'apps', service: 'clicks' } },
        actions: { scale: { maxTasks: 2 }, skip: { dropTolerant: ['clicks'], whenOlderThan: '1h' } },
        timeouts: { settle: '1s' },
      },
      { match: 'retired', window, growth: 100, maxTimeLag: '20s' },
      { match: 'batch-*', window },
    ],
  });
  await stack.fireSchedules();
  await waitFor('a first diagnosis', async () => (await statusOf(GROUP)).diagnosis === 'healthy', PATIENCE);
});

afterAll(async () => {
  await Promise.all([producer?.kill(), aws?.stop()]);
  await kafka?.stop();
});

describe('naming things', () => {
  test('the stack is found by its name, or by being the only one', async () => {
    const nothing = { code: 0, stdout: 'Lagwarden holds nothing.\n' };
    expect(await Promise.all([text('restore'), text('restore', '--stack', 'night')])).toMatchObject([nothing, nothing]);
  });

  test.each([
    [['history', '--stack', 'day'], 'No Lagwarden in us-east-1 is named "day". Write --stack night.'],
    [['remediate', '--group', 'retierd'], 'which no rule for the cluster main matches. The nearest rule is "retired".'],
    [['pause', '--reason', 'x', '--cluster', 'mian'], 'No cluster is named "mian". Write --cluster main.'],
  ])('a slip exits with 2: %j', async (args, message) => {
    expect(await text(...args)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  });
});

describe('pause and resume', () => {
  const scale = ['remediate', '--group', GROUP, '--action', 'scale', '--tasks', '2', '--execute'];

  test('a pause refuses an action by hand too, and the command that it prints ends it', async () => {
    const paused = await text('pause', '--group', GROUP, '--for', '2 hours', '--reason', 'failover');
    const [pause] = await readPauses(stack.table, Date.now());
    expect(pause).toMatchObject({
      cluster: 'main',
      group: GROUP,
      reason: 'failover',
      by: expect.stringMatching(/^arn:/),
    });
    expect(Math.round((pause.until - Date.now()) / 3_600_000)).toBe(2);
    expect(await json(...scale)).toMatchObject({ code: 1, json: { status: 'refused', reason: 'paused' } });
    expect(service.desired).toBe(1);
    expect(await paste(paused)).toMatchObject({ code: 0, stdout: expect.stringContaining('Ended the pause') });
    expect(await readPauses(stack.table, Date.now())).toEqual([]);
  });

  test('resuming a group leaves a wider pause in force, and says so', async () => {
    expect((await json('pause', '--reason', 'freeze')).json.paused).toMatchObject({ reason: 'freeze' });
    const unseen = await text('pause', '--group', 'batch-typo', '--reason', 'backfill');
    expect(unseen).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('has not seen a group named "batch-typo"'),
    });
    expect(await json('resume', '--group', 'batch-typo')).toMatchObject({
      code: 1,
      json: { ended: { reason: 'backfill' }, remaining: [{ reason: 'freeze' }] },
    });
    expect(await json('resume')).toMatchObject({ code: 0, json: { ended: { reason: 'freeze' }, remaining: [] } });
    expect(await text('resume')).toMatchObject({ code: 1, stdout: 'There was no such pause.\n' });
  });
});

describe('skip and undo', () => {
  test('there is nothing to undo before a skip', async () => {
    expect(await text('undo', '--group', GROUP)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('nothing to undo'),
    });
  });

  test('a plan changes nothing, the command that it prints skips, and undo brings every record back', async () => {
    await tasks.set({ perRecordMs: 200 });
    // A skip spares partitions that are less than a sample behind.
    await waitFor('an old backlog', async () => (await statusOf(GROUP)).timeLagSeconds > 20, PATIENCE);
    const planned = await text('remediate', '--group', GROUP, '--action', 'skip');
    expect(planned).toMatchObject({ code: 0, stdout: expect.stringContaining('Planned: skip the backlog of clicks') });
    expect(service.history).toHaveLength(1);

    tasks.settings = { ...tasks.settings, perRecordMs: 0 };
    const skipped = await paste(planned);
    expect(skipped).toMatchObject({ code: 0, stdout: expect.stringMatching(/^Done: skip[\s\S]*Offsets: \d+ records/) });
    await untilSteady();
    const { entries } = (await json('history', '--group', GROUP)).json;
    const outcome = entries.findLast(({ kind }) => kind === 'outcome');
    const dropped = entries.findLast(({ ranges }) => ranges).ranges;
    expect(outcome).toMatchObject({
      outcome: 'done',
      plan: { type: 'skip' },
      requestedBy: expect.stringMatching(/^arn:/),
    });
    const missing = () =>
      producer.sent
        .without(tasks.processed)
        .map((range) => ({ ...range, from: Number(range.from), to: Number(range.to) }));
    expect(missing()).toEqual(expect.arrayContaining(dropped));

    expect((await json('undo', '--group', GROUP)).json).toMatchObject({
      status: 'planned',
      plan: { action: outcome.action },
    });
    expect(await paste(skipped)).toMatchObject({ code: 0, stdout: expect.stringMatching(/^Done: undo/) });
    await producer.set({ rate: 0 });
    await waitFor('every record to be read', () => missing().length === 0, PATIENCE);
  });
});

describe("an abandoned group's incident", () => {
  test('is shown by status and by report', async () => {
    const { id } = await waitFor('the incident', async () => (await statusOf('retired')).incident, PATIENCE);
    const file = join(scratchFolder('report'), 'report.html');
    const [status, report] = await Promise.all([text('status'), text('report', '--incident', id, '--output', file)]);
    expect(status).toMatchObject({ code: 1, stdout: expect.stringMatching(/retired.*no-consumers/) });
    expect([report.code, readFileSync(file, 'utf8')]).toEqual([0, expect.stringContaining(id)]);
  });

  test('is ended by close, once', async () => {
    const closed = await json('close', '--group', 'retired', '--reason', 'retired in March');
    expect(closed.code).toBe(0);
    const ending = async () => (await readIncident(stack.table, closed.json.incident)).latest.incident.closed?.ending;
    expect(await waitFor('the close', ending, PATIENCE)).toBe('closed');
    const again = await text('close', '--group', 'retired', '--reason', 'again');
    expect(again).toMatchObject({ code: 1, stderr: expect.stringContaining('has no open incident') });
  });
});

test("check's estimate counts the metrics that are really published", async () => {
  const { config } = stack.deployment;
  const estimate = estimateUsage(config, blueprint(config), { groupsPerPattern: 0, partitionsPerGroup: 2 });
  const published = () => aws.metrics.all.filter(({ namespace }) => namespace === 'Lagwarden');
  const names = (data) => new Set(data.map(({ name }) => name)).size;
  await waitFor(
    'every kind of figure to be known for some group',
    () => {
      const ofGroups = published().filter(({ dimensions }) => dimensions.Group);
      const ofItself = published().filter(({ dimensions }) => dimensions.Deployment);
      expect(names(ofItself) + config.groups.length * names(ofGroups)).toBe(estimate.metrics);
      return true;
    },
    PATIENCE,
  );
});

describe('with the functions dead', () => {
  test('restore lists the tasks that were added by hand, and gives them back', async () => {
    await untilSteady();
    await stack.disableSchedules();
    // The sampler goes first, so that no later sample lets the policy give the tasks back by itself.
    const kill = (caller: string) => aws.inject({ caller, effect: 'deny', times: Number.POSITIVE_INFINITY });
    aws.inject({ operation: 'UpdateService', before: () => kill('sampler') });
    const scaled = await json('remediate', '--group', GROUP, '--action', 'scale', '--tasks', '2', '--execute');
    expect([scaled.code, scaled.json.status, service.desired]).toEqual([0, 'done', 2]);
    kill('remediator');

    const failed = await text('remediate', '--group', GROUP);
    expect(failed).toMatchObject({ code: 1, stderr: expect.stringMatching(/The remediator failed: .*not authorized/) });
    expect(await text('restore', '--group', 'retired', '--execute')).toMatchObject({ code: 0 });
    const listed = await text('restore', '--group', GROUP);
    expect([listed.stdout, service.desired]).toEqual([expect.stringMatching(/^Held ecs\/apps\/clicks/), 2]);
    expect(await paste(listed)).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/^Restored ecs\/apps\/clicks/),
    });
    expect(service.desired).toBe(1);
  });

  test('history tells the night in order: who asked, before and after', async () => {
    const { stdout } = await text('history', '--group', GROUP, '--limit', '200');
    expect(stdout).toMatch(
      /done: skip[\s\S]*done: undo[\s\S]*act: scale from 1 to 2 tasks.*asked by arn:[\s\S]*Before: tasks 1\n *After: tasks 2/,
    );
    expect((await json('history', '--limit', '3')).json.entries).toHaveLength(3);
  });
});

test("beside a second deployment, which is inside someone's own stack, each is found by either name", async () => {
  const locator = { name: 'second', table: stack.deployment.tableName };
  const template = {
    Resources: { Topic: { Type: 'AWS::SNS::Topic' } },
    Outputs: { Lag: { Description: LOCATOR_DESCRIPTION, Value: JSON.stringify(locator) } },
  };
  const cloudFormation = new CloudFormationClient(aws.clientConfig);
  await cloudFormation.send(new CreateStackCommand({ StackName: 'Shop', TemplateBody: JSON.stringify(template) }));
  cloudFormation.destroy();
  await waitFor(
    'two to choose from',
    async () => (await text('restore')).stderr.includes('Several Lagwardens'),
    PATIENCE,
  );
  const found = await Promise.all(['Shop', 'second', 'night'].map((name) => text('restore', '--stack', name)));
  expect(found.map(({ code }) => code)).toEqual([0, 0, 0]);
});
