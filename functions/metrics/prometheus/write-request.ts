// Remote write 1.0: a protobuf WriteRequest in snappy's block format. prometheus.io/docs/specs/prw/remote_write_spec
// A round can have 200,000 series, so each label is encoded once and then copied.

import { compress } from 'snappyjs';
import { eachSeries, type Label, type SeriesSet } from './series';

/** Before compression. Amazon Managed Service for Prometheus takes 1 MB. */
const REQUEST_BYTES = 500_000;

/** A NaN of Prometheus's own. JavaScript need not keep a NaN's bits, so it is written as an integer. */
const STALE_MARKER = 0x7ff0000000000002n;

// A field's number, and whether a length or eight bytes or a varint follows.
const [SERIES, LABEL, SAMPLE, NAME, TEXT, DOUBLE, TIMESTAMP] = [0x0a, 0x0a, 0x12, 0x0a, 0x12, 0x09, 0x10];

/** A request with no series, which tests the way in and stores nothing. */
export const EMPTY_REQUEST: Uint8Array = compress(Buffer.alloc(0));

/** The bodies are made as they are asked for, so that few are in memory at once. */
export function* writeRequests(
  sets: readonly SeriesSet[],
  time: number,
  kind: 'values' | 'stale markers',
): Generator<Uint8Array> {
  const sample = field(SAMPLE, Buffer.from([DOUBLE, ...Buffer.alloc(8), TIMESTAMP, ...varint(time)]));
  const valueAt = 3;
  sample.writeBigUInt64LE(STALE_MARKER, valueAt);
  const label = labelEncoder();
  const partitions: Buffer[] = [];
  const none = Buffer.alloc(0);
  const full: Buffer[] = [];
  let [body, used] = [none, 0];

  for (const set of sets) {
    // The two labels that differ within a set go in where the order of names puts them.
    const between = (low: string, high: string): Buffer =>
      Buffer.concat(set.labels.filter(([name, value]) => value !== '' && name > low && name < high).map(label));
    const [first, middle, last] = [
      between('', '__name__'),
      between('__name__', 'partition'),
      between('partition', '~'),
    ];
    let [current, head] = ['', none];
    eachSeries(set, (gauge, value, partition) => {
      if (gauge !== current) [current, head] = [gauge, Buffer.concat([first, label(['__name__', gauge]), middle])];
      if (partition !== undefined) partitions[partition] ??= label(['partition', String(partition)]);
      const own = partitions[partition ?? -1] ?? none;
      const size = head.length + own.length + last.length + sample.length;
      const prefix = [SERIES, ...varint(size)];
      if (used + prefix.length + size > body.length) {
        if (used > 0) full.push(body.subarray(0, used));
        [body, used] = [Buffer.allocUnsafe(Math.max(REQUEST_BYTES, prefix.length + size)), 0];
      }
      if (kind === 'values') sample.writeDoubleLE(value, valueAt);
      for (const byte of prefix) body[used++] = byte;
      for (const part of [head, own, last, sample]) {
        body.set(part, used);
        used += part.length;
      }
    });
    for (const each of full.splice(0)) yield compress(each);
  }
  if (used > 0) yield compress(body.subarray(0, used));
}

function labelEncoder(): (label: Label) => Buffer {
  const known = new Map<string, Buffer>();
  return ([name, value]) => {
    const key = `${name}=${value}`;
    const bytes = known.get(key) ?? field(LABEL, field(NAME, Buffer.from(name)), field(TEXT, Buffer.from(value)));
    known.set(key, bytes);
    return bytes;
  };
}

function field(tag: number, ...parts: Buffer[]): Buffer {
  const length = parts.reduce((sum, part) => sum + part.length, 0);
  return Buffer.concat([Buffer.from([tag, ...varint(length)]), ...parts]);
}

/** By division, since a time has more bits than JavaScript's shifts keep. */
function varint(number: number): number[] {
  const bytes: number[] = [];
  let rest = Math.round(number);
  for (; rest >= 128; rest = Math.floor(rest / 128)) bytes.push(128 + (rest % 128));
  bytes.push(rest);
  return bytes;
}
