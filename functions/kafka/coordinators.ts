// Which groups exist, and which broker holds each. A group is absent only when its coordinator says so.

import type { BrokerError } from '../model/snapshot';
import type { Broker } from './brokers';
import type { Selection } from './cluster';
import { Failure } from './failure';
import { checkLimit, LIMITS } from './limits';
import { describeGroups } from './protocol/describe-groups';
import { type ListedGroup, listGroups } from './protocol/list-groups';
import type { TopicMetadata } from './protocol/metadata';

/** Whoever leads a partition of this topic coordinates the groups that hash to it. */
export const OFFSETS_TOPIC = '__consumer_offsets';

export interface Located {
  readonly id: string;
  readonly coordinator: Broker;
  /** Absent for a group that we asked for by name, which may turn out not to exist. */
  readonly listing?: ListedGroup;
}

export interface Coordinators {
  readonly located: readonly Located[];
  /** The error for each group that was asked for and that no broker would answer for. */
  readonly unreachable: ReadonlyMap<string, string>;
  readonly errors: readonly BrokerError[];
}

export function askedFor(selection: Selection): Set<string> {
  return new Set([...selection.named, ...(selection.seen ?? [])]);
}

export async function findCoordinators(
  brokers: readonly Broker[],
  selection: Selection,
  offsetsTopic: TopicMetadata | undefined,
): Promise<Coordinators> {
  const asked = askedFor(selection);
  const located = new Map<string, Located>();
  const moving = new Set<string>();
  const errors = offlineCoordinators(offsetsTopic);

  let anyListed = false;
  const list = async (coordinator: Broker): Promise<void> => {
    const reply = await coordinator.ask(listGroups());
    if (reply.error) errors.push({ broker: coordinator.address, error: reply.error });
    for (const listing of reply instanceof Failure ? [] : reply.groups) {
      const { id } = listing;
      anyListed = true;
      if (located.has(id)) moving.add(id);
      else if (asked.has(id) || selection.wants?.(id)) located.set(id, { id, coordinator, listing });
    }
  };
  await Promise.all(brokers.map(list));

  for (const id of moving) located.delete(id);
  const strays = [...new Set([...asked, ...moving])].filter((id) => !located.has(id));
  checkLimit('groups', located.size + strays.length);

  const answers = await askAround(brokers, strays);
  // Confluent Cloud hides the offsets topic, so its absence counts only while nothing else speaks for a group.
  const neverHadGroups =
    offsetsTopic?.error === 'UNKNOWN_TOPIC_OR_PARTITION' &&
    !anyListed &&
    (selection.seen ?? []).length === 0 &&
    errors.length === 0 &&
    brokers.every(({ failure }) => !failure);
  const unreachable = new Map<string, string>();
  for (const [id, answer] of answers) {
    if (typeof answer !== 'string') located.set(id, { id, coordinator: answer });
    else if (answer !== 'COORDINATOR_NOT_AVAILABLE' || !neverHadGroups) unreachable.set(id, answer);
  }
  return { located: [...located.values()], unreachable, errors };
}

/** The groups of a leaderless partition are in nobody's listing, and its dead broker is in no list of brokers. */
function offlineCoordinators(offsetsTopic: TopicMetadata | undefined): BrokerError[] {
  const offline = (offsetsTopic?.partitions ?? []).filter(({ leader }) => leader < 0);
  const nodes = new Set(offline.map(({ replicas }) => replicas[0]));
  return [...nodes].map((node) => ({ broker: `node ${node}`, error: 'COORDINATOR_NOT_AVAILABLE' }));
}

/** Each group's coordinator, or why there is none. Every broker but the coordinator answers NOT_COORDINATOR. */
async function askAround(brokers: readonly Broker[], ids: readonly string[]): Promise<Map<string, Broker | string>> {
  const fits = (id: string): boolean => Buffer.byteLength(id) <= LIMITS.nameBytes;
  const answers = new Map<string, Broker | string>(
    ids.map((id) => [id, fits(id) ? 'COORDINATOR_NOT_AVAILABLE' : 'INVALID_GROUP_ID']),
  );
  const ask = async (broker: Broker): Promise<void> => {
    const reply = await broker.ask(describeGroups(ids.filter(fits)));
    for (const { id, error } of reply instanceof Failure ? [] : reply) {
      if (error === 'NOT_COORDINATOR' || !answers.has(id)) continue;
      // Only the coordinator can say that there is no such group.
      if (!error || error === 'GROUP_ID_NOT_FOUND') answers.set(id, broker);
      else if (answers.get(id) === 'COORDINATOR_NOT_AVAILABLE') answers.set(id, error);
    }
  };
  if (ids.length > 0) await Promise.all(brokers.map(ask));
  return answers;
}
