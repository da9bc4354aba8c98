// How many series go to Prometheus. Hosted receivers charge by these, and by the samples.

import { seriesCount } from '../../../functions/metrics/prometheus/series';
import type { Config } from '../../../functions/model/config';
import { watchingRules } from '../../../functions/model/matching';
import { MINUTE } from '../../../functions/model/time';
import { count, exact } from '../../../functions/wording/figures';
import type { Estimate } from './patterns';
import { MINUTES_IN_MONTH } from './prices';
import { section } from './summary';

export interface SeriesEstimate {
  readonly series: number;
  readonly samplesPerMonth: number;
}

export function estimateSeries(config: Config, { assuming, patterns }: Estimate): SeriesEstimate | undefined {
  if (!config.prometheus) return undefined;
  const counts = new Map(patterns.map(({ rule, groups }) => [rule, groups ?? 0]));
  let [series, samplesPerMonth] = [0, 0];
  for (const { name, shards, sampleEveryMs } of Object.values(config.clusters)) {
    const rules = watchingRules(config, name);
    const groups = rules.reduce((sum, { id }) => sum + (counts.get(id) ?? 1), 0);
    const own = seriesCount(config.prometheus, { shards, groups, partitions: assuming.partitionsPerGroup });
    series += own;
    samplesPerMonth += Math.round((own * MINUTES_IN_MONTH * MINUTE) / sampleEveryMs);
  }
  return { series, samplesPerMonth };
}

export function seriesLines(estimate: SeriesEstimate | undefined): string[] {
  if (!estimate) return [];
  return section(`About ${exact(estimate.series)} series go to Prometheus`, [
    `That is ${count(estimate.samplesPerMonth)} samples a month, for the same groups, each with a topic of its own.`,
    "The receiver's charges are not included above.",
  ]);
}
