// Every key that a configuration may hold. The descriptions are what an editor shows beside each.

import type * as z from 'zod';
import * as id from '../fields/identifiers';
import {
  choice,
  count,
  duration,
  type Field,
  flag,
  listOf,
  mapping,
  named,
  oneOf,
  sequence,
  switchable,
} from '../fields/readers';
import { ACTION_TYPES, DIAGNOSES, type Diagnosis } from '../model/config';
import { DAY, HOUR, SECOND } from '../model/time';

/** More than can be deployed, since `watch` and `replay` are not bound by CloudFormation. */
const MAX_RULES = 5000;
const MAX_SHARDS = 64;
/** ECS's quota of tasks in one service. */
export const MAX_TASKS = 5000;

function optional<T>(field: Field<T>, description: string): z.ZodOptional<Field<T>> {
  return field.optional().describe(description);
}

function clusterSchema() {
  const secret = (keys: string): Field<string> => id.secret.describe(`A Secrets Manager secret: JSON with ${keys}.`);
  const auth = oneOf(
    {
      iam: mapping({ clusterArn: id.clusterArn.describe("The MSK cluster's ARN.") }),
      plain: mapping({ secret: secret('username and password') }),
      scram: mapping({
        secret: secret('username and password'),
        mechanism: optional(choice(['sha-256', 'sha-512'], 'scram'), 'Default: sha-512.'),
      }),
      mtls: mapping({ secret: secret('certificate, privateKey and, if that is encrypted, privateKeyPassword') }),
      oauth: mapping({
        secret: secret('clientId and clientSecret'),
        tokenEndpoint: id.url.describe('Where client credentials are exchanged for a token.'),
        scope: optional(id.anyText, 'The scope to ask for.'),
        extensions: optional(named(id.anyText, 'Write a mapping of names to values.'), 'SASL extensions.'),
      }),
    },
    '{ scram: { secret: kafka/lagwarden } }',
  );
  return mapping({
    bootstrap: id.brokers.describe('Brokers as host:port, in a list or with commas between.'),
    tls: optional(
      switchable({
        caSecret: optional(id.secret, "A Secrets Manager secret with a private CA's certificates as PEM."),
      }),
      'Default: on when there is auth, otherwise off.',
    ),
    auth: optional(auth, 'How to log in. Default: no login.'),
    shards: optional(count(1, MAX_SHARDS), "Sampler invocations that share the cluster's groups. Default: 1."),
    sampleEvery: optional(duration(10 * SECOND, HOUR), 'Default: the top-level sampleEvery.'),
    maxConcurrentActions: optional(count(1, 1000), 'Actions under way at once in this cluster. Default: 3.'),
  });
}

function targetSchema() {
  return oneOf(
    {
      ecs: mapping({
        cluster: id.ecsName.describe("The ECS cluster's name."),
        service: id.ecsName.describe("The ECS service's name."),
        autoScaling: optional(flag(), 'Whether Application Auto Scaling manages the service. Default: false.'),
        stopBehindLoadBalancer: optional(
          flag(),
          'Whether skip and catchUp may stop it although it takes requests, which then fail. Default: false.',
        ),
      }),
      eventSourceMapping: mapping({ uuid: id.uuid.describe("The Lambda event source mapping's UUID.") }),
      function: mapping({
        arn: id.functionArn.describe('Your own Lambda function, which carries out each step.'),
        workload: id.anyText.describe('Tells your function which consumers are meant.'),
      }),
    },
    '{ ecs: { cluster: apps, service: billing } }',
  );
}

function actionsSchema() {
  const limits = (cooldown: string, perDay: number) => ({
    cooldown: optional(duration(), `The least time between two of these on one target. Default: ${cooldown}.`),
    perDay: optional(count(1, 1000), `The most of these on one target in 24 hours. Default: ${perDay}.`),
  });
  const parameter = switchable({
    parameter: id.parameter.describe('An SSM parameter that the consumers read.'),
    value: id.parameterValue.describe('What it holds until the incident is over.'),
    restart: optional(flag(), 'Whether the consumers must be restarted to read it. Default: false.'),
    ...limits('15m', 6),
  });
  const scale = switchable({
    maxTasks: count(1, MAX_TASKS).describe('The most tasks that the target may be given.'),
    drainWithin: optional(duration(SECOND), 'Add enough tasks to drain the backlog in this time. Default: the window.'),
    ...limits('half the window', 12),
  });
  const catchUp = switchable({
    reorderTolerant: id.topics(1).describe('Exact names of topics that tolerate reordering and duplicates.'),
    standby: mapping({
      group: id.groupId.describe('The group that reads the backlog. It is empty at other times.'),
      target: targetSchema().describe('What runs that group.'),
      tasks: optional(count(1, MAX_TASKS), 'How many tasks read the backlog. Default: 1.'),
    }),
    ...limits('1h', 2),
  });
  const skip = switchable({
    dropTolerant: id.topics(1).describe('Exact names of topics whose records may be dropped.'),
    whenOlderThan: duration(SECOND).describe('Skip only once unread records are older than this.'),
    keep: optional(duration(), 'Keep the records that are younger than this. Default: 0s.'),
    ...limits('the window', 4),
  });
  return mapping({
    scale: optional(scale, 'Add tasks, and give them back afterwards.'),
    restart: optional(switchable(limits('30m', 3)), 'Replace the tasks, once an incident.'),
    boost: optional(parameter, 'Tell the consumers to fetch and batch more.'),
    catchUp: optional(catchUp, 'Give the backlog to a standby group, and move the main group to the head.'),
    degrade: optional(parameter, 'Tell the consumers to shed low-value work.'),
    skip: optional(skip, 'Drop the backlog of topics that tolerate it.'),
  });
}

function playbookSchema() {
  const row = listOf(choice(ACTION_TYPES), 'List actions, as in [scale, skip], or write [] for none.').optional();
  return mapping(Object.fromEntries(DIAGNOSES.map((diagnosis) => [diagnosis, row])) as Record<Diagnosis, typeof row>);
}

function ruleSchema() {
  const ceiling = mapping({
    lag: count(1).describe('Records.'),
    for: optional(duration(), 'How long lag must stay above that. Default: 5m.'),
  });
  const timeouts = mapping({
    stop: optional(duration(SECOND, DAY), 'For the tasks to stop and the group to empty. Default: 3m.'),
    start: optional(duration(SECOND, DAY), 'For tasks to run, join and commit. Default: 5m.'),
    settle: optional(duration(0, DAY), 'Before an effect is measured. Default: a fifth of the window, or two samples.'),
    hold: optional(duration(SECOND, 7 * DAY), 'At zero tasks, before the watchdog calls people. Default: 15m.'),
  });
  return mapping(
    {
      match: id.match.describe('A group id, or a glob with * and ?.'),
      cluster: optional(id.clusterName, 'May be left out when there is one cluster.'),
      growth: optional(count(1), 'Records of lag gained in one window that open an incident. Default: 10000.'),
      window: optional(duration(SECOND, DAY), 'The time over which growth is measured. Default: 10m.'),
      maxTimeLag: optional(duration(SECOND), 'An older backlog that is not draining is an incident. Default: 10m.'),
      commitEvery: optional(duration(SECOND), 'For batch consumers. Rhythms of up to half a window are learned.'),
      ceiling: optional(ceiling, 'A plain limit on lag. Default: none.'),
      topics: optional(id.topics(0), 'Topics that the group must read: their offsets are never taken for leftovers.'),
      offsetReset: optional(
        choice(['latest', 'earliest']),
        "The consumers' auto.offset.reset. With earliest, a partition with no commit blocks no action. Default: latest.",
      ),
      metrics: optional(choice(['rule', 'groups', 'partitions']), 'How much goes to CloudWatch. Default: rule.'),
      mode: optional(choice(['observe', 'manual', 'auto']), 'observe (default): only say; manual: act when invoked.'),
      target: optional(targetSchema(), 'What runs the consumers. Actions need one.'),
      actions: optional(actionsSchema(), 'What may be done. Default: nothing.'),
      playbook: optional(playbookSchema(), 'The actions to try for a diagnosis, in place of the usual ones.'),
      timeouts: optional(timeouts, 'Deadlines for the steps of an action.'),
      notify: optional(id.channelNames, 'The channels that get the pages. Default: default.'),
      runbook: optional(id.url, 'A link for every page.'),
    },
    'Write a rule, as in { match: billing }.',
  );
}

export function configSchema() {
  const destination = {
    emails: optional(id.emails, 'Addresses to subscribe.'),
    topicArn: optional(id.topicArn, 'An existing SNS topic to use. Default: a new one.'),
  };
  const channel = mapping({
    ...destination,
    format: optional(choice(['text', 'json', 'chat', 'pagerduty']), 'Default: text.'),
    notices: optional(
      flag(),
      'Whether it also gets what should wake nobody. Default: true. A pagerduty channel never does.',
    ),
  });
  const vpc = mapping({
    id: id.vpc,
    subnets: id.subnets.describe('Private subnets that reach the brokers and AWS.'),
    securityGroups: optional(id.securityGroups, 'Default: a new one.'),
  });
  return mapping(
    {
      name: optional(id.deploymentName, 'Names the stack, its alarms and its dashboard. Default: lagwarden.'),
      clusters: named(clusterSchema(), 'Name each cluster, as in { main: { bootstrap: "host:9092" } }.'),
      groups: sequence(ruleSchema(), 'List rules, each starting with "- match:".', MAX_RULES).describe(
        'The first rule that matches a group wins.',
      ),
      sampleEvery: optional(duration(10 * SECOND, HOUR), 'How often offsets are read. Default: 1m.'),
      channels: optional(named(channel, 'Name each channel, as in { default: { emails: [...] } }.'), 'Where pages go.'),
      watchdog: optional(
        mapping(destination),
        "Who hears that Lagwarden is failing. Default: the default channel's emails.",
      ),
      vpc: optional(vpc, 'Where the functions run. Default: outside any VPC.'),
      metricNamespace: optional(id.namespace, 'Default: Lagwarden.'),
      logRetentionDays: optional(count(1, 3653), "How long the functions' logs are kept. Default: 30."),
    },
    'Write a mapping with clusters and groups.',
  );
}

/** A configuration whose values have been read, before defaults. */
export type Written = z.output<ReturnType<typeof configSchema>>;
