// A group that meets a bad record in mid-batch on `orders`, while it also reads a steady topic, `events`.

import { ConsumerTasks } from '../harness/aws/consumer-tasks';
import type { EcsService } from '../harness/aws/ecs-service';
import type { ConsumerSettings } from '../harness/kafka/consumer';
import { type Producer, startProducer } from '../harness/kafka/producer';
import { runTool } from '../harness/kafka/tools';
import { waitFor } from '../harness/wait';
import { PATIENTLY, Scene } from '../remediation/deployed/scene';
import type { Stage } from '../remediation/deployed/stage';

/** In every record's headers, and to be found nowhere outside Kafka. */
export const CONTENT = 'card-4242';
const RECORDS = 30;

interface Casting extends Pick<ConsumerSettings, 'protocol' | 'client'> {
  fault: 'stuckAt' | 'crashAt';
  /** Kafka's own producer writes under this codec. Without one, records come in transactions, and one is aborted. */
  codec?: 'gzip' | 'snappy' | 'lz4' | 'zstd';
  mode?: 'auto';
}

export class BadRecord extends Scene {
  readonly orders = `${this.group}.orders`;
  readonly events = `${this.group}.events`;
  readonly deadLetters = `${this.group}.orders.dlq`;
  /** The commit stops at 10, or before. */
  offset = 14;
  /** The numbers of the records that a consumer should be given. */
  numbers: number[] = [];
  service: EcsService;
  private readonly producers: Producer[] = [];

  constructor(
    stage: Stage,
    group: string,
    readonly casting: Casting,
  ) {
    super(stage, group);
  }

  get rule() {
    return {
      match: this.group,
      mode: this.casting.mode ?? 'manual',
      window: '50s',
      timeouts: { start: this.casting.mode ? '40s' : '3m' },
      target: { ecs: { cluster: 'apps', service: this.group } },
      actions: { deadLetter: { topics: { [this.orders]: this.deadLetters } } },
    };
  }

  /** The numbers of the orders that have been processed, wherever in the log they were met. */
  get processed() {
    return [...new Set(this.consumers.processed.list(this.orders).map(({ number }) => number))].sort((a, b) => a - b);
  }

  async set() {
    const { kafka } = this.stage;
    for (const topic of [this.orders, this.events, this.deadLetters]) await kafka.createTopic(topic);
    const starts = [this.orders, this.events].map((topic) => ({ topic, partition: 0, offset: 0n }));
    await this.withCluster((cluster) => cluster.commit(this.group, starts));
    if (this.casting.mode) return;
    await (this.casting.codec ? this.writeWithJava() : this.writeInTransactions());
  }

  async begin() {
    const { aws, kafka } = this.stage;
    const { protocol, client, fault, mode } = this.casting;
    const { group, orders, events } = this;
    this.consumers = new ConsumerTasks({
      ...{ bootstrap: kafka.bootstrap, group, topics: [orders, events], protocol, client, commitBatch: 10 },
      [fault]: mode ? null : { topic: orders, partition: 0, offset: this.offset },
    });
    const tasks = { start: this.consumers.start, stopTimeoutMs: 3000, startDelayMs: fault === 'crashAt' ? 5000 : 0 };
    this.service = aws.ecs.addService({ ...tasks, cluster: 'apps', service: group, desired: 1 });
    for (const topic of mode ? [orders, events] : [])
      this.producers.push(await startProducer({ bootstrap: kafka.bootstrap, topic, rate: 2 }));
  }

  /** Ends them with a whole batch, and puts the bad record in the next. Gives the offset of that batch. */
  async endSteadyOrders() {
    const [producer] = this.producers;
    await producer.set({ rate: 0 });
    await producer.send(10 - (producer.sent.size % 10));
    this.numbers = producer.sent.list().map(({ number }) => number);
    this.offset = producer.sent.size + 4;
    await this.consumers.set({ stuckAt: { topic: this.orders, partition: 0, offset: this.offset } });
    return producer.sent.size;
  }

  clear() {
    return Promise.all(this.producers.map((producer) => producer.kill()));
  }

  /** Records with a repeated header and a null one. Every third is a tombstone. */
  async writeWithJava() {
    const numbers = Array.from({ length: RECORDS }, (_, index) => this.numbers.length + index);
    const lines = numbers.map((n) => `z:${CONTENT},a:NULL,z:é${n}\t${this.orders} ${n}\t${n % 3 === 1 ? 'NULL' : n}\n`);
    const reading = ['parse.key=true', 'parse.headers=true', 'null.marker=NULL'];
    const args = [
      ...['--bootstrap-server', this.stage.kafka.bootstrap, '--topic', this.orders],
      ...['--compression-codec', this.casting.codec, ...reading.flatMap((each) => ['--reader-property', each])],
    ];
    await runTool('ConsoleProducer', args, { input: lines.join('') });
    this.numbers.push(...numbers);
  }

  /** Offsets 0-9 and a marker, an aborted record at 11 and its marker, and then the rest. */
  private async writeInTransactions() {
    const producer = await startProducer({
      bootstrap: this.stage.kafka.bootstrap,
      topic: this.orders,
      transactional: true,
    });
    this.producers.push(producer);
    await producer.send(10);
    await producer.openTransaction(0);
    await producer.endTransaction('abort');
    await waitFor('the marker', async () => (await this.read()).topics.get(this.orders).partitions[0].stable === 13n);
    await producer.send(RECORDS);
    this.numbers = producer.sent.list().map(({ number }) => number);
  }

  /** Until the consumer has come to the bad record. */
  met() {
    const reached = () =>
      this.consumers.processed.list(this.orders).some(({ offset }) => offset === BigInt(this.offset - 1));
    return waitFor(`${this.group} to meet its bad record`, reached, PATIENTLY);
  }

  committedAll() {
    const done = async () => {
      const { topics, committed } = await this.read();
      return (
        topics.get(this.orders).partitions[0].end - committed.get(this.orders)[0] <= (this.casting.codec ? 0n : 1n)
      );
    };
    return waitFor(`${this.group} to commit all its orders`, done, PATIENTLY);
  }
}
