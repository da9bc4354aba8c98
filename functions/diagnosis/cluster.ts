// What could not be read, and whether that has lasted long enough to call people.

import { isUnreadable, type Snapshot } from '../model/snapshot';
import type { Gap } from '../model/status';
import type { ClusterHistory, History } from './history';
import { failuresOf, growthOf, type Moment, outageOf } from './outage';
import { OUTAGE } from './thresholds';

const MAX_EXAMPLES = 5;

export function gapsOf({ brokerErrors, groups, topics }: Snapshot): Gap[] {
  type Tally = { what: Gap['what']; error: string; count: number; examples: string[] };
  const gaps = new Map<string, Tally>();
  let gap: Tally | undefined;
  const add = (what: Gap['what'], error: string, name: string, partition?: number): void => {
    if (gap?.what !== what || gap.error !== error) {
      gap = gaps.get(`${what} ${error}`) ?? { what, error, count: 0, examples: [] };
      gaps.set(`${what} ${error}`, gap);
    }
    if (gap.count++ < MAX_EXAMPLES) gap.examples.push(partition === undefined ? name : `${name}-${partition}`);
  };
  for (const { broker, error } of brokerErrors) add('broker', error, broker);
  for (const [id, { error }] of groups) if (error) add('group', error, id);
  for (const [name, { partitions }] of topics) {
    partitions.forEach((partition, index) => {
      if (isUnreadable(partition)) add('partition', partition.error, name, index);
    });
  }
  return [...gaps.values()];
}

/** A gap must last, or fill most of a window, to raise the alarm. It must then be gone for as long to clear it. */
export function watchCluster(
  { cluster: past, groups }: History,
  snapshot: Snapshot,
  gaps: readonly Gap[],
  sample: Omit<Moment, 'alarm'>,
): ClusterHistory {
  const { now, windowMs } = sample;
  const failures = failuresOf(snapshot);
  const gap = gaps.length > 0;
  const readings = [...past.readings.filter(({ time }) => now - time <= windowMs), { time: now, gap, failures }];
  const run = readings.slice(readings.findLastIndex((reading) => reading.gap !== gap) + 1);
  const lasting = run.length > 1 && now - (run[0]?.time ?? now) >= OUTAGE.lastingWindows * windowMs;
  const gapped = readings.filter((reading) => reading.gap).length;
  const frequent = readings.length >= OUTAGE.frequentSamples && gapped >= OUTAGE.frequentShare * readings.length;
  const alarm = gap ? past.alarm || lasting || frequent : past.alarm && !lasting;

  const moment = { ...sample, alarm };
  const watched = { readings, alarm, outage: past.outage, ...growthOf({ ...past, readings }, failures, moment) };
  return { ...watched, outage: outageOf(watched, snapshot, groups, moment) };
}
