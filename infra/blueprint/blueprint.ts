// What a configuration deploys, in plain values. The construct renders it and `lagwarden check` prints it, so
// nothing in this folder imports the CDK.

import { hasNotifier } from '../../functions/model/channels';
import type { Config } from '../../functions/model/config';
import type { FunctionKind } from '../../functions/model/deployment';
import type { Places } from '../../functions/model/grant';
import { watchingRules } from '../../functions/model/matching';
import { MINUTE } from '../../functions/model/time';
import { type AlarmPlan, doctorAlarmPlan, ruleAlarmPlans, watchdogAlarmPlans } from './alarms';
import { notifierAlarmPlans } from './notifier';
import { deployedLength, packPolicies } from './packing';
import { type RoleGrants, roleGrants } from './roles';
import { checkResourceCounts, checkRuleCount } from './stacks';
import { checkEmails, type TopicPlan, topicPlans } from './topics';

export const FUNCTIONS = {
  sampler: { purpose: 'Reads offsets, diagnoses each group and publishes metrics', memoryMb: 1024, timeoutSeconds: 90 },
  remediator: { purpose: 'Pages, acts and puts back', memoryMb: 512, timeoutSeconds: 120 },
  widget: { purpose: "Draws the dashboard's list of groups", memoryMb: 512, timeoutSeconds: 30 },
  'deploy-guard': { purpose: 'Stores the rules, and guards what is held', memoryMb: 512, timeoutSeconds: 900 },
  notifier: { purpose: 'Posts pages to PagerDuty and Slack', memoryMb: 256, timeoutSeconds: 120 },
} as const;

export function functionKinds(config: Config): FunctionKind[] {
  return (Object.keys(FUNCTIONS) as FunctionKind[]).filter((kind) => kind !== 'notifier' || hasNotifier(config));
}

export interface SchedulePlan {
  readonly id: string;
  readonly invokes: 'sampler' | 'remediator' | 'notifier';
  readonly everyMinutes: number;
  readonly payload: object;
}

export const NOTIFIER_SCHEDULE: SchedulePlan = {
  id: 'Notify',
  invokes: 'notifier',
  everyMinutes: 1,
  payload: { tick: true },
};

/** Every stack also has its `functionKinds` with a log group each, one table, one KMS key and one dashboard. */
export interface Blueprint {
  readonly schedules: readonly SchedulePlan[];
  readonly topics: readonly TopicPlan[];
  readonly alarms: readonly AlarmPlan[];
  readonly roles: Readonly<RoleGrants>;
}

/** Words for people to read in place of what only CloudFormation knows. */
export const ANYWHERE: Omit<Places, 'inVpc'> = {
  partition: 'aws',
  region: '<stack-region>',
  account: '<account-id>',
  stackArn: '<the stack>',
  tableArn: '<the table>',
  keyArn: '<the key>',
  topicArn: (id) => `<the topic ${id}>`,
};

const token = (name: string): string => `\${Token[${name}]}`;

/** The same as the CDK spells them, so that policies are sorted and measured here just as they are at synth. */
const UNRESOLVED: Omit<Places, 'inVpc'> = {
  partition: token('AWS.Partition'),
  region: token('AWS.Region'),
  account: token('AWS.AccountId'),
  stackArn: token('AWS.StackId'),
  tableArn: token('table'),
  keyArn: token('key'),
  topicArn: token,
};

/** Throws a `ConfigError` if the configuration cannot be deployed as a stack of its own. */
export function checkDeployable(config: Config): void {
  checkRuleCount(config.groups.length);
  checkEmails(config);
  const roles = roleGrants(config, { ...UNRESOLVED, inVpc: config.vpc !== undefined });
  const managed = Object.entries(roles).flatMap(([role, grants]) =>
    packPolicies(role, grants, (text) => deployedLength(text, UNRESOLVED)).slice(1),
  );
  checkResourceCounts(config, managed.length);
}

/** Throws as `checkDeployable` does. */
export function blueprint(config: Config): Blueprint {
  checkDeployable(config);
  return {
    schedules: [...schedulePlans(config), ...(hasNotifier(config) ? [NOTIFIER_SCHEDULE] : [])],
    topics: topicPlans(config),
    alarms: [
      ...watchingRules(config).flatMap((rule) => Object.values(ruleAlarmPlans(config, rule))),
      ...watchdogAlarmPlans(config, `--stack ${config.name}`),
      ...notifierAlarmPlans(config, `--stack ${config.name}`),
      doctorAlarmPlan(config),
    ],
    roles: roleGrants(config, { ...ANYWHERE, inVpc: config.vpc !== undefined }),
  };
}

export function schedulePlans({ clusters }: Config): SchedulePlan[] {
  const samples = Object.values(clusters).flatMap(({ name, shards, sampleEveryMs }) =>
    Array.from(
      { length: shards },
      (_, shard): SchedulePlan => ({
        id: `Sample-${name}-${shard}`,
        invokes: 'sampler',
        // Within a minute, one invocation takes several samples.
        everyMinutes: Math.ceil(sampleEveryMs / MINUTE),
        payload: { cluster: name, shard },
      }),
    ),
  );
  return [...samples, { id: 'Tick', invokes: 'remediator', everyMinutes: 1, payload: { tick: true } }];
}
