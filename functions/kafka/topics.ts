// Reads topics' offsets from their leaders, in three requests for each broker.

import { isUnreadable, type Partition, type Topic } from '../model/snapshot';
import type { Broker, Brokers } from './brokers';
import { Failure, UNANSWERED } from './failure';
import { checkLimit } from './limits';
import { describeConfigs, type TopicConfig } from './protocol/describe-configs';
import { EARLIEST, LATEST, type ListedOffsets, listOffsets, type TopicPartition } from './protocol/list-offsets';
import { type Metadata, metadata as metadataOf } from './protocol/metadata';
import { groupBy } from './protocol/request';

export const RETENTION_KEYS = ['cleanup.policy', 'retention.ms'];

/** What a broker answers when our metadata is out of date, as it is for a moment whenever a leader moves. */
const STALE = new Set(['NOT_LEADER_OR_FOLLOWER', 'UNKNOWN_TOPIC_OR_PARTITION', 'OFFSET_NOT_AVAILABLE']);

export interface Topics {
  /** When the leaders were asked. */
  readonly time: number;
  readonly topics: Map<string, Topic>;
}

/** `wanted` gives, for each topic, how many partitions to mark as unreadable if even their number cannot be read. */
export async function readTopics(brokers: Brokers, wanted: ReadonlyMap<string, number>): Promise<Topics> {
  if (wanted.size === 0) return { time: Date.now(), topics: new Map() };
  const metadata = await findTopics(brokers, wanted);
  const time = Date.now();
  const offsets = readOffsets(brokers, metadata, wanted);
  // Asked second, since a broker answers in order and the offsets should follow the commits closely.
  const settings = brokers.askAny(describeConfigs([...wanted.keys()], RETENTION_KEYS));
  const [topics, configs] = await Promise.all([offsets, settings]);

  const moved = new Map([...wanted].filter(([name]) => topics.get(name)?.partitions.some(isStale)));
  if (moved.size > 0) {
    const again = await readOffsets(brokers, await findTopics(brokers, moved), moved);
    for (const name of moved.keys()) topics.delete(name);
    for (const [name, topic] of again) topics.set(name, topic);
  }

  if (!(configs instanceof Failure)) {
    for (const [name, topic] of topics) topics.set(name, { ...topic, ...retentionOf(configs.get(name)) });
  }
  return { time, topics };
}

/** A broker whose metadata is behind denies topics that exist. One that a group holds is gone only if none knows it. */
async function findTopics(brokers: Brokers, wanted: ReadonlyMap<string, number>): Promise<Metadata | Failure> {
  const first = await brokers.metadata([...wanted.keys()]);
  if (first instanceof Failure) return first;
  const denied = [...wanted]
    .filter(([name, known]) => known > 0 && first.topics.get(name)?.error === 'UNKNOWN_TOPIC_OR_PARTITION')
    .map(([name]) => name);
  if (denied.length === 0) return first;
  const topics = new Map(first.topics);
  for (const reply of await Promise.all(brokers.live().map((broker) => broker.ask(metadataOf(denied))))) {
    for (const [name, topic] of reply instanceof Failure ? [] : reply.topics) if (!topic.error) topics.set(name, topic);
  }
  return { ...first, topics };
}

function isStale(partition: Partition): boolean {
  return isUnreadable(partition) && STALE.has(partition.error);
}

interface Slot extends TopicPartition {
  readonly leader: Broker | undefined;
  readonly into: Partition[];
}

async function readOffsets(
  brokers: Brokers,
  metadata: Metadata | Failure,
  wanted: ReadonlyMap<string, number>,
): Promise<Map<string, Topic>> {
  const topics = new Map<string, Topic>();
  const slots: Slot[] = [];
  let total = 0;
  for (const [topic, known] of wanted) {
    const found = metadata instanceof Failure ? undefined : metadata.topics.get(topic);
    const error = metadata instanceof Failure ? metadata.error : found ? found.error : UNANSWERED;
    if (error === 'UNKNOWN_TOPIC_OR_PARTITION') continue;
    const count = (!error && found?.partitions.length) || Math.max(1, known);
    total += count;
    checkLimit('partitions', total);
    const into = new Array<Partition>(count).fill({ error: error ?? 'LEADER_NOT_AVAILABLE' });
    topics.set(topic, { id: found?.id, partitions: into });
    for (const { partition, leader } of found && !error ? found.partitions : []) {
      slots.push({ topic, partition, leader: brokers.node(leader), into });
    }
  }
  await Promise.all([...groupBy(slots, ({ leader }) => leader)].map(([leader, led]) => leader && fill(leader, led)));
  return topics;
}

/** All three offsets only rise, so reading them in this order keeps start <= stable <= end on a busy partition. */
async function fill(leader: Broker, slots: readonly Slot[]): Promise<void> {
  const [starts, stables, ends] = await Promise.all([
    leader.ask(listOffsets(slots, () => EARLIEST)),
    leader.ask(listOffsets(slots, () => LATEST, 'read_committed')),
    leader.ask(listOffsets(slots, () => LATEST)),
  ]);
  for (const slot of slots) {
    slot.into[slot.partition] = partitionOf(offsetIn(starts, slot), offsetIn(stables, slot), offsetIn(ends, slot));
  }
}

/** The offset, or the name of the error. */
function offsetIn(reply: ListedOffsets | Failure, { topic, partition }: TopicPartition): bigint | string {
  if (reply instanceof Failure) return reply.error;
  const listed = reply.get(topic)?.[partition];
  return listed ? (listed.error ?? listed.offset) : UNANSWERED;
}

function partitionOf(start: bigint | string, stable: bigint | string, end: bigint | string): Partition {
  if (typeof start === 'string') return { error: start };
  if (typeof stable === 'string') return { error: stable };
  if (typeof end === 'string') return { error: end };
  // The log was truncated, or the topic made anew, between two of the reads.
  if (start < 0n || stable < 0n || start > end || stable > end) return { error: 'OFFSET_NOT_AVAILABLE' };
  // Retention may take the first records of a transaction that is still open.
  return { start, end, stable: stable < start ? start : stable };
}

function retentionOf(config: TopicConfig | undefined): Pick<Topic, 'retentionMs' | 'compacted'> {
  const [policy, retention] = RETENTION_KEYS.map((key) => config?.values.get(key));
  if (!policy || !retention || Number.isNaN(Number(retention))) return {};
  const deletes = policy.includes('delete') && Number(retention) >= 0;
  return { retentionMs: deletes ? Number(retention) : Infinity, compacted: policy.includes('compact') };
}
