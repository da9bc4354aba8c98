// Whether the members that were sampled are those of the tasks that the target is set to.

import type { Situation } from '../../model/decision';
import { overrideOf } from '../../model/ledger';
import type { Reason } from '../../model/reasons';
import { plural } from '../../wording/figures';

/** While tasks are being replaced, or none has joined, the members say nothing of what a task reads. */
export function tasksMissing({ status, target }: Situation, fewestMembers = 1): Reason | undefined {
  const { desired = 0, running = 0 } = target ?? {};
  if (running !== desired) {
    return { reason: 'tasks-not-running', sentence: `The target runs ${running} tasks, and is set to ${desired}.` };
  }
  // Consumers that assign partitions themselves are never members.
  if (!status.incident?.usual.members || status.members >= fewestMembers) return undefined;
  const sentence = `The group has ${plural(status.members, 'member')}, too few for the target's ${plural(desired, 'task')}.`;
  return { reason: 'tasks-not-running', sentence };
}

/** Someone has added tasks since the last sample. */
export function isUnsampled({ status, target, ledger }: Situation): boolean {
  const desired = target?.desired ?? 0;
  return desired > (status.service?.desired ?? desired) && desired !== (ledger && overrideOf(ledger, 'tasks'))?.ours;
}
