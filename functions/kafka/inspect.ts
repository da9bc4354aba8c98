// What stands between us and a cluster: how far each broker lets us get, and which permissions we have. It writes nothing.

import { Brokers } from './brokers';
import type { Connection } from './connection';
import { findCoordinators, OFFSETS_TOPIC } from './coordinators';
import { Failure } from './failure';
import { describeConfigs } from './protocol/describe-configs';
import { describeGroups } from './protocol/describe-groups';
import { type Metadata, metadata } from './protocol/metadata';
import { RETENTION_KEYS } from './topics';

export interface Inspection {
  /** The bootstrap addresses, then the other brokers that the cluster advertises. */
  readonly brokers: readonly { readonly broker: string; readonly failure?: Failure }[];
  /** Every group that we can see. */
  readonly listed: readonly string[];
  /** A permission is left out where the broker does not tell. */
  readonly permissions: readonly Permission[];
  readonly missingTopics: readonly string[];
}

export interface Permission {
  readonly resource: 'cluster' | 'group' | 'topic';
  readonly name: string;
  readonly operation: 'Describe' | 'DescribeConfigs' | 'Read';
  readonly allowed: boolean;
}

export interface Resources {
  readonly groups: readonly string[];
  readonly topics: readonly string[];
}

/** The bits of Kafka's authorized operations (KIP-430), and the value that stands for "not computed". */
const BITS = { Read: 1 << 3, Write: 1 << 4, Describe: 1 << 8 };
const NOT_TOLD = -(2 ** 31);

export async function inspectCluster(connection: Connection, deadline: number, of: Resources): Promise<Inspection> {
  const brokers = new Brokers(connection, deadline);
  try {
    const cluster = await brokers.metadata([...new Set([OFFSETS_TOPIC, ...of.topics])], { operations: true });
    const reached = await Promise.all(
      [...new Set([...brokers.bootstrap(), ...brokers.live()])].map(async (broker) => {
        const reply = await broker.ask(metadata([]));
        return { broker: broker.address, failure: reply instanceof Failure ? reply : undefined };
      }),
    );
    if (cluster instanceof Failure) return { brokers: reached, listed: [], permissions: [], missingTopics: [] };

    const { listed, permissions } = await inspectGroups(brokers, cluster, of.groups);
    return {
      brokers: reached,
      listed,
      permissions: [
        ...told('cluster', connection.name, 'Describe', cluster.operations),
        ...permissions,
        ...(await topicPermissions(brokers, cluster, of.topics)),
      ],
      missingTopics: of.topics.filter((topic) => cluster.topics.get(topic)?.error === 'UNKNOWN_TOPIC_OR_PARTITION'),
    };
  } finally {
    brokers.close();
  }
}

async function inspectGroups(
  brokers: Brokers,
  cluster: Metadata,
  named: readonly string[],
): Promise<Pick<Inspection, 'listed' | 'permissions'>> {
  const listed = new Set<string>(named);
  const wants = (id: string): boolean => !listed.add(id);
  const found = await findCoordinators(brokers.live(), { named, wants }, cluster.topics.get(OFFSETS_TOPIC));
  const permissions = await Promise.all(
    named.map(async (name): Promise<Permission[]> => {
      const located = found.located.find(({ id }) => id === name);
      if (!located?.listing) listed.delete(name);
      const reply = await located?.coordinator.ask(describeGroups([name], { operations: true }));
      const group = reply instanceof Failure ? undefined : reply?.[0];
      const denied = (group?.error ?? found.unreachable.get(name)) === 'GROUP_AUTHORIZATION_FAILED';
      if (!denied && (!group || group.error)) return [];
      return describeAndRead('group', name, denied, group?.operations);
    }),
  );
  return { listed: [...listed], permissions: permissions.flat() };
}

async function topicPermissions(brokers: Brokers, cluster: Metadata, topics: readonly string[]): Promise<Permission[]> {
  const configs = await brokers.askAny(describeConfigs(topics, RETENTION_KEYS));
  return topics.flatMap((name) => {
    const topic = cluster.topics.get(name);
    const denied = topic?.error === 'TOPIC_AUTHORIZATION_FAILED';
    const permissions = describeAndRead('topic', name, denied, topic?.error ? undefined : topic?.operations);
    if (configs instanceof Failure) return permissions;
    const allowed = configs.get(name)?.error !== 'TOPIC_AUTHORIZATION_FAILED';
    return [...permissions, { resource: 'topic', name, operation: 'DescribeConfigs', allowed }];
  });
}

/** Describe is known from the attempt itself. Read implies it, so whoever is denied the one lacks the other too. */
function describeAndRead(
  resource: Permission['resource'],
  name: string,
  denied: boolean,
  operations?: number,
): Permission[] {
  const describe: Permission = { resource, name, operation: 'Describe', allowed: !denied };
  return [describe, ...told(resource, name, 'Read', denied ? 0 : operations)];
}

function told(
  resource: Permission['resource'],
  name: string,
  operation: 'Describe' | 'Read',
  operations?: number,
): Permission[] {
  const allowed = isAllowed(operation, operations);
  return allowed === undefined ? [] : [{ resource, name, operation, allowed }];
}

/** Undefined where the broker does not tell. */
export function isAllowed(operation: keyof typeof BITS, operations?: number): boolean | undefined {
  return operations === undefined || operations === NOT_TOLD ? undefined : (operations & BITS[operation]) !== 0;
}
