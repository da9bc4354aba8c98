// One reading of a cluster. Groups are listed first, which also finds the brokers that hang; then commits are read, and
// straight after them the end offsets. In the other order a busy group's commit would pass the end that we hold.

import type { BrokerError, Group, Snapshot, Topic } from '../model/snapshot';
import type { Broker, Brokers } from './brokers';
import type { Selection } from './cluster';
import { askedFor, findCoordinators, type Located, OFFSETS_TOPIC } from './coordinators';
import { Failure } from './failure';
import { likelyKind, readGroups, unreadableGroup } from './groups';
import { LimitExceeded } from './limits';
import type { ShareOffsets } from './protocol/describe-share-group-offsets';
import { readShareOffsets, withProgress, withStartOffsets } from './share-groups';
import { readTopics } from './topics';

export async function takeSnapshot(brokers: Brokers, selection: Selection): Promise<Snapshot> {
  try {
    return await read(brokers, selection);
  } catch (error) {
    if (!(error instanceof LimitExceeded)) throw error;
    // Replies to the requests that are still out would only fill memory.
    brokers.close();
    return blind(brokers, selection, () => error.message);
  }
}

async function read(brokers: Brokers, selection: Selection): Promise<Snapshot> {
  const metadata = await brokers.metadata([OFFSETS_TOPIC]);
  if (metadata instanceof Failure) return blind(brokers, selection, (broker) => (broker.failure ?? metadata).error);

  const live = brokers.live();
  const offsetsTopic = metadata.topics.get(OFFSETS_TOPIC);
  const { located, unreachable, errors } = await findCoordinators(live, selection, offsetsTopic);
  const { groups, shares } = await readAllGroups(brokers, located);
  for (const [id, error] of unreachable) groups.set(id, unreadableGroup(error));
  if (offsetsTopic?.error === 'TOPIC_AUTHORIZATION_FAILED') suspectHiddenCommits(groups, selection.named);

  const { time, topics } = await readTopics(brokers, topicsOf(groups, selection));
  for (const [id, group] of groups) {
    const offsets = shares.get(id);
    if (group.type === 'streams') groups.set(id, withRealPartitions(group, topics));
    else if (group.startOffsets && offsets) groups.set(id, withProgress(group, offsets, topics));
  }

  const failed = live.flatMap(({ address, failure }) => (failure ? [{ broker: address, error: failure.error }] : []));
  const brokerErrors = [...new Map([...errors, ...failed].map((error) => [error.broker, error])).values()];
  return { time, cluster: brokers.connection.name, topics, groups, brokerErrors, probes: [] };
}

/** Share groups' lag is asked for first: it can be slow to come, and the other groups' commits would grow old. */
async function readAllGroups(
  brokers: Brokers,
  located: readonly Located[],
): Promise<{ groups: Map<string, Group>; shares: Map<string, ShareOffsets> }> {
  const listed = await readShareOffsets(
    brokers,
    located.filter((one) => likelyKind(one) === 'share'),
  );
  const groups = await readGroups(located);
  const unlisted = located.filter(({ id }) => groups.get(id)?.type === 'share' && !listed.has(id));
  const shares = new Map([...listed, ...(await readShareOffsets(brokers, unlisted))]);
  for (const [id, offsets] of shares) {
    const group = groups.get(id);
    if (group?.type === 'share' && !group.error) groups.set(id, withStartOffsets(group, offsets));
  }
  return { groups, shares };
}

function blind(brokers: Brokers, selection: Selection, why: (broker: Broker) => string): Snapshot {
  const brokerErrors = brokers
    .bootstrap()
    .map((broker): BrokerError => ({ broker: broker.address, error: why(broker) }));
  const unreadable = unreadableGroup('COORDINATOR_NOT_AVAILABLE');
  const groups = new Map([...askedFor(selection)].map((id) => [id, unreadable]));
  const topics = new Map(
    selection.topics?.map((topic) => [topic, { partitions: [{ error: 'BROKER_NOT_AVAILABLE' }] }]),
  );
  return { time: Date.now(), cluster: brokers.connection.name, topics, groups, brokerErrors, probes: [] };
}

/**
 * Kafka soon deletes a group that has neither members nor commits. So when some topics are closed to us, a named group
 * that seems to have neither most likely has its commits on those.
 */
function suspectHiddenCommits(groups: Map<string, Group>, named: readonly string[]): void {
  for (const id of named) {
    const group = groups.get(id);
    if (!group || group.error || !['classic', 'consumer', 'streams'].includes(group.type)) continue;
    if (group.members.length + group.committed.size === 0) {
      groups.set(id, { ...group, error: 'TOPIC_AUTHORIZATION_FAILED' });
    }
  }
}

/** The topics to read, each with the number of partitions that the groups know it to have. */
function topicsOf(groups: ReadonlyMap<string, Group>, selection: Selection): Map<string, number> {
  const topics = new Map(selection.topics?.map((topic) => [topic, 0]));
  const atLeast = (topic: string, count: number): unknown => topics.set(topic, Math.max(topics.get(topic) ?? 0, count));
  for (const { committed, members } of groups.values()) {
    for (const [topic, offsets] of committed) atLeast(topic, offsets.length);
    for (const { assigned } of members) {
      for (const [topic, partitions] of assigned) if (partitions.length > 0) atLeast(topic, highest(partitions) + 1);
    }
  }
  return topics;
}

function highest(numbers: readonly number[]): number {
  return numbers.reduce((most, number) => Math.max(most, number));
}

/** A subtopology has as many tasks as its widest topic has partitions, so some tasks have none in the narrower ones. */
function withRealPartitions(group: Group, topics: ReadonlyMap<string, Topic>): Group {
  const members = group.members.map((member) => {
    const assigned = [...member.assigned].map(([topic, tasks]): [string, number[]] => {
      const count = topics.get(topic)?.partitions.length ?? 0;
      return [topic, tasks.filter((task) => task < count)];
    });
    return { ...member, assigned: new Map(assigned.filter(([, partitions]) => partitions.length > 0)) };
  });
  return { ...group, members };
}
