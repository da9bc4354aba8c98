// The connections to a cluster's brokers: one each, opened when first needed.

import { setTimeout as sleep } from 'node:timers/promises';
import type { Connection, Sasl } from './connection';
import { Failure, requestTimeoutMs, TIMED_OUT, TOO_MANY_CONNECTS } from './failure';
import { type Metadata, metadata } from './protocol/metadata';
import type { Api, Request } from './protocol/request';
import { Session } from './session';

/** MSK counts connections by the second. Each wait is twice the last, and clients that were refused together part. */
const FIRST_BACKOFF_MS = 500;

export class Broker {
  /** Settles when the broker is ready or has failed. */
  readonly opened: Promise<void>;
  private session: Session;
  private opening = true;
  private readonly closing = new AbortController();

  constructor(
    readonly address: string,
    private readonly connection: Connection,
    private deadline: number,
    fallbacks: () => Promise<readonly Sasl[]>,
  ) {
    this.session = new Session(deadline, connection.tls, connection.sasl);
    this.opened = this.open(fallbacks).finally(() => {
      this.opening = false;
    });
  }

  get failure(): Failure | undefined {
    return this.session.failure;
  }

  get isSpent(): boolean {
    if (this.closing.signal.aborted) return true;
    return !this.opening && (this.failure !== undefined || Date.now() > this.session.renewAt);
  }

  setDeadline(deadline: number): void {
    this.deadline = deadline;
    this.session.deadline = deadline;
  }

  async speaks(api: Api): Promise<boolean> {
    await this.opened;
    return this.session.version(api) !== undefined;
  }

  async ask<Reply>(request: Request<Reply>): Promise<Reply | Failure> {
    await this.opened;
    return this.session.ask(request);
  }

  close(): void {
    this.closing.abort();
    this.session.close();
  }

  private async open(fallbacks: () => Promise<readonly Sasl[]>): Promise<void> {
    await this.logIn(this.connection.sasl);
    const first = this.session;
    if (!this.wasRefused()) return;
    for (const sasl of await fallbacks()) {
      if (!this.wasRefused()) return;
      this.session = new Session(this.deadline, this.connection.tls, sasl);
      await this.logIn(sasl);
    }
    // Report what was wrong with the current credentials, not with the last that we tried.
    if (this.failure && this.failure.error !== TOO_MANY_CONNECTS) this.session = first;
  }

  private async logIn(sasl: Sasl | undefined): Promise<void> {
    const { signal } = this.closing;
    const giveUpAt = Date.now() + requestTimeoutMs(this.deadline);
    for (let backoffMs = FIRST_BACKOFF_MS; ; backoffMs *= 2) {
      await this.session.open(this.address);
      const waitMs = backoffMs * (1 + Math.random());
      if (this.failure?.error !== TOO_MANY_CONNECTS || Date.now() + waitMs > giveUpAt) return;
      await sleep(waitMs, undefined, { signal }).catch(() => {});
      if (signal.aborted) return;
      this.session = new Session(this.deadline, this.connection.tls, sasl);
    }
  }

  private wasRefused(): boolean {
    if (this.closing.signal.aborted || this.failure?.stage !== 'login') return false;
    return this.failure.error !== TIMED_OUT && this.failure.error !== TOO_MANY_CONNECTS;
  }
}

export class Brokers {
  private readonly byAddress = new Map<string, Broker>();
  /** By node id, as the latest Metadata gave them. */
  private advertised: ReadonlyMap<number, string> = new Map();
  private fallbacks?: Promise<readonly Sasl[]>;

  constructor(
    readonly connection: Connection,
    public deadline: number,
  ) {}

  at(address: string, key = address): Broker {
    const broker = this.byAddress.get(key) ?? new Broker(address, this.connection, this.deadline, this.otherLogins);
    this.byAddress.set(key, broker);
    return broker;
  }

  /** A broker answers a connection's requests in order, so one that may take long gets a connection of its own. */
  secondTo({ address }: Broker): Broker {
    return this.at(address, `second ${address}`);
  }

  node(id: number): Broker | undefined {
    const address = this.advertised.get(id);
    return address === undefined ? undefined : this.at(address);
  }

  bootstrap(): Broker[] {
    return [...new Set(this.connection.bootstrap)].map((address) => this.at(address));
  }

  /** The brokers that the cluster says are alive. */
  live(): Broker[] {
    return [...new Set(this.advertised.values())].map((address) => this.at(address));
  }

  async metadata(topics: readonly string[], options?: { operations: boolean }): Promise<Metadata | Failure> {
    const reply = await this.askAny(metadata(topics, options));
    if (reply instanceof Failure) return reply;
    // A broker that is still starting knows of none, not even itself.
    if (reply.brokers.size === 0) return new Failure('request', 'BROKER_NOT_AVAILABLE');
    this.advertised = reply.brokers;
    return reply;
  }

  /** Asks whichever broker is ready first, then the next if that one fails. One that hangs delays nothing. */
  async askAny<Reply>(request: Request<Reply>): Promise<Reply | Failure> {
    const candidates = new Set([...this.live(), ...this.bootstrap()]);
    let failure = new Failure('route', 'BROKER_NOT_AVAILABLE');
    while (candidates.size > 0) {
      const broker = await Promise.race([...candidates].map((broker) => broker.opened.then(() => broker)));
      const reply = await broker.ask(request);
      if (!(reply instanceof Failure)) return reply;
      failure = reply;
      candidates.delete(broker);
    }
    return failure;
  }

  /** A broker that has failed is not waited for again, until this is called. It also replaces ageing logins. */
  renew(): void {
    for (const [address, broker] of this.byAddress) {
      if (!broker.isSpent) continue;
      broker.close();
      this.byAddress.delete(address);
    }
  }

  /** Begins another use of the connections that still work. */
  reuse(deadline: number): void {
    this.deadline = deadline;
    this.fallbacks = undefined;
    this.renew();
    for (const broker of this.byAddress.values()) broker.setDeadline(deadline);
  }

  close(): void {
    for (const broker of this.byAddress.values()) broker.close();
  }

  private readonly otherLogins = (): Promise<readonly Sasl[]> => {
    this.fallbacks ??= this.connection.fallbacks?.(AbortSignal.timeout(requestTimeoutMs(this.deadline)));
    return this.fallbacks ?? Promise.resolve([]);
  };
}
