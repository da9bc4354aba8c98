import type { Group } from '../../model/snapshot';
import type { Reader } from './reader';
import type { Api, Request } from './request';

export interface Commits extends Pick<Group, 'committed' | 'error'> {
  readonly id: string;
}

/** Version 10 has topic ids instead of names. */
export const OFFSET_FETCH_MANY: Api = { name: 'OffsetFetch', key: 9, min: 8, max: 8, flexibleFrom: 6 };

/** Every commit of many groups, from Kafka 3.0. Topics that we may not describe are left out without a word. */
export function offsetFetchMany(groups: readonly string[]): Request<Commits[]> {
  return {
    api: OFFSET_FETCH_MANY,
    write(to) {
      to.structs(groups, (group) => to.string(group).strings(null)); // all topics
      to.boolean(false); // do not wait for transactions that hold commits
    },
    read(from, version) {
      from.int32(); // throttle time
      return from.structs(() => readCommits(from, version, from.string()));
    },
  };
}

/** The same for one group, for older brokers. */
export function offsetFetchOne(group: string): Request<Commits[]> {
  return {
    api: { ...OFFSET_FETCH_MANY, min: 3, max: 7 },
    write(to, version) {
      to.string(group).strings(null);
      if (version >= 7) to.boolean(false);
    },
    read(from, version) {
      from.int32(); // throttle time
      return [readCommits(from, version, group)];
    },
  };
}

/** Plain loops, since nearly all of a snapshot's bytes pass through here. */
function readCommits(from: Reader, version: number, id: string): Commits {
  const committed = new Map<string, (bigint | undefined)[]>();
  let partitionError: string | undefined;
  for (let topics = from.length(); topics > 0; topics--) {
    const topic = from.string();
    const count = from.length();
    // Usually just the right size. An array left to grow takes twice the memory.
    const offsets = new Array<bigint | undefined>(count);
    let length = 0;
    for (let left = count; left > 0; left--) {
      const partition = from.partition();
      const offset = from.int64();
      if (version >= 5) from.skip(4); // leader epoch
      from.skipString(); // the consumer's own note
      partitionError = from.error() ?? partitionError;
      from.skipTags();
      // Consumers take any negative for no commit, and some tools write -1 or -2 there.
      if (offset < 0n) continue;
      offsets[partition] = offset;
      length = Math.max(length, partition + 1);
    }
    from.skipTags();
    offsets.length = length;
    if (length > 0) committed.set(topic, offsets);
  }
  return { id, committed, error: from.error() ?? partitionError };
}
