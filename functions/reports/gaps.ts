import type { ClusterStatus, Gap } from '../model/status';

/** Each group is in one shard, but every shard meets the same brokers and may meet the same partitions. */
export function mergedGaps(shards: readonly ClusterStatus[]): Gap[] {
  const byCause = new Map<string, Gap>();
  for (const gap of shards.flatMap(({ gaps }) => gaps)) {
    const key = `${gap.what} ${gap.error}`;
    const other = byCause.get(key) ?? { count: 0, examples: [] };
    const examples = [...new Set([...other.examples, ...gap.examples])];
    const total = gap.what === 'group' ? other.count + gap.count : Math.max(other.count, gap.count, examples.length);
    byCause.set(key, { ...gap, count: total, examples });
  }
  return [...byCause.values()].sort(
    (a, b) => Number(b.what === 'broker') - Number(a.what === 'broker') || b.count - a.count,
  );
}
