// Renders the blueprint. Most of it can be made at once; what depends on all the rules waits for `finish`.

import { CfnOutput, RemovalPolicy, Stack } from 'aws-cdk-lib';
import type { Alarm, MetricOptions } from 'aws-cdk-lib/aws-cloudwatch';
import { SnsAction } from 'aws-cdk-lib/aws-cloudwatch-actions';
import { AttributeType, BillingMode, Table } from 'aws-cdk-lib/aws-dynamodb';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import { LambdaSubscription } from 'aws-cdk-lib/aws-sns-subscriptions';
import { Construct } from 'constructs';
import { hasNotifier, topicChannels } from '../../functions/model/channels';
import type { Config, Rule } from '../../functions/model/config';
import {
  type Deployment,
  type FunctionKind,
  LOCATOR_DESCRIPTION,
  type Locator,
} from '../../functions/model/deployment';
import type { Places } from '../../functions/model/grant';
import { type AlarmPlan, doctorAlarmPlan, ruleAlarmPlans, watchdogAlarmPlans } from '../blueprint/alarms';
import { NOTIFIER_SCHEDULE } from '../blueprint/blueprint';
import { notifierAlarmPlans } from '../blueprint/notifier';
import { type RoleKind, roleGrants } from '../blueprint/roles';
import { ruleHash } from '../blueprint/stacks';
import { channelTopicId, NOTIFIER_TOPIC, notifierTopicIds } from '../blueprint/topics';
import type { Deferrals } from '../deferrals';
import type { IWatchedGroup } from '../watched-group';
import { createAccessEntries } from './access-entries';
import { showActingRules } from './acting-rules';
import { alarmStackFor, createAlarm, metricOf } from './alarms';
import { bundleFolder } from './bundles';
import { OverviewDashboard } from './dashboard';
import { DeployGuard } from './deploy-guard';
import { Handler } from './handler';
import type { Network } from './network';
import { attachGrants } from './policies';
import { Schedules } from './schedules';
import { SnsTopics } from './topics';

export interface InstallationProps {
  /** Its rules are not used, and channels may be added until `finish`. */
  readonly config: Config;
  readonly deferrals: Deferrals;
  readonly network?: Network;
  readonly givenTopics: ReadonlyMap<string, ITopic | undefined>;
}

/** The ids of the constructs in here are permanent: CloudFormation replaces a resource whose id changes. */
export class Installation {
  readonly topics: SnsTopics;
  readonly sampler: Handler;
  readonly remediator: Handler;
  readonly watchdogAlarms: Alarm[] = [];
  /** Only with a PagerDuty or Slack channel. */
  notifier?: Handler;
  private readonly stack: Stack;
  private readonly table: Table;
  private readonly widget: Handler;
  private readonly schedules: Schedules;
  private readonly alarms: Construct;

  constructor(
    private readonly scope: Construct,
    private readonly props: InstallationProps,
  ) {
    const { config, deferrals, givenTopics } = props;
    this.stack = Stack.of(scope);
    this.table = new Table(scope, 'Table', {
      partitionKey: { name: 'pk', type: AttributeType.STRING },
      sortKey: { name: 'sk', type: AttributeType.STRING },
      timeToLiveAttribute: 'expiresAt',
      billingMode: BillingMode.PAY_PER_REQUEST,
      pointInTimeRecoverySpecification: { pointInTimeRecoveryEnabled: true },
      // It is the only record of what was skipped, and of the way back.
      removalPolicy: RemovalPolicy.RETAIN,
    });
    this.topics = new SnsTopics(scope, 'Topics', { config, given: givenTopics, reveal: deferrals.reveal });
    this.sampler = this.handler('Sampler', 'sampler');
    this.remediator = this.handler('Remediator', 'remediator');
    this.widget = this.handler('Widget', 'widget');
    this.schedules = new Schedules(scope, 'Schedules', config, {
      sampler: this.sampler.function,
      remediator: this.remediator.function,
    });

    const alarmTopic = this.topics.get('Alarms');
    alarmTopic.addSubscription(new LambdaSubscription(this.remediator.function));
    this.alarms = new Construct(scope, 'Alarms');
    createAlarm(this.alarms, 'Doctor', doctorAlarmPlan(config), alarmTopic);
    this.addWatchdogAlarms(watchdogAlarmPlans(config, this.where));
    this.addNotifier(config);
  }

  /** Does nothing unless a channel needs one and there is none yet. */
  addNotifier(config: Config): void {
    if (this.notifier || !hasNotifier(config)) return;
    const { topics } = this;
    this.notifier = this.handler('Notifier', 'notifier');
    if (!topics.get(NOTIFIER_TOPIC.id)) topics.add(NOTIFIER_TOPIC, undefined, this.props.deferrals.reveal);
    for (const id of notifierTopicIds(config)) {
      topics.get(id).addSubscription(new LambdaSubscription(this.notifier.function));
    }
    this.schedules.add(NOTIFIER_SCHEDULE, this.notifier.function);
    this.addWatchdogAlarms(notifierAlarmPlans(config, this.where));
  }

  watch(rule: Rule): IWatchedGroup {
    const { growth, severity } = ruleAlarmPlans(this.props.config, rule);
    const [stack, topic] = [alarmStackFor(this.alarms, rule), this.topics.get('Alarms')];
    const metric = (name: string) => (options?: MetricOptions) =>
      metricOf({ ...growth, metric: name }).with(options ?? {});
    return {
      growthAlarm: createAlarm(stack, `Growth${ruleHash(rule)}`, growth, topic),
      severityAlarm: createAlarm(stack, `Severity${ruleHash(rule)}`, severity, topic),
      metricLag: metric('Lag'),
      metricLagGrowth: metric('LagGrowth'),
      metricTimeLag: metric('TimeLag'),
      metricSeverity: metric('Severity'),
    };
  }

  /** `rules` is `config` as it was written, in JSON. */
  finish(config: Config, rules: string): void {
    const { scope, stack, topics, sampler, remediator, widget, schedules } = this;
    const { values, reveal } = this.props.deferrals;
    // Dashboards are global.
    const dashboardName = `${config.name}-${stack.region}`;
    this.addNotifier(config);
    topics.letCloudWatchPublish();
    const guard = new DeployGuard(scope, 'Guard', {
      config,
      rules,
      values,
      stack: this.describe(config, dashboardName),
    });
    const overview = new OverviewDashboard(scope, 'Overview', {
      name: dashboardName,
      config,
      widget: widget.function,
      remediator: remediator.function,
    });

    const grants = roleGrants(config, this.places);
    const functions = { sampler, remediator, widget, ...(this.notifier && { notifier: this.notifier }) };
    for (const [kind, { role }] of Object.entries({ ...functions, 'deploy-guard': guard, scheduler: schedules })) {
      const policies = attachGrants(role, kind, grants[kind as RoleKind] ?? [], reveal);
      // These two close incidents on the channels that a deploy removes.
      if (kind === 'remediator' || kind === 'notifier')
        for (const policy of policies) policy.node.addDependency(guard.beforeUpdate);
    }
    createAccessEntries(scope, config, { sampler, remediator, guard }, reveal);
    guard.rules.node.addDependency(...Object.values(functions));
    schedules.node.addDependency(guard.rules);
    this.alarms.node.addDependency(schedules, ...topics.policies);
    guard.beforeDelete.node.addDependency(this.alarms, topics, overview);
    showActingRules(stack, config, JSON.parse(rules), values);
    this.output(dashboardName);
  }

  private handler(id: string, kind: FunctionKind): Handler {
    const { config, network } = this.props;
    return new Handler(this.scope, id, {
      kind,
      config,
      folder: bundleFolder(kind),
      tableName: this.table.tableName,
      network,
    });
  }

  private addWatchdogAlarms(plans: readonly AlarmPlan[]): void {
    for (const plan of plans) {
      const alarm = createAlarm(this.alarms, plan.name.replace(/^.*?:/, ''), plan, this.topics.get('Watchdog'));
      // The remediator passes on those that end a real alarm.
      alarm.addOkAction(new SnsAction(this.topics.get('Alarms')));
      this.watchdogAlarms.push(alarm);
    }
  }

  private get where(): string {
    return `--stack ${this.props.config.name} --region ${this.stack.region}`;
  }

  private get places(): Places {
    const { partition, region, account, stackId: stackArn } = this.stack;
    const [tableArn, keyArn] = [this.table.tableArn, this.topics.key.keyArn];
    const topicArn = (id: string): string => this.topics.get(id).topicArn;
    return { partition, region, account, inVpc: !!this.props.network, stackArn, tableArn, keyArn, topicArn };
  }

  private describe(config: Config, dashboardName: string): Omit<Deployment, 'config'> {
    const { stackName, region, account, partition } = this.stack;
    const { topicArn } = this.places;
    const channels = topicChannels(config).map(([name]) => name);
    return {
      stackName,
      region,
      account,
      partition,
      tableName: this.table.tableName,
      dashboardName,
      alarmTopicArn: topicArn('Alarms'),
      watchdogTopicArn: topicArn('Watchdog'),
      channelTopicArns: Object.fromEntries(channels.map((name) => [name, topicArn(channelTopicId(name))])),
      ...(this.notifier && { notifierTopicArn: topicArn(NOTIFIER_TOPIC.id) }),
    };
  }

  private output(dashboard: string): void {
    const locator: Locator = {
      name: this.props.config.name,
      table: this.table.tableName,
      sampler: this.sampler.function.functionName,
      remediator: this.remediator.function.functionName,
      dashboard,
      ...(this.notifier && { notifier: this.notifier.function.functionName }),
      testsOneChannel: true,
    };
    const { topicArn } = this.places;
    const outputs = {
      Deployment: [LOCATOR_DESCRIPTION, this.stack.toJsonString(locator)],
      Doctor: ['Tests the deployed stack', `npx lagwarden doctor ${this.where}`],
      PageTopic: ["The default channel's topic", topicArn(channelTopicId('default'))],
      WatchdogTopic: ['Tells of faults in Lagwarden itself', topicArn('Watchdog')],
    } as const;
    for (const [id, [description, value]] of Object.entries(outputs)) {
      new CfnOutput(this.scope, id, { description, value });
    }
  }
}
