// What a topic will do with records that are written to it, and batches of a size that it takes.

import { unreadableRefusal } from '../../model/offsets';
import type { Brokers } from '../brokers';
import { Failure, UNANSWERED } from '../failure';
import { isAllowed } from '../inspect';
import { describeConfigs } from '../protocol/describe-configs';
import { BATCH_HEADER_BYTES, batchOf } from './batch';
import { bytesIn, type KafkaRecord } from './record';

export interface Destination {
  /** What we may not do to the topic. Unless it is `Write`, the rest is not known. */
  readonly denied?: 'Describe' | 'DescribeConfigs' | 'Write';
  readonly partitions: number;
  readonly compacted: boolean;
  /** Infinity where nothing is deleted, as for the other limits. */
  readonly retentionMs: number;
  readonly retentionBytes: number;
  /** Of one batch, as it is stored. */
  readonly maxBytes: number;
  /** The broker expands what it is sent. */
  readonly uncompressed: boolean;
  /** The broker replaces each timestamp with its own time. */
  readonly logAppendTime: boolean;
  /** How far from the broker's time a timestamp may lie. */
  readonly maxPastMs: number;
  readonly maxFutureMs: number;
}

export interface Packed {
  readonly batch: Buffer;
  readonly records: readonly KafkaRecord[];
}

const KEYS = [
  ...['cleanup.policy', 'retention.ms', 'retention.bytes', 'max.message.bytes', 'compression.type'],
  ...['type', 'difference.max.ms', 'before.max.ms', 'after.max.ms'].map((key) => `message.timestamp.${key}`),
];

/** Undefined if there is no such topic. */
export async function describeDestination(brokers: Brokers, topic: string): Promise<Destination | undefined> {
  const answerIn = <Answer extends { error?: string }>(reply: ReadonlyMap<string, Answer> | Failure): Answer => {
    const answer = reply instanceof Failure ? undefined : reply.get(topic);
    const error = reply instanceof Failure ? reply.error : answer ? answer.error : UNANSWERED;
    if (answer && [undefined, 'UNKNOWN_TOPIC_OR_PARTITION', 'TOPIC_AUTHORIZATION_FAILED'].includes(error))
      return answer;
    throw unreadableRefusal(`The topic ${topic}`, `${error}`);
  };
  const metadata = await brokers.metadata([topic], { operations: true });
  const found = answerIn(metadata instanceof Failure ? metadata : metadata.topics);
  const configs = answerIn(await brokers.askAny(describeConfigs([topic], KEYS)));
  if ([found.error, configs.error].includes('UNKNOWN_TOPIC_OR_PARTITION')) return undefined;
  const { values } = configs;
  const limit = (key: string): number => {
    const value = Number(values.get(key) || -1);
    return value >= 0 ? value : Infinity;
  };
  const logAppendTime = values.get('message.timestamp.type') === 'LogAppendTime';
  // Kafka 3.6 split `difference` in two, and 4.0 removed it.
  const skew = (side: string): number =>
    logAppendTime ? Infinity : Math.min(...[side, 'difference'].map((key) => limit(`message.timestamp.${key}.max.ms`)));
  const policy = values.get('cleanup.policy') ?? 'delete';
  const unwritable = isAllowed('Write', found.operations) === false ? 'Write' : undefined;
  return {
    denied: found.error ? 'Describe' : configs.error ? 'DescribeConfigs' : unwritable,
    partitions: found.partitions.length,
    compacted: policy.includes('compact'),
    retentionMs: policy.includes('delete') ? limit('retention.ms') : Infinity,
    retentionBytes: policy.includes('delete') ? limit('retention.bytes') : Infinity,
    maxBytes: limit('max.message.bytes'),
    uncompressed: values.get('compression.type') === 'uncompressed',
    logAppendTime,
    maxPastMs: skew('before'),
    maxFutureMs: skew('after'),
  };
}

/** Kafka's default `max.request.size`. */
const BATCH_BYTES = 2 ** 20;
/** A record's length, attributes, deltas and count of headers, at their longest. */
const RECORD_OVERHEAD = 26;

/** In order. Only a batch of one record can be larger than the topic's `maxBytes`. */
export function packedFor({ maxBytes, uncompressed }: Destination, records: readonly KafkaRecord[]): Packed[] {
  const groups: KafkaRecord[][] = [];
  let room = 0;
  for (const record of records) {
    const size = bytesIn(record) + RECORD_OVERHEAD;
    if (size > room) {
      groups.push([]);
      room = Math.min(maxBytes, BATCH_BYTES) - BATCH_HEADER_BYTES;
    }
    groups.at(-1)?.push(record);
    room -= size;
  }
  return groups.map((group) => ({ batch: batchOf(group, !uncompressed), records: group }));
}
