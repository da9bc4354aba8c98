// Which members a restart is for, where that is not all of them.

import type { Diagnosis, Rule } from '../../model/config';
import type { PlacedMember } from '../../model/snapshot';
import { causeOf, type GroupStatus } from '../../model/status';

/** With these, other members are known to be working. */
const PARTIAL: readonly Diagnosis[] = ['stuck-member', 'stuck-partition'];

/** On ECS it takes permissions that a rule from an earlier release did not ask for. */
export function replacesOnlyStuck({ actions, target }: Pick<Rule, 'actions' | 'target'>): boolean {
  return actions.restart?.onlyStuck ?? target?.type === 'kubernetes';
}

/** None unless the trouble is surely theirs alone. */
export function stuckMembers(status: GroupStatus): PlacedMember[] {
  if (![causeOf(status), ...(status.otherCauses ?? [])].some((cause) => PARTIAL.includes(cause))) return [];
  const still = status.partitions.filter(({ stillSince }) => stillSince !== undefined);
  const owners = still.flatMap(({ member }) => member ?? []);
  return owners.length < still.length ? [] : [...new Map(owners.map((member) => [member.id, member])).values()];
}
