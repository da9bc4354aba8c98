// The deployed sampler and `watch`, on a real broker, into a real Prometheus. The tests share them, and run in order.

import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CreateSecretCommand, PutSecretValueCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { writeDeployment } from '../../functions/store/deployment';
import { LAGWARDEN, lagwarden, lagwardenJson } from '../cli/lagwarden';
import { type LocalAws, startLocalAws } from '../harness/aws/local-aws';
import { expectCallsAllowed } from '../harness/aws/permissions';
import type { Stack } from '../harness/aws/stack';
import { PROJECT_ROOT } from '../harness/cache';
import { Child } from '../harness/child';
import { scratchFolder } from '../harness/cleanup';
import { type LocalKafka, startKafka } from '../harness/kafka/broker';
import { freePort, LOOPBACK } from '../harness/ports';
import { type LocalPrometheus, PROMETHEUS_LOGIN, promtool, startPrometheus } from '../harness/prometheus';
import { waitFor } from '../harness/wait';
import { append, commit } from '../kafka/reading';
import { startReceiver } from './receiver';

const RULES = join(PROJECT_ROOT, 'prometheus/rules.yaml');
const ODD = 'a "b" \\ \n{c="d"} заказы 🧾';
const COMMITS = { billing: [0, 1, 2], [ODD]: [110_000, undefined, 5], audit: [110_010, 20, 30], 'test-1': [0, 0, 0] };
const LAG_BY_GROUP = 'sum by (consumergroup) (kafka_consumergroup_lag{job="shop"})';

let kafka: LocalKafka;
let aws: LocalAws;
let stack: Stack;
let prometheus: LocalPrometheus;
let secrets: SecretsManagerClient;
let metricsPort: number;

const sample = () => Promise.all([0, 1].map((shard) => stack.invoke('sampler', { cluster: 'main', shard })));
const byGroup = async (query: string) =>
  Object.fromEntries((await prometheus.query(query)).map(({ labels, value }) => [labels.consumergroup, value]));

async function fillKafka() {
  kafka = await startKafka();
  await kafka.createTopic('orders', { partitions: 3 });
  // One batch may hold a megabyte.
  for (const records of [[55_000, 20, 30], [55_010]]) await append(kafka, 'orders', records);
  for (const [group, offsets] of Object.entries(COMMITS)) await commit(kafka, group, 'orders', offsets);
}

beforeAll(async () => {
  const usual = join(scratchFolder('rules'), 'usual.yaml');
  const rules = [{ alert: 'HighLag', expr: 'kafka_consumergroup_lag > 100000' }];
  writeFileSync(usual, JSON.stringify({ groups: [{ name: 'usual', rules }] }));
  metricsPort = await freePort();
  [prometheus, aws] = await Promise.all([
    startPrometheus({ ruleFiles: [RULES, usual], scrape: { watch: `${LOOPBACK}:${metricsPort}` } }),
    startLocalAws(),
    fillKafka(),
  ]);
  secrets = new SecretsManagerClient(aws.clientConfig);
  await secrets.send(new CreateSecretCommand({ Name: 'login', SecretString: JSON.stringify(PROMETHEUS_LOGIN) }));
  stack = await aws.deploy({
    name: 'shop',
    clusters: { main: { bootstrap: kafka.bootstrap, shards: 2 } },
    groups: [{ match: 'test-*', ignore: true }, { match: '*' }],
    prometheus: { url: prometheus.writeUrl, auth: { secret: 'login' }, labels: { env: 'prod' } },
  });
  await stack.disableSchedules();
  await sample();
  await sample();
}, 600_000);

afterAll(() => Promise.all([aws?.stop(), kafka?.stop(), prometheus?.stop()]));

test("Prometheus's lag for each group equals describe's, whatever the group is called", async () => {
  const { json } = await lagwardenJson(['describe', '--bootstrap', kafka.bootstrap]);
  const { 'test-1': ignored, ...watched } = Object.fromEntries(json.groups.map(({ group, lag }) => [group, lag]));
  expect([ignored, watched]).toEqual([110_060, { billing: 110_057, [ODD]: 35, audit: 0 }]);
  expect(await byGroup(LAG_BY_GROUP)).toEqual(watched);
  expect(await prometheus.query('kafka_topic_partitions')).toEqual([
    {
      labels: { __name__: 'kafka_topic_partitions', env: 'prod', instance: 'main', job: 'shop', topic: 'orders' },
      value: 3,
    },
  ]);
  // Both shards hold a group, so both read the topic.
  expect(stack.logs('sampler')).not.toMatch(/"groups":0|Not every series/);
});

test('the usual rule on lag fires, and none of the shipped ones', async () => {
  const firing = await waitFor('the alert', async () => {
    const alerts = await prometheus.query('ALERTS{alertstate="firing"}');
    return alerts.length > 0 && alerts.every(({ labels }) => labels.alertname === 'HighLag') && alerts;
  });
  expect(firing.map(({ labels }) => [labels.consumergroup, labels.partition])).toEqual([['billing', '0']]);
});

test('every query of the dashboard returns data, also for a group with a line break in its name', async () => {
  const { panels, templating } = JSON.parse(readFileSync(join(PROJECT_ROOT, 'prometheus/dashboard.json'), 'utf8'));
  const variables = templating.list.filter(({ type }) => type === 'query');
  const filled = (query: string) =>
    variables.reduce((text, { name, allValue }) => text.replaceAll(`$${name}`, allValue), query);
  const queries = [
    ...panels.flatMap(({ targets }) => targets.map(({ expr }) => expr)),
    ...variables.map(({ query }) =>
      query
        .replace(/^label_values\((.*), (\w+)\)$/, 'group by ($2) ($1{}) unless on ($2) vector(1)')
        .replace('}{}', '}'),
    ),
  ].map(filled);
  const answers = await Promise.all(queries.map((query) => prometheus.query(query)));
  expect([queries.length, queries.filter((_, index) => answers[index].length === 0)]).toEqual([16, []]);
  expect(answers.at(-1).map(({ labels }) => labels.consumergroup)).toContain(ODD);
});

test('promtool accepts the shipped rules, and each fires when it should', async () => {
  expect(await promtool(['check', 'rules', RULES])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('5 rules'),
  });
  expect(await promtool(['test', 'rules', join(__dirname, 'rules.test.yaml')])).toMatchObject({ code: 0, stderr: '' });
});

test('watch serves the same series on loopback, which promtool accepts and Prometheus scrapes', async () => {
  const args = [
    'watch',
    '--bootstrap',
    kafka.bootstrap,
    '--group',
    'a*',
    '--group',
    'billing',
    '--every',
    '1s',
    '--metrics',
    String(metricsPort),
  ];
  const watch = new Child(process.execPath, [LAGWARDEN, ...args]);
  try {
    const url = `http://127.0.0.1:${metricsPort}/metrics`;
    expect(await watch.waitForLine(/^Serving/)).toBe(`Serving ${url}`);
    const counted = (job: string) =>
      prometheus.query(`sort(count by (__name__) ({job="${job}", __name__=~"kafka_.*"}))`);
    const deployed = await byGroup(LAG_BY_GROUP);
    await waitFor('a scrape', async () => (await counted('watch')).length > 0);
    expect(await byGroup(LAG_BY_GROUP.replace('shop', 'watch'))).toEqual(deployed);
    expect(new Set(await counted('watch'))).toEqual(new Set(await counted('shop')));

    const checked = await promtool(['check', 'metrics'], { input: await (await fetch(url)).text() });
    expect(checked).toMatchObject({ code: 0, stderr: '' });
    expect(await lagwarden(args)).toMatchObject({ code: 2, stderr: expect.stringContaining('the port is in use') });
  } finally {
    await watch.stop();
  }
});

test("a deleted group's series end at the next sample", async () => {
  await kafka.withAdmin((admin) => admin.deleteGroups(['audit']));
  await sample();
  expect(await prometheus.query('{job="shop", consumergroup="audit"}')).toEqual([]);
  expect(Object.keys(await byGroup(LAG_BY_GROUP))).toHaveLength(2);
});

test("status and doctor give a refusal in the receiver's words, and never the password", async () => {
  const setPassword = (password: string) =>
    secrets.send(
      new PutSecretValueCommand({ SecretId: 'login', SecretString: JSON.stringify({ ...PROMETHEUS_LOGIN, password }) }),
    );
  const ofPrometheus = ({ findings }) => findings.filter(({ check }) => check === 'prometheus');
  await setPassword('hunter2-wrong');
  await sample();
  const [status, doctor] = await Promise.all([stack.cli(['status']), stack.cli(['doctor', '--json'])]);
  const words = `${new URL(prometheus.writeUrl).host} answered HTTP 401: Unauthorized`;
  expect([status.code, doctor.code, status.stdout]).toEqual([1, 1, expect.stringContaining(words)]);
  const refused = { result: 'failed', message: expect.stringContaining(words), fix: expect.stringContaining('secret') };
  expect(ofPrometheus(JSON.parse(doctor.stdout))).toMatchObject([refused, refused]);
  expect(status.stdout + doctor.stdout + stack.logs('sampler')).not.toContain('hunter2');

  await setPassword(PROMETHEUS_LOGIN.password);
  await sample();
  expect(ofPrometheus(await stack.invoke('sampler', { doctor: true }))).toMatchObject([{ result: 'ok' }]);
  await expectCallsAllowed(aws);
});

test('CloudWatch has its metrics while a receiver still holds the signed request, and the round does not fail', async () => {
  const receiver = await startReceiver(() => {});
  const { deployment } = stack;
  const prometheus = { ...deployment.config.prometheus, url: receiver.url, auth: 'sigv4' };
  await writeDeployment(stack.table, { ...deployment, config: { ...deployment.config, prometheus } });
  const heartbeats = () => aws.metrics.all.filter(({ name }) => name === 'Heartbeat').length;
  const before = heartbeats();
  const round = stack.invoke('sampler', { cluster: 'main', shard: 0 });
  const { request } = await waitFor('the write', () => receiver.received[0]);
  expect([heartbeats() - before, request.headers.authorization]).toEqual([
    1,
    expect.stringContaining('/aps/aws4_request'),
  ]);

  await receiver.stop();
  expect(await round).toEqual({ rounds: 1 });
  const { clusters } = JSON.parse((await stack.cli(['status', '--json'])).stdout);
  expect(clusters[0].remoteWriteFailure.error).toBe(`${receiver.host} could not be reached (ECONNREFUSED)`);
});
