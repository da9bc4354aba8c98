// Reads share groups' start offsets and lag from their coordinators, and sets them against the logs.

import { type Group, isUnreadable, type Topic } from '../model/snapshot';
import type { Broker, Brokers } from './brokers';
import type { Located } from './coordinators';
import { Failure, UNANSWERED } from './failure';
import { batches, unreadableGroup } from './groups';
import { checkLimit } from './limits';
import {
  DESCRIBE_SHARE_GROUP_OFFSETS,
  describeShareGroupOffsets,
  type ShareOffsets,
} from './protocol/describe-share-group-offsets';
import { groupBy } from './protocol/request';

const UNSUPPORTED = 'UNSUPPORTED_VERSION';

/** It answers for every group, if only with an error. */
export async function readShareOffsets(
  brokers: Brokers,
  located: readonly Located[],
): Promise<Map<string, ShareOffsets>> {
  const found = new Map<string, ShareOffsets>();
  let offsets = 0;
  const ask = async (coordinator: Broker, ids: readonly string[]): Promise<void> => {
    // The coordinator asks other brokers before it answers. If they keep it waiting, only this connection is given up.
    const reply = (await coordinator.speaks(DESCRIBE_SHARE_GROUP_OFFSETS))
      ? await brokers.secondTo(coordinator).ask(describeShareGroupOffsets(ids))
      : (coordinator.failure ?? new Failure('request', UNSUPPORTED));
    for (const id of ids)
      found.set(id, { id, topics: new Map(), error: reply instanceof Failure ? reply.error : UNANSWERED });
    for (const answer of reply instanceof Failure ? [] : reply) {
      for (const partitions of answer.topics.values()) offsets += partitions.length;
      checkLimit('committedOffsets', offsets);
      if (ids.includes(answer.id)) found.set(answer.id, answer);
    }
  };
  const held = [...groupBy(located, ({ coordinator }) => coordinator)];
  await Promise.all(held.flatMap(([coordinator, groups]) => batches(groups).map((ids) => ask(coordinator, ids))));
  return found;
}

/** Until the logs have been read, its start offsets stand in for its progress. */
export function withStartOffsets(group: Group, { topics, error }: ShareOffsets): Group {
  if (error === UNSUPPORTED) return { ...group, lagUnsupported: true };
  if (error) return { ...unreadableGroup(error), type: group.type };
  const startOffsets = new Map(
    [...topics].map(([topic, partitions]) => [topic, partitions.map((known) => known?.startOffset)]),
  );
  return { ...group, startOffsets, committed: new Map([...startOffsets].filter(([, { length }]) => length > 0)) };
}

/** Each partition's end less the lag that Kafka gave, so that the end less that is Kafka's lag again. */
export function withProgress(group: Group, offsets: ShareOffsets, topics: ReadonlyMap<string, Topic>): Group {
  const committed = [...group.committed].map(([topic, startOffsets]) => {
    const progress = startOffsets.map((startOffset, partition) => {
      const [log, known] = [topics.get(topic)?.partitions[partition], offsets.topics.get(topic)?.[partition]];
      const reached = log && known && !isUnreadable(log) ? log.end - known.lag : undefined;
      return reached !== undefined && reached > (startOffset ?? 0n) ? reached : startOffset;
    });
    return [topic, progress] as const;
  });
  return { ...group, committed: new Map(committed) };
}
