// The shapes that lag takes, each as something done to real producers and consumers, with what a careful on-call
// engineer would expect of Lagwarden (model-labelled). Time runs ten times faster than by default: a sample every
// 10 s and a window of 1 minute. Unless a shape says otherwise a member reads 20 records a second.

import { setTimeout as sleep } from 'node:timers/promises';
import type { Diagnosis } from '../../functions/model/config';
import type { ConsumerSettings } from '../harness/kafka/consumer';
import type { Pipeline } from './pipeline';

export interface Expected {
  /** The diagnosis on the one page. Without it the group must not page. */
  page?: Diagnosis;
  /** Whether the cluster's own alarm goes on, once, and off again. */
  clusterPage?: boolean;
  /** A diagnosis that must be given at some point. */
  says?: Diagnosis;
  /** The members have all left the group, while their tasks run, before the page and the action. */
  membersLeave?: boolean;
  /** The page and all that follows keep one diagnosis, which names this partition and where its commit stands. */
  blames?: { partition: number };
  /** The one kind of action to take. Any other is harm. */
  action?: 'scale' | 'restart';
  /** `drained`: the alarm clears and borrowed tasks go back. `open`: it never clears. `lost`: it is no recovery. */
  ending?: 'drained' | 'open' | 'lost';
}

export interface Shape {
  name: string;
  partitions: number;
  tasks: number;
  /** Records a second, before anything happens. */
  rate: number;
  replicas?: number;
  transactional?: boolean;
  consumer?: Partial<ConsumerSettings>;
  /** Added to the group's rule, in which scale and restart are always enabled. */
  rule?: object;
  /** What happens after a quiet start. */
  strike?(pipeline: Pipeline): Promise<unknown>;
  /** For how long it is watched from then on. */
  seconds: number;
  expected: Expected;
}

const SMALL = { partitions: 6, tasks: 2, rate: 24 };
const ONE_PARTITION_EACH = { partitions: 3, tasks: 3, rate: 36 };
const JAVA = { client: 'java' } as const;

/** The shape twice, with Kafka's own client: under the classic protocol and under KIP-848. */
function underBothProtocols(shape: Shape): Shape[] {
  return (['classic', 'consumer'] as const).map((protocol) => ({
    ...shape,
    name: `${shape.name}-${protocol === 'classic' ? 'classic' : 'kip-848'}`,
    consumer: { ...shape.consumer, ...JAVA, protocol },
  }));
}

/** The shape twice: with Kafka's own client and with librdkafka. */
function withBothClients(shape: Shape): Shape[] {
  return (['java', 'librdkafka'] as const).map((client) => ({
    ...shape,
    name: `${shape.name}-${client}`,
    consumer: { ...shape.consumer, client },
  }));
}

const QUIET: Shape[] = [
  {
    name: 'steady-traffic',
    ...SMALL,
    // Ordinary lag between commits is several times the rule's growth.
    rate: 240,
    consumer: { perRecordMs: 5, commitEveryMs: 3_000 },
    seconds: 180,
    expected: { says: 'healthy' },
  },
  {
    name: 'batch-committer-learned',
    ...SMALL,
    consumer: { commitEveryMs: 27_000 },
    seconds: 180,
    expected: { says: 'healthy' },
  },
  {
    name: 'batch-committer-declared',
    ...SMALL,
    consumer: { commitEveryMs: 90_000 },
    rule: { commitEvery: '90s' },
    seconds: 240,
    expected: { says: 'healthy' },
  },
  {
    name: 'rolling-restart',
    ...SMALL,
    tasks: 3,
    rate: 36,
    strike: ({ service }) => service.restart(),
    seconds: 180,
    expected: { says: 'healthy' },
  },
  {
    name: 'rewind',
    ...SMALL,
    rate: 18,
    async strike({ kafka, name, service }) {
      await service.scale(0);
      const reset = ['--reset-offsets', '--to-earliest', '--execute', '--timeout', '60000'];
      await kafka.tool('ConsumerGroupCommand', ['--group', name, '--topic', name, ...reset]);
      await service.scale(SMALL.tasks);
    },
    seconds: 240,
    expected: { says: 'rewound' },
  },
];

const CURABLE: Shape[] = [
  ...underBothProtocols({
    name: 'surge',
    ...SMALL,
    partitions: 12,
    async strike({ producer }) {
      await producer.set({ rate: 64 });
      await sleep(180_000);
      await producer.set({ rate: SMALL.rate });
    },
    seconds: 300,
    expected: { page: 'overloaded', action: 'scale', ending: 'drained' },
  }),
  ...underBothProtocols({
    name: 'hung-member',
    partitions: 6,
    tasks: 3,
    rate: 24,
    strike: ({ service }) => service.afflictOne({ hung: true }),
    seconds: 300,
    expected: { page: 'stuck-member', action: 'restart', ending: 'drained' },
  }),
];

const NEEDING_A_PERSON: Shape[] = [
  {
    name: 'partition-limit',
    ...ONE_PARTITION_EACH,
    strike: ({ producer }) => producer.set({ rate: 90 }),
    seconds: 240,
    expected: { page: 'partition-limit', ending: 'open' },
  },
  {
    name: 'hot-partition',
    partitions: 4,
    tasks: 4,
    rate: 40,
    strike: ({ producer }) => producer.set({ rate: 70, weights: [10, 10, 40, 10] }),
    seconds: 240,
    expected: { page: 'hot-partition', ending: 'open' },
  },
  {
    name: 'poison-pill',
    ...SMALL,
    async strike({ kafka, name, service }) {
      const [{ partition, high }] = await kafka.withAdmin((admin) => admin.fetchTopicOffsets(name));
      await service.afflictAll({ stuckAt: { topic: name, partition, offset: Number(high) + 20 } });
    },
    seconds: 300,
    expected: { page: 'stuck-partition', action: 'restart', ending: 'open' },
  },
  ...underBothProtocols({
    name: 'rebalance-loop',
    ...SMALL,
    // Polls are small while the group keeps up. A full one takes 14 s, so one burst starts a loop that never ends.
    rate: 15,
    consumer: {
      perRecordMs: 70,
      properties: { 'max.poll.records': 200, 'max.poll.interval.ms': 10_000, 'max.partition.fetch.bytes': 1 << 20 },
    },
    strike: ({ producer }) => producer.send(1_500),
    seconds: 300,
    expected: { page: 'rebalance-loop', action: 'restart', ending: 'open' },
  }),
  {
    name: 'slow-downstream',
    ...SMALL,
    strike: ({ service }) => service.afflictAll({ perRecordMs: 180 }),
    seconds: 240,
    expected: { page: 'slowed', ending: 'open' },
  },
  {
    name: 'no-consumers',
    ...SMALL,
    strike: ({ service }) => service.crash(),
    seconds: 240,
    expected: { page: 'no-consumers', ending: 'open' },
  },
  {
    name: 'hanging-transaction',
    ...SMALL,
    transactional: true,
    consumer: JAVA,
    strike: ({ producer }) => producer.openTransaction(4),
    seconds: 240,
    expected: { page: 'open-transaction', ending: 'open' },
  },
  {
    name: 'deleted-before-read',
    partitions: 2,
    tasks: 2,
    rate: 24,
    // The consumers jump to the end within a second, so lag vanishes with no sample showing a commit below the start.
    consumer: { ...JAVA, autoOffsetReset: 'latest' },
    async strike({ kafka, name, producer }) {
      await producer.set({ rate: 70 });
      await sleep(115_000);
      await producer.set({ rate: 24 });
      await kafka.withAdmin(async (admin) => {
        const ends = await admin.fetchTopicOffsets(name);
        const partitions = ends.map(({ partition, high }) => ({ partition, offset: String(Number(high) - 100) }));
        await admin.deleteTopicRecords({ topic: name, partitions });
      });
    },
    seconds: 300,
    expected: { page: 'partition-limit', says: 'data-loss', ending: 'lost' },
  },
];

export const ON_ONE_BROKER: Shape[] = [...QUIET, ...CURABLE, ...NEEDING_A_PERSON];

// A hung member leaves well before its commits count as stalled. librdkafka refuses a session longer than that.
const SHORT_TIMEOUTS = { properties: { 'max.poll.interval.ms': 15_000, 'session.timeout.ms': 10_000 } };
/** A tenth of the default, like the window. */
const QUICK_START = { timeouts: { start: '30s' } };
/** Not the first, which a diagnosis could name by luck. */
const BAD_PARTITION = 1;

/** Played on a broker of their own, since JVMs that start again and again would slow the other shapes' consumers. */
export const OF_FAILING_CLIENTS: Shape[] = [
  ...withBothClients({
    name: 'hang-and-leave',
    ...SMALL,
    rate: 18,
    consumer: SHORT_TIMEOUTS,
    rule: QUICK_START,
    strike: ({ service }) => service.afflictRunning({ hung: true }),
    seconds: 240,
    expected: { page: 'stalled', membersLeave: true, action: 'restart', ending: 'drained' },
  }),
  ...withBothClients({
    name: 'crash-loop',
    ...ONE_PARTITION_EACH,
    rate: 18,
    consumer: SHORT_TIMEOUTS,
    rule: QUICK_START,
    async strike({ kafka, name, service }) {
      const ends = await kafka.withAdmin((admin) => admin.fetchTopicOffsets(name));
      const end = Number(ends.find(({ partition }) => partition === BAD_PARTITION)?.high);
      await service.afflictAll({ crashAt: { topic: name, partition: BAD_PARTITION, offset: end + 20 } });
    },
    seconds: 240,
    expected: { page: 'crash-loop', blames: { partition: BAD_PARTITION }, ending: 'open' },
  }),
];

/** Played together on three brokers, of which the first shape kills one. */
export const ON_THREE_BROKERS: Shape[] = [
  {
    name: 'broker-down',
    ...SMALL,
    rate: 16,
    replicas: 1,
    consumer: JAVA,
    async strike({ kafka }) {
      await kafka.stopNode(3, 'SIGKILL');
      await sleep(90_000);
      await kafka.startNode(3);
    },
    seconds: 270,
    expected: { clusterPage: true },
  },
  {
    name: 'broker-down-with-replicas',
    ...SMALL,
    rate: 16,
    replicas: 3,
    consumer: JAVA,
    seconds: 270,
    expected: { says: 'healthy' },
  },
];

export const SAMPLE_EVERY_MS = 10_000;
/** The strike comes just after this many samples. */
export const QUIET_SAMPLES = 13;

/** The configuration that a shape is watched under, as a user would write it. */
export function configFor({ name, rule }: Shape, bootstrap = '127.0.0.1:9092') {
  return {
    sampleEvery: `${SAMPLE_EVERY_MS}ms`,
    clusters: { main: { bootstrap } },
    groups: [
      {
        match: name,
        window: '1m',
        growth: 200,
        maxTimeLag: '1m',
        mode: 'auto',
        target: { ecs: { cluster: 'apps', service: name } },
        actions: { scale: { maxTasks: 8 }, restart: {} },
        ...rule,
      },
    ],
  };
}
