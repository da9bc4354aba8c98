import type { Diagnosis } from '../../model/config';
import { plural } from '../../wording/figures';
import type { Row } from '../row';
import type { View } from '../view';

/** What one rule concludes. */
export interface Finding {
  readonly diagnosis: Diagnosis;
  readonly summary: string;
  /** Whether this alone is an incident. Growth and a ceiling open one whatever the finding. */
  readonly serious: boolean;
  /** The partitions that it is about. */
  readonly rows: readonly Row[];
}

/** Undefined when the rule does not apply. */
export type DiagnosisRule<Result = Finding, Given = View> = (given: Given) => Result | undefined;

export function firstFinding<Result, Given>(
  rules: readonly DiagnosisRule<Result, Given>[],
  given: Given,
): Result | undefined {
  for (const rule of rules) {
    const finding = rule(given);
    if (finding) return finding;
  }
  return undefined;
}

export const STALLS: readonly Diagnosis[] = [
  'stuck-partition',
  'stuck-member',
  'stalled',
  'rebalance-loop',
  'crash-loop',
  'not-committing',
  'no-consumers',
  'open-transaction',
];

/** The group is reading as fast as it can, so its output is its capacity. */
export const SATURATED: readonly Diagnosis[] = ['overloaded', 'behind', 'partition-limit', 'hot-partition', 'slowed'];

export const KEEPING_UP = 'Keeping up.';

/** Diagnoses that find no fault with the group. */
export const NOT_ILL: readonly Diagnosis[] = ['healthy', 'catching-up', 'rewound', 'unknown'];

/** What the group has done with a record that it is finished with. */
export function committed({ share }: View): string {
  return share ? 'acknowledged' : 'committed';
}

/** "orders partition 7", or "orders partition 7 and 2 other partitions". */
export function naming(rows: readonly Row[]): string {
  const first = `${rows[0]?.topic} partition ${rows[0]?.partition}`;
  return rows.length > 1 ? `${first} and ${plural(rows.length - 1, 'other partition')}` : first;
}
