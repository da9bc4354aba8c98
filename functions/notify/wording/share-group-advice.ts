// Where a share group needs other advice than a consumer group: partitions do not cap its members, it has no commit to
// set past a record, and auto.offset.reset does not apply to it.

import type { Diagnosis } from '../../model/config';
import type { GroupStatus } from '../../model/status';

const LIMITS =
  'Kafka admits group.share.max.size members (200 by default), and hands out at most group.share.partition.max.record.locks records of a partition at once (2,000). If members sit idle, lower max.poll.records.';
const BAD_RECORD =
  'Have the consumers reject a record that they cannot process. Kafka gives one up after group.share.delivery.count.limit deliveries (5 by default), but not while a consumer renews its lock.';

/** Undefined where the usual advice fits. `partition` names the worst one, and `since` is when its trouble began. */
export function shareGroupAdvice(
  diagnosis: Diagnosis,
  { members, partitions: [first] }: GroupStatus,
  partition: string,
  since: string,
): string[] | undefined {
  const record = `${partition}, offset ${first?.committed ?? 'unknown'} or later`;
  switch (diagnosis) {
    case 'overloaded':
    case 'behind':
      return [
        "Add consumers, and check that the producers mean to send this much. A share group's members share partitions once there are more members than partitions.",
        LIMITS,
      ];
    case 'stuck-partition':
      return [
        `Look in the consumers' logs from ${since} for ${record}. One unacknowledged record stops a partition once the records after it fill the limit on those in flight.`,
        BAD_RECORD,
      ];
    case 'crash-loop':
      return [
        `Read why the tasks stopped, from ${since}. The record is on ${record}. A restart will not help.`,
        BAD_RECORD,
      ];
    case 'rebalance-loop':
      return [
        'Lower max.poll.records, so that a poll is processed within max.poll.interval.ms and before its record locks expire (30 seconds by default).',
      ];
    case 'not-committing':
      return [`Check that the consumers poll, and acknowledge the records of ${partition}. They are safe to restart.`];
    case 'no-consumers':
      return members > 0
        ? [`Find out why no member takes ${partition}: a listener may have died, or no longer subscribes to the topic.`]
        : undefined;
    case 'offsets-lost':
      return [
        "Set the start offsets with kafka-share-groups.sh --reset-offsets before any consumer starts: the group's share.auto.offset.reset would skip or replay everything.",
      ];
    default:
      return undefined;
  }
}
