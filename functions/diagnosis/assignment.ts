// How a group's partitions are dealt out, which decides how many members can be given one.

import type { Member } from '../model/snapshot';
import type { GroupStatus } from '../model/status';
import type { Row } from './row';

/** Undefined where each topic is dealt out alone to all the members, as the range assignor does. */
export function assignmentOf(rows: readonly Row[]): GroupStatus['assignment'] {
  const topics = new Map<Member, Set<string>>();
  for (const { owner, topic } of rows) if (owner) topics.set(owner, (topics.get(owner) ?? new Set()).add(topic));
  // The range assignor gives the first partition of every topic to the same member.
  const firsts = new Set(rows.flatMap(({ partition, owner }) => (partition === 0 && owner ? [owner] : [])));
  if (firsts.size <= 1) return undefined;
  const subscriptions = new Set([...topics.keys()].map(({ subscribed }) => subscribed?.toSorted().join() ?? ''));
  const alike = subscriptions.size === 1 && !subscriptions.has('');
  return alike || [...topics.values()].some(({ size }) => size > 1) ? 'across-topics' : 'member-per-topic';
}
