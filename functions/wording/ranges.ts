import type { OffsetRange } from '../model/snapshot';
import { exact, plural } from './figures';
import { listed } from './lists';

export function recordsIn(ranges: readonly OffsetRange[]): bigint {
  return ranges.reduce((sum, { from, to }) => sum + (to - from), 0n);
}

/** "1,200 records on 2 partitions (clicks/0 offsets 100-699, ...)". The offsets shown are inclusive. */
export function describeRanges(ranges: readonly OffsetRange[]): string {
  const records = recordsIn(ranges);
  const partitions = new Set(ranges.map(({ topic, partition }) => `${topic}/${partition}`)).size;
  const examples = ranges.map(({ topic, partition, from, to }) => `${topic}/${partition} offsets ${from}-${to - 1n}`);
  return `${exact(records)} ${records === 1n ? 'record' : 'records'} on ${plural(partitions, 'partition')} (${listed(examples)})`;
}
