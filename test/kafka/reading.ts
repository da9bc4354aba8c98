// Short ways for tests to read a cluster and to put it in a state.

import type { KafkaCluster, Selection } from '../../functions/kafka/cluster';
import { openCluster } from '../../functions/kafka/connect';
import type { Connection } from '../../functions/kafka/connection';
import type { Group, Snapshot } from '../../functions/model/snapshot';
import type { LocalKafka } from '../harness/kafka/broker';
import { waitFor } from '../harness/wait';
import { KafkaProxy, type ProxyOptions } from './proxy';

type Place = Connection | Pick<LocalKafka, 'bootstrap'> | KafkaProxy;

export const EVERYTHING: Selection = { named: [], wants: () => true };

export async function withCluster<T>(place: Place, use: (cluster: KafkaCluster) => Promise<T>, withinMs = 120_000) {
  const cluster = await openCluster(connectionTo(place), Date.now() + withinMs);
  return use(cluster).finally(() => cluster.close());
}

function connectionTo(place: Place): Connection {
  if ('name' in place) return place;
  return { name: 'main', bootstrap: 'bootstrap' in place ? place.bootstrap.split(',') : place.addresses };
}

export function snapshotOf(place: Place, selection: Selection | string, withinMs?: number): Promise<Snapshot> {
  const wanted = typeof selection === 'string' ? { named: [selection] } : selection;
  return withCluster(place, (cluster) => cluster.snapshot(wanted), withinMs);
}

export async function throughProxy<T>(
  brokers: string[],
  options: ProxyOptions,
  use: (proxy: KafkaProxy) => Promise<T>,
) {
  const proxy = await KafkaProxy.start(brokers, options);
  return use(proxy).finally(() => proxy.stop());
}

/** The first reading of the group that passes `check`. */
export function groupWhen(place: Place, id: string, check: (group: Group) => unknown): Promise<Group> {
  return waitFor(`the group ${id}`, async () => {
    const group = (await snapshotOf(place, id)).groups.get(id);
    if (group && check(group)) return group;
    throw new Error(`it is ${group?.error ?? group?.state ?? 'absent'}`);
  });
}

export const isStable = (members: number) => (group: Group) =>
  group.state === 'Stable' &&
  group.members.length === members &&
  group.members.every(({ assigned }) => assigned.size > 0);

/** Commits from outside the group, by partition number. A broker learns of a new topic a moment after another. */
export async function commit(place: Place, group: string, topic: string, offsets: (number | bigint | undefined)[]) {
  const commits = offsets.flatMap((at, partition) =>
    at === undefined ? [] : { topic, partition, offset: BigInt(at) },
  );
  await waitFor(`a commit for ${group}`, async () => {
    const failed = (await withCluster(place, (cluster) => cluster.commit(group, commits))).find(({ error }) => error);
    if (failed) throw new Error(failed.error);
    return true;
  });
}

/** Appends to each partition so many records, or one record for each timestamp. */
export async function append(kafka: LocalKafka, topic: string, records: (number | number[])[], key?: string) {
  const messages = records.flatMap((wanted, partition) =>
    (typeof wanted === 'number' ? Array(wanted).fill(Date.now()) : wanted).map((timestamp) => ({
      partition,
      key,
      value: 'x',
      timestamp: String(timestamp),
    })),
  );
  const producer = kafka.client().producer({ allowAutoTopicCreation: false, createPartitioner: () => given });
  await producer.connect();
  await producer.send({ topic, messages }).finally(() => producer.disconnect());
}

const given = ({ message }: { message: { partition?: number } }) => message.partition ?? 0;

export async function deleteRecords(kafka: LocalKafka, topic: string, before: number[]) {
  const partitions = before.map((offset, partition) => ({ partition, offset: String(offset) }));
  await kafka.withAdmin(async (admin) => {
    // kafkajs deletes only from a topic whose leaders it has already looked up.
    await admin.fetchTopicOffsets(topic);
    await admin.deleteTopicRecords({ topic, partitions });
  });
}
