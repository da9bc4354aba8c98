// A group of real consumers that is far behind on two topics of numbered records, with its own target and rule.

import { randomUUID } from 'node:crypto';
import type { ScalableTarget } from '../../harness/aws/auto-scaling';
import { ConsumerTasks } from '../../harness/aws/consumer-tasks';
import type { EcsService } from '../../harness/aws/ecs-service';
import { arn } from '../../harness/aws/environment';
import type { EventSourceMapping } from '../../harness/aws/event-source-mapping';
import { type Producer, startProducer } from '../../harness/kafka/producer';
import { waitFor } from '../../harness/wait';
import { PATIENTLY, Scene } from './scene';
import { BRIDGE, type Stage } from './stage';

export const STOP_TIMEOUT_MS = 30_000;
export const IDLE_PARTITION = 1;
const PARTITIONS = 2;
const SLOW_MS = 500;
const BACKLOG = { events: 2000, payments: 200 };

export interface Casting {
  name: string;
  protocol?: 'classic' | 'consumer';
  target?: 'ecs' | 'autoScaled' | 'mapping' | 'function';
  /** Leaves one partition of `payments` empty and with no commit. */
  idlePartition?: boolean;
  /** Both what the consumers do and what the rule says. By default they reset to the latest, and it says nothing. */
  offsetReset?: 'earliest';
  actions(scene: Backlog): object;
}

export class Backlog extends Scene {
  /** The rule may declare `events` tolerant, and never `payments`. */
  readonly topics: { events: string; payments: string };
  readonly producers: Record<string, Producer> = {};
  readonly spare: string;
  standbyConsumers: ConsumerTasks;
  service?: EcsService;
  scalable?: ScalableTarget;
  mapping?: EventSourceMapping;
  standby: EcsService;
  private readonly uuid = randomUUID();

  constructor(
    stage: Stage,
    readonly casting: Casting,
  ) {
    super(stage, `${casting.name}-main`);
    const { name } = casting;
    this.spare = `${name}-spare`;
    this.topics = { events: `${name}.events`, payments: `${name}.payments` };
  }

  get rule() {
    const { group, uuid } = this;
    const { target: kind = 'ecs', offsetReset, actions } = this.casting;
    const target = {
      ecs: { ecs: { cluster: 'apps', service: group } },
      autoScaled: { ecs: { cluster: 'apps', service: group, autoScaling: true } },
      mapping: { eventSourceMapping: { uuid } },
      function: { function: { arn: arn('lambda', `function:${BRIDGE}`), workload: group } },
    }[kind];
    return { match: group, mode: 'manual', window: '1m', offsetReset, target, actions: actions(this) };
  }

  /** How many tasks or pollers the target is set to run. */
  get desired() {
    if (this.service) return this.service.desired;
    return this.mapping.state.startsWith('Disabl') ? 0 : this.mapping.pollers.min;
  }

  /** The records that nobody has processed. */
  get missing() {
    const logs = [this.consumers.processed, this.standbyConsumers.processed];
    return Object.values(this.producers).flatMap(({ sent }) => sent.without(...logs));
  }

  /** Makes the topics, their backlog and the group's first commits. */
  async set() {
    const { kafka } = this.stage;
    const { bootstrap } = kafka;
    const starts = [];
    for (const [role, topic] of Object.entries(this.topics)) {
      const idle = role === 'payments' && this.casting.idlePartition ? IDLE_PARTITION : undefined;
      const weights = Array.from({ length: PARTITIONS }, (_, partition) => Number(partition !== idle));
      await kafka.createTopic(topic, { partitions: PARTITIONS });
      this.producers[role] = await startProducer({ bootstrap, topic, weights });
      await this.producers[role].send(BACKLOG[role]);
      starts.push(...weights.flatMap((weight, partition) => (weight > 0 ? { topic, partition, offset: 0n } : [])));
    }
    if (!this.casting.idlePartition) await this.producers.payments.stop();
    await this.withCluster((cluster) => cluster.commit(this.group, starts));
  }

  /** The consumers are slow enough to stay behind for as long as any test takes. */
  async begin() {
    const { aws, kafka } = this.stage;
    const { protocol, target, offsetReset = 'latest' } = this.casting;
    const common = { bootstrap: kafka.bootstrap, protocol, autoOffsetReset: offsetReset } as const;
    const { group, spare, topics, uuid } = this;
    this.consumers = new ConsumerTasks({ ...common, group, topics: Object.values(topics), perRecordMs: SLOW_MS });
    this.standbyConsumers = new ConsumerTasks({ ...common, group: spare, topics: [topics.events], perRecordMs: 10 });
    const tasks = { start: this.consumers.start, stopTimeoutMs: STOP_TIMEOUT_MS };
    if (target === 'mapping') {
      this.mapping = aws.addMapping({ ...tasks, uuid, group, topic: topics.events, pollers: { min: 1, max: 4 } });
    } else {
      const cluster = target === 'function' ? 'elsewhere' : 'apps';
      this.service = aws.ecs.addService({ ...tasks, cluster, service: group, desired: 1 });
      if (target === 'autoScaled') this.scalable = aws.autoScaling.addTarget(this.service, { min: 1, max: 4 });
    }
    this.standby = aws.ecs.addService({
      cluster: 'apps',
      service: spare,
      desired: 0,
      start: this.standbyConsumers.start,
    });
    await this.producers.events.set({ rate: 2 });
  }

  async clear() {
    await Promise.all(Object.values(this.producers).map((producer) => producer.kill()));
  }

  /** Stops the traffic, and lets the consumers read at full speed until they have committed all of it. */
  async drain() {
    await this.producers.events.set({ rate: 0 });
    await this.consumers.set({ perRecordMs: 4, lingerMs: 0 });
    await waitFor(`${this.group} to have no lag`, async () => (await this.lag()) === 0n, PATIENTLY);
  }

  async fallBehindAgain() {
    await this.consumers.set({ perRecordMs: SLOW_MS });
    await this.producers.events.send(BACKLOG.events);
    await this.producers.events.set({ rate: 2 });
  }

  /** A partition with no commit has none. */
  private async lag() {
    const { topics, committed } = await this.read();
    return Object.values(this.topics)
      .flatMap((topic) =>
        topics.get(topic).partitions.map(({ end }, index) => end - (committed.get(topic)[index] ?? end)),
      )
      .reduce((sum, lag) => sum + lag);
  }
}
