import { Duration } from 'aws-cdk-lib';
import * as cloudwatch from 'aws-cdk-lib/aws-cloudwatch';
import type { IFunction } from 'aws-cdk-lib/aws-lambda';
import { Construct } from 'constructs';
import {
  ACTIONS_METRIC,
  clusterDimensions,
  deploymentDimensions,
  SHARD_METRICS,
  STOP_METRICS,
  shardDimensions,
} from '../../functions/metrics/names';
import type { Config, Rule } from '../../functions/model/config';
import { watchingRules } from '../../functions/model/matching';
import { templateName } from '../../functions/model/names';
import { ruleAlarmPlans, watchdogAlarmPlans } from '../blueprint/alarms';
import { metricOf } from './alarms';

/** The first rules each get a row of graphs. The list of groups and the worst ten cover the rest. */
const RULES_WITH_GRAPHS = 12;
/** CloudWatch's limits for one widget. */
const MAX_ALARMS = 100;
const MAX_SERIES = 500;

export interface OverviewProps {
  readonly name: string;
  readonly config: Config;
  readonly widget: IFunction;
  readonly remediator: IFunction;
}

export class OverviewDashboard extends Construct {
  constructor(scope: Construct, id: string, { name, config, widget, remediator }: OverviewProps) {
    super(scope, id);
    const rules = watchingRules(config);
    const ruleAlarms = rules.flatMap((rule) => Object.values(ruleAlarmPlans(config, rule)));
    const rows = [
      // CloudWatch refuses a widget that lists no alarm.
      [
        ...(rules.length > 0 ? [this.alarms('Rules', ruleAlarms, 16)] : []),
        this.alarms('Lagwarden itself', watchdogAlarmPlans(config, ''), 8),
      ],
      [
        new cloudwatch.CustomWidget({
          title: 'Groups, worst first',
          functionArn: widget.functionArn,
          width: 24,
          height: 10,
        }),
      ],
      ...(rules.length > RULES_WITH_GRAPHS ? [worstGroups(config)] : []),
      ...rules.slice(0, RULES_WITH_GRAPHS).map((rule) => ruleGraphs(config, rule)),
      ...healthGraphs(config, remediator),
    ];
    new cloudwatch.Dashboard(this, 'Dashboard', {
      dashboardName: name,
      defaultInterval: Duration.hours(3),
      widgets: rows,
    });
  }

  /** By name, since a reference into a nested stack would take one of its 200 outputs. */
  private alarms(title: string, plans: readonly { name: string }[], width: number): cloudwatch.IWidget {
    const shown = plans.slice(0, MAX_ALARMS);
    return new cloudwatch.AlarmStatusWidget({
      title: shown.length < plans.length ? `${title}: the first ${shown.length} of ${plans.length} alarms` : title,
      alarms: shown.map(({ name }, index) => cloudwatch.Alarm.fromAlarmName(this, `${title} ${index}`, name)),
      sortBy: cloudwatch.AlarmStatusWidgetSortBy.STATE_UPDATED_TIMESTAMP,
      width,
      height: Math.min(6, 2 + Math.ceil(shown.length / 4)),
    });
  }
}

function graph(
  title: string,
  unit: string,
  left: cloudwatch.IMetric[],
  limit?: { label: string; value: number },
): cloudwatch.IWidget {
  return new cloudwatch.GraphWidget({
    title,
    left: left.slice(0, MAX_SERIES),
    leftYAxis: { label: unit, showUnits: false },
    leftAnnotations: limit && [limit],
    width: 8,
    height: 5,
  });
}

function ruleGraphs(config: Config, rule: Rule): cloudwatch.IWidget[] {
  const { growth } = ruleAlarmPlans(config, rule);
  const series = (metric: string): cloudwatch.IMetric[] => [metricOf({ ...growth, metric })];
  const who = templateName(rule.id, 100) + (rule.pattern ? ' (worst)' : '');
  return [
    graph(`Lag: ${who}`, 'records', series('Lag'), rule.ceiling && { label: 'ceiling', value: rule.ceiling.lag }),
    graph(`Time lag: ${who}`, 'seconds', series('TimeLag'), { label: 'maxTimeLag', value: rule.maxTimeLagMs / 1000 }),
    graph(`Growth: ${who}`, 'records a window', series('LagGrowth'), { label: 'growth', value: rule.growth }),
  ];
}

function worstGroups({ metricNamespace }: Config): cloudwatch.IWidget[] {
  const worst = (metric: string): cloudwatch.IMetric[] => [
    new cloudwatch.MathExpression({
      // LAG and GROUP are reserved words in Metrics Insights.
      expression: `SELECT MAX("${metric}") FROM SCHEMA("${metricNamespace}", "Cluster", "Group") GROUP BY "Cluster", "Group" ORDER BY MAX() DESC LIMIT 10`,
      label: '',
      period: Duration.minutes(1),
    }),
  ];
  return [
    graph('Lag: the worst ten', 'records', worst('Lag')),
    graph('Time lag: the worst ten', 'seconds', worst('TimeLag')),
    graph('Growth: the worst ten', 'records a window', worst('LagGrowth')),
  ];
}

function healthGraphs(
  { name, clusters, metricNamespace: namespace }: Config,
  remediator: IFunction,
): cloudwatch.IWidget[][] {
  const period = Duration.minutes(1);
  const series = (metricName: string, statistic: string, label: string, dimensionsMap: Record<string, string>) =>
    new cloudwatch.Metric({ namespace, metricName, statistic, label, dimensionsMap, period });
  const byShard = (metric: string, statistic: string): cloudwatch.IMetric[] =>
    Object.values(clusters).flatMap((cluster) =>
      Array.from({ length: cluster.shards }, (_, shard) =>
        series(metric, statistic, `${cluster.name}/${shard}`, shardDimensions(name, cluster.name, shard)),
      ),
    );
  const actions = Object.keys(clusters).map((each) =>
    series(ACTIONS_METRIC, 'Sum', each, clusterDimensions(name, each)),
  );
  return [
    [
      graph('Actions taken', 'actions', actions),
      graph('Held at zero', 'seconds', [series(STOP_METRICS.age, 'Maximum', 'oldest', deploymentDimensions(name))]),
      graph('Remediator', 'runs', [remediator.metricInvocations({ period }), remediator.metricErrors({ period })]),
    ],
    [
      graph('Samples', 'samples a minute', byShard(SHARD_METRICS.heartbeat, 'Sum')),
      graph('Time to sample', 'seconds', byShard(SHARD_METRICS.duration, 'Maximum')),
      graph('Unreadable', 'brokers, groups and partitions', byShard(SHARD_METRICS.unreadable, 'Maximum')),
    ],
  ];
}
