import type { TopicPartition } from './list-offsets';
import { MalformedReply } from './reader';
import type { Request } from './request';

export interface Fetched {
  readonly error?: string;
  /** The aborted transactions that have records in `batches`. */
  readonly aborted: readonly AbortedTransaction[];
  /** From the batch that holds the offset asked for. The first is whole whatever its size, and the last may be cut off. */
  readonly batches: Buffer;
}

export interface AbortedTransaction {
  readonly producerId: bigint;
  readonly firstOffset: bigint;
}

const MAX_BYTES = 2 ** 20;
/** A broker answers at once if it has records. It needs the time for those in tiered storage. */
const MAX_WAIT_MS = 2_000;

/** One partition under `read_committed`, outside any fetch session. Brokers send zstd only from version 10. */
export function fetchRecords({ topic, partition }: TopicPartition, offset: bigint): Request<Fetched> {
  return {
    api: { name: 'Fetch', key: 1, min: 11, max: 11, flexibleFrom: 12 },
    write(to) {
      to.int32(-1); // replica id: a client
      to.int32(MAX_WAIT_MS).int32(1).int32(MAX_BYTES);
      to.int8(1); // read_committed
      to.int32(0).int32(-1); // no session
      to.structs([topic], () =>
        to.string(topic).structs([partition], () => {
          to.int32(partition).int32(-1); // leader epoch: any
          to.int64(offset).int64(-1n).int32(MAX_BYTES);
        }),
      );
      to.strings([]).string(''); // no forgotten topics, and no rack
    },
    read(from) {
      from.int32(); // throttle time
      const error = from.error();
      from.int32(); // session id
      const [fetched] = from.structs(() => {
        from.skipString();
        return from.structs((): Fetched => {
          from.partition();
          const error = from.error();
          from.skip(24); // high watermark, last stable offset, log start
          const aborted = from.structs(() => ({ producerId: from.int64(), firstOffset: from.int64() }));
          from.int32(); // preferred replica
          return { error, aborted, batches: from.bytes() };
        });
      });
      if (error) return { error, aborted: [], batches: Buffer.alloc(0) };
      if (!fetched?.[0]) throw new MalformedReply('it leaves out the partition');
      return fetched[0];
    },
  };
}
