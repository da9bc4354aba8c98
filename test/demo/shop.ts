// A shop of three consumer groups on a real broker, and what can go wrong in it.

import { ConsumerTasks } from '../harness/aws/consumer-tasks';
import type { Ecs } from '../harness/aws/ecs';
import type { EcsService } from '../harness/aws/ecs-service';
import type { LocalKafka } from '../harness/kafka/broker';
import { type Producer, startProducer } from '../harness/kafka/producer';

/** Records a second. */
const TASK_CAPACITY = 50;
const SURGE_RATE = 140;
const SLOWDOWN = 4;
export const DEAD_LETTER_TOPIC = 'payments.dlq';

export const GROUPS = {
  billing: { topic: 'orders', partitions: 6, rate: 50, tasks: 2 },
  search: { topic: 'products', partitions: 6, rate: 60, tasks: 2 },
  checkout: { topic: 'payments', partitions: 2, rate: 10, tasks: 1 },
};

export type Group = keyof typeof GROUPS;
export type Shop = Record<Group, { service: EcsService; tasks: ConsumerTasks; producer: Producer }>;

/** An ordinary configuration. Only the times are short: by default a sample is a minute and a window ten. */
export function shopConfig(bootstrap: string): object {
  const rule = (group: Group, actions: object): object => ({
    ...{ match: group, growth: 500, window: '50s', mode: 'auto', wake: 'when-needed' },
    target: { ecs: { cluster: 'shop', service: group } },
    actions,
  });
  return {
    sampleEvery: '10s',
    clusters: { main: { bootstrap } },
    groups: [
      rule('billing', { scale: { maxTasks: 6, drainWithin: '30s' } }),
      { ...rule('search', { scale: { maxTasks: 6 } }), maxTimeLag: '2m' },
      rule('checkout', { deadLetter: { topics: { payments: DEAD_LETTER_TOPIC } } }),
    ],
  };
}

/** Starts the usual traffic, and each group's consumers as an ECS service. */
export async function openShop(kafka: LocalKafka, ecs: Ecs): Promise<Shop> {
  const { bootstrap } = kafka;
  await kafka.createTopic(DEAD_LETTER_TOPIC);
  const opened = Object.entries(GROUPS).map(async ([group, { topic, partitions, rate, tasks: desired }]) => {
    await kafka.createTopic(topic, { partitions });
    const tasks = new ConsumerTasks({ bootstrap, group, topics: [topic], perRecordMs: 1000 / TASK_CAPACITY });
    const service = ecs.addService({ cluster: 'shop', service: group, desired, start: tasks.start });
    return [group, { service, tasks, producer: await startProducer({ bootstrap, topic, rate }) }];
  });
  return Object.fromEntries(await Promise.all(opened));
}

/** Each says what it has done. */
export const EVENTS = {
  async surge({ billing }: Shop): Promise<string> {
    await billing.producer.set({ rate: SURGE_RATE });
    return `A surge: orders go from ${GROUPS.billing.rate} to ${SURGE_RATE} a second. billing can read ${GROUPS.billing.tasks * TASK_CAPACITY}.`;
  },
  async slow({ search }: Shop): Promise<string> {
    await search.tasks.set({ perRecordMs: (SLOWDOWN * 1000) / TASK_CAPACITY });
    return `A slow database: each record now takes search ${SLOWDOWN} times as long.`;
  },
  async 'bad-record'({ checkout }: Shop): Promise<string> {
    const offset = checkout.producer.sent.list().filter(({ partition }) => partition === 0).length + 15;
    await checkout.tasks.set({ stuckAt: { topic: 'payments', partition: 0, offset } });
    return `A bad record: checkout cannot process offset ${offset} of payments partition 0.`;
  },
  async calm({ billing, search, checkout }: Shop): Promise<string> {
    await billing.producer.set({ rate: GROUPS.billing.rate });
    await search.tasks.set({ perRecordMs: 1000 / TASK_CAPACITY });
    await checkout.tasks.set({ stuckAt: null });
    return "The surge is over, the database is well again, and checkout's fix has shipped.";
  },
};
