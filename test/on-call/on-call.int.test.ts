// Forty groups and three teams through the deployed stack, into a local PagerDuty and a local Slack that fail now and
// then. The groups are commits on a real broker, which the test stops and starts. The tests run in order.

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { CreateSecretCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { stringify } from 'yaml';
import { readStatuses } from '../../functions/store/statuses';
import { type LocalAws, startLocalAws } from '../harness/aws/local-aws';
import { expectCallsAllowed } from '../harness/aws/permissions';
import type { Stack } from '../harness/aws/stack';
import { scratchFolder } from '../harness/cleanup';
import { type LocalKafka, startKafka } from '../harness/kafka/broker';
import { type Producer, startProducer } from '../harness/kafka/producer';
import { LocalPagerDuty } from '../harness/paging/pagerduty';
import { LocalSlack } from '../harness/paging/slack';
import { waitFor } from '../harness/wait';
import { withCluster } from '../kafka/reading';

jest.setTimeout(600_000);

const PATIENTLY = { timeoutMs: 420_000, everyMs: 1000 };
const SHOP = Array.from({ length: 40 }, (_, index) => `shop-${String(index).padStart(2, '0')}`);
const ALL = [...SHOP, 'ledger', 'search'];

const [pagerDuty, slack] = [new LocalPagerDuty(), new LocalSlack()];
const teams = scratchFolder('teams');
const stalled = new Set<string>();
let kafka: LocalKafka;
let aws: LocalAws;
let stack: Stack;
let producer: Producer;
let committing: Promise<void>;
let over = false;
let shop: ReturnType<LocalPagerDuty['addService']>;
let ledger: typeof shop;
let search: typeof shop;
let chat: ReturnType<LocalSlack['addWebhook']>;

const statuses = async () => (await readStatuses(stack.table)).flatMap(({ groups }) => groups);
const titles = ({ alerts }: typeof shop) => alerts.map(({ triggers }) => triggers[0].payload.summary);
const labels = (messages: string[]) =>
  messages.map((text) => /^\[?(\w+)/.exec(text)[1]).filter((label) => label !== 'NOTICE');

function addTeam(name: string, match: string[], channels = {}) {
  const all = { [name]: { pagerduty: { secret: name, url: pagerDuty.url } }, ...channels };
  const groups = [{ match, window: '50s', notify: Object.keys(all) }];
  writeFileSync(join(teams, `${name}.yaml`), stringify({ channels: all, groups }));
}

const deploy = () =>
  aws.deploy({
    clusters: { main: { bootstrap: kafka.bootstrap } },
    sampleEvery: '10s',
    include: [join(teams, '*.yaml')],
    groups: [{ match: '*', window: '50s' }],
  });

async function commitUntilOver() {
  while (!over) {
    const commits = [{ topic: 'orders', partition: 0, offset: BigInt(producer.sent.size) }];
    const groups = ALL.filter((group) => !stalled.has(group));
    await withCluster(kafka, (cluster) => Promise.all(groups.map((group) => cluster.commit(group, commits))));
    await sleep(4000);
  }
}

beforeAll(async () => {
  [kafka, aws] = await Promise.all([startKafka(), startLocalAws(), pagerDuty.start(), slack.start()]);
  [shop, ledger, search, chat] = [
    pagerDuty.addService(),
    pagerDuty.addService(),
    pagerDuty.addService(),
    slack.addWebhook(),
  ];
  const secrets = new SecretsManagerClient(aws.clientConfig);
  for (const [Name, SecretString] of Object.entries({
    shop: shop.key,
    ledger: ledger.key,
    search: search.key,
    chat: chat.url,
  }))
    await secrets.send(new CreateSecretCommand({ Name, SecretString }));
  for (const service of [pagerDuty, slack]) {
    const faults = [undefined, { status: 500 }, { status: 429, headers: { 'retry-after': '1' } }];
    service.fault = () => faults[service.received.length % faults.length];
  }
  await kafka.createTopic('orders');
  producer = await startProducer({ bootstrap: kafka.bootstrap, topic: 'orders', rate: 5, everyMs: 1000 });
  committing = commitUntilOver();
  // Each glob has alarms of its own, which fire one after another.
  addTeam('shop', ['shop-0*', 'shop-1*', 'shop-2*', 'shop-3*'], { chat: { slack: { secret: 'chat' } }, mail: {} });
  addTeam('ledger', ['ledger']);
  await deploy();
  addTeam('search', ['search']);
  stack = await deploy();
  await stack.fireSchedules();

  const silence = await stack.cli(['silence', '--group', 'ledger', '--for', '1h', '--reason', 'database upgrade']);
  expect(silence.code).toBe(0);
  const isCalm = ({ diagnosis, trend }) => diagnosis === 'healthy' && trend.length >= 4;
  await waitFor('every group to be seen healthy', async () => (await statuses()).filter(isCalm).length === ALL.length, {
    ...PATIENTLY,
    everyMs: 4000,
  });
  for (const group of ALL) stalled.add(group);
});

afterAll(async () => {
  over = true;
  await committing;
  for (const service of [pagerDuty, slack]) service.stop();
  await Promise.all([producer?.kill(), aws?.stop(), kafka?.stop()]);
});

test('when forty groups stall together, each of their channels hears of them all', async () => {
  const heard = () => [JSON.stringify(shop.alerts), chat.messages.join(), JSON.stringify(stack.pages('mail'))];
  await waitFor(
    'every group to be named',
    () => heard().every((text) => SHOP.every((group) => text.includes(group))),
    PATIENTLY,
  );
  expect(heard().filter((text) => /ledger|search/.test(text))).toEqual([]);
});

test('the team that a new file added gets its own page, and no other', async () => {
  await waitFor('its page', () => search.alerts.length, PATIENTLY);
  expect(titles(search)).toEqual([expect.stringMatching(/^main\/search: /)]);
  expect(JSON.stringify(search.alerts)).not.toMatch(/shop-|ledger/);
});

test('a silenced group has an incident and no page, and is paged when its silence ends', async () => {
  await waitFor('its alarm', () => aws.alarms.state(stack.alarmName('ledger', 'Severity')) === 'ALARM', PATIENTLY);
  await stack.tick();
  const { groups, silences } = JSON.parse(
    (await stack.cli(['status', '--channel', 'ledger', '--open', '--json'])).stdout,
  );
  expect([groups, silences, ledger.alerts]).toMatchObject([
    [{ group: 'ledger', silenced: true }],
    [{ reason: 'database upgrade', by: expect.stringContaining('arn:aws:') }],
    [],
  ]);

  await stack.cli(['silence', '--group', 'ledger', '--for', '1s', '--reason', 'nearly done']);
  await waitFor('its page', () => stack.tick().then(() => ledger.alerts.length), { ...PATIENTLY, everyMs: 4000 });
  expect(titles(ledger)).toEqual([expect.stringMatching(/^main\/ledger: /)]);
});

test('once all have recovered, each channel has been woken once and had one close', async () => {
  stalled.clear();
  const alerts = () => [shop, ledger, search].flatMap((service) => service.alerts);
  const mail = () => labels(stack.pages('mail').map(({ subject }) => subject));
  const closed = () =>
    alerts().every(({ resolved }) => resolved) &&
    [labels(chat.messages), mail()].every((all) => all.includes('CLOSED'));
  await waitFor('the closes', () => stack.tick().then(closed), { ...PATIENTLY, everyMs: 8000 });
  expect([alerts().length, labels(chat.messages), mail(), stack.pages()]).toEqual([
    3,
    ['PAGE', 'CLOSED'],
    ['PAGE', 'CLOSED'],
    [],
  ]);
});

test('doctor pages one channel and wakes no other', async () => {
  const before = [shop.alerts.length, chat.messages.length, stack.pages('mail').length];
  const { stdout } = await stack.cli(['doctor', '--page', '--channel', 'search', '--json']);
  expect(JSON.parse(stdout).findings.filter(({ check }) => check === 'page')).toMatchObject([{ result: 'ok' }]);
  expect(titles(search).at(-1)).toContain('test page');
  expect([shop.alerts.length, chat.messages.length, stack.pages('mail').length]).toEqual(before);
});

test("the services' limits were kept through their failures, and no secret was shown", async () => {
  for (const { violations, received } of [pagerDuty, slack])
    expect([violations, received.map(({ status }) => status)]).toEqual([[], expect.arrayContaining([429, 500])]);
  const calls = aws.calls.filter(({ operation }) => operation !== 'CreateSecret');
  const shown = JSON.stringify([calls, stack.deployment, stack.logs('notifier'), stack.logs('remediator')]);
  expect([shop.key, chat.url].filter((secret) => shown.includes(secret))).toEqual([]);
  await expectCallsAllowed(aws);
});
