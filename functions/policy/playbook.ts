import { definitionOf } from '../actions';
import type { ActionType, Diagnosis, Rule } from '../model/config';
import { causeOf, type GroupStatus } from '../model/status';

/** What may help with each diagnosis, gentlest first. Any other diagnosis needs a person. */
export const PLAYBOOK: Readonly<Partial<Record<Diagnosis, readonly ActionType[]>>> = {
  overloaded: ['scale', 'boost', 'catchUp', 'degrade', 'skip'],
  behind: ['scale', 'boost', 'catchUp', 'degrade', 'skip'],
  'partition-limit': ['boost', 'catchUp', 'degrade', 'skip'],
  'hot-partition': ['boost', 'degrade', 'skip'],
  slowed: ['degrade', 'skip'],
  'stuck-partition': ['restart', 'deadLetter'],
  'stuck-member': ['restart'],
  stalled: ['restart'],
  'rebalance-loop': ['restart'],
  'crash-loop': ['deadLetter'],
  'catching-up': ['skip'],
};

/** The gravest cause's actions, then those for a second trouble. */
export function fitting(rule: Rule, status: GroupStatus): readonly ActionType[] {
  const own = rule.playbook[status.diagnosis] ?? rowFor(rule, causeOf(status));
  const first = own.filter((action) => isAllowed(rule, status, action));
  const second = (status.otherCauses ?? []).flatMap((cause) => rowFor(rule, cause));
  // An action that moves offsets would also move them past the record that is stuck.
  const safe = second.filter((action) => !definitionOf(action).tolerant && isAllowed(rule, status, action));
  return [...new Set([...first, ...safe])];
}

/** A row that the user wrote for the group's diagnosis holds whatever else is found. */
export function isAllowed(rule: Rule, status: GroupStatus, action: ActionType): boolean {
  const written = rule.playbook[status.diagnosis] ?? rule.playbook[causeOf(status)];
  const restraints = earlierNames(rule, status).map((name) => rule.playbook[name]);
  return [written, ...restraints].every((row) => row?.includes(action) ?? true);
}

export function rowFor(rule: Rule, diagnosis: Diagnosis): readonly ActionType[] {
  return rule.playbook[diagnosis] ?? PLAYBOOK[diagnosis] ?? [];
}

/** What the first release called this case. A row that was written for such a name still restrains it. */
function earlierNames(rule: Rule, status: GroupStatus): readonly Diagnosis[] {
  const cause = causeOf(status);
  if (cause === 'crash-loop') return rule.playbook[cause] ? [] : ['stuck-partition', 'stuck-member', 'rebalance-loop'];
  const left = status.members === 0 && (status.incident?.usual.members ?? 0) > 0;
  return left && (cause === 'stalled' || cause === 'rebalance-loop') ? ['no-consumers'] : [];
}
