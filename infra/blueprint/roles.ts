// What each role may do, derived from the configuration alone.

import { hasNotifier, secretOf } from '../../functions/model/channels';
import { type Config, scalesEarly } from '../../functions/model/config';
import { type FunctionKind, functionName } from '../../functions/model/deployment';
import { arn, type Grant, merged, type Places } from '../../functions/model/grant';
import { kafkaReadGrants } from './kafka-grants';
import { prometheusGrants } from './prometheus-grants';
import { secretGrants } from './secret-grants';
import { actionGrants, planningGrants, targetGrants, targetsOf } from './target-grants';
import { type TopicPlan, topicPlans } from './topics';

export type RoleKind = FunctionKind | 'scheduler';
export type RoleGrants = Record<Exclude<RoleKind, 'notifier'>, Grant[]> & { notifier?: Grant[] };

/** The functions that talk to Kafka. */
export const IN_VPC: readonly FunctionKind[] = ['sampler', 'remediator'];

export function roleGrants(config: Config, places: Places): RoleGrants {
  const watching = [
    readTable(places),
    ...Object.values(config.clusters).flatMap((cluster) => kafkaReadGrants(cluster, places)),
    ...config.groups.flatMap(targetsOf).flatMap((target) => targetGrants('read', target, places)),
  ];
  const own = (kind: FunctionKind): string => arn(places, 'lambda', `function:${functionName(config.name, kind)}`);
  const running = (kind: FunctionKind): Grant[] => [
    writeLogs(config, kind, places),
    ...(places.inVpc && IN_VPC.includes(kind) ? networkGrants(own(kind)) : []),
  ];
  return {
    sampler: merged([...running('sampler'), ...watching, ...samplerGrants(config, places)]),
    remediator: merged([...running('remediator'), ...watching, ...remediatorGrants(config, places)]),
    widget: merged([...running('widget'), readTable(places)]),
    'deploy-guard': merged([
      ...running('deploy-guard'),
      readTable(places),
      writeTable(places, ['dynamodb:PutItem'], ['deployment'], 'store the rules'),
      {
        actions: ['lambda:InvokeFunction'],
        resources: [own('remediator')],
        reason: 'have the remediator revert its changes while it still may',
      },
      { actions: ['cloudformation:DescribeStacks'], resources: [places.stackArn], reason: 'recognize a rollback' },
    ]),
    scheduler: [
      {
        actions: ['lambda:InvokeFunction'],
        resources: [own('remediator'), own('sampler')],
        reason: 'start the sampler and the remediator',
      },
      ...(hasNotifier(config)
        ? [{ actions: ['lambda:InvokeFunction'], resources: [own('notifier')], reason: 'start the notifier' }]
        : []),
    ],
    ...(hasNotifier(config) && { notifier: merged([...running('notifier'), ...notifierGrants(config, places)]) }),
  };
}

function notifierGrants({ channels }: Config, places: Places): Grant[] {
  const secrets = Object.values(channels).flatMap((channel) => secretOf(channel) ?? []);
  return [
    readTable(places),
    writeTable(places, ['dynamodb:PutItem'], ['pages#queue', 'pages#body', 'pages#trial'], 'record what it has sent'),
    ...secretGrants(secrets, places, "read the channels' keys and webhooks"),
  ];
}

function samplerGrants(config: Config, places: Places): Grant[] {
  const actions = ['dynamodb:PutItem', 'dynamodb:DeleteItem'];
  return [
    writeTable(places, actions, ['shard*', 'incident*'], 'store history, diagnoses and incidents'),
    {
      actions: ['cloudwatch:PutMetricData'],
      resources: ['*'],
      conditions: { StringEquals: { 'cloudwatch:namespace': config.metricNamespace } },
      reason: 'publish metrics',
      wildcard: 'This action takes no resource. The condition limits it to one namespace.',
    },
    ...(config.groups.some(scalesEarly) ? surgeGrants(places) : []),
    ...prometheusGrants(config, places),
  ];
}

function surgeGrants({ topicArn, keyArn }: Places): Grant[] {
  return [
    {
      actions: ['sns:Publish'],
      resources: [topicArn('Alarms')],
      reason: 'wake the remediator for a surge (scale.early)',
    },
    { actions: ['kms:Decrypt', 'kms:GenerateDataKey'], resources: [keyArn], reason: 'encrypt that message' },
  ];
}

function remediatorGrants(config: Config, places: Places): Grant[] {
  return [
    writeTable(places, ['dynamodb:PutItem'], ['ledger', 'journal*', 'pages*'], 'record actions, overrides and pages'),
    {
      actions: ['cloudwatch:DescribeAlarms'],
      resources: [arn(places, 'cloudwatch', 'alarm:*')],
      reason: 'see which alarms are on',
      wildcard: 'It only reads, and CloudWatch may authorize a request for several alarms against all of them.',
    },
    ...topicPlans(config).flatMap((topic) => topicGrants(topic, places)),
    ...config.groups.flatMap((rule) => [...planningGrants(rule, places), ...actionGrants(rule, config, places)]),
  ];
}

function topicGrants({ id, existingArn }: TopicPlan, places: Places): Grant[] {
  const resources = [existingArn ?? places.topicArn(id)];
  const list = {
    actions: ['sns:ListSubscriptionsByTopic'],
    resources,
    reason: 'find topics that nobody hears (doctor)',
  };
  // Publishing to the topic that invokes it would be a loop.
  if (id === 'Alarms') return [list];
  const actions = ['kms:Decrypt', 'kms:GenerateDataKey'];
  const encrypt: Grant = existingArn
    ? {
        actions,
        resources: [`arn:${places.partition}:kms:*:*:key/*`],
        conditions: {
          StringEquals: { 'kms:EncryptionContext:aws:sns:topicArn': existingArn },
          StringLike: { 'kms:ViaService': 'sns.*.amazonaws.com' },
        },
        reason: 'encrypt pages for a topic of your own',
        wildcard: "The topic's key is not known. The conditions allow it only through SNS, for that topic.",
      }
    : { actions, resources: [places.keyArn], reason: 'encrypt pages' };
  return [list, { actions: ['sns:Publish'], resources, reason: 'send pages' }, encrypt];
}

function readTable({ tableArn }: Places): Grant {
  const actions = ['dynamodb:GetItem', 'dynamodb:BatchGetItem', 'dynamodb:Query'];
  return { actions, resources: [tableArn], reason: 'read the table' };
}

function writeTable({ tableArn }: Places, actions: string[], partitionKeys: string[], reason: string): Grant {
  const conditions = { 'ForAllValues:StringLike': { 'dynamodb:LeadingKeys': partitionKeys } };
  return { actions, resources: [tableArn], conditions, reason };
}

export function logGroupName(config: Config, kind: FunctionKind): string {
  return `/aws/lambda/${functionName(config.name, kind)}`;
}

function writeLogs(config: Config, kind: FunctionKind, places: Places): Grant {
  return {
    actions: ['logs:CreateLogStream', 'logs:PutLogEvents'],
    resources: [arn(places, 'logs', `log-group:${logGroupName(config, kind)}:*`)],
    reason: 'write its own log',
    wildcard: "Lambda names the streams in the function's own log group.",
  };
}

function networkGrants(functionArn: string): Grant[] {
  const actions = [
    'ec2:CreateNetworkInterface',
    'ec2:DescribeNetworkInterfaces',
    'ec2:DescribeSubnets',
    'ec2:DeleteNetworkInterface',
    'ec2:AssignPrivateIpAddresses',
    'ec2:UnassignPrivateIpAddresses',
  ];
  return [
    {
      actions,
      resources: ['*'],
      reason: 'be attached to the VPC by Lambda',
      wildcard: "Lambda needs these on every resource. A denial keeps them from the function's own code.",
    },
    {
      actions,
      resources: ['*'],
      conditions: { ArnEquals: { 'lambda:SourceFunctionArn': functionArn } },
      deny: true,
      reason: 'use those network permissions from its own code',
    },
  ];
}
