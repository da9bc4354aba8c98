// What `check` tells a person about a configuration.

import { tolerantTopics } from '../../../functions/actions';
import { formatDuration } from '../../../functions/fields/quantities';
import { hasNotifier } from '../../../functions/model/channels';
import { ACTION_TYPES, type ActionType, type Config, type Rule } from '../../../functions/model/config';
import { functionName } from '../../../functions/model/deployment';
import { targetKey } from '../../../functions/targets';
import { count, exact, plural } from '../../../functions/wording/figures';
import { listed } from '../../../functions/wording/lists';
import { printable } from '../../../functions/wording/quoting';
import { accessEntryPlans } from '../../../infra/blueprint/access-entries';
import { type Blueprint, functionKinds } from '../../../infra/blueprint/blueprint';
import { notifierTopicIds } from '../../../infra/blueprint/topics';
import { paint } from '../../common/terminal/colour';
import { tableLines } from '../../common/terminal/table';
import { type Estimate, isUncounted, patternLines } from './patterns';
import type { Cost } from './prices';

const RESOURCES_SHOWN = 4;

export interface Resource {
  /** As CloudFormation names it. */
  readonly type: string;
  readonly count: number;
  readonly description: string;
}

export function resourcesOf(config: Config, { alarms, schedules, topics, roles }: Blueprint): Resource[] {
  const functions = functionKinds(config).map((kind) => functionName(config.name, kind));
  const created = topics.filter(({ existingArn }) => !existingArn);
  const emails = topics.flatMap((topic) => topic.emails);
  const notifier = notifierTopicIds(config);
  const resource = (type: string, count: number, description: string): Resource => ({
    type: `AWS::${type}`,
    count,
    description,
  });
  return [
    resource('Lambda::Function', functions.length, functions.join(', ')),
    resource('Logs::LogGroup', functions.length, `kept for ${plural(config.logRetentionDays, 'day')}`),
    resource('IAM::Role', Object.keys(roles).length, Object.keys(roles).join(', ')),
    resource(
      'Scheduler::Schedule',
      schedules.length,
      `one for each cluster's shard, ${notifier.length > 0 ? "the notifier's, " : ''}and the remediator's`,
    ),
    resource('DynamoDB::Table', 1, 'history, incidents and actions; kept when the stack is deleted'),
    resource(
      'CloudWatch::Alarm',
      alarms.length,
      'two for each rule that watches (in nested stacks), and those that watch Lagwarden itself',
    ),
    resource('CloudWatch::Dashboard', 1, 'lag, alarms, actions and every group'),
    resource(
      'SNS::Topic',
      created.length,
      listed(
        created.map(({ id }) => id),
        RESOURCES_SHOWN,
      ),
    ),
    resource(
      'SNS::Subscription',
      emails.length + 1 + notifier.length,
      listed(['the remediator', ...(notifier.length > 0 ? ['the notifier'] : []), ...new Set(emails)], RESOURCES_SHOWN),
    ),
    resource('KMS::Key', 1, 'encrypts the topics'),
    resource('EKS::AccessEntry', accessEntryPlans(config).length, 'for the Roles that "lagwarden rbac" prints'),
    resource('EC2::SecurityGroup', config.vpc?.securityGroups.length === 0 ? 1 : 0, `in ${config.vpc?.id}`),
  ].filter((each) => each.count > 0);
}

export function section(title: string, lines: readonly string[]): string[] {
  return ['', paint('cyan', title), ...lines.map((line) => `  ${line}`)];
}

export function ruleLines({ groups }: Config): string[] {
  const describe = (rule: Rule, type: ActionType): string => {
    const { maxTasks, early } = rule.actions.scale ?? {};
    const detail = type === 'scale' ? `${early ? 'early, ' : ''}to ${maxTasks}` : tolerantTopics(rule, type).join(' ');
    return detail ? `${type} (${detail})` : type;
  };
  const actions = (rule: Rule): string =>
    ACTION_TYPES.flatMap((type) => (rule.actions[type] ? describe(rule, type) : [])).join(', ');
  const watching = (text: (rule: Rule) => string) => (rule: Rule) => (rule.ignore ? '' : text(rule));
  const table = tableLines<Rule>(
    [
      { title: 'CLUSTER', text: (rule) => rule.cluster },
      { title: 'MATCH', text: (rule) => rule.match },
      { title: 'GROWTH', text: watching((rule) => `${exact(rule.growth)} in ${formatDuration(rule.windowMs)}`) },
      { title: 'TIME LAG', text: watching(timeLagOf) },
      ...(groups.some((rule) => !rule.ignore && limitsOf(rule)) ? [{ title: 'LIMITS', text: watching(limitsOf) }] : []),
      { title: 'WAKE', text: watching((rule) => rule.wake ?? 'always') },
      {
        title: 'MODE',
        text: (rule) => (rule.ignore ? 'ignored' : rule.mode),
        style: (rule) => (rule.mode === 'auto' ? 'yellow' : undefined),
      },
      { title: 'TARGET', text: (rule) => (rule.target ? targetKey(rule.target) : '') },
      { title: 'ACTIONS', text: actions },
    ],
    groups,
  );
  return section('Rules, of which the first that matches a group wins', table);
}

function timeLagOf({ maxTimeLagMs, maxTimeLagWritten, habits = true }: Rule): string {
  return `${formatDuration(maxTimeLagMs)}${habits && !maxTimeLagWritten ? ' beyond habit' : ''}`;
}

function limitsOf({ minLag, stallAfterMs, habits = true }: Rule): string {
  const limits = [
    minLag !== undefined && `minLag ${exact(minLag)}`,
    stallAfterMs !== undefined && `stallAfter ${formatDuration(stallAfterMs)}`,
    !habits && 'no habits',
  ];
  return limits.filter(Boolean).join(', ');
}

export function resourceLines(resources: readonly Resource[]): string[] {
  const table = tableLines<Resource>(
    [
      { title: 'COUNT', text: (resource) => exact(resource.count), align: 'right' },
      { title: 'TYPE', text: ({ type }) => type },
      { title: 'WHAT', text: ({ description }) => description },
    ],
    resources,
  );
  return section('What will be created', table);
}

export function roleLines({ roles }: Blueprint): string[] {
  return Object.entries(roles).flatMap(([role, grants]) =>
    section(
      `What the ${role}'s role may do`,
      grants.flatMap(({ deny, reason, actions, resources }) => [
        printable(`${deny ? 'never ' : ''}${reason}`),
        paint('dim', printable(`    ${actions.join(', ')} on ${listed(resources, RESOURCES_SHOWN)}`)),
      ]),
    ),
  );
}

export function costLines({ dollars, items, assuming, patterns }: Estimate, config: Config): string[] {
  const money = (amount: number): string => `$${amount.toFixed(2)}`;
  const table = tableLines<Cost['items'][number]>(
    [
      { title: 'ITEM', text: ({ item }) => item },
      {
        title: 'QUANTITY',
        text: ({ quantity }) => (quantity < 1 ? quantity.toFixed(2) : count(quantity)),
        align: 'right',
      },
      { title: 'COST', text: (item) => money(item.dollars), align: 'right' },
    ],
    items,
  );
  const more = patterns.some(isUncounted) ? ', plus the groups that have no count' : '';
  return section(`About ${money(dollars)} a month${more}, at us-east-1's list prices with no incident open`, [
    ...table,
    `For ${plural(assuming.partitionsPerGroup, 'partition')} a group (--partitions).`,
    ...patternLines(patterns),
    ...(config.vpc ? ["The VPC's NAT gateway or endpoints are not included."] : []),
    ...(hasNotifier(config) ? ["The channels' secrets are your own, and are not included: $0.40 each."] : []),
  ]);
}
