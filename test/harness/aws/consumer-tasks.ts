// Tasks that are real Kafka consumers.

import { type Behaviour, type Consumer, type ConsumerSettings, startConsumer } from '../kafka/consumer';
import { RecordLog } from '../kafka/record-log';
import type { StartContainer } from './task';

/** Give `start` to an ECS service or an event source mapping. */
export class ConsumerTasks {
  /** What all of them together have processed. */
  readonly processed = new RecordLog();
  readonly byAddress = new Map<string, Consumer>();
  private readonly started: Consumer[] = [];

  /** Each new task starts with the settings as they are then. */
  constructor(public settings: ConsumerSettings) {}

  get running(): Consumer[] {
    return this.started.filter((consumer) => consumer.running);
  }

  readonly start: StartContainer = async ({ address }) => {
    const consumer = await startConsumer({ ...this.settings, localAddress: address }, this.processed);
    if (address) this.byAddress.set(address, consumer);
    this.started.push(consumer);
    // The task keeps the stop timeout, so the consumer's own grace period must never end first.
    const terminate = () => consumer.stop(2 ** 31 - 1);
    return { exited: consumer.exited, kill: (signal) => (signal === 'SIGKILL' ? consumer.kill() : terminate()) };
  };

  /** Changes the running tasks and the ones to come. */
  async set(behaviour: Behaviour): Promise<void> {
    this.settings = { ...this.settings, ...behaviour };
    await Promise.all(this.running.map((consumer) => consumer.set(behaviour)));
  }
}
