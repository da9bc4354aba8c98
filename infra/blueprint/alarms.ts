// Every alarm is plain: one metric, no math. The sampler has already confirmed what it publishes.

import { formatDuration } from '../../functions/fields/quantities';
import {
  clusterDimensions,
  deploymentDimensions,
  SHARD_METRICS,
  STOP_METRICS,
  shardDimensions,
} from '../../functions/metrics/names';
import type { ClusterConfig, Config, Rule } from '../../functions/model/config';
import { functionName } from '../../functions/model/deployment';
import { alarmName, ruleDimensions, templateName } from '../../functions/model/names';
import { MINUTE } from '../../functions/model/time';
import { doctorAlarmName, watchdogAlarmName } from '../../functions/notify/watchdog';

export interface AlarmPlan {
  readonly name: string;
  readonly description: string;
  readonly namespace: string;
  readonly metric: string;
  readonly dimensions: Record<string, string>;
  readonly statistic: 'Maximum' | 'Sum';
  /** Under 60 is a high-resolution alarm. */
  readonly periodSeconds: number;
  /** `above` keeps its state while data is missing. `silence` fires when it is missing. */
  readonly firesOn: { readonly above: number; readonly missingIsFine?: true } | 'silence';
  readonly periods: { readonly breaching: number; readonly of: number };
}

const AT_ONCE = { breaching: 1, of: 1 };

/** The shortest period that the CDK offers and every sample fills. */
export function periodSeconds({ sampleEveryMs }: Pick<ClusterConfig, 'sampleEveryMs'>): number {
  const seconds = sampleEveryMs / 1000;
  return [10, 30].find((period) => period >= seconds) ?? seconds;
}

export function ruleAlarmPlans(config: Config, rule: Rule): { growth: AlarmPlan; severity: AlarmPlan } {
  const who = `${rule.pattern ? 'A group matching' : 'The group'} ${templateName(rule.match)} on ${rule.cluster}`;
  const alarm = (metric: 'LagGrowth' | 'Severity', above: number, what: string): AlarmPlan => ({
    name: alarmName(config, rule, metric),
    description: `${who} ${what}. The page has the cause; "lagwarden status" shows it too.`,
    namespace: config.metricNamespace,
    metric,
    dimensions: ruleDimensions(rule),
    statistic: 'Maximum',
    periodSeconds: periodSeconds(config.clusters[rule.cluster] as ClusterConfig),
    firesOn: { above },
    periods: AT_ONCE,
  });
  const gained = `gained more than ${rule.growth} records of lag in ${formatDuration(rule.windowMs)}`;
  return { growth: alarm('LagGrowth', rule.growth, gained), severity: alarm('Severity', 0, 'has an open incident') };
}

/** `where` is the options by which the CLI finds the stack. */
export function watchdogAlarmPlans(config: Config, where: string): AlarmPlan[] {
  const { name, metricNamespace: namespace } = config;
  const clusters = Object.values(config.clusters);
  const remediator = {
    namespace: 'AWS/Lambda',
    dimensions: { FunctionName: functionName(name, 'remediator') },
    statistic: 'Sum',
    periodSeconds: 60,
  } as const;
  return [
    ...clusters.flatMap((cluster) => clusterAlarmPlans(config, cluster, where)),
    {
      name: watchdogAlarmName(name, 'HeldTooLong'),
      description: `Lagwarden has held consumers at zero for too long. See which with: lagwarden restore ${where}. Add --target and --execute to start one.`,
      namespace,
      metric: STOP_METRICS.overdue,
      dimensions: deploymentDimensions(name),
      statistic: 'Maximum',
      periodSeconds: periodSeconds({ sampleEveryMs: Math.min(...clusters.map((each) => each.sampleEveryMs)) }),
      firesOn: { above: 0 },
      periods: AT_ONCE,
    },
    {
      ...remediator,
      name: watchdogAlarmName(name, 'RemediatorFailing'),
      description: `The remediator keeps failing, so pages and actions may not happen. Run: lagwarden doctor ${where}`,
      metric: 'Errors',
      firesOn: { above: 0 },
      periods: { breaching: 3, of: 5 },
    },
    {
      ...remediator,
      name: watchdogAlarmName(name, 'RemediatorSilent'),
      description: `The remediator is not being run, so nothing is paged or put back. Run: lagwarden doctor ${where}`,
      metric: 'Invocations',
      firesOn: 'silence',
      // An invocation is counted only when it has ended, minutes later at worst.
      periods: { breaching: 10, of: 10 },
    },
  ];
}

function clusterAlarmPlans(config: Config, cluster: ClusterConfig, where: string): AlarmPlan[] {
  const common = { namespace: config.metricNamespace, statistic: 'Maximum' } as const;
  const silent = (shard: number): AlarmPlan => ({
    ...common,
    name: watchdogAlarmName(config.name, `Silent/${cluster.name}/${shard}`),
    description: `The sampler of ${cluster.name} has stopped reporting, so lag there goes unseen. Run: lagwarden doctor ${where}`,
    metric: SHARD_METRICS.heartbeat,
    dimensions: shardDimensions(config.name, cluster.name, shard),
    periodSeconds: Math.max(MINUTE, cluster.sampleEveryMs) / 1000,
    firesOn: 'silence',
    // A schedule fires anywhere within its minute, so one period may well be empty.
    periods: { breaching: 3, of: 3 },
  });
  return [
    ...Array.from({ length: cluster.shards }, (_, shard) => silent(shard)),
    {
      ...common,
      name: watchdogAlarmName(config.name, `Blind/${cluster.name}`),
      description: `Some or all of the Kafka cluster ${cluster.name} cannot be read, so lag there goes unseen. For the cause, run: lagwarden status ${where}`,
      metric: SHARD_METRICS.blind,
      dimensions: clusterDimensions(config.name, cluster.name),
      periodSeconds: periodSeconds(cluster),
      firesOn: { above: 0 },
      periods: { breaching: 1, of: periodsForEveryShard(cluster) },
    },
  ];
}

/**
 * Each shard's schedule fires anywhere within its minute. A period that only the others had filled would end the alarm
 * that one shard holds, and its next sample would call people again.
 */
function periodsForEveryShard(cluster: ClusterConfig): number {
  if (cluster.shards === 1) return 1;
  const longestGapMs = cluster.sampleEveryMs + MINUTE;
  return Math.ceil(longestGapMs / 1000 / periodSeconds(cluster)) + 1;
}

export function doctorAlarmPlan({ name, metricNamespace }: Config): AlarmPlan {
  return {
    name: doctorAlarmName(name),
    description: '"lagwarden doctor" sets this alarm to test the way to a page. Nothing publishes its metric.',
    namespace: metricNamespace,
    metric: 'DoctorTest',
    dimensions: deploymentDimensions(name),
    statistic: 'Maximum',
    periodSeconds: 60,
    firesOn: { above: 0, missingIsFine: true },
    periods: AT_ONCE,
  };
}
