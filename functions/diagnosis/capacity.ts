// What one member can read.

import { median } from './growth';
import { STALLS } from './rules/finding';
import { readsByOwner } from './rules/throughput';
import type { Judgement } from './verdict';
import type { View } from './view';

/** What a member reads when it never runs out of work: the median among those with a backlog. */
export function learnCapacity(view: View, { finding, others, surge }: Judgement): number | undefined {
  const { behind, still, rates, present, group } = view;
  const known = present.memberCapacity;
  const cause = finding && STALLS.includes(finding.diagnosis) ? others[0] : finding;
  if (!cause || cause.diagnosis === 'slowed' || behind.length === 0 || rates.output === null)
    return Math.max(known ?? 0, surge ? surge.output / group.members.length : 0) || undefined;
  const reads = readsByOwner(view);
  const hung = new Set(still);
  const busy = new Set(behind.flatMap((row) => (row.owner && !hung.has(row) ? [row.owner] : [])));
  const measured = median([...busy].map((member) => reads.get(member) ?? 0));
  // Members that were idle or rebalancing for part of the time can read more than they did.
  const throughout = present.points.every(({ time, troubled }) => troubled || time < rates.from);
  const steady = throughout && (present.membersChangedAt ?? 0) <= rates.from;
  return (steady ? measured : Math.max(measured, known ?? 0)) || undefined;
}
