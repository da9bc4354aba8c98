// One deployment holds a sound part and every fault. Each test leaves in force only the clusters and rules it is about.

import { CloudWatchClient, DisableAlarmActionsCommand } from '@aws-sdk/client-cloudwatch';
import { CreateSecretCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { ListSubscriptionsByTopicCommand, SNSClient, SubscribeCommand, UnsubscribeCommand } from '@aws-sdk/client-sns';
import { CreateQueueCommand, SQSClient } from '@aws-sdk/client-sqs';
import { PutParameterCommand, SSMClient } from '@aws-sdk/client-ssm';
import { AclOperationTypes, AclPermissionTypes, AclResourceTypes, ResourcePatternTypes } from 'kafkajs';
import { writeDeployment } from '../../functions/store/deployment';
import { arn } from '../harness/aws/environment';
import { type LocalAws, startLocalAws } from '../harness/aws/local-aws';
import { expectCallsAllowed } from '../harness/aws/permissions';
import type { Stack } from '../harness/aws/stack';
import { type LocalKafka, startKafka } from '../harness/kafka/broker';
import { startConsumer } from '../harness/kafka/consumer';
import { freePort, LOOPBACK } from '../harness/ports';
import { waitFor } from '../harness/wait';
import { Authority } from '../kafka/certificates';
import { append, commit, groupWhen, isStable } from '../kafka/reading';
import { seedShard } from '../store/seed';

const PASSWORD = 'hunter2-right';
const SKIP = { skip: { dropTolerant: ['clicks'], whenOlderThan: '15m' } };

let kafka: LocalKafka;
let aws: LocalAws;
let stack: Stack;
let sns: SNSClient;

async function startSecuredKafka() {
  const broker = await (await Authority.create()).issue('broker', `IP:${LOOPBACK}`);
  kafka = await startKafka({
    authorizer: true,
    listeners: { TLS: 'SSL', SASL: 'SASL_PLAINTEXT' },
    properties: {
      'sasl.enabled.mechanisms': 'PLAIN',
      'listener.name.sasl.plain.sasl.jaas.config': `org.apache.kafka.common.security.plain.PlainLoginModule required user_narrow="${PASSWORD}";`,
      'ssl.keystore.type': 'PEM',
      'ssl.keystore.key': broker.key,
      'ssl.keystore.certificate.chain': broker.cert,
    },
  });
  const acl = [
    ['GROUP', 'billing'],
    ['GROUP', 'payroll'],
    ['TOPIC', 'clicks'],
  ].map(([type, resourceName]) => ({
    principal: 'User:narrow',
    host: '*',
    operation: AclOperationTypes.DESCRIBE,
    permissionType: AclPermissionTypes.ALLOW,
    resourceType: AclResourceTypes[type],
    resourcePatternType: ResourcePatternTypes.LITERAL,
    resourceName,
  }));
  await kafka.withAdmin((admin) => admin.createAcls({ acl }));
  for (const topic of ['clicks', 'salaries']) await kafka.createTopic(topic, { partitions: 1 });
  await append(kafka, 'clicks', [5]);
  for (const group of ['billing', 'audit']) await commit(kafka, group, 'clicks', [5]);
  await commit(kafka, 'payroll', 'salaries', [0]);
}

function faultyTargets() {
  const service = (name: string, more = {}) => {
    const added = aws.ecs.addService({ cluster: 'apps', service: name, desired: 2, ...more });
    return { added, target: { ecs: { cluster: 'apps', service: name } } };
  };
  const scale = { scale: { maxTasks: 8 } };
  aws.autoScaling.addTarget(service('scaled').added, { min: 1, max: 9 });
  const own = (workload: string) => ({ function: { arn: arn('lambda', 'function:absent'), workload } });
  const standby = { group: 'spare', target: service('standby').target };
  return Object.entries({
    silent: {},
    absent: { target: { ecs: { cluster: 'apps', service: 'absent' } } },
    daemon: { target: service('daemon', { daemon: true }).target, actions: scale },
    codeDeploy: { target: service('blue', { controller: 'CODE_DEPLOY' }).target, actions: { restart: {} } },
    undeclared: { target: { ecs: { cluster: 'apps', service: 'scaled' } }, actions: scale },
    stopped: {
      target: service('stopped', { desired: 0 }).target,
      actions: { boost: { parameter: '/absent', value: 'x' }, catchUp: { reorderTolerant: ['clciks'], standby } },
    },
    onDemand: {
      target: { eventSourceMapping: { uuid: aws.addMapping({ group: 'x', topic: 'clicks' }).uuid } },
      actions: scale,
    },
    invoked: { target: own('invoked'), actions: scale },
    observed: { target: own('observed'), actions: scale, mode: 'observe' },
  }).map(([match, rule]) => ({ cluster: 'targets', match, ...('target' in rule && { mode: 'auto' }), ...rule }));
}

/** The emulator lists every subscription with its ARN. SNS lists an email as pending until its link is followed. */
function leaveEmailsUnconfirmed() {
  const forward = aws.forward.bind(aws);
  const pending = (member: string) =>
    member.includes('<Protocol>email<') ? member.replace(/(?<=<SubscriptionArn>)[^<]+/, 'PendingConfirmation') : member;
  aws.forward = async (request, body) => {
    const reply = await forward(request, body);
    if (!body.includes('Action=ListSubscriptionsByTopic')) return reply;
    const { 'content-length': _, ...headers } = reply.headers;
    return { ...reply, headers, body: String(reply.body).replace(/<member>.*?<\/member>/gs, pending) };
  };
}

beforeAll(async () => {
  await Promise.all([startSecuredKafka(), startLocalAws().then((started) => (aws = started))]);
  sns = new SNSClient(aws.clientConfig);
  for (const [Name, password] of Object.entries({ narrow: PASSWORD, wrong: 'hunter2-wrong' })) {
    const SecretString = JSON.stringify({ username: 'narrow', password });
    await new SecretsManagerClient(aws.clientConfig).send(new CreateSecretCommand({ Name, SecretString }));
  }
  await new SSMClient(aws.clientConfig).send(new PutParameterCommand({ Name: '/batch', Value: '1', Type: 'String' }));
  aws.ecs.addService({ cluster: 'apps', service: 'billing', desired: 2 });

  const login = (secret: string) => ({ bootstrap: kafka.addresses('SASL'), tls: false, auth: { plain: { secret } } });
  const broken = {
    route: { bootstrap: `${LOOPBACK}:${await freePort()}` },
    tls: { bootstrap: kafka.addresses('TLS'), tls: true },
    plaintext: { bootstrap: kafka.addresses('TLS') },
    login: login('wrong'),
    secret: login('absent'),
  };
  const sound = { bootstrap: kafka.bootstrap };
  const billing = { match: 'billing', mode: 'auto', target: { ecs: { cluster: 'apps', service: 'billing' } } };
  stack = await aws.deploy({
    name: 'clinic',
    clusters: { main: sound, early: sound, targets: sound, narrow: login('narrow'), ...broken },
    channels: { team: { format: 'json' }, pending: { emails: ['oncall@example.com'] } },
    groups: [
      { ...billing, cluster: 'main', actions: { ...SKIP, boost: { parameter: '/batch', value: '9' } } },
      { cluster: 'main', match: 'absent', ignore: true, topics: ['absent'], notify: ['team'] },
      { cluster: 'main', match: 'a*' },
      { ...billing, cluster: 'early', actions: { scale: { maxTasks: 8, early: true } } },
      { ...billing, cluster: 'narrow', actions: SKIP },
      { cluster: 'narrow', match: 'audit', notify: ['team'] },
      { cluster: 'narrow', match: 'payroll', notify: ['pending'] },
      { cluster: 'narrow', match: 'z*', topics: ['salaries'] },
      ...Object.keys(broken).map((cluster) => ({ cluster, match: '*' })),
      ...faultyTargets(),
    ],
  });
  await stack.disableSchedules();
  await new SQSClient(aws.clientConfig).send(new CreateQueueCommand({ QueueName: 'people' }));
  for (const TopicArn of [stack.deployment.channelTopicArns.default, stack.deployment.watchdogTopicArn]) {
    await sns.send(new SubscribeCommand({ TopicArn, Protocol: 'sqs', Endpoint: arn('sqs', 'people') }));
  }
  leaveEmailsUnconfirmed();
}, 900_000);

afterAll(() => Promise.all([aws?.stop(), kafka?.stop()]));

async function keepOnly(names: string[], more = { clusters: {}, groups: [] }) {
  const { config } = stack.deployment;
  const clusters = { ...Object.fromEntries(names.map((name) => [name, config.clusters[name]])), ...more.clusters };
  const groups = [...config.groups.filter(({ cluster }) => names.includes(cluster)), ...more.groups];
  await writeDeployment(stack.table, { ...stack.deployment, config: { ...config, clusters, groups } });
}

/** Its exit status, and each finding that is not `ok` as one line. */
async function doctor(...flags: string[]) {
  const { code, stdout, stderr } = await stack.cli(['doctor', '--json', ...flags]);
  const { ok, findings } = JSON.parse(stdout);
  expect(ok).toBe(code === 0);
  expect(stdout + stderr).not.toContain('hunter2');
  const problems = findings
    .filter(({ result }) => result !== 'ok')
    .map(({ result, subject, message, fix, from }) => `${result} ${subject}: ${message} Fix: ${fix} [${from}]`);
  return { code, findings, problems };
}

function expectAmong(problems: string[], patterns: RegExp[]) {
  for (const pattern of patterns) expect(problems.join('\n')).toMatch(pattern);
}

test('a sound stack passes, and nothing is changed or sent', async () => {
  await keepOnly(['main']);
  expect(await doctor()).toMatchObject({
    code: 0,
    problems: [expect.stringMatching(/^warning main: .*not been sampled/)],
  });
  await stack.invoke('sampler', { cluster: 'main', shard: 0 });

  const before = aws.calls.length;
  const { code, stdout } = await stack.cli(['doctor']);
  expect(stdout).toMatch(/^Brokers\n {2}ok +main 127.0.0.1:\d+: It answers. \(sampler, remediator\)$/m);
  expect(stdout).toMatch(/\n\d+ fine, 0 warnings, 0 failed.\n$/);
  expect(code).toBe(0);
  const called = aws.calls.slice(before).filter(({ caller }) => caller);
  const writes = called
    .map(({ operation }) => operation)
    .filter((name) => !/^(Get|BatchGet|Query|Describe|List)/.test(name));
  expect(writes).toEqual(['PutMetricData']);
});

test('each way in which a broker cannot be reached is told apart, from both functions', async () => {
  // A label of more than 63 letters cannot be put in a DNS query, so it fails without one being sent.
  const dns = { ...stack.deployment.config.clusters.route, name: 'dns', bootstrap: [`${'x'.repeat(64)}.invalid:9092`] };
  await keepOnly(['route', 'tls', 'plaintext', 'login', 'secret'], { clusters: { dns }, groups: [] });
  const { code, problems } = await doctor();
  expect(code).toBe(1);
  expectAmong(problems, [
    /^failed dns x+.invalid:9092: Its name does not resolve.*Fix: .*bootstrap.*\[sampler,remediator\]$/m,
    /^failed route .*No connection could be made: ECONNREFUSED.*Fix: .*security group/m,
    /^failed tls .*TLS handshake failed.*Fix: .*caSecret/m,
    /^failed plaintext .*this listener speaks TLS.*Fix: Set tls/m,
    /^failed login .*login was refused.*Fix: .*credentials/m,
    /^failed secret: The secret absent could not be read.*Fix: Correct the secret/m,
  ]);
});

test('missing Kafka permissions are named, also those that look like no lag, and so are topics that nobody hears', async () => {
  await keepOnly(['narrow']);
  expectAmong((await doctor()).problems, [
    /^warning narrow: Describe is denied on cluster.*pattern silently misses/m,
    /^failed narrow: Describe is denied on group audit,.*Fix: Add an ACL/m,
    /^failed narrow: Describe is denied on topic salaries,/m,
    /^warning narrow: DescribeConfigs is denied on topic .*clicks/m,
    /^failed narrow: Read is denied on group billing,.*\[remediator\]$/m,
    /^failed narrow: Read is denied on topic clicks,.*\[remediator\]$/m,
    /^failed narrow\/payroll: .*TOPIC_AUTHORIZATION_FAILED Fix: Allow Describe/m,
    /^warning narrow\/z\*: It matches no group/m,
    /^failed channel team: It has no subscriber.*Fix: .*subscribe to arn:aws:sns/m,
    /^failed channel pending: oncall@example.com has not confirmed/m,
  ]);
});

test('targets that are absent or cannot do what their rule asks, and rules that match nothing', async () => {
  await keepOnly(['targets']);
  const silent = await startConsumer({
    bootstrap: kafka.bootstrap,
    group: 'silent',
    topics: ['clicks'],
    commitEveryMs: 'never',
  });
  await groupWhen(kafka, 'silent', isStable(1));
  expectAmong((await doctor().finally(() => silent.kill())).problems, [
    /^warning targets\/silent: No committed offset of silent can be seen/m,
    /^failed targets\/daemon: It matches no group/m,
    /^failed targets: There is no topic clciks/m,
    /^failed ecs\/apps\/absent: .*does not exist/m,
    /^failed ecs\/apps\/daemon: scale cannot work.*daemon service/m,
    /^failed ecs\/apps\/blue: restart cannot work.*CODE_DEPLOY/m,
    /^failed ecs\/apps\/scaled: scale cannot work.*autoScaling: true/m,
    /^warning ecs\/apps\/stopped: It is stopped/m,
    /^warning ecs\/apps\/standby: This standby is running/m,
    /^failed parameter \/absent: It does not exist/m,
    /^failed eventSourceMapping\/.*on-demand mode/m,
    /^failed function\/.*\/invoked: .*not found/m,
    /^warning function\/.*\/observed: It was not asked/m,
  ]);
  const invoked = aws.calls.filter(({ caller, operation }) => caller && operation === 'Invoke');
  expect(invoked.map(({ caller, input }) => [caller, JSON.parse(input.Payload).workload])).toEqual([
    ['clinic-remediator', 'invoked'],
  ]);
});

test('an AWS endpoint that does not answer, or denies, is named with the function that cannot reach it', async () => {
  await keepOnly(['main', 'login']);
  const cut = (service: string, caller: string, effect = 'lose-request') =>
    aws.inject({ service, caller, effect, times: Infinity });
  const faults = [
    cut('cloudwatch', 'sampler'),
    cut('ecs', 'sampler'),
    cut('secretsmanager', 'sampler'),
    cut('sns', 'remediator'),
    cut('ssm', 'remediator'),
    cut('application-autoscaling', 'remediator'),
    cut('cloudwatch', 'remediator', 'deny'),
  ];
  const { problems } = await doctor();
  for (const fault of faults) fault.lift();
  const unreachable = (service: string, role: string) =>
    new RegExp(`^failed ${service}: .*did not answer.*Fix: .*VPC endpoint for ${service}.*\\[${role}\\]$`, 'm');
  expectAmong(problems, [
    ...['CloudWatch', 'ECS', 'Secrets Manager'].map((service) => unreachable(service, 'sampler')),
    ...['SNS', 'SSM', 'Application Auto Scaling'].map((service) => unreachable(service, 'remediator')),
    /^failed clinic: .*not authorized.*DescribeAlarms.*Fix: .*service control policy/m,
  ]);

  const table = cut('dynamodb', 'remediator');
  expectAmong((await doctor().finally(() => table.lift())).problems, [unreachable('DynamoDB', 'remediator')]);
});

test("with scale.early, the sampler's way to the remediator is tried", async () => {
  await keepOnly(['early']);
  const calls = () => aws.calls.filter(({ caller }) => caller === 'clinic-remediator').length;
  const before = calls();
  const { findings } = await stack.invoke('sampler', { doctor: true });
  expect(findings).toContainEqual(expect.objectContaining({ subject: 'SNS', result: 'ok' }));
  await waitFor('the remediator to be woken', () => calls() > before);

  const denial = aws.inject({ service: 'sns', caller: 'sampler', effect: 'deny', times: Infinity });
  expectAmong((await doctor().finally(() => denial.lift())).problems, [/^failed SNS: .*not authorized.*\[sampler\]$/m]);
});

test('--page goes from the alarm through the remediator to every channel, and tells of one that refuses', async () => {
  await keepOnly(['main']);
  const { code, findings } = await doctor('--page');
  expect(findings.filter(({ check }) => check === 'page')).toHaveLength(3);
  expect(code).toBe(0);
  expect(stack.pages()).toMatchObject([
    { publisher: 'clinic-remediator', subject: expect.stringContaining('test page') },
  ]);

  const team = stack.deployment.channelTopicArns.team;
  aws.inject({ operation: 'Publish', effect: 'deny', when: ({ input }) => input.TopicArn === team });
  expect((await doctor('--page')).problems).toEqual([expect.stringMatching(/^failed channel team: .*not authorized/)]);
});

test('a stale sample, a muted or missing alarm, and alarms that reach no remediator', async () => {
  const [rule] = stack.deployment.config.groups;
  await keepOnly(['main'], { clusters: {}, groups: [{ ...rule, id: 'main/unalarmed', match: 'unalarmed' }] });
  await seedShard(stack.table, { cluster: 'main', time: Date.now() - 3_600_000, alarm: false, gaps: [], groups: [] });
  const cloudWatch = new CloudWatchClient(aws.clientConfig);
  await cloudWatch.send(new DisableAlarmActionsCommand({ AlarmNames: [stack.alarmName('billing', 'Severity')] }));
  const listed = await sns.send(new ListSubscriptionsByTopicCommand({ TopicArn: stack.deployment.alarmTopicArn }));
  await sns.send(new UnsubscribeCommand({ SubscriptionArn: listed.Subscriptions[0].SubscriptionArn }));

  expectAmong((await doctor('--page', '--timeout', '2s')).problems, [
    /^failed main: It was last sampled whole 1 h ago.*Fix: .*schedule/m,
    /^failed clinic: There is no alarm clinic\/main\/unalarmed\/LagGrowth/m,
    /^failed clinic: The actions of clinic\/main\/billing\/Severity are disabled/m,
    /^failed alarms: The remediator is not subscribed/m,
    /^failed clinic\/doctor: The remediator did not answer the test alarm within 2 s/m,
  ]);
});

test("every call that doctor made is allowed by the functions' policies", () => expectCallsAllowed(aws));
