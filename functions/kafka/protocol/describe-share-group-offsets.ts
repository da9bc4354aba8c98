import type { Api, Request } from './request';

export interface ShareOffsets {
  readonly id: string;
  /** By topic, indexed by partition number. A partition for which Kafka gives no lag is left empty. */
  readonly topics: ReadonlyMap<string, readonly (SharePartition | undefined)[]>;
  readonly error?: string;
}

export interface SharePartition {
  readonly startOffset: bigint;
  readonly lag: bigint;
}

/** Version 1, from Kafka 4.2, is the first with lag (KIP-1226). */
export const DESCRIBE_SHARE_GROUP_OFFSETS: Api = {
  name: 'DescribeShareGroupOffsets',
  key: 90,
  min: 1,
  max: 1,
  flexibleFrom: 0,
};

const UNKNOWN = -1n;

/** It needs Describe on each group. Topics that we may not describe are left out without a word. */
export function describeShareGroupOffsets(groups: readonly string[]): Request<ShareOffsets[]> {
  return {
    api: DESCRIBE_SHARE_GROUP_OFFSETS,
    write(to) {
      to.structs(groups, (group) => to.string(group).strings(null)); // all topics
    },
    read(from) {
      from.int32(); // throttle time
      return from.structs(() => {
        const id = from.string();
        let partitionError: string | undefined;
        const topics = from.structs(() => {
          const [topic, partitions]: [string, SharePartition[]] = [from.string(), []];
          from.skip(16); // topic id
          from.structs(() => {
            const [partition, startOffset] = [from.partition(), from.int64()];
            from.int32(); // leader epoch
            const lag = from.int64();
            partitionError = from.error() ?? partitionError;
            from.skipString(); // error message
            if (startOffset >= 0n && lag !== UNKNOWN) partitions[partition] = { startOffset, lag };
          });
          return [topic, partitions] as const;
        });
        const error = from.error() ?? partitionError;
        from.skipString(); // error message
        return { id, topics: new Map(topics), error };
      });
    },
  };
}
