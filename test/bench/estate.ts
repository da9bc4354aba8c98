// The cluster that is measured: three real brokers, 100 topics of 20 partitions, and Stable groups that read five each.

import pLimit from 'p-limit';
import { Brokers } from '../../functions/kafka/brokers';
import { Failure } from '../../functions/kafka/failure';
import { findCoordinator } from '../../functions/kafka/protocol/find-coordinator';
import type { Reader } from '../../functions/kafka/protocol/reader';
import type { Request } from '../../functions/kafka/protocol/request';
import { Writer } from '../../functions/kafka/protocol/writer';
import { isUnreadable } from '../../functions/model/snapshot';
import { type LocalKafka, startKafka } from '../harness/kafka/broker';
import { waitFor } from '../harness/wait';
import { append, commit, snapshotOf } from '../kafka/reading';

export const TOPICS = 100;
export const PARTITIONS = 20;
const TOPICS_A_GROUP = 5;
export const OFFSETS_A_GROUP = TOPICS_A_GROUP * PARTITIONS;
const RECORDS = 20;
/** The members never send a heartbeat, so their sessions must outlast the run. */
const SESSION_MS = 3_600_000;
const PATIENCE = { timeoutMs: 600_000, everyMs: 1_000 };

const upTo = (count: number): number[] => [...Array(count).keys()];
const topicName = (index: number): string => `events-${index % TOPICS}`;

export function startBrokers(): Promise<LocalKafka> {
  return startKafka({
    nodes: 3,
    jvm: 'full-speed',
    properties: {
      'offsets.topic.num.partitions': 50,
      'offsets.topic.replication.factor': 1,
      'group.max.session.timeout.ms': SESSION_MS,
      'num.network.threads': 3,
      'num.io.threads': 8,
      // A node that the contenders starve of CPU must not be taken for dead.
      'broker.session.timeout.ms': 120_000,
      'controller.quorum.fetch.timeout.ms': 60_000,
    },
  });
}

export async function addTopics(kafka: LocalKafka): Promise<void> {
  const topics = upTo(TOPICS).map(topicName);
  await kafka.withAdmin((admin) =>
    admin.createTopics({
      topics: topics.map((topic) => ({ topic, numPartitions: PARTITIONS, replicationFactor: 1 })),
      waitForLeaders: false,
      timeout: PATIENCE.timeoutMs,
    }),
  );
  const allLed = async (): Promise<boolean> => {
    const found = [...(await snapshotOf(kafka, { named: [], topics })).topics.values()];
    return found.length === TOPICS && !found.some(({ partitions }) => partitions.some(isUnreadable));
  };
  await waitFor('the leaders', allLed, PATIENCE);
  for (const topic of topics) await append(kafka, topic, Array(PARTITIONS).fill(RECORDS));
  // The first commit creates the offsets topic.
  await commit(kafka, groupName(0), topicName(0), [0]);
}

function groupName(index: number): string {
  return `service-${index}`;
}

/** Each group gets one member, which joins, takes every partition of its topics, and commits on all of them. */
export async function addGroups(kafka: LocalKafka, from: number, to: number): Promise<void> {
  // A broker serves one connection's requests in turn, so it takes several to keep it busy.
  const pools = upTo(16).map(() => new Brokers({ name: 'main', bootstrap: kafka.addresses() }, Infinity));
  const limit = pLimit(4 * pools.length);
  const add = (index: number): Promise<unknown> =>
    waitFor(groupName(index), () => addGroup(pools[index % pools.length], index).then(() => true));
  await Promise.all(upTo(to - from).map((offset) => limit(add, from + offset))).finally(() => {
    for (const pool of pools) pool.close();
  });
}

async function addGroup(brokers: Brokers, index: number): Promise<void> {
  const group = groupName(index);
  const topics = upTo(TOPICS_A_GROUP).map((step) => topicName(index + step * 7));
  const coordinator = brokers.at(succeeded(await brokers.askAny(findCoordinator(group))).address);
  const member = succeeded(await coordinator.ask(joinGroup(group, topics)));
  succeeded(await coordinator.ask(syncGroup(member, topics)));
  succeeded(await coordinator.ask(commitAs(member, topics, (partition) => RECORDS - ((index + partition) % 10))));
}

function succeeded<Reply extends { error?: string }>(reply: Reply | Failure): Reply {
  if (reply instanceof Failure || reply.error) throw new Error(reply.error);
  return reply;
}

interface Membership {
  group: string;
  generation: number;
  id: string;
  error?: string;
}

function request<Reply>(name: string, key: number, write: (to: Writer) => void, read: (from: Reader) => Reply) {
  // Version 3 of each: not flexible, and the last in which a member can join in one step.
  const afterThrottleTime = (from: Reader): Reply => {
    from.int32();
    return read(from);
  };
  return {
    api: { name, key, min: 3, max: 3, flexibleFrom: 4 },
    write,
    read: afterThrottleTime,
  } satisfies Request<Reply>;
}

/** The consumer protocol's version 0, as bytes within a request. */
function embed(to: Writer, write: (inner: Writer) => Writer): void {
  const bytes = write(new Writer(false).int16(0)).int32(-1).bytes();
  to.int32(bytes.length).raw(bytes);
}

function joinGroup(group: string, topics: string[]): Request<Membership> {
  const write = (to: Writer): void => {
    to.string(group).int32(SESSION_MS).int32(SESSION_MS).string('').string('consumer');
    to.array(['range'], (assignor) => embed(to.string(assignor), (subscription) => subscription.strings(topics)));
  };
  return request('JoinGroup', 11, write, (from) => {
    const [error, generation, , , id] = [from.error(), from.int32(), from.string(), from.string(), from.string()];
    from.array(() => [from.string(), from.bytes()]);
    return { group, generation, id, error };
  });
}

function syncGroup({ group, generation, id }: Membership, topics: string[]): Request<{ error?: string }> {
  const assign = (to: Writer): Writer =>
    to.array(topics, (topic) => to.string(topic).array(upTo(PARTITIONS), (partition) => to.int32(partition)));
  const write = (to: Writer): void => {
    to.string(group).int32(generation).string(id).string(null);
    to.array([id], () => embed(to.string(id), assign));
  };
  return request('SyncGroup', 14, write, (from) => ({ error: from.error(), assignment: from.bytes() }));
}

function commitAs(
  { group, generation, id }: Membership,
  topics: string[],
  offsetOf: (partition: number) => number,
): Request<{ error?: string }> {
  const write = (to: Writer): void => {
    to.string(group).int32(generation).string(id).int64(-1n);
    to.array(topics, (topic) =>
      to.string(topic).array(upTo(PARTITIONS), (at) =>
        to
          .int32(at)
          .int64(BigInt(offsetOf(at)))
          .string(''),
      ),
    );
  };
  return request('OffsetCommit', 8, write, (from) => {
    const errors = from.array(() => {
      from.skipString();
      return from.array(() => [from.int32(), from.error()] as const);
    });
    return { error: errors.flat().find(([, error]) => error)?.[1] };
  });
}
