// The topics that an action which moves offsets is about.

import type { Situation } from '../model/decision';
import type { GroupStatus, TopicStatus } from '../model/status';
import { exact } from '../wording/figures';
import { listed } from '../wording/lists';

/** A rule's topics are few, and nobody should approve one that the page did not name. */
const MAX_TOPICS = 12;

/** A person may ask before the engine has seen enough to call a topic behind. */
export function behindOn({ status, request }: Situation, declared: readonly string[]): TopicStatus[] {
  const approved = request?.approval?.topics ?? declared;
  // A plan that the rule would not allow in full is not the plan that was shown.
  if (!approved.every((topic) => declared.includes(topic))) return [];
  return status.topics.filter(
    ({ topic, late, lag, leftover }) =>
      approved.includes(topic) && !leftover && (late !== undefined || (request?.action && (lag ?? 0n) > 0n)),
  );
}

export function describeBacklog(status: GroupStatus, topics: readonly string[], keepSeconds = 0): string {
  const counts = status.topics
    .filter(({ topic }) => topics.includes(topic))
    .map(
      ({ topic, lag, input }) => `${exact(Math.max(0, Number(lag) - (input ?? 0) * keepSeconds))} records of ${topic}`,
    );
  return `${keepSeconds > 0 ? 'about' : 'up to'} ${listed(counts, MAX_TOPICS)}`;
}
