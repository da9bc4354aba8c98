import type { Commit } from '../../model/snapshot';
import type { TopicPartition } from './list-offsets';
import { groupBy, type Request } from './request';

/** A commit from outside the group: generation -1 and no member id. */
export function offsetCommit(
  group: string,
  offsets: readonly Commit[],
): Request<(TopicPartition & { error?: string })[]> {
  return {
    api: { name: 'OffsetCommit', key: 8, min: 5, max: 8, flexibleFrom: 8 },
    write(to, version) {
      to.string(group).int32(-1).string('');
      if (version >= 7) to.string(null); // instance id
      to.structs([...groupBy(offsets, ({ topic }) => topic)], ([topic, ofTopic]) => {
        to.string(topic).structs(ofTopic, ({ partition, offset }) => {
          to.int32(partition).int64(offset);
          if (version >= 6) to.int32(-1); // leader epoch: unknown
          to.string(''); // note
        });
      });
    },
    read(from) {
      from.int32(); // throttle time
      const topics = from.structs(() => {
        const topic = from.string();
        return from.structs(() => ({ topic, partition: from.int32(), error: from.error() }));
      });
      return topics.flat();
    },
  };
}
