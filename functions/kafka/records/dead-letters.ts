// What a dead-letter topic holds: each record as it was, with the headers that Spring for Apache Kafka's
// DeadLetterPublishingRecoverer adds, so that tools which read those read ours.

import { DEAD_LETTER } from '../../diagnosis/thresholds';
import type { Place } from '../../model/offsets';
import { duration, exact } from '../../wording/figures';
import { Writer } from '../protocol/writer';
import type { Destination, Packed } from './destination';
import { type Header, type KafkaRecord, withHeaders, withoutLastHeaders } from './record';

export interface Origin extends Place {
  readonly group: string;
}

/** Why records must not be written to a topic, and what to do about it. */
export interface Flaw {
  readonly flaw: string;
  readonly fix: string;
}

const ADDED_HEADERS = 6;

function headersFor({ topic, partition, group }: Origin, record: KafkaRecord): Header[] {
  const values = {
    topic: Buffer.from(topic),
    partition: new Writer(false).int32(partition).bytes(),
    offset: new Writer(false).int64(record.offset).bytes(),
    timestamp: new Writer(false).int64(record.timestamp).bytes(),
    'timestamp-type': Buffer.from(record.timestampType),
    'consumer-group': Buffer.from(group),
  };
  return Object.entries(values).map(([name, value]) => [`kafka_dlt-original-${name}`, value]);
}

export function copyOf(record: KafkaRecord, origin: Origin): KafkaRecord {
  return withHeaders(record, headersFor(origin, record));
}

/** Undefined unless `copyOf` made it, for this origin. */
export function originalOf(copy: KafkaRecord, origin: Origin): KafkaRecord | undefined {
  const { record, removed } = withoutLastHeaders(copy, ADDED_HEADERS);
  const [, , offset, timestamp, type] = removed.map(([, value]) => value);
  if (offset?.length !== 8 || timestamp?.length !== 8) return undefined;
  const original: KafkaRecord = {
    ...record,
    offset: offset.readBigInt64BE(),
    timestamp: timestamp.readBigInt64BE(),
    timestampType: String(type) === 'LogAppendTime' ? 'LogAppendTime' : 'CreateTime',
  };
  return copyOf(original, origin).headers.equals(copy.headers) ? original : undefined;
}

/** What keeps a topic from being a dead-letter topic, whatever the records. */
export function flawOf(destination: Destination | undefined): Flaw | undefined {
  if (!destination) return { flaw: 'does not exist', fix: 'Create it. Lagwarden creates no topic.' };
  const { denied, compacted, retentionMs } = destination;
  if (denied) return { flaw: `denies ${denied}`, fix: `Allow Lagwarden's principal ${denied} on it.` };
  if (compacted) return { flaw: 'is compacted, which would drop copies', fix: 'Set its cleanup.policy to delete.' };
  return retentionMs <= DEAD_LETTER.keptMs
    ? expiring(`keeps records for only ${duration(retentionMs / 1000)}`)
    : undefined;
}

/** Retention counts from a record's timestamp, and a copy keeps the old one. */
export function flawInTime(
  destination: Destination,
  { offset, timestamp }: KafkaRecord,
  now: number,
  keptMs: number,
): Flaw | undefined {
  const { retentionMs, logAppendTime, maxPastMs, maxFutureMs } = destination;
  if (logAppendTime || timestamp < 0n) return undefined;
  const ageMs = now - Number(timestamp);
  const stamped = `offset ${offset}, which is stamped ${duration(Math.abs(ageMs) / 1000)} ${ageMs < 0 ? 'ahead' : 'ago'}`;
  if (ageMs > maxPastMs || -ageMs > maxFutureMs) {
    return {
      flaw: `would refuse ${stamped}`,
      fix: `Raise its message.timestamp.${ageMs < 0 ? 'after' : 'before'}.max.ms.`,
    };
  }
  return retentionMs - ageMs <= keptMs ? expiring(`would soon expire ${stamped}`) : undefined;
}

export function flawInSize({ maxBytes }: Destination, batches: readonly Packed[]): Flaw | undefined {
  const large = batches.find(({ batch }) => batch.length > maxBytes);
  if (!large) return undefined;
  return {
    flaw: `takes ${exact(maxBytes)} bytes, and offset ${large.records[0]?.offset} needs ${exact(large.batch.length)}`,
    fix: 'Raise its max.message.bytes.',
  };
}

function expiring(flaw: string): Flaw {
  return { flaw, fix: `Raise its retention.ms, so that copies last over ${duration(DEAD_LETTER.keptMs / 1000)} more.` };
}
