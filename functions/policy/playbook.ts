import type { ActionType, Diagnosis, Rule } from '../model/config';
import { causeOf, type GroupStatus } from '../model/status';

/** What may help with each diagnosis, gentlest first. Any other diagnosis needs a person. */
export const PLAYBOOK: Readonly<Partial<Record<Diagnosis, readonly ActionType[]>>> = {
  overloaded: ['scale', 'boost', 'catchUp', 'degrade', 'skip'],
  behind: ['scale', 'boost', 'catchUp', 'degrade', 'skip'],
  'partition-limit': ['boost', 'catchUp', 'degrade', 'skip'],
  'hot-partition': ['boost', 'degrade', 'skip'],
  slowed: ['degrade', 'skip'],
  'stuck-partition': ['restart'],
  'stuck-member': ['restart'],
  stalled: ['restart'],
  'rebalance-loop': ['restart'],
  'catching-up': ['skip'],
};

export function fitting(rule: Rule, status: GroupStatus): readonly ActionType[] {
  return rule.playbook[status.diagnosis] ?? rule.playbook[causeOf(status)] ?? PLAYBOOK[causeOf(status)] ?? [];
}
