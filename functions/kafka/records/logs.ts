// Reading and writing records. Only the remediator and `lagwarden redrive` load this: the sampler never reads one.

import { nameOf, type Place, unreadableRefusal } from '../../model/offsets';
import { Refusal } from '../../model/refusal';
import type { OffsetRange } from '../../model/snapshot';
import type { Broker, Brokers } from '../brokers';
import { Failure, requestTimeoutMs, UNANSWERED } from '../failure';
import { fetchRecords } from '../protocol/fetch';
import { produce } from '../protocol/produce';
import { batchesIn, UnreadableBatch } from './batch';
import { type Destination, describeDestination, type Packed } from './destination';
import { bytesIn, type KafkaRecord } from './record';

export interface Logs {
  /** Undefined if there is no such topic. */
  destination(topic: string): Promise<Destination | undefined>;
  /** The first `most.records` records of committed transactions, or of none. It refuses more than `most.bytes`. */
  read(range: OffsetRange, most: ReadLimits): Promise<KafkaRecord[]>;
  /** The offsets from the first record to the last, once every in-sync replica has them. Another's may lie between. */
  append(place: Place, batches: readonly Packed[]): Promise<OffsetRange>;
}

export interface ReadLimits {
  readonly records: number;
  readonly bytes: number;
}

/** The broker wrote nothing, and would answer the same again. */
const REJECTED = [
  ...['MESSAGE_TOO_LARGE', 'RECORD_LIST_TOO_LARGE', 'INVALID_RECORD', 'INVALID_TIMESTAMP', 'CORRUPT_MESSAGE'],
  ...['TOPIC_AUTHORIZATION_FAILED', 'CLUSTER_AUTHORIZATION_FAILED', 'INVALID_TOPIC_EXCEPTION', 'POLICY_VIOLATION'],
];

export function logsOver(brokers: Brokers): Logs {
  return {
    destination: (topic) => describeDestination(brokers, topic),
    read: async (range, most) => read(await leaderOf(brokers, range), range, most),
    append: (place, batches) => append(brokers, place, batches),
  };
}

async function leaderOf(brokers: Brokers, place: Place): Promise<Broker> {
  const metadata = await brokers.metadata([place.topic]);
  if (metadata instanceof Failure) throw unreadableRefusal(nameOf(place), metadata.error);
  const { error, partitions = [] } = metadata.topics.get(place.topic) ?? { error: UNANSWERED };
  const leader = brokers.node(partitions[place.partition]?.leader ?? -1);
  if (!leader) throw unreadableRefusal(nameOf(place), error ?? 'LEADER_NOT_AVAILABLE');
  return leader;
}

export async function read(leader: Pick<Broker, 'ask'>, range: OffsetRange, most: ReadLimits): Promise<KafkaRecord[]> {
  const refusal = (why: string): Refusal =>
    new Refusal('records-unreadable', `${nameOf(range)} cannot be copied: ${why}.`);
  const records: KafkaRecord[] = [];
  let [next, bytes] = [range.from, 0];
  const isDone = (): boolean => next >= range.to || records.length >= most.records;
  while (!isDone()) {
    const asked = next;
    const fetched = await leader.ask(fetchRecords(range, asked));
    if (fetched.error === 'TOPIC_AUTHORIZATION_FAILED') throw refusal('Read is denied on the topic');
    if (fetched.error === 'CORRUPT_MESSAGE') throw refusal(`the broker finds offset ${asked} corrupt`);
    if (fetched instanceof Failure || fetched.error) throw unreadableRefusal(nameOf(range), `${fetched.error}`);
    try {
      for (const batch of batchesIn(fetched)) {
        for (const record of batch.records) {
          if (record.offset < next || record.offset >= range.to || records.length >= most.records) continue;
          bytes += bytesIn(record);
          if (bytes > most.bytes)
            throw refusal(`offsets ${range.from}-${record.offset} hold over the limit of ${most.bytes / 2 ** 20} MiB`);
          // A slice would keep the whole expanded batch in memory.
          records.push({
            ...record,
            keyAndValue: Buffer.from(record.keyAndValue),
            headers: Buffer.from(record.headers),
          });
        }
        if (batch.next > next) next = batch.next;
        if (isDone()) break;
      }
    } catch (error) {
      throw error instanceof UnreadableBatch ? refusal(error.message) : error;
    }
    if (next === asked) throw unreadableRefusal(nameOf(range), `the broker sent nothing for offset ${asked}`);
  }
  return records;
}

async function append(brokers: Brokers, place: Place, batches: readonly Packed[]): Promise<OffsetRange> {
  const leader = await leaderOf(brokers, place);
  let [from, to]: [bigint | undefined, bigint] = [undefined, 0n];
  for (const { batch, records } of batches) {
    const reply = await leader.ask(produce(place, batch, requestTimeoutMs(brokers.deadline)));
    if (reply instanceof Failure || reply.error) {
      if (!REJECTED.includes(`${reply.error}`)) throw new Error(`${nameOf(place)} was not written (${reply.error}).`);
      throw new Refusal('copy-failed', `${nameOf(place)} refused the records (${reply.error}).`);
    }
    [from, to] = [from ?? reply.offset, reply.offset + BigInt(records.length)];
  }
  return { topic: place.topic, partition: place.partition, from: from ?? to, to };
}
