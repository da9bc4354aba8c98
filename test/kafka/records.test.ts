// The reader of record batches, on batches that kafkajs and the codecs' libraries have written.

import { gzipSync } from 'node:zlib';
import { crc32c } from '@aws-crypto/crc32c';
import fc from 'fast-check';
import encodeRecord from 'kafkajs/src/protocol/recordBatch/record/v0';
import { RecordBatch } from 'kafkajs/src/protocol/recordBatch/v0';
import lz4 from 'lz4js';
import { compress as snappy } from 'snappyjs';
import { batchesIn, batchOf, UnreadableBatch } from '../../functions/kafka/records/batch';
import { MAX_EXPANDED_BYTES } from '../../functions/kafka/records/codecs';
import { copyOf, originalOf } from '../../functions/kafka/records/dead-letters';
import { read } from '../../functions/kafka/records/logs';
import { RecordReader } from '../../functions/kafka/records/record';

const SEEDED = { seed: 15, numRuns: 100 };
const HEADER_BYTES = 61;
const int32 = (value: number, order = 'BE') => {
  const bytes = Buffer.alloc(4);
  bytes[`writeUInt32${order}`](value);
  return bytes;
};
const zstdBlock = (size: number, type: number, last: boolean) =>
  int32((size << 3) | (type << 1) | +last, 'LE').subarray(0, 3);
const ZSTD_FRAME = Buffer.from('28b52ffd0058', 'hex');

/** Each with its number in a batch's attributes. */
const CODECS: Record<string, [number, (bytes: Buffer) => Uint8Array]> = {
  none: [0, (bytes) => bytes],
  gzip: [1, gzipSync],
  "librdkafka's snappy": [2, snappy],
  "Java's snappy": [
    2,
    (bytes) =>
      Buffer.concat([
        Buffer.from('82534e41505059000000000100000001', 'hex'),
        int32(snappy(bytes).length),
        snappy(bytes),
      ]),
  ],
  lz4: [3, (bytes) => Object.assign(lz4.compress(bytes), { 4: 0x60 })],
  zstd: [4, (bytes) => Buffer.concat([ZSTD_FRAME, zstdBlock(bytes.length, 0, true), bytes])],
};

const bytes = fc.uint8Array({ maxLength: 200 }).map((each) => Buffer.from(each));
const messages = fc.array(
  fc.record({
    key: fc.option(bytes),
    value: fc.option(bytes),
    timestampDelta: fc.integer({ min: -5000, max: 5000 }),
    headers: fc.dictionary(fc.stringMatching(/^[a-z]{1,5}$/), bytes, { maxKeys: 3 }),
  }),
  { minLength: 1, maxLength: 8 },
);
const plain = (count: number) => Array.from({ length: count }, () => ({ value: Buffer.from('card 4242') }));

async function written(list, options = {}): Promise<Buffer> {
  const records = list.map((message, offsetDelta) => encodeRecord({ ...message, offsetDelta }));
  const header = {
    firstTimestamp: 1_000_000,
    maxTimestamp: 2_000_000,
    lastOffsetDelta: list.length - 1,
    firstOffset: 100,
  };
  return Buffer.from((await RecordBatch({ ...header, records, ...options })).buffer);
}

/** With another body or more attributes, and a length and a checksum that fit. */
function rewritten(batch: Buffer, attributes: number, body: Uint8Array = batch.subarray(HEADER_BYTES)): Buffer {
  const result = Buffer.concat([batch.subarray(0, HEADER_BYTES), body]);
  result[22] |= attributes;
  result.writeUInt32BE(result.length - 12, 8);
  result.writeUInt32BE(crc32c(result.subarray(21)), 17);
  return result;
}

const under = (codec: string, batch: Buffer) =>
  rewritten(batch, CODECS[codec][0], CODECS[codec][1](batch.subarray(HEADER_BYTES)));
const recordsIn = (batches: Buffer, aborted = []) =>
  [...batchesIn({ batches, aborted })].flatMap(({ records }) => [...records]);

describe.each(Object.keys(CODECS))('under %s', (codec) => {
  test('every record is read, and its copy gives it back byte for byte', () =>
    fc.assert(
      fc.asyncProperty(messages, async (list) => {
        const batch = await written(list);
        const records = recordsIn(under(codec, batch));
        const values = records.map(({ keyAndValue, timestamp, offset, headerCount }) => {
          const reader = new RecordReader(keyAndValue);
          return [reader.sized(), reader.sized(), timestamp, offset, headerCount];
        });
        const empty = Buffer.alloc(0);
        expect(values).toEqual(
          list.map(({ key, value, timestampDelta, headers }, index) => [
            key ?? empty,
            value ?? empty,
            BigInt(1_000_000 + timestampDelta),
            BigInt(100 + index),
            Object.keys(headers).length,
          ]),
        );
        for (const { keyAndValue, headers } of records)
          expect([batch.includes(keyAndValue), batch.includes(headers)]).toEqual([true, true]);
        const origin = { topic: 'orders', partition: 7, group: 'billing' };
        const copies = recordsIn(batchOf(records.map((record) => copyOf(record, origin))));
        expect(copies.map((copy) => originalOf(copy, origin))).toEqual(records);
        expect(originalOf(copies[0], { ...origin, group: 'other' })).toBeUndefined();
      }),
      SEEDED,
    ));

  test('a changed byte is refused by the checksum, and with a fitting one gives records or a refusal', () =>
    fc.assert(
      fc.asyncProperty(messages, fc.nat(), fc.integer({ min: 1, max: 255 }), async (list, where, mask) => {
        const batch = under(codec, await written(list));
        batch[21 + (where % (batch.length - 21))] ^= mask;
        expect(() => recordsIn(batch)).toThrow(/offset 100 is corrupt: its checksum/);
        try {
          recordsIn(rewritten(batch, 0));
        } catch (error) {
          expect(error).toBeInstanceOf(UnreadableBatch);
        }
      }),
      SEEDED,
    ));
});

test.each([
  ['gzip', 1, () => Buffer.concat(Array(65).fill(gzipSync(Buffer.alloc(2 ** 20))))],
  ['snappy', 2, () => Buffer.from('ffffffff07', 'hex')],
  [
    'lz4',
    3,
    () => {
      const block = Buffer.from(lz4.compress(Buffer.alloc(2 ** 22))).subarray(7, -4);
      return Buffer.concat([Buffer.from('04224d18607073', 'hex'), ...Array(17).fill(block), int32(0)]);
    },
  ],
  [
    'zstd',
    4,
    () => {
      const count = MAX_EXPANDED_BYTES / 2 ** 17 + 1;
      return Buffer.concat([
        ZSTD_FRAME,
        ...Array.from({ length: count }, (_, index) =>
          Buffer.concat([zstdBlock(2 ** 17, 1, index === count - 1), Buffer.of(0)]),
        ),
      ]);
    },
  ],
])('a batch of %s that would expand past the limit is refused', async (_, attributes, body) => {
  const batch = rewritten(await written(plain(1)), attributes, body());
  expect(() => recordsIn(batch)).toThrow('the batch at offset 100 would expand past the limit of 64 MiB');
});

test("an aborted transaction and the markers are left out, and the same producer's next one is not", async () => {
  const of = (firstOffset: number, producerId: number) =>
    written(plain(1), { firstOffset, producerId, transactional: true });
  const marker = async (offset: number) => rewritten(await of(offset, 5), 0x20);
  const batches = Buffer.concat(await Promise.all([of(0, 5), of(1, 6), marker(2), of(3, 5), marker(4)]));
  expect(recordsIn(batches, [{ producerId: 5n, firstOffset: 0n }]).map(({ offset }) => offset)).toEqual([1n, 3n]);
});

describe('reading a range', () => {
  const RANGE = { topic: 'orders', partition: 7, from: 102n, to: 106n };
  const reading = (batches: Buffer, bytes = 1000) =>
    read({ ask: async () => ({ batches, aborted: [] }) } as never, RANGE, { records: 10, bytes });

  test('gives only its records, though the last batch is cut off', async () => {
    const batches = await Promise.all([100, 104, 108].map((firstOffset) => written(plain(4), { firstOffset })));
    const records = await reading(Buffer.concat(batches).subarray(0, -5));
    expect(records.map(({ offset }) => offset)).toEqual([102n, 103n, 104n, 105n]);
  });

  test('refuses a corrupt batch or too many bytes, and quotes no record', async () => {
    const batch = await written(plain(8));
    const refusal = (message: string) => ({
      reason: 'records-unreadable',
      message: `Partition 7 of orders cannot be copied: ${message}.`,
    });
    await expect(reading(rewritten(batch, 1))).rejects.toMatchObject(
      refusal('the batch at offset 100 is corrupt: its gzip records cannot be decoded'),
    );
    await expect(reading(batch, 0)).rejects.toMatchObject(refusal('offsets 102-102 hold over the limit of 0 MiB'));
  });
});
