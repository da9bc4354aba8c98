// A remote-write receiver for faults and for time that a test moves. It shares no code with the sender.

import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { uncompress } from 'snappyjs';
import { LOOPBACK } from '../harness/ports';

export interface Written {
  /** In the order in which they were sent. */
  readonly labels: [string, string][];
  readonly time: number;
  readonly value: number | 'stale';
}

/** A protobuf message's fields, as [number, value]. */
function fieldsOf(bytes: Buffer): [number, Buffer & number][] {
  let at = 0;
  const varint = (): number => {
    const byte = bytes[at++];
    return byte < 128 ? byte : byte - 128 + 128 * varint();
  };
  const take = (length: number): Buffer => {
    at += length;
    if (at > bytes.length) throw new Error('A field runs past its message');
    return bytes.subarray(at - length, at);
  };
  const readers = { 0: varint, 1: () => take(8), 2: () => take(varint()) };
  const fields = [];
  while (at < bytes.length) {
    const tag = varint();
    fields.push([tag >> 3, readers[tag & 7]()]);
  }
  return fields;
}

export function decode(body: Uint8Array): Written[] {
  return fieldsOf(uncompress(Buffer.from(body))).map(([, series]) => {
    const parts = fieldsOf(series).map(([number, part]) => ({ number, ...Object.fromEntries(fieldsOf(part)) }));
    const sample = parts.find(({ number }) => number === 2);
    return {
      labels: parts.filter(({ number }) => number === 1).map((label) => [String(label[1]), String(label[2])]),
      time: sample[2],
      value: sample[1].readBigUInt64LE() === 0x7ff0000000000002n ? 'stale' : sample[1].readDoubleLE(),
    };
  });
}

/** As in `up{job="a"}`, with nothing escaped. */
export function nameOf(labels: Written['labels']): string {
  const others = labels.filter(([name]) => name !== '__name__').map(([name, value]) => `${name}="${value}"`);
  return `${new Map(labels).get('__name__')}{${others.join(',')}}`;
}

/** The last sample of each series. Like Prometheus, it refuses a whole request over one sample. */
export class Head {
  private readonly last = new Map<string, Written>();

  /** Gives the complaint, if there is one. */
  append(samples: readonly Written[]): string | undefined {
    for (const { labels, time, value } of samples) {
      const before = this.last.get(nameOf(labels));
      if (before && time < before.time) return 'out of order sample';
      if (before?.time === time && before.value !== value) return 'duplicate sample for timestamp';
    }
    for (const sample of samples) this.last.set(nameOf(sample.labels), sample);
    return undefined;
  }

  /** The values of the series that have not been marked stale, and whose names hold all of `parts`. */
  live(...parts: string[]): Record<string, number> {
    const found = [...this.last].filter(
      ([name, { value }]) => value !== 'stale' && parts.every((part) => name.includes(part)),
    );
    return Object.fromEntries(found.map(([name, { value }]) => [name, value as number]));
  }
}

export interface Received {
  readonly request: IncomingMessage;
  readonly body: Buffer;
  readonly response: ServerResponse;
}

/** `answer` may leave a response open. */
export async function startReceiver(answer: (received: Received, index: number) => unknown) {
  const received: Received[] = [];
  const server = createServer(async (request, response) => {
    const body = await buffer(request).catch(() => undefined);
    if (body) answer({ request, body, response }, received.push({ request, body, response }) - 1);
  });
  await once(server.listen(0, LOOPBACK), 'listening');
  const host = `${LOOPBACK}:${(server.address() as AddressInfo).port}`;
  const stop = () => once(server.close(), 'close', server.closeAllConnections());
  return { host, url: `http://${host}/api/v1/write`, received, stop };
}
