// One record. Its key, value and headers stay the bytes that its producer wrote, so that a copy cannot differ.

export interface KafkaRecord {
  readonly offset: bigint;
  /** Epoch milliseconds, or -1 for none. */
  readonly timestamp: bigint;
  readonly timestampType: 'CreateTime' | 'LogAppendTime';
  /** Each after its length, which is -1 for null. */
  readonly keyAndValue: Buffer;
  readonly headerCount: number;
  /** Each name and value after its length. */
  readonly headers: Buffer;
}

export type Header = readonly [name: string, value: Buffer];

/** Reads the zigzag varints and sized fields of records. It throws a RangeError, and never quotes the bytes. */
export class RecordReader {
  position = 0;

  constructor(private readonly buffer: Buffer) {}

  get atEnd(): boolean {
    return this.position === this.buffer.length;
  }

  varlong(): bigint {
    let value = 0n;
    for (let shift = 0n; shift < 70n; shift += 7n) {
      const byte = this.buffer.readUInt8(this.position++);
      value |= BigInt(byte & 127) << shift;
      if (byte < 128) return (value >> 1n) ^ -(value & 1n);
    }
    throw new RangeError('a varint has over ten bytes');
  }

  count(least = 0): number {
    const count = Number(this.varlong());
    if (count < least || count > this.buffer.length - this.position) throw new RangeError('a length is impossible');
    return count;
  }

  /** Null reads as empty. */
  sized(): Buffer {
    const length = Math.max(0, this.count(-1));
    this.position += length;
    return this.buffer.subarray(this.position - length, this.position);
  }

  /** The bytes of the next so many sized fields, lengths included. */
  fields(count: number): Buffer {
    const from = this.position;
    for (let left = count; left > 0; left--) this.sized();
    return this.buffer.subarray(from, this.position);
  }
}

export function varint(value: number | bigint): Buffer {
  const bytes: number[] = [];
  let rest = BigInt.asUintN(64, (BigInt(value) << 1n) ^ (BigInt.asIntN(64, BigInt(value)) >> 63n));
  for (; rest > 127n; rest >>= 7n) bytes.push(Number(rest & 127n) | 128);
  return Buffer.of(...bytes, Number(rest));
}

export function sized(bytes: Buffer): Buffer {
  return Buffer.concat([varint(bytes.length), bytes]);
}

export function bytesIn({ keyAndValue, headers }: KafkaRecord): number {
  return keyAndValue.length + headers.length;
}

export function withHeaders(record: KafkaRecord, added: readonly Header[]): KafkaRecord {
  const fields = added.flatMap(([name, value]) => [sized(Buffer.from(name)), sized(value)]);
  const headers = Buffer.concat([record.headers, ...fields]);
  return { ...record, headerCount: record.headerCount + added.length, headers };
}

/** The reverse of `withHeaders`. A record with fewer than `count` gives up all that it has. */
export function withoutLastHeaders(record: KafkaRecord, count: number): { record: KafkaRecord; removed: Header[] } {
  const reader = new RecordReader(record.headers);
  const headerCount = Math.max(0, record.headerCount - count);
  const headers = reader.fields(2 * headerCount);
  const removed: Header[] = [];
  while (!reader.atEnd) removed.push([reader.sized().toString(), reader.sized()]);
  return { record: { ...record, headerCount, headers }, removed };
}
