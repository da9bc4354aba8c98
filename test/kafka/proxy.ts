// Stands between a client and real plaintext brokers: to count requests, to offer older versions, and to inject faults.

import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Server, type Socket } from 'node:net';
import { apiVersions } from '../../functions/kafka/protocol/api-versions';
import { type Frame, Frames } from '../../functions/kafka/protocol/frames';
import { decode } from '../../functions/kafka/protocol/request';
import { Writer } from '../../functions/kafka/protocol/writer';
import { LOOPBACK } from '../harness/ports';

export const API = {
  Produce: 0,
  ListOffsets: 2,
  Metadata: 3,
  OffsetCommit: 8,
  OffsetFetch: 9,
  FindCoordinator: 10,
  DescribeGroups: 15,
  ListGroups: 16,
  SaslHandshake: 17,
  ApiVersions: 18,
  DescribeConfigs: 32,
  SaslAuthenticate: 36,
  ConsumerGroupDescribe: 69,
  ShareGroupDescribe: 77,
  StreamsGroupDescribe: 89,
  DescribeShareGroupOffsets: 90,
} as const;
export type ApiName = keyof typeof API;

export interface Exchange {
  /** Numbered from 1, in the order of the addresses. */
  node: number;
  api: ApiName | `key ${number}`;
  version: number;
  /** As it went over the wire. */
  request: Buffer;
  /** What follows the correlation id. */
  reply?: Buffer;
}

export interface ProxyOptions {
  /** The highest version to offer. -1 hides the request altogether. */
  offer?: Partial<Record<ApiName, number>>;
  /** Sees each reply before the client does, and may put another body, or raw bytes, in its place. */
  tamper?(exchange: Required<Exchange>): Tampered | Promise<Tampered>;
}
type Tampered = Buffer | { raw: Buffer } | 'hang' | 'hang up' | undefined;

export class KafkaProxy {
  readonly exchanges: Exchange[] = [];
  readonly addresses: string[] = [];
  private readonly servers: Server[] = [];
  private readonly sockets = new Set<Socket>();

  private constructor(
    private readonly brokers: readonly string[],
    private readonly options: ProxyOptions,
  ) {}

  static async start(brokers: readonly string[], options: ProxyOptions = {}): Promise<KafkaProxy> {
    const proxy = new KafkaProxy(brokers, options);
    for (const [index, broker] of brokers.entries()) {
      const server = createServer({ noDelay: true }, (client) => proxy.relay(client, broker, index + 1));
      await once(server.listen(0, LOOPBACK), 'listening');
      proxy.servers.push(server);
      proxy.addresses.push(`${LOOPBACK}:${(server.address() as AddressInfo).port}`);
    }
    return proxy;
  }

  stop(): void {
    for (const server of this.servers) server.close();
    for (const socket of this.sockets) socket.destroy();
  }

  /** How many clients are connected. */
  get clients(): number {
    return [...this.sockets].filter((socket) => !socket.destroyed).length / 2;
  }

  private relay(client: Socket, address: string, node: number): void {
    const broker = connect({ host: LOOPBACK, port: portOf(address), noDelay: true });
    for (const socket of [client, broker]) this.sockets.add(socket.on('error', () => {}));
    const [requests, replies] = [new Frames(), new Frames()];
    const unanswered: Exchange[] = [];
    let inOrder = Promise.resolve();

    client.on('data', (chunk) => {
      // A request has its key and version where a reply has its correlation id.
      for (const frame of requests.push(chunk)) {
        const key = frame.correlationId >> 16;
        const api = (Object.keys(API) as ApiName[]).find((name) => API[name] === key) ?? (`key ${key}` as const);
        const exchange = { node, api, version: frame.correlationId & 0xffff, request: framed(frame) };
        unanswered.push(exchange);
        this.exchanges.push(exchange);
      }
      broker.write(chunk);
    });
    broker.on('data', (chunk) => {
      for (const { correlationId, body } of replies.push(chunk)) {
        const exchange = unanswered.shift() as Exchange;
        const answered = Object.assign(exchange, { reply: this.disguise(exchange, body) });
        inOrder = inOrder.then(async () => {
          const reply = (await this.options.tamper?.(answered)) ?? answered.reply;
          if (reply === 'hang') await once(client, 'close').catch(() => {});
          else if (reply === 'hang up') client.end();
          else client.write('raw' in reply ? reply.raw : framed({ correlationId, body: reply }));
        });
      }
    });
    client.on('close', () => broker.destroy());
    broker.on('close', () => inOrder.then(() => client.end()));
  }

  private disguise({ api, version }: Exchange, body: Buffer): Buffer {
    if (api === 'ApiVersions' && this.options.offer) return offering(this.options.offer, version, body);
    if (api !== 'Metadata' && api !== 'FindCoordinator') return body;
    const [real, ours] = [this.brokers, this.addresses].map((addresses) => addresses.map(wireAddress));
    const places = real.map((address) => body.indexOf(address));
    for (const [index, at] of places.entries()) if (at >= 0) ours[index].copy(body, at);
    return body;
  }
}

export function framed({ correlationId, body }: Frame): Buffer {
  return new Writer(false)
    .int32(4 + body.length)
    .int32(correlationId)
    .raw(body)
    .bytes();
}

export function portOf(address: string): number {
  return Number(address.split(':')[1]);
}

function wireAddress(address: string): Buffer {
  return new Writer(false).raw(Buffer.from(LOOPBACK)).int32(portOf(address)).bytes();
}

function offering(offer: Partial<Record<ApiName, number>>, version: number, body: Buffer): Buffer {
  const highest = new Map<number, number>(Object.entries(offer).map(([name, max]) => [API[name as ApiName], max]));
  const offered = Object.entries(decode(apiVersions(), version, body).versions)
    .map(([key, { minVersion, maxVersion }]) => [Number(key), minVersion, highest.get(Number(key)) ?? maxVersion])
    .filter(([, , max]) => max >= 0);
  const to = new Writer(false).int16(0);
  to.array(offered, ([key, min, max]) => to.int16(key).int16(min).int16(max));
  return to.int32(0).bytes();
}
