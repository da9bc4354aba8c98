// What a round tells CloudWatch about groups. Every series costs money each month, so cost follows what is named.

import type { Rule } from '../model/config';
import { lagOf } from '../model/lag';
import { dimensionValue, groupDimensions, ruleDimensions } from '../model/names';
import { isUnreadable, type Snapshot } from '../model/snapshot';
import type { ClusterStatus, Figures, GroupStatus, PatternFigures } from '../model/status';
import { figuresOf, worstIncidents } from './patterns';

export interface Metric {
  readonly name: string;
  readonly dimensions: Readonly<Record<string, string>>;
  readonly value: number;
}

/** What the cluster's other shards last stored. */
export interface OtherShards {
  readonly patterns: readonly PatternFigures[];
  /** Whether every one of them has stored anything yet. */
  readonly complete: boolean;
}

export interface Judged {
  readonly snapshot: Snapshot;
  readonly status: ClusterStatus;
  readonly patterns: readonly PatternFigures[];
}

export function lagMetrics(
  rules: readonly Rule[],
  { snapshot, status, patterns }: Judged,
  others: OtherShards,
): Metric[] {
  const rulesById = new Map(rules.map((rule) => [rule.id, rule]));
  const metrics: Metric[] = [];
  const worstGroups = new Set<string>();
  for (const ours of patterns) {
    const rule = rulesById.get(ours.rule);
    if (!rule) continue;
    const theirs = others.patterns.filter((figures) => figures.rule === rule.id);
    metrics.push(...metricsOf(withoutFalseAllClear(rule, ours, theirs, others.complete), ruleDimensions(rule)));
    for (const { group } of worstIncidents([ours, ...theirs].flatMap(({ incidents }) => incidents)))
      worstGroups.add(group);
  }
  for (const group of status.groups) {
    const rule = rulesById.get(group.rule);
    if (!rule || (rule.pattern && rule.metrics === 'rule' && !worstGroups.has(group.group))) continue;
    metrics.push(...metricsOf(figuresOf(group, rule), groupDimensions(group.cluster, group.group)));
  }
  const detailed = status.groups.filter((group) => rulesById.get(group.rule)?.metrics === 'partitions');
  return metrics.concat(detailed.flatMap((group) => partitionMetrics(group, snapshot)));
}

/**
 * The alarms take the maximum over shards, but a period in which only some shards published would end an alarm that
 * another holds. Missing data keeps an alarm's state, so a shard leaves out what might be too low.
 */
function withoutFalseAllClear(
  rule: Rule,
  ours: PatternFigures,
  theirs: readonly PatternFigures[],
  complete: boolean,
): Figures {
  const severity = ours.severity ?? 0;
  const worseElsewhere = theirs.some((other) => (other.severity ?? 0) > severity) || (!complete && severity === 0);
  const mayBeGrowing =
    !complete ||
    theirs.some(({ growth }) => (growth ?? 0) > rule.growth) ||
    [ours, ...theirs].some(({ incidents }) => incidents.some(({ growth }) => growth === null));
  return {
    ...ours,
    severity: worseElsewhere ? null : ours.severity,
    growth: mayBeGrowing && (ours.growth ?? 0) <= rule.growth ? null : ours.growth,
  };
}

function metricsOf({ lag, growth, timeLagSeconds, severity }: Figures, dimensions: Metric['dimensions']): Metric[] {
  return Object.entries({ Lag: lag, LagGrowth: growth, TimeLag: timeLagSeconds, Severity: severity }).flatMap(
    ([name, value]) => (value === null ? [] : [{ name, dimensions, value }]),
  );
}

function partitionMetrics({ cluster, group, topics }: GroupStatus, snapshot: Snapshot): Metric[] {
  const read = snapshot.groups.get(group);
  if (!read || read.error) return [];
  return topics
    .filter(({ leftover }) => !leftover)
    .flatMap(({ topic }) => {
      const dimensions = { ...groupDimensions(cluster, group), Topic: dimensionValue(topic) };
      return (snapshot.topics.get(topic)?.partitions ?? []).flatMap((log, partition) => {
        const committed = read.committed.get(topic)?.[partition];
        if (committed === undefined || isUnreadable(log)) return [];
        const value = Number(lagOf(log, committed));
        return [{ name: 'Lag', dimensions: { ...dimensions, Partition: String(partition) }, value }];
      });
    });
}
