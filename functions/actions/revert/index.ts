// What is left of an override when one group ends its claim on it.

import { isSameGroup, type Override, type Requester, type TaskOverride, withClaim } from '../../model/ledger';

/** The group still needs `tasks`. The target keeps what its neediest requester asks for. */
export function scaledDown(override: TaskOverride, { cluster, group }: Requester, tasks = 0): TaskOverride {
  const claims = withClaim(override.borrowers, { cluster, group, tasks: Math.min(tasks, override.ours) });
  const borrowers = claims.filter((claim) => claim.tasks > override.original);
  return { ...override, borrowers, ours: Math.max(override.original, ...borrowers.map((claim) => claim.tasks)) };
}

export function withoutClaim<Kind extends Exclude<Override, TaskOverride>>(override: Kind, by: Requester): Kind {
  return { ...override, borrowers: override.borrowers.filter((other) => !isSameGroup(other, by)) };
}
