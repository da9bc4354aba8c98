// Renders the blueprint. Most of it can be made at once; what depends on all the rules waits for `finish`.

import { CfnOutput, RemovalPolicy, Stack } from 'aws-cdk-lib';
import type { Alarm, MetricOptions } from 'aws-cdk-lib/aws-cloudwatch';
import { SnsAction } from 'aws-cdk-lib/aws-cloudwatch-actions';
import { AttributeType, BillingMode, Table } from 'aws-cdk-lib/aws-dynamodb';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import { LambdaSubscription } from 'aws-cdk-lib/aws-sns-subscriptions';
import { Construct } from 'constructs';
import type { Config, Rule } from '../../functions/model/config';
import {
  type Deployment,
  type FunctionKind,
  LOCATOR_DESCRIPTION,
  type Locator,
} from '../../functions/model/deployment';
import type { Places } from '../../functions/model/grant';
import { doctorAlarmPlan, ruleAlarmPlans, watchdogAlarmPlans } from '../blueprint/alarms';
import { type RoleKind, roleGrants } from '../blueprint/roles';
import { ruleHash } from '../blueprint/stacks';
import { channelTopicId } from '../blueprint/topics';
import type { Deferrals } from '../deferrals';
import type { IWatchedGroup } from '../watched-group';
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
  readonly watchdogAlarms: readonly Alarm[];
  private readonly stack: Stack;
  private readonly table: Table;
  private readonly widget: Handler;
  private readonly schedules: Schedules;
  private readonly alarms: Construct;

  constructor(
    private readonly scope: Construct,
    private readonly props: InstallationProps,
  ) {
    const { config, deferrals, network, givenTopics } = props;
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
    const handler = (id: string, kind: FunctionKind): Handler =>
      new Handler(scope, id, { kind, config, folder: bundleFolder(kind), tableName: this.table.tableName, network });
    this.sampler = handler('Sampler', 'sampler');
    this.remediator = handler('Remediator', 'remediator');
    this.widget = handler('Widget', 'widget');
    this.schedules = new Schedules(scope, 'Schedules', config, {
      sampler: this.sampler.function,
      remediator: this.remediator.function,
    });

    const alarmTopic = this.topics.get('Alarms');
    alarmTopic.addSubscription(new LambdaSubscription(this.remediator.function));
    this.alarms = new Construct(scope, 'Alarms');
    createAlarm(this.alarms, 'Doctor', doctorAlarmPlan(config), alarmTopic);
    this.watchdogAlarms = watchdogAlarmPlans(config, this.where).map((plan) => {
      const alarm = createAlarm(this.alarms, plan.name.replace(/^.*?:/, ''), plan, this.topics.get('Watchdog'));
      // The remediator passes on those that end a real alarm.
      alarm.addOkAction(new SnsAction(alarmTopic));
      return alarm;
    });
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
    const owners = { sampler, remediator, widget, 'deploy-guard': guard, scheduler: schedules };
    for (const kind of Object.keys(owners) as RoleKind[]) {
      const policies = attachGrants(owners[kind].role, kind, grants[kind], reveal);
      if (kind === 'remediator') for (const policy of policies) policy.node.addDependency(guard.beforeUpdate);
    }
    guard.rules.node.addDependency(sampler, remediator, widget);
    schedules.node.addDependency(guard.rules);
    this.alarms.node.addDependency(schedules, ...topics.policies);
    guard.beforeDelete.node.addDependency(this.alarms, topics, overview);
    showActingRules(stack, config, JSON.parse(rules), values);
    this.output(dashboardName);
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
    const channels = Object.keys(config.channels);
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
    };
  }

  private output(dashboard: string): void {
    const locator: Locator = {
      name: this.props.config.name,
      table: this.table.tableName,
      sampler: this.sampler.function.functionName,
      remediator: this.remediator.function.functionName,
      dashboard,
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
