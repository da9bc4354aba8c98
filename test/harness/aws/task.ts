// One ECS task, pod or Lambda poller, and the real process behind it.

import { randomUUID } from 'node:crypto';

export interface Container {
  readonly exited: Promise<unknown>;
  kill(signal: 'SIGTERM' | 'SIGKILL'): unknown;
}

/** Starts what a task runs. The task is RUNNING as soon as this returns. */
export type StartContainer = (task: Task) => Container | Promise<Container>;

export interface TaskOptions {
  /** Each task has an address of its own. Only Linux routes all of 127.0.0.0/8 by default. */
  readonly awsvpc?: boolean;
  /** By default a task runs nothing. */
  readonly start?: StartContainer;
  /** How long a task is PENDING. By default, no time. */
  readonly startDelayMs?: number;
  /** From SIGTERM to SIGKILL. By default 30 s, as on ECS. */
  readonly stopTimeoutMs?: number;
}

let addresses = 0;

export class Task {
  readonly address?: string;
  readonly id = randomUUID().replaceAll('-', '');
  readonly createdAt = Date.now();
  desiredStatus: 'RUNNING' | 'STOPPED' = 'RUNNING';
  /** A STOPPING task's process still runs, though `runningCount` no longer counts it. */
  lastStatus: 'PENDING' | 'RUNNING' | 'STOPPING' | 'STOPPED' = 'PENDING';
  /** Scale-in protection: the service does not stop this task. */
  protected = false;
  container?: Container;
  readonly stopped: Promise<void>;
  private timer?: NodeJS.Timeout;
  private stopSignal?: 'SIGTERM' | 'SIGKILL';

  constructor(
    private readonly options: TaskOptions,
    readonly deployment?: string,
  ) {
    if (options.awsvpc) this.address = `127.1.${Math.floor(addresses / 250)}.${(addresses++ % 250) + 1}`;
    this.stopped = this.run();
  }

  stop(signal: 'SIGTERM' | 'SIGKILL' = 'SIGTERM'): Promise<void> {
    this.desiredStatus = 'STOPPED';
    this.stopSignal = signal;
    if (this.container && this.lastStatus !== 'STOPPED') {
      this.lastStatus = 'STOPPING';
      this.timer ??= setTimeout(() => this.stop('SIGKILL'), this.options.stopTimeoutMs ?? 30_000).unref();
      this.container.kill(signal);
    }
    return this.stopped;
  }

  private async run(): Promise<void> {
    const { start = idleContainer, startDelayMs = 0 } = this.options;
    try {
      if (startDelayMs) await this.pend(startDelayMs);
      if (this.stopSignal) return;
      this.container = await start(this);
      this.lastStatus = 'RUNNING';
      if (this.stopSignal) void this.stop(this.stopSignal);
      await this.container.exited;
    } catch (error) {
      // ECS goes on replacing a task that cannot start, so this is the only trace of a mistake in a test.
      console.error('A task failed:', error);
    } finally {
      clearTimeout(this.timer);
      this.desiredStatus = 'STOPPED';
      this.lastStatus = 'STOPPED';
    }
  }

  private async pend(ms: number): Promise<void> {
    while (!this.stopSignal && Date.now() < this.createdAt + ms) await new Promise((wake) => setTimeout(wake, 50));
  }
}

function idleContainer(): Container {
  let kill = () => {};
  const exited = new Promise<void>((resolve) => {
    kill = resolve;
  });
  return { exited, kill };
}
