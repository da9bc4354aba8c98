// The construct as an app uses it.

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CfnParameter, Duration, Fn, Stack } from 'aws-cdk-lib';
import { Annotations, Match } from 'aws-cdk-lib/assertions';
import { SubnetType, Vpc } from 'aws-cdk-lib/aws-ec2';
import { BaseService, Cluster, ContainerImage, FargateService, FargateTaskDefinition } from 'aws-cdk-lib/aws-ecs';
import { Secret } from 'aws-cdk-lib/aws-secretsmanager';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { StringParameter } from 'aws-cdk-lib/aws-ssm';
import { parseConfig } from '../../functions/config/parse';
import * as library from '../../infra';
import { Auth, type GroupProps, Lagwarden, type LagwardenProps, Target } from '../../infra';
import { bundleFolder } from '../../infra/resources/bundles';
import { scratchFolder } from '../harness/cleanup';
import { deployTimeValue, ecsService, everyProp } from './estate';
import { CLUSTER_ARN, clusters, newStack, Synthesis } from './synthesis';

const env = { account: '111122223333', region: 'eu-west-1' };

test('the package exports three classes', () => {
  expect(Object.keys(library).sort()).toEqual(['Auth', 'Lagwarden', 'Target']);
});

describe('every prop', () => {
  const stack = newStack();
  everyProp(stack);
  const deployed = new Synthesis(stack, {
    Brokers: 'b-1.example.com:9098,b-2.example.com:9098',
    ClusterArn: CLUSTER_ARN,
    ChatArn: 'arn:aws:sns:eu-west-1:111122223333:chat',
    Email: 'ops@example.com',
    ServiceName: 'billing-7F3A',
    MappingId: 'mapping-1',
  });

  test('means what the same key of lagwarden.yaml does', () => {
    const bootstrap = 'b-1.example.com:9092';
    const secret = (name: string) => `arn:aws:secretsmanager:eu-west-1:111122223333:secret:kafka/${name}`;
    const oauth = { tokenEndpoint: 'https://login.example.com/token', scope: 'kafka', extensions: { pool: 'p-1' } };
    const acting = { cluster: 'main', mode: 'manual', actions: { scale: { maxTasks: 4 } } };
    const yaml = {
      name: 'shop',
      sampleEvery: '30s',
      metricNamespace: 'Shop/Kafka',
      logRetentionDays: 7,
      clusters: {
        main: {
          bootstrap: ['b-1.example.com:9098', 'b-2.example.com:9098'],
          auth: { iam: { clusterArn: CLUSTER_ARN } },
          shards: 2,
        },
        plain: { bootstrap, auth: { plain: { secret: secret('plain') } }, sampleEvery: '2m' },
        scram: {
          bootstrap,
          auth: { scram: { secret: secret('scram'), mechanism: 'sha-256' } },
          maxConcurrentActions: 1,
        },
        mtls: { bootstrap, auth: { mtls: { secret: secret('mtls') } }, tls: { caSecret: secret('ca') } },
        oauth: { bootstrap, auth: { oauth: { secret: secret('oauth'), ...oauth } } },
      },
      channels: {
        default: { emails: 'oncall@example.com' },
        chat: { format: 'chat', notices: false, topicArn: 'arn:aws:sns:eu-west-1:111122223333:chat' },
      },
      watchdog: { emails: 'ops@example.com' },
      groups: [
        ...['plain', 'scram', 'mtls', 'oauth'].map((cluster) => ({ cluster, match: '*' })),
        {
          match: 'billing',
          cluster: 'main',
          growth: 500,
          window: '5m',
          maxTimeLag: '3m',
          commitEvery: '4m',
          stallAfter: '9m',
          minLag: 20,
          habits: false,
          wake: 'when-needed',
          offsetReset: 'earliest',
          ceiling: { lag: 100_000, for: '6m' },
          topics: 'orders',
          metrics: 'partitions',
          mode: 'auto',
          target: {
            ecs: { cluster: 'apps', service: 'billing-7F3A', autoScaling: true, stopBehindLoadBalancer: true },
          },
          actions: {
            scale: { maxTasks: 24, drainWithin: '7m', cooldown: '8m', perDay: 9, early: true },
            restart: {},
            boost: { parameter: '/billing/boost', value: 'on', restart: true },
            degrade: { parameter: '/billing/degrade', value: 'shed' },
            catchUp: {
              reorderTolerant: 'orders',
              standby: { group: 'billing-standby', target: { ecs: { cluster: 'apps', service: 'standby' } }, tasks: 2 },
            },
            skip: { dropTolerant: 'clicks', whenOlderThan: '15m', keep: '1m' },
          },
          playbook: { slowed: 'degrade' },
          timeouts: { stop: '1m', start: '2m', settle: '90s', hold: '1h' },
          notify: 'default, chat',
          runbook: 'https://wiki.example.com/billing',
        },
        { ...acting, match: 'search', target: { eventSourceMapping: { uuid: 'mapping-1' } } },
        {
          ...acting,
          match: 'mail',
          target: { function: { arn: 'arn:aws:lambda:eu-west-1:111122223333:function:k8s', workload: 'deploy/mail' } },
        },
        { match: 'test-*', cluster: 'main', ignore: true },
      ],
    };
    expect(deployed.config).toEqual(parseConfig(yaml));
  });

  test('that is known only at deploy time reaches the policies, and no stand-in does', () => {
    const topics = CLUSTER_ARN.replace(':cluster/', ':topic/');
    expect(deployed.allowed('Remediator', 'kafka-cluster:ReadData')).toEqual([`${topics}/clicks`, `${topics}/orders`]);
    expect(deployed.allowed('Sampler', 'kafka-cluster:Connect')).toEqual([CLUSTER_ARN]);
    expect(deployed.allowed('Remediator', 'ecs:UpdateService')).toContain(
      'arn:aws:ecs:eu-west-1:111122223333:service/apps/billing-7F3A',
    );
    expect(deployed.allowed('Remediator', 'sns:Publish')).toContain('arn:aws:sns:eu-west-1:111122223333:chat');
    expect(JSON.stringify(deployed.templates)).not.toMatch(/deferred|Token\[/);
  });

  test('raises no warning', () => {
    expect(Annotations.fromStack(stack).findWarning('*', Match.anyValue())).toEqual([]);
  });

  test('connections let the functions reach the brokers', () => {
    expect(deployed.one('AWS::EC2::SecurityGroupIngress').Properties).toMatchObject({
      GroupId: 'sg-0a1b2c3d',
      FromPort: 9098,
      SourceSecurityGroupId: `<${deployed.one('AWS::EC2::SecurityGroup').id}.GroupId>`,
    });
  });
});

test('numbers, durations and lists can be deploy-time values too', () => {
  const stack = newStack();
  const number = (id: string) => new CfnParameter(stack, id, { type: 'Number' }).valueAsNumber;
  const dropTolerant = Fn.split(' ', deployTimeValue(stack, 'Names'));
  const lag = new Lagwarden(stack, 'Lag', { clusters });
  const actions = {
    scale: { maxTasks: number('Max') },
    skip: { dropTolerant, whenOlderThan: Duration.minutes(number('Age')) },
  };
  lag.addGroup({ match: 'a', mode: 'auto', target: Target.ecsService(ecsService(stack, 'a')), actions });
  expect(new Synthesis(stack, { Max: '12', Age: '20', Names: 'clicks views' }).config.groups[0].actions).toMatchObject({
    scale: { maxTasks: 12 },
    skip: { dropTolerant: ['clicks', 'views'], whenOlderThanMs: 1_200_000 },
  });
});

test('services, secrets, parameters and topics may come from another stack of the app', () => {
  const stack = newStack({ env });
  const apps = new Stack(stack.node.root, 'Apps', { env });
  const taskDefinition = new FargateTaskDefinition(apps, 'Task');
  taskDefinition.addContainer('consumer', { image: ContainerImage.fromRegistry('consumer') });
  const cluster = new Cluster(apps, 'Cluster');
  const parameter = new StringParameter(apps, 'Profile', { stringValue: 'usual' });
  new Lagwarden(stack, 'Lag', {
    vpc: cluster.vpc,
    clusters: { main: { ...clusters.main, auth: Auth.scram(new Secret(apps, 'Login')) } },
    watchdog: { topic: new Topic(apps, 'Pager', { enforceSSL: true }) },
  }).addGroup({
    match: 'billing',
    mode: 'auto',
    target: Target.ecsService(new FargateService(apps, 'Billing', { cluster, taskDefinition })),
    actions: { boost: { parameter, value: 'on', restart: true } },
  });
  const exported = (what: string) => `<Apps:ExportsOutput${what}\\w+>`;
  const deployed = new Synthesis(stack);
  expect(
    ['ecs:UpdateService', 'ssm:PutParameter', 'secretsmanager:GetSecretValue'].map(
      (action) => deployed.allowed('Remediator', action)[0],
    ),
  ).toEqual([
    expect.stringMatching(`:service/${exported('RefCluster')}/${exported('FnGetAttBilling')}$`),
    expect.stringMatching(`:parameter/${exported('RefProfile')}$`),
    expect.stringMatching(`^${exported('RefLogin')}$`),
  ]);
});

test('rules expose their alarms and metrics, and channels their topics', () => {
  const lag = new Lagwarden(newStack(), 'Lag', { clusters, groups: [{ match: 'billing' }], channels: { chat: {} } });
  const [billing, rest] = [lag.group('billing'), lag.addGroup({ match: '*' })];
  const metrics = [billing.metricLag(), billing.metricLagGrowth(), billing.metricTimeLag(), billing.metricSeverity()];
  expect(metrics.map(({ metricName }) => metricName)).toEqual(['Lag', 'LagGrowth', 'TimeLag', 'Severity']);
  expect(metrics[0]).toMatchObject({
    namespace: 'Lagwarden',
    statistic: 'Maximum',
    dimensions: { Cluster: 'main', Group: 'billing' },
  });
  expect(rest.metricLag({ statistic: 'Average' })).toMatchObject({ statistic: 'Average', dimensions: { Rule: '*' } });
  expect([rest.growthAlarm.metric, rest.severityAlarm.metric]).toMatchObject([
    { metricName: 'LagGrowth' },
    { metricName: 'Severity' },
  ]);
  expect(lag.group('*', 'main')).toBe(rest);
  expect(new Set([lag.topic, lag.channelTopic('default'), lag.channelTopic('chat'), lag.watchdogTopic]).size).toBe(3);
  expect(() => lag.group('biling')).toThrow('Shop/Lag has no rule for "biling"');
  expect(() => lag.channelTopic('slack')).toThrow('no channel "slack". Give default or chat.');
  expect(() => lag.connections).toThrow('Give it the vpc prop');
});

test('slow sampling is fine before there is a rule whose window suits it', () => {
  const lag = new Lagwarden(newStack(), 'Lag', { clusters, sampleEvery: Duration.minutes(5) });
  expect(
    lag
      .addGroup({ match: 'a', window: Duration.hours(1) })
      .metricLag()
      .period.toMinutes(),
  ).toBe(5);
});

test('a file can be the start, with its VPC looked up nowhere', () => {
  const file = join(scratchFolder('config'), 'lagwarden.yaml');
  const vpc = { id: 'vpc-1', subnets: ['subnet-1', 'subnet-2'], securityGroups: ['sg-1'] };
  writeFileSync(file, JSON.stringify({ clusters, vpc, groups: [{ match: 'billing' }] }));
  const stack = newStack();
  Lagwarden.fromConfigFile(stack, 'Lag', file).addGroup({ match: '*' });
  const deployed = new Synthesis(stack);
  expect([deployed.config.name, ...deployed.config.groups.map(({ id }) => id)]).toEqual([
    'lagwarden',
    'main/billing',
    'main/*',
  ]);
  expect(deployed.one('AWS::Lambda::Function', 'Sampler').Properties.VpcConfig).toEqual({
    SubnetIds: vpc.subnets,
    SecurityGroupIds: ['sg-1'],
  });
  expect(Annotations.fromStack(stack).findWarning('*', Match.anyValue())).toEqual([]);
});

describe('a mistake fails at synth with the prop, the value and the fix', () => {
  type Mistake = (stack: Stack) => Partial<LagwardenProps> & { add?: Partial<GroupProps>[] };
  const distant = 'arn:aws:ecs:us-east-2:111122223333:service/apps/billing';
  test.each<[Mistake, RegExp]>([
    [() => ({ add: [{ growth: -1 }] }), /^Shop\/Lag: addGroup\("a"\)\.growth is -1, .* at least 1/],
    [() => ({ add: [{ window: Duration.minutes(2) }] }), /addGroup\("a"\)\.window is 2m, .* Write at least 5m/],
    [() => ({ add: [{ maxtimelag: 1 } as object] }), /maxtimelag is not a known key\. The nearest is maxTimeLag/],
    [() => ({ add: [{ actions: { restart: {} } }] }), /addGroup\("a"\)\.target is missing, and restart needs one/],
    [() => ({ add: [{}, {}] }), /addGroup\("a"\)\.match is "a", which already has a rule/],
    [
      () => ({ groups: [{ match: '*' }, { match: 'a' }] }),
      /groups\[1\]\.match is "a", but "\*" in groups\[0\] matches first/,
    ],
    [() => ({ add: [] }), /groups is an empty list\. Add a rule/],
    [
      () => ({ groups: [{ match: 'b', notify: ['chat'] }] }),
      /groups\[0\]\.notify has "chat", which is not under channels/,
    ],
    [() => ({ logRetention: 2 as number }), /^Shop\/Lag: logRetention is 2\. CloudWatch Logs takes only 1, 3/],
    [() => ({ clusters: {} }), /clusters is empty\. Name a cluster/],
    [() => ({ clusters: { main: { bootstrap: 'host:port' } } }), /clusters\.main\.bootstrap.* "host:port"/],
    [
      (stack) => ({ clusters: { main: { ...clusters.main, tls: false, caSecret: new Secret(stack, 'Ca') } } }),
      /clusters\.main\.tls is false, so caSecret would not be used/,
    ],
    [() => ({ vpcSubnets: {} }), /vpcSubnets is given without vpc/],
    [
      (stack) => ({ vpc: new Vpc(stack, 'Vpc'), vpcSubnets: { subnetType: SubnetType.PUBLIC } }),
      /vpcSubnets selects public/,
    ],
    [
      (stack) => ({ groups: [{ match: deployTimeValue(stack, 'Id') }] }),
      /groups\[0\]\.match is known only at deploy time/,
    ],
    [
      (stack) => ({ add: [{ target: ecsService(stack, 'a') as never }] }),
      /\.target is the construct Shop\/Service0, which is not what/,
    ],
    [
      (stack) => ({
        add: [{ target: Target.ecsService(BaseService.fromServiceArnWithCluster(stack, 'Far', distant)) }],
      }),
      /\.target is in region us-east-2, and Lagwarden in eu-west-1/,
    ],
  ])('$1', (mistake, message) => {
    const stack = newStack({ env });
    const { add = [{}], ...props } = mistake(stack);
    expect(() => {
      const lag = new Lagwarden(stack, 'Lag', { clusters, ...props });
      for (const group of add) lag.addGroup({ match: 'a', ...group });
      new Synthesis(stack);
    }).toThrow(message);
  });
});

describe('two in one account', () => {
  const groups = [{ match: '*' }];
  function two(first: Partial<LagwardenProps>, second: Partial<LagwardenProps>) {
    const stack = newStack();
    new Lagwarden(stack, 'Blue', { clusters, groups, ...first });
    new Lagwarden(stack, 'Green', { clusters, groups, ...second });
    const deployed = new Synthesis(stack);
    return { deployed, warnings: Annotations.fromStack(stack).findWarning('*', Match.anyValue()) };
  }

  test('share no name by default, and no metric once each has a namespace', () => {
    const { deployed, warnings } = two({}, { metricNamespace: 'Lagwarden/Green' });
    const templates = JSON.stringify(deployed.templates);
    const names = [...templates.matchAll(/"(?:Alarm|Function|LogGroup)Name":"([^"]+)"/g)].map(([, name]) => name);
    expect(names).toHaveLength(32);
    expect(new Set(names).size).toBe(32);
    expect(
      new Set(deployed.all('AWS::CloudWatch::Dashboard').map(({ Properties }) => Properties.DashboardName)).size,
    ).toBe(2);
    expect(warnings).toEqual([]);
  });

  test('are warned when both publish a cluster of the same name', () => {
    expect(two({}, {}).warnings).toMatchObject([
      { entry: { data: expect.stringMatching(/cluster main .* set metricNamespace/) } },
    ]);
  });

  test('may not have the same name', () => {
    expect(() => two({ name: 'lag' }, { name: 'lag' })).toThrow('Shop/Green: name is "lag", as is that of Shop/Blue.');
  });
});

test('a function that has not been bundled gets the command that does it', () => {
  expect(() => bundleFolder('unbuilt' as never)).toThrow(/has not been built\. Run "npm run build" in \//);
});
