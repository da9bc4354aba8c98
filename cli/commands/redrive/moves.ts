// What the journal says has gone to dead-letter topics, and where the copies lie.

import type { OffsetRange } from '../../../functions/model/snapshot';
import type { JournalEntry } from '../../../functions/store/journal';

export interface Move {
  readonly action: string;
  /** What the group was moved past. */
  readonly range: OffsetRange;
  readonly into: string;
  /** One for each stop. */
  readonly copies: readonly (OffsetRange & { readonly records: number })[];
  readonly putBackAt?: number;
}

/** Oldest first, from a journal that is newest first. The group reads for itself what a stop copied and did not pass. */
export function movesIn(journal: readonly JournalEntry[]): Move[] {
  const entries = journal.toReversed();
  return entries.flatMap(({ kind, action, plan, ranges: [range] = [] }) => {
    if (kind !== 'outcome' || !action || !plan || !('into' in plan) || !range) return [];
    const copies = entries.flatMap(({ after = {}, ranges: [copied] = [], ...step }) => {
      if (step.action !== action || after.records === undefined || !copied || copied.to > range.to) return [];
      const [from, to] = [BigInt(after.from ?? 0), BigInt(after.to ?? 0)];
      return { topic: plan.into, partition: Number(after.partition), from, to, records: Number(after.records) };
    });
    const putBackAt = journal.find(({ reason, after }) => reason === 'redrive' && after?.action === action)?.at;
    return { action, range, into: plan.into, copies, putBackAt };
  });
}
