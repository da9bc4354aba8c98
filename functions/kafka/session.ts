// One socket to one broker, from the name's look-up to its close. The first failure ends it and answers all who wait.

import { connect as connectTcp, isIP, type Socket } from 'node:net';
import { connect as connectTls } from 'node:tls';
import type { Sasl, Tls } from './connection';
import { Failure, requestTimeoutMs, type Stage, TIMED_OUT } from './failure';
import { API_VERSIONS_VERSION, apiVersions, type Versions } from './protocol/api-versions';
import { Frames } from './protocol/frames';
import { MalformedReply } from './protocol/reader';
import { type Api, decode, encode, type Request } from './protocol/request';
import { kafkaJsSasl, loginError } from './sasl';
import { Transport } from './transport';

/** A TLS listener answers plaintext with an alert record, which begins with these bytes. */
const TLS_ALERT = Buffer.of(0x15, 0x03);

export class Session {
  failure?: Failure;
  /** When half of the login's life has passed. */
  renewAt = Infinity;
  private stage: Stage = 'dns';
  private socket?: Socket;
  private transport?: Transport;
  private versions: Versions = {};
  private replies = 0;
  private readonly frames = new Frames();
  private readonly waiting = new Set<(failure: Failure) => void>();
  private silence?: NodeJS.Timeout;

  constructor(
    public deadline: number,
    private readonly tls?: Tls,
    private readonly sasl?: Sasl,
  ) {}

  /** Sets `failure` if it does not work. */
  async open(address: string): Promise<void> {
    await this.watched(async () => {
      const transport = new Transport(await this.dial(address), this.sasl && kafkaJsSasl(this.sasl));
      this.transport = transport;
      await transport.start();
      const { error, versions } = await exchange(transport, apiVersions(), API_VERSIONS_VERSION);
      if (error) return this.fail(error);
      this.versions = versions;
      this.stage = 'login';
      try {
        const lifeMs = await transport.logIn(versions);
        this.renewAt = Date.now() + lifeMs / 2;
      } catch (error) {
        this.fail(loginError(error, this.sasl));
      }
      this.stage = 'request';
    });
  }

  /** The highest version that both sides speak. */
  version(api: Api): number | undefined {
    const offered = this.versions[api.key];
    if (!offered) return undefined;
    const version = Math.min(api.max, offered.maxVersion);
    return version >= Math.max(api.min, offered.minVersion) ? version : undefined;
  }

  /** Requests may overlap. A broker serves those of one connection one by one, in order. */
  async ask<Reply>(request: Request<Reply>): Promise<Reply | Failure> {
    const { transport } = this;
    const version = this.version(request.api);
    if (this.failure) return this.failure;
    if (!transport || version === undefined) {
      return new Failure('request', `UNSUPPORTED_VERSION: the broker has no ${request.api.name} that we speak`);
    }
    return this.watched(() => exchange(transport, request, version));
  }

  close(): void {
    this.fail('NETWORK_EXCEPTION: the connection was closed');
  }

  private dial(address: string): Promise<Socket> {
    const colon = address.lastIndexOf(':');
    const host = address.slice(0, colon).replace(/^\[(.*)\]$/, '$1');
    const port = Number(address.slice(colon + 1));
    if (isIP(host)) this.stage = 'route';

    return new Promise((resolve) => {
      const connected = (): void => {
        // Under TLS 1.3, a broker's refusal of our certificate comes only after our side of the handshake is done.
        this.stage = this.tls ? 'tls' : 'request';
        resolve(socket);
      };
      const socket = this.tls ? this.dialTls(host, port, this.tls, connected) : connectTcp({ host, port }, connected);
      this.socket = socket
        .setNoDelay()
        .once('lookup', (error) => {
          if (!error) this.stage = 'route';
        })
        .on('data', (chunk) => this.receive(chunk))
        .on('error', (error) => this.fail(nameOf(error)))
        .on('end', () => this.hungUp());
    });
  }

  private dialTls(host: string, port: number, { anyHostname, ...keys }: Tls, connected: () => void): Socket {
    const dialling = this.stage;
    // An unreadable key or certificate throws here, before anything is dialled.
    this.stage = 'tls';
    const names = {
      ...(!isIP(host) && { servername: host }),
      ...(anyHostname && { checkServerIdentity: () => undefined }),
    };
    const socket = connectTls({ host, port, ...keys, ...names }, connected);
    this.stage = dialling;
    return socket.once('connect', () => {
      this.stage = 'tls';
    });
  }

  private receive(chunk: Buffer): void {
    if (this.replies === 0 && chunk.subarray(0, 2).equals(TLS_ALERT)) {
      this.fail('TLS_REQUIRED: this listener speaks TLS', 'tls');
      return;
    }
    try {
      for (const frame of this.frames.push(chunk)) {
        this.transport?.receive(frame);
        this.replies++;
      }
    } catch (error) {
      this.fail(nameOf(error));
    }
  }

  private hungUp(): void {
    // A SASL listener answers ApiVersions for anyone, and hangs up on whatever else comes before a login.
    const loginWanted = !this.sasl && this.replies === 1 && this.waiting.size > 0;
    if (loginWanted) this.fail('NETWORK_EXCEPTION: the broker hung up, as one does that wants a SASL login', 'login');
    else this.fail('NETWORK_EXCEPTION: the broker hung up');
  }

  /** Runs `work`, and fails the session if it throws or if the broker goes silent. */
  private watched<T>(work: () => Promise<T>): Promise<T | Failure> {
    return new Promise((resolve) => {
      this.waiting.add(resolve);
      if (this.waiting.size === 1) this.restartClock();
      work().then(
        (result) => {
          this.waiting.delete(resolve);
          this.restartClock();
          resolve(result);
        },
        (error: unknown) => this.fail(nameOf(error)),
      );
    });
  }

  private restartClock(): void {
    clearTimeout(this.silence);
    if (this.waiting.size === 0) return;
    this.silence = setTimeout(() => this.fail(TIMED_OUT), requestTimeoutMs(this.deadline));
  }

  private fail(error: string, stage = this.stage): void {
    this.failure ??= new Failure(stage, error);
    clearTimeout(this.silence);
    this.socket?.destroy();
    for (const answer of this.waiting) answer(this.failure);
    this.waiting.clear();
  }
}

async function exchange<Reply>(transport: Transport, request: Request<Reply>, version: number): Promise<Reply> {
  return decode(request, version, await transport.send(request.api, version, encode(request, version)));
}

function nameOf(error: unknown): string {
  if (error instanceof MalformedReply) return `MALFORMED_REPLY: ${error.message}`;
  const { code, message } = error as NodeJS.ErrnoException;
  return code ?? message;
}
