// A small shop on a real broker, watched by the real stack: what the whole-loop tests play with.

import type { GroupStatus } from '../../functions/model/status';
import { readStatuses } from '../../functions/store/statuses';
import { ConsumerTasks } from '../harness/aws/consumer-tasks';
import type { EcsService } from '../harness/aws/ecs-service';
import type { LocalAws } from '../harness/aws/local-aws';
import type { Stack } from '../harness/aws/stack';
import type { LocalKafka } from '../harness/kafka/broker';
import { type Producer, startProducer } from '../harness/kafka/producer';

export const USUAL_TASKS = 2;
/** Records a second. */
export const TASK_CAPACITY = 200;

export const TOPICS = {
  orders: { partitions: 6, rate: 200 },
  clicks: { partitions: 2, rate: 100 },
  payments: { partitions: 2, rate: 20 },
};

export const GROUPS = { billing: ['orders'], checkout: ['clicks', 'payments'] } as const;

export type Topic = keyof typeof TOPICS;
export type Group = keyof typeof GROUPS;

export interface Workload {
  readonly service: EcsService;
  readonly tasks: ConsumerTasks;
}

export interface Shop {
  readonly stack: Stack;
  readonly producers: Record<Topic, Producer>;
  readonly groups: Record<Group, Workload>;
}

/** An ordinary configuration. Only the times are short: by default a sample is a minute and a window ten. */
export function shopConfig(bootstrap: string) {
  const rule = (group: Group) => ({
    match: group,
    cluster: 'main',
    growth: 2000,
    window: '50s',
    mode: 'auto',
    target: { ecs: { cluster: 'shop', service: group } },
  });
  return {
    sampleEvery: '10s',
    clusters: { main: { bootstrap } },
    groups: [
      { ...rule('billing'), actions: { scale: { maxTasks: 12, drainWithin: '30s' } } },
      { ...rule('checkout'), actions: { skip: { dropTolerant: ['clicks'], whenOlderThan: '15s' } } },
    ],
  };
}

/** Starts the usual traffic, and each group's consumers as an ECS service. */
export async function openShop(kafka: LocalKafka, aws: LocalAws): Promise<Omit<Shop, 'stack'>> {
  const { bootstrap } = kafka;
  const produce = async (topic: Topic) => {
    await kafka.createTopic(topic, { partitions: TOPICS[topic].partitions });
    return startProducer({ bootstrap, topic, rate: TOPICS[topic].rate });
  };
  const consume = (group: Group): Workload => {
    const tasks = new ConsumerTasks({
      bootstrap,
      group,
      topics: [...GROUPS[group]],
      perRecordMs: 1000 / TASK_CAPACITY,
    });
    const service = aws.ecs.addService({ cluster: 'shop', service: group, desired: USUAL_TASKS, start: tasks.start });
    return { service, tasks };
  };
  const [orders, clicks, payments] = await Promise.all([produce('orders'), produce('clicks'), produce('payments')]);
  return {
    producers: { orders, clicks, payments },
    groups: { billing: consume('billing'), checkout: consume('checkout') },
  };
}

export async function closeShop({ producers }: Pick<Shop, 'producers'>): Promise<void> {
  await Promise.all(Object.values(producers).map((producer) => producer.kill()));
}

/** What the sampler last concluded about each group of the shop's cluster. */
export async function latestStatuses(stack: Stack): Promise<readonly GroupStatus[]> {
  return (await readStatuses(stack.table, 'main')).flatMap(({ groups }) => groups);
}
