import type { TopicPartition } from './list-offsets';
import { MalformedReply } from './reader';
import type { Request } from './request';

export interface Produced {
  readonly error?: string;
  /** Of the batch's first record. */
  readonly offset: bigint;
}

const ALL_IN_SYNC_REPLICAS = -1;

/** One batch for one partition. `timeoutMs` is how long the leader waits for its replicas. */
export function produce({ topic, partition }: TopicPartition, batch: Buffer, timeoutMs: number): Request<Produced> {
  return {
    api: { name: 'Produce', key: 0, min: 7, max: 7, flexibleFrom: 9 },
    write(to) {
      to.string(null); // transactional id
      to.int16(ALL_IN_SYNC_REPLICAS).int32(timeoutMs);
      to.structs([topic], () =>
        to.string(topic).structs([partition], () => to.int32(partition).int32(batch.length).raw(batch)),
      );
    },
    read(from) {
      const [produced] = from.structs(() => {
        from.skipString();
        return from.structs((): Produced => {
          from.partition();
          const answer = { error: from.error(), offset: from.int64() };
          from.skip(16); // log append time, log start
          return answer;
        });
      });
      from.int32(); // throttle time
      if (!produced?.[0]) throw new MalformedReply('it leaves out the partition');
      return produced[0];
    },
  };
}
