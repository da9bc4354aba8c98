// Asks leaders for the first record at or after a time. It needs no permission to read records.

import type { Probe, ProbeRequest } from '../model/snapshot';
import type { Broker, Brokers } from './brokers';
import { Failure } from './failure';
import { listOffsets } from './protocol/list-offsets';
import { groupBy } from './protocol/request';

export async function runProbes(brokers: Brokers, requests: readonly ProbeRequest[]): Promise<Probe[]> {
  if (requests.length === 0) return [];
  const metadata = await brokers.metadata([...new Set(requests.map(({ topic }) => topic))]);
  if (metadata instanceof Failure) return [];

  const byLeader = groupBy(requests, ({ topic, partition }) =>
    brokers.node(metadata.topics.get(topic)?.partitions[partition]?.leader ?? -1),
  );
  const answers = [...byLeader].flatMap(([leader, led]) => (leader ? rounds(led).map((one) => ask(leader, one)) : []));
  return (await Promise.all(answers)).flat();
}

/** A partition may appear only once in a request. */
function rounds(requests: readonly ProbeRequest[]): ProbeRequest[][] {
  const counts = new Map<string, number>();
  const nextRound = ({ topic, partition }: ProbeRequest): number => {
    const key = `${partition}/${topic}`;
    const round = counts.get(key) ?? 0;
    counts.set(key, round + 1);
    return round;
  };
  return [...groupBy(requests, nextRound).values()];
}

async function ask(leader: Broker, requests: readonly ProbeRequest[]): Promise<Probe[]> {
  // Negative timestamps stand for the start, the end and the like.
  const reply = await leader.ask(listOffsets(requests, ({ at }) => BigInt(Math.max(0, Math.ceil(at)))));
  if (reply instanceof Failure) return [];
  return requests.flatMap(({ topic, partition, at }): Probe[] => {
    const listed = reply.get(topic)?.[partition];
    if (!listed || listed.error) return [];
    const { offset, timestamp } = listed;
    return [offset < 0n ? { topic, partition, at } : { topic, partition, at, found: { offset, timestamp } }];
  });
}
