// Tells a topic that a group has given up from one that it has stopped reading by accident.

import type { GroupSample, Position } from './row';
import { BASELINE } from './thresholds';

/** Kafka keeps a group's offsets for a week after it stops reading a topic. They are not lag. */
export function isLeftover(
  subject: GroupSample,
  topic: string,
  owners: ReadonlyMap<string, unknown>,
  rows: readonly Position[],
): boolean {
  const { sample, rule, timing, group, past, membership, inIncident } = subject;
  const before = past?.cursors.get(topic);
  if (rule.topics.includes(topic) || owners.has(topic)) return false;
  if (group.members.some((member) => member.subscribed?.includes(topic))) return false;
  if (before?.leftover) return true;
  // Dropping a subscription must not pass for draining its backlog.
  if (inIncident && before?.seenMoving) return false;
  if (group.state === 'Stable' && owners.size > 0) {
    // A deployment that drops a topic brings new members. A listener that dies only leaves.
    const { leftAt = 0, joinedAt = 0 } = membership;
    const readUntil = Math.max(...(before?.movedAt ?? []));
    const died = leftAt - joinedAt > timing.window && leftAt >= sample.sampleBefore(readUntil);
    return !(died && before?.seenMoving);
  }
  // Consumers that assign partitions themselves show no subscription: go by what they have never been seen to read.
  if (!past || past.memberlessCommits < BASELINE.memberlessCommits || before?.seenMoving) return false;
  const watched = sample.now - past.watchedSince;
  return watched > timing.suspicion && rows.some((row) => row.sureAgeMs > watched + timing.stallTimeout);
}
