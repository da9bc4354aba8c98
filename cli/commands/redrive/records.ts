// Reads one action's copies, and writes the records that they were made from.

import { Brokers } from '../../../functions/kafka/brokers';
import type { Connection } from '../../../functions/kafka/connection';
import { flawInSize, flawInTime, originalOf } from '../../../functions/kafka/records/dead-letters';
import { type Packed, packedFor } from '../../../functions/kafka/records/destination';
import { type Logs, logsOver } from '../../../functions/kafka/records/logs';
import type { KafkaRecord } from '../../../functions/kafka/records/record';
import { readTopics } from '../../../functions/kafka/topics';
import { later, unreadableRefusal } from '../../../functions/model/offsets';
import { messageOf } from '../../../functions/model/refusal';
import { isUnreadable, type OffsetRange } from '../../../functions/model/snapshot';
import { DAY, MINUTE } from '../../../functions/model/time';
import type { Move } from './moves';

export interface Redrive {
  readonly batches: readonly Packed[];
  readonly records: number;
  /** Copies that the dead-letter topic has lost since. */
  readonly missing: number;
  /** Records that get the present time for their timestamp. */
  readonly restamped: number;
  readonly compacted: boolean;
}

const TIMEOUT_MS = 5 * MINUTE;
const ALL = { records: Infinity, bytes: Infinity };

export function planRedrive(connection: Connection, group: string, move: Move): Promise<Redrive> {
  return connected(connection, async (logs, brokers) => {
    const { range, into, copies } = move;
    const destination = await logs.destination(range.topic).catch((error) => {
      throw new Error(`${messageOf(error)} To name other brokers or log in, give --bootstrap or --command-config.`);
    });
    if (!destination || range.partition >= (destination.denied ? Infinity : destination.partitions))
      throw new Error(`There is no partition ${range.partition} of ${range.topic} any more.`);
    if (destination.denied) throw new Error(`Your Kafka principal is denied ${destination.denied} on ${range.topic}.`);

    const { topics } = await readTopics(brokers, new Map([[into, 0]]));
    const found = new Map<bigint, KafkaRecord>();
    for (const each of copies) {
      const log = topics.get(into)?.partitions[each.partition];
      if (log && isUnreadable(log)) throw unreadableRefusal(`The topic ${into}`, log.error);
      const left = log && { ...each, from: later(each.from, log.start), to: each.to < log.end ? each.to : log.end };
      for (const copy of left ? await logs.read(left, ALL) : []) {
        const original = originalOf(copy, { ...range, group });
        if (original && original.offset >= range.from && original.offset < range.to)
          found.set(original.offset, original);
      }
    }
    // Retention counts from a record's timestamp, and could take it again before the group has read it.
    const [now, keptMs] = [Date.now(), Math.min(DAY, destination.retentionMs / 2)];
    const stale = new Set([...found.values()].filter((record) => flawInTime(destination, record, now, keptMs)));
    const records = [...found.values()].map((record) =>
      stale.has(record) ? { ...record, timestamp: BigInt(now) } : record,
    );
    const batches = packedFor(destination, records);
    const large = flawInSize(destination, batches);
    if (large) throw new Error(`${range.topic} ${large.flaw}. ${large.fix}`);
    const missing = copies.reduce((sum, each) => sum + each.records, 0) - records.length;
    return { batches, records: records.length, missing, restamped: stale.size, compacted: destination.compacted };
  });
}

export function putBack(connection: Connection, { range }: Move, { batches }: Redrive): Promise<OffsetRange> {
  return connected(connection, (logs) => logs.append(range, batches)).catch((error) => {
    throw new Error(`${messageOf(error)} Some records may be back, and running this again puts all of them back.`);
  });
}

async function connected<T>(connection: Connection, use: (logs: Logs, brokers: Brokers) => Promise<T>): Promise<T> {
  const brokers = new Brokers(connection, Date.now() + TIMEOUT_MS);
  return use(logsOver(brokers), brokers).finally(() => brokers.close());
}
