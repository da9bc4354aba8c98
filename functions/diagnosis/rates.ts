// Records a second in and out, over the recent stretch in which nothing disturbed the group.

import type { GroupPast } from './history';
import type { Row } from './row';
import { THROUGHPUT } from './thresholds';
import type { Timing } from './timing';

export interface Rates {
  /** When the stretch began. */
  readonly from: number;
  readonly input: number | null;
  readonly output: number | null;
}

export function ratesOf(rows: readonly Row[], output: (row: Row) => number | null, from: number): Rates {
  return { from, input: total(rows, (row) => row.log.input(from)), output: total(rows, output) };
}

export function isDraining({ input, output }: Omit<Rates, 'from'>): boolean {
  return input !== null && output !== null && output - input > THROUGHPUT.drainShare * input;
}

/** Null if any part is. */
export function total(rows: readonly Row[], figure: (row: Row) => number | null): number | null {
  let sum = 0;
  for (const row of rows) {
    const value = figure(row);
    if (value === null) return null;
    sum += value;
  }
  return sum;
}

/** Measured from the trail of commits. Without one, a partition that keeps up reads what arrives. */
export function outputOf(
  trail: GroupPast['trail'],
  troubled: ReadonlySet<Row>,
  from: number,
  timing: Timing,
): (row: Row) => number | null {
  const [first, last] = [trail[0], trail.at(-1)];
  if (!first || !last) return (row) => (troubled.size > 0 && troubled.has(row) ? null : row.log.input(from));
  return (row) => {
    const commitIn = (sample: (typeof trail)[number]): bigint | undefined =>
      sample.committed.get(row.topic)?.[row.partition];
    // A batch committer is measured from one commit to another, or the sawtooth would be in the rate.
    const start = timing.commitInterval === 0 ? first : trail.find((sample) => commitIn(sample) !== commitIn(first));
    const until = timing.commitInterval === 0 ? last.time : row.movedAt;
    const then = start && commitIn(start);
    if (row.committed === undefined) return 0;
    if (start && then !== undefined && until > start.time && row.log.column.since <= start.time) {
      return (Math.max(0, Number(row.committed - then)) * 1000) / (until - start.time);
    }
    if (last.time - row.movedAt > timing.suspicion) return 0;
    return troubled.has(row) ? null : row.log.input(from);
  };
}
