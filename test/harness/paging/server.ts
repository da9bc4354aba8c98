// What the local PagerDuty and the local Slack share: a loopback server that records requests and can be made to fail.

import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { LOOPBACK } from '../ports';

export interface Answer {
  readonly status: number;
  readonly body?: string;
  readonly headers?: Record<string, string>;
}

export interface Received {
  readonly time: number;
  readonly path: string;
  readonly body: string;
  /** Absent when the connection was cut. */
  status?: number;
}

export abstract class LocalService {
  readonly received: Received[] = [];
  /** How the client broke the service's published shapes, limits or retry rules. A test expects none. */
  readonly violations: string[] = [];
  /** Asked first. What it answers is not processed. */
  fault: (request: Received) => Answer | 'cut' | undefined | Promise<undefined> = () => undefined;
  origin = '';

  private readonly barredUntil = new Map<string, number>();
  private readonly server = createServer(async (incoming, response) => {
    const request: Received = { time: this.now(), path: incoming.url ?? '', body: await text(incoming) };
    this.received.push(request);
    const sender = this.senderOf(request);
    if (request.time < (this.barredUntil.get(sender) ?? 0)) this.violations.push('a request before its Retry-After');
    const wellSent = incoming.method === 'POST' && incoming.headers['content-type'] === 'application/json';
    const answer = (await this.fault(request)) ?? (wellSent ? this.answer(request) : this.invalid('no POST of JSON'));
    if (answer === 'cut') return void response.destroy();
    const seconds = Number(answer.headers?.['retry-after']);
    if (seconds <= 3600) this.barredUntil.set(sender, this.now() + seconds * 1000);
    request.status = answer.status;
    response.writeHead(answer.status, answer.headers).end(answer.body);
  });

  constructor(protected readonly now: () => number = Date.now) {}

  async start(): Promise<this> {
    // Closing an idle connection would race with a client that is reusing it.
    this.server.keepAliveTimeout = 0;
    await once(this.server.listen(0, LOOPBACK), 'listening');
    this.origin = `http://${LOOPBACK}:${(this.server.address() as AddressInfo).port}`;
    return this;
  }

  stop(): void {
    this.server.close().closeAllConnections();
  }

  /** The next requests get these answers, in turn. */
  failNext(...answers: (Answer | 'cut')[]): void {
    this.fault = () => answers.shift();
  }

  /** Whether its sender has made more than `most` requests in the last `ms`, this one included. */
  protected exceeds(request: Received, most: number, ms: number): boolean {
    const recent = this.received.filter(({ time }) => time > request.time - ms);
    const over = recent.filter((each) => this.senderOf(each) === this.senderOf(request)).length > most;
    if (over) this.violations.push(`more than ${most} requests in ${ms} ms`);
    return over;
  }

  /** What a rate is counted by. */
  protected abstract senderOf(request: Received): string;
  protected abstract answer(request: Received): Answer;
  protected abstract invalid(why: string): Answer;
}
