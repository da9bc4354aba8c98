// Stacks to test with: one that uses every prop, and one at the size that Lagwarden promises to deploy.

import { CfnParameter, Duration, type Stack } from 'aws-cdk-lib';
import { Port, SecurityGroup, Vpc } from 'aws-cdk-lib/aws-ec2';
import { Cluster, FargateService, type IBaseService } from 'aws-cdk-lib/aws-ecs';
import { EventSourceMapping, Function as Lambda } from 'aws-cdk-lib/aws-lambda';
import { RetentionDays } from 'aws-cdk-lib/aws-logs';
import { Secret } from 'aws-cdk-lib/aws-secretsmanager';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { StringParameter } from 'aws-cdk-lib/aws-ssm';
import { Auth, Lagwarden, Target } from '../../infra';

export function deployTimeValue(stack: Stack, id: string): string {
  return new CfnParameter(stack, id).valueAsString;
}

export function ecsService(stack: Stack, serviceName: string, clusterName = 'apps'): IBaseService {
  const id = `Service${stack.node.children.length}`;
  const vpc = Vpc.fromVpcAttributes(stack, `${id}Vpc`, { vpcId: 'vpc-0a1b2c3d', availabilityZones: ['a'] });
  const cluster = Cluster.fromClusterAttributes(stack, `${id}Cluster`, { clusterName, vpc });
  return FargateService.fromFargateServiceAttributes(stack, id, { cluster, serviceName });
}

export function everyProp(stack: Stack): Lagwarden {
  const vpc = Vpc.fromVpcAttributes(stack, 'Vpc', {
    vpcId: 'vpc-0a1b2c3d',
    availabilityZones: ['eu-west-1a'],
    privateSubnetIds: ['subnet-0a1b2c3d'],
    privateSubnetRouteTableIds: ['rtb-0a1b2c3d'],
  });
  const secret = (name: string) => Secret.fromSecretNameV2(stack, name, `kafka/${name}`);
  const parameter = (name: string) => StringParameter.fromStringParameterName(stack, name, `/billing/${name}`);
  const bootstrap = 'b-1.example.com:9092';
  const oauth = { tokenEndpoint: 'https://login.example.com/token', scope: 'kafka', extensions: { pool: 'p-1' } };
  const lag = new Lagwarden(stack, 'Lag', {
    name: 'shop',
    vpc,
    sampleEvery: Duration.seconds(30),
    metricNamespace: 'Shop/Kafka',
    logRetention: RetentionDays.ONE_WEEK,
    clusters: {
      main: {
        bootstrap: deployTimeValue(stack, 'Brokers'),
        auth: Auth.iam(deployTimeValue(stack, 'ClusterArn')),
        shards: 2,
      },
      plain: { bootstrap, auth: Auth.plain(secret('plain')), sampleEvery: Duration.minutes(2) },
      scram: { bootstrap, auth: Auth.scram(secret('scram'), { mechanism: 'sha-256' }), maxConcurrentActions: 1 },
      mtls: { bootstrap, auth: Auth.mtls(secret('mtls')), caSecret: secret('ca') },
      oauth: { bootstrap, auth: Auth.oauth(secret('oauth'), oauth), tls: true },
    },
    channels: {
      default: { emails: ['oncall@example.com'] },
      chat: {
        format: 'chat',
        notices: false,
        topic: Topic.fromTopicArn(stack, 'Chat', deployTimeValue(stack, 'ChatArn')),
      },
    },
    watchdog: { emails: [deployTimeValue(stack, 'Email')] },
    groups: ['plain', 'scram', 'mtls', 'oauth'].map((cluster) => ({ cluster, match: '*' })),
  });
  lag.addGroup({
    match: 'billing',
    cluster: 'main',
    growth: 500,
    window: Duration.minutes(5),
    maxTimeLag: Duration.minutes(3),
    commitEvery: Duration.minutes(4),
    stallAfter: Duration.minutes(9),
    minLag: 20,
    habits: false,
    wake: 'when-needed',
    offsetReset: 'earliest',
    ceiling: { lag: 100_000, for: Duration.minutes(6) },
    topics: ['orders'],
    metrics: 'partitions',
    mode: 'auto',
    target: Target.ecsService(ecsService(stack, deployTimeValue(stack, 'ServiceName')), {
      autoScaling: true,
      stopBehindLoadBalancer: true,
    }),
    actions: {
      scale: { maxTasks: 24, drainWithin: Duration.minutes(7), cooldown: Duration.minutes(8), perDay: 9, early: true },
      restart: {},
      boost: { parameter: parameter('boost'), value: 'on', restart: true },
      degrade: { parameter: parameter('degrade'), value: 'shed' },
      catchUp: {
        reorderTolerant: ['orders'],
        standby: { group: 'billing-standby', target: Target.ecsService(ecsService(stack, 'standby')), tasks: 2 },
      },
      skip: { dropTolerant: ['clicks'], whenOlderThan: Duration.minutes(15), keep: Duration.minutes(1) },
    },
    playbook: { slowed: ['degrade'] },
    timeouts: {
      stop: Duration.minutes(1),
      start: Duration.minutes(2),
      settle: Duration.seconds(90),
      hold: Duration.hours(1),
    },
    notify: ['default', 'chat'],
    runbook: 'https://wiki.example.com/billing',
  });
  const mapping = EventSourceMapping.fromEventSourceMappingId(stack, 'Mapping', deployTimeValue(stack, 'MappingId'));
  const operator = Lambda.fromFunctionArn(stack, 'Operator', 'arn:aws:lambda:eu-west-1:111122223333:function:k8s');
  const acting = { cluster: 'main', mode: 'manual', actions: { scale: { maxTasks: 4 } } } as const;
  lag.addGroup({ ...acting, match: 'search', target: Target.eventSourceMapping(mapping) });
  lag.addGroup({ ...acting, match: 'mail', target: Target.function(operator, 'deploy/mail') });
  lag.addGroup({ match: 'test-*', cluster: 'main', ignore: true });
  lag.connections.allowTo(SecurityGroup.fromSecurityGroupId(stack, 'BrokerGroup', 'sg-0a1b2c3d'), Port.tcp(9098));
  return lag;
}

/** 600 named rules on MSK. The first 100 act, each with a topic, a parameter and a service of its own. */
export function largeEstate(stack: Stack, bootstrap = 'b-1.example.com:9098'): void {
  const clusterArn = 'arn:aws:kafka:eu-west-1:111122223333:cluster/events/0a1b2c3d-1111-2222-3333-444455556666-7';
  const lag = new Lagwarden(stack, 'Lag', {
    name: 'large',
    clusters: { main: { bootstrap, auth: Auth.iam(clusterArn) } },
  });
  for (let index = 0; index < 100; index++) {
    const match = `fulfilment-consumer-${index}`;
    const name = new CfnParameter(stack, `Name${index}Of`, { default: `${match}-service` }).valueAsString;
    const parameter = StringParameter.fromStringParameterName(stack, match, `/consumers/${match}/profile`);
    lag.addGroup({
      match,
      mode: 'auto',
      target: Target.ecsService(ecsService(stack, name), { autoScaling: true }),
      actions: {
        scale: { maxTasks: 24 },
        restart: {},
        boost: { parameter, value: 'catch-up' },
        skip: { dropTolerant: [`fulfilment-events-${index}`], whenOlderThan: Duration.minutes(15) },
      },
    });
  }
  for (let index = 100; index < 600; index++) {
    lag.addGroup({ match: `reporting-consumer-${index}`, target: Target.ecsService(ecsService(stack, `r-${index}`)) });
  }
}
