import { setTimeout as sleep } from 'node:timers/promises';
import type { Service } from '../../functions/model/snapshot';
import { type Behaviour, type Consumer, type ConsumerSettings, startConsumer } from '../harness/kafka/consumer';

/** From a task's start until it counts as healthy and an old one may go. */
const HEALTHY_AFTER_MS = 6_000;
const STOP_TIMEOUT_MS = 10_000;
/** From a task's death until another starts in its place. ECS takes about a minute, and time runs faster here. */
const REPLACED_AFTER_MS = 6_000;

/** A group's consumer processes, run the way ECS runs a service's tasks. */
export class ConsumerService {
  private tasks: Consumer[] = [];
  private desired = 0;
  private deploying = false;
  private replacesTasks = true;
  /** Changes are made one after another. */
  private changes: Promise<unknown> = Promise.resolve();

  constructor(private readonly settings: ConsumerSettings) {}

  get state(): Service {
    const { desired, deploying } = this;
    return { desired, running: this.running.length, deploying };
  }

  get warnings(): string[] {
    return this.tasks.flatMap((task) => task.warnings);
  }

  scale(desired: number): Promise<void> {
    this.desired = desired;
    return this.change(async () => {
      while (this.tasks.length < desired) await this.startTask();
      await Promise.all(this.tasks.slice(desired).map((task) => task.stop(STOP_TIMEOUT_MS)));
      this.tasks = this.tasks.slice(0, desired);
    });
  }

  /** A rolling replacement: a new task starts before each old one is stopped. */
  restart(): Promise<void> {
    this.deploying = true;
    return this.change(async () => {
      for (const old of [...this.tasks]) {
        await this.startTask();
        await sleep(HEALTHY_AFTER_MS);
        await old.stop(STOP_TIMEOUT_MS);
        this.tasks.shift();
      }
      this.deploying = false;
    });
  }

  /** A fault that every task has, those started later too. */
  async afflictAll(behaviour: Behaviour): Promise<void> {
    Object.assign(this.settings, behaviour);
    await this.afflictRunning(behaviour);
  }

  /** A fault that goes with the task that has it. */
  async afflictOne(behaviour: Behaviour): Promise<void> {
    await this.tasks[1]?.set(behaviour);
  }

  /** A fault that every running task has, and that goes with them. */
  async afflictRunning(behaviour: Behaviour): Promise<void> {
    await Promise.all(this.running.map((task) => task.set(behaviour)));
  }

  /** Every task dies, and none comes back. */
  crash(): Promise<void> {
    this.replacesTasks = false;
    return this.change(() => Promise.all(this.tasks.map((task) => task.kill())));
  }

  private get running(): Consumer[] {
    return this.tasks.filter((task) => task.running);
  }

  private async startTask(): Promise<void> {
    const task = await startConsumer(this.settings);
    this.tasks.push(task);
    // A replacement that fails also fails every later change, and is reported there.
    task.exited.then(() => this.replace(task)).catch(() => {});
  }

  private async replace(ended: Consumer): Promise<void> {
    await sleep(REPLACED_AFTER_MS, undefined, { ref: false });
    await this.change(async () => {
      // A task that was stopped on purpose has left the list.
      if (!this.replacesTasks || !this.tasks.includes(ended)) return;
      this.tasks = this.tasks.filter((task) => task !== ended);
      await this.startTask();
    });
  }

  private async change(make: () => Promise<unknown>): Promise<void> {
    this.changes = this.changes.then(make);
    await this.changes;
  }
}
