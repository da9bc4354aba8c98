// Reads and writes record batches, in the format that Kafka has used since 0.11. No error quotes a record.

import { gzipSync } from 'node:zlib';
import { crc32c } from '@aws-crypto/crc32c';
import type { Fetched } from '../protocol/fetch';
import { Writer } from '../protocol/writer';
import { CODECS, MAX_EXPANDED_BYTES, TooLarge } from './codecs';
import { type KafkaRecord, RecordReader, sized, varint } from './record';

/** Where each field of a batch's header begins. Its length counts from `epoch`, and its CRC from `attributes`. */
const AT = {
  ...{ length: 8, epoch: 12, magic: 16, crc: 17, attributes: 21, lastOffsetDelta: 23 },
  ...{ firstTimestamp: 27, maxTimestamp: 35, producerId: 43, count: 57, records: 61 },
} as const;
const ATTRIBUTES = { codec: 0x07, gzip: 0x01, logAppendTime: 0x08, transactional: 0x10, control: 0x20 } as const;
const MAGIC = 2;

export const BATCH_HEADER_BYTES = AT.records;

export class UnreadableBatch extends Error {
  constructor(batch: Buffer, why: string) {
    super(`the batch at offset ${batch.readBigInt64BE()} ${why}`);
  }
}

export interface Batch {
  /** The offset after its last. Compaction may have taken that record, or all of them. */
  readonly next: bigint;
  /** It is expanded only when these are asked for. A transaction's marker has none, nor has an aborted batch. */
  readonly records: Iterable<KafkaRecord>;
}

/** What a `read_committed` consumer would be given. */
export function* batchesIn({ batches, aborted }: Fetched): Generator<Batch> {
  const ahead = aborted.toSorted((a, b) => Number(b.firstOffset - a.firstOffset));
  const aborting = new Set<bigint | undefined>();
  for (let rest = batches; rest.length >= AT.epoch; ) {
    const size = AT.epoch + rest.readUInt32BE(AT.length);
    if (size > rest.length && rest !== batches) return;
    const batch = checked(rest, size);
    rest = rest.subarray(size);

    const next = batch.readBigInt64BE() + BigInt(batch.readInt32BE(AT.lastOffsetDelta)) + 1n;
    const [attributes, producerId] = [batch.readInt16BE(AT.attributes), batch.readBigInt64BE(AT.producerId)];
    while ((ahead.at(-1)?.firstOffset ?? next) < next) aborting.add(ahead.pop()?.producerId);
    const marker = attributes & ATTRIBUTES.control;
    if (marker) aborting.delete(producerId);
    const hidden = marker || (attributes & ATTRIBUTES.transactional && aborting.has(producerId));
    yield { next, records: hidden ? [] : recordsIn(batch, next) };
  }
}

function checked(bytes: Buffer, size: number): Buffer {
  const [batch, magic = MAGIC] = [bytes.subarray(0, size), bytes[AT.magic]];
  if (magic !== MAGIC) throw new UnreadableBatch(batch, `is in message format ${magic}, and only ${MAGIC} can be read`);
  if (size < AT.records || size > bytes.length) throw new UnreadableBatch(batch, 'is corrupt: its length is wrong');
  if (batch.readUInt32BE(AT.crc) !== crc32c(batch.subarray(AT.attributes)))
    throw new UnreadableBatch(batch, 'is corrupt: its checksum does not match');
  return batch;
}

function* recordsIn(batch: Buffer, next: bigint): Generator<KafkaRecord> {
  const attributes = batch.readInt16BE(AT.attributes);
  const codec = CODECS[attributes & ATTRIBUTES.codec];
  if (!codec) throw new UnreadableBatch(batch, `has the unknown codec ${attributes & ATTRIBUTES.codec}`);
  const timestampType = attributes & ATTRIBUTES.logAppendTime ? 'LogAppendTime' : 'CreateTime';
  const [first, firstTimestamp] = [batch.readBigInt64BE(), batch.readBigInt64BE(AT.firstTimestamp)];
  try {
    const all = new RecordReader(codec.expand(batch.subarray(AT.records)));
    let count = 0;
    for (let previous = first - 1n; !all.atEnd; count++) {
      const from = new RecordReader(all.sized());
      from.position++; // attributes, of which none is used
      const created = BigInt.asIntN(64, firstTimestamp + from.varlong());
      const timestamp = timestampType === 'CreateTime' ? created : batch.readBigInt64BE(AT.maxTimestamp);
      const [offset, keyAndValue, headerCount] = [first + from.varlong(), from.fields(2), from.count()];
      const headers = from.fields(2 * headerCount);
      if (!from.atEnd || offset <= previous || offset >= next) throw new RangeError('a record is out of place');
      previous = offset;
      yield { offset, timestamp, timestampType, keyAndValue, headerCount, headers };
    }
    if (count !== batch.readInt32BE(AT.count)) throw new RangeError('the count is wrong');
  } catch (error) {
    const limit = `would expand past the limit of ${MAX_EXPANDED_BYTES / 2 ** 20} MiB`;
    const corrupt = `is corrupt: its ${codec.name} records cannot be decoded`;
    throw new UnreadableBatch(batch, error instanceof TooLarge ? limit : corrupt);
  }
}

/** As a producer with no id and no transaction writes them, under gzip where that is allowed and smaller. */
export function batchOf(records: readonly KafkaRecord[], mayCompress = true): Buffer {
  const first = records[0]?.timestamp ?? -1n;
  const plain = Buffer.concat(
    records.map(({ timestamp, keyAndValue, headerCount, headers }, index) => {
      const start = [Buffer.of(0), varint(timestamp - first), varint(index)];
      return sized(Buffer.concat([...start, keyAndValue, varint(headerCount), headers]));
    }),
  );
  const zipped = mayCompress ? gzipSync(plain) : plain;
  const body = zipped.length < plain.length ? zipped : plain;
  const summed = new Writer(false)
    .int16(body === plain ? 0 : ATTRIBUTES.gzip)
    .int32(records.length - 1)
    .int64(first)
    .int64(records.reduce((latest, { timestamp }) => (timestamp > latest ? timestamp : latest), first))
    .int64(-1n) // producer id, epoch and sequence
    .int16(-1)
    .int32(-1)
    .int32(records.length)
    .raw(body)
    .bytes();
  return new Writer(false)
    .int64(0n)
    .int32(AT.attributes - AT.epoch + summed.length)
    .int32(-1) // leader epoch
    .int8(MAGIC)
    .int32(crc32c(summed) | 0)
    .raw(summed)
    .bytes();
}
