// The comings and goings of a group's members and its service's tasks, which tell a hang from a crash or a start.

import { hash } from '../model/hash';
import type { Suspect } from './history';
import { exitedSince } from './pods';
import type { GroupSample, Members, Row } from './row';

export function membershipOf({
  sample,
  group,
  service,
  past,
}: Pick<GroupSample, 'sample' | 'group' | 'service' | 'past'>): Members {
  const { now } = sample;
  const members = group.members.map((member) => hash(member.id)).sort((a, b) => a - b);
  const before = past?.members ?? members;
  const same = before.length === members.length && before.every((member, index) => member === members[index]);
  const known = same ? undefined : new Set(before);
  const stayed = known ? members.filter((member) => known.has(member)).length : members.length;
  const started = service?.deploying || (service?.running ?? 0) > (past?.running ?? Number.POSITIVE_INFINITY);
  const present = past?.emptySince === undefined ? (past?.presentSince ?? past?.watchedSince) : undefined;
  return {
    members,
    joinedAt: members.length > stayed ? now : past?.joinedAt,
    leftAt: before.length > stayed ? now : past?.leftAt,
    presentSince: members.length > 0 ? (present ?? now) : past?.presentSince,
    emptySince: members.length > 0 ? undefined : (past?.emptySince ?? now),
    running: service?.running ?? past?.running,
    tasksStartedAt: started || exitedSince(service, past?.readAt) ? now : past?.tasksStartedAt,
  };
}

/** Members that a deployment or an action of ours replaces are not counted. */
export function suspectOf(subject: GroupSample, rows: readonly Row[], disturbed: boolean): Suspect | undefined {
  const { sample, service, past, membership } = subject;
  let row: Row | undefined;
  for (const other of rows) {
    const overdue = other.waitedMs > other.intervalMs && other.movedAt < sample.now && other.committed !== undefined;
    if (overdue && other.movedAt < (row?.movedAt ?? sample.now)) row = other;
  }
  if (!row) return undefined;
  const known = past?.suspect?.since === row.movedAt ? past.suspect : undefined;
  // In a rebalance the broker still reports the last assignment, and a loop may be in one at every sample.
  const owner = row.owner ? hash(row.owner.id) : known?.owner;
  const gone = known?.owner !== undefined && !membership.members.includes(known.owner);
  const joined = (membership.joinedAt ?? 0) >= (known?.replacedAt ?? row.movedAt + 1);
  const replaced = !disturbed && gone && owner !== known?.owner && joined;
  // Samples may catch a different task dead each time, and never the full count between.
  const most = replaced ? Number.POSITIVE_INFINITY : (past?.running ?? 0);
  const short = service && service.running < Math.min(service.desired, most);
  const exited = !disturbed && (short || exitedSince(service, past?.readAt));
  return {
    since: row.movedAt,
    owner,
    replacements: (known?.replacements ?? 0) + Number(replaced),
    replacedAt: replaced ? sample.now : known?.replacedAt,
    exits: (known?.exits ?? 0) + (exited ? 1 : 0),
  };
}
