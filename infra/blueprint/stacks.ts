// Which of the stacks holds what, and whether it fits there.

import { createHash } from 'node:crypto';
import { ConfigError } from '../../functions/fields/problems';
import { hasNotifier } from '../../functions/model/channels';
import type { Config, Rule } from '../../functions/model/config';
import { watchingRules } from '../../functions/model/matching';
import { exact } from '../../functions/wording/figures';
import { accessEntryPlans } from './access-entries';
import { notifierTopicIds, topicPlans } from './topics';

/** CloudFormation's limit for one stack. */
const MAX_RESOURCES = 500;
/** Each has two alarms, and CloudFormation handles 2,500 resources in one operation. */
const MAX_RULES = 1_200;
/** It cannot change: an alarm that moved to another stack would find its name taken. Each holds 250 rules. */
const ALARM_STACKS = 8;
/** Those that no setting adds to: the functions with their logs, roles and policies, the table, and so on. */
const FIXED_RESOURCES = 33;

export function ruleHash({ id }: Rule): string {
  return createHash('sha256').update(id).digest('hex').slice(0, 16);
}

/** Chosen by the rule's id alone, so that adding or reordering rules moves no other's alarms. */
export function alarmStackOf(rule: Rule): string {
  return `Part${Number.parseInt(ruleHash(rule).slice(0, 8), 16) % ALARM_STACKS}`;
}

export function checkRuleCount(count: number): void {
  if (count <= MAX_RULES) return;
  const message = `has ${count} rules, and CloudFormation can deploy the alarms of ${MAX_RULES}. Cover several groups with one glob, or move some to a second Lagwarden, with another name.`;
  throw new ConfigError([{ path: ['groups'], message }]);
}

/** In the stack that holds a Lagwarden and nothing else. */
export function resourceCount(config: Config, managedPolicies: number): number {
  const sum = (counts: readonly number[]): number => counts.reduce((total, count) => total + count, 0);
  // A shard has a schedule and an alarm, a cluster one more alarm, and a new topic a policy.
  const clusters = sum(Object.values(config.clusters).map(({ shards }) => 2 * shards + 1));
  const topics = sum(topicPlans(config).map(({ existingArn, emails }) => (existingArn ? 0 : 2) + emails.length));
  const securityGroups = config.vpc?.securityGroups.length === 0 ? 1 : 0;
  const nested = new Set(watchingRules(config).map(alarmStackOf)).size;
  // The notifier's function, log, role, policy, schedule and two alarms. A subscription takes a permission.
  const notifier = hasNotifier(config) ? 7 + 2 * notifierTopicIds(config).length : 0;
  const optional = notifier + accessEntryPlans(config).length;
  return FIXED_RESOURCES + optional + clusters + topics + securityGroups + nested + managedPolicies;
}

export function checkResourceCounts(config: Config, managedPolicies: number): void {
  const count = resourceCount(config, managedPolicies);
  if (count > MAX_RESOURCES) {
    const message = `needs ${exact(count)} resources in one stack, and CloudFormation allows ${MAX_RESOURCES}. A shard and a channel take two each, and an email address one. Use fewer, or move some clusters to a second Lagwarden, with another name.`;
    throw new ConfigError([{ path: [], message }]);
  }
  const alarms = new Map<string, number>();
  for (const stack of watchingRules(config).map(alarmStackOf)) alarms.set(stack, (alarms.get(stack) ?? 0) + 2);
  const most = Math.max(...alarms.values());
  if (most > MAX_RESOURCES) {
    const message = `has ${most / 2} rules whose names put their alarms in the same nested stack, and CloudFormation allows ${MAX_RESOURCES} alarms there. Cover several groups with one glob.`;
    throw new ConfigError([{ path: ['groups'], message }]);
  }
}
