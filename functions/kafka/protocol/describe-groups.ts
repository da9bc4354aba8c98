// DescribeGroups, for groups of the classic protocol. It calls any other group Dead, with no members and no error.

import type { Group, GroupType, Member } from '../../model/snapshot';
import { MalformedReply, Reader } from './reader';
import type { Request } from './request';

export interface GroupDescription extends Omit<Group, 'committed'> {
  readonly id: string;
  readonly operations?: number;
}

interface ClassicMember extends Pick<Member, 'id' | 'host' | 'clientId'> {
  readonly subscription: Buffer;
  readonly assignment: Buffer;
}

export function describeGroups(groups: readonly string[], { operations = false } = {}): Request<GroupDescription[]> {
  return {
    api: { name: 'DescribeGroups', key: 15, min: 1, max: 5, flexibleFrom: 5 },
    write(to, version) {
      to.strings(groups);
      if (version >= 3) to.boolean(operations);
    },
    read(from, version) {
      from.int32(); // throttle time
      return from.structs(() => readGroup(from, version));
    },
  };
}

function readGroup(from: Reader, version: number): GroupDescription {
  const error = from.error();
  const [id, state, protocolType] = [from.string(), from.string(), from.string()];
  from.skipString(); // assignor
  const members = from.structs((): ClassicMember => {
    const id = from.string();
    if (version >= 4) from.skipString(); // instance id
    return { id, clientId: from.string(), host: readHost(from), subscription: from.bytes(), assignment: from.bytes() };
  });
  const operations = version >= 3 ? from.int32() : undefined;
  const type = typeOf(protocolType);
  const group = { id, type, state, error, operations };
  // Connect's workers and Schema Registry put layouts of their own in those bytes, and hold no partitions.
  if (type !== 'classic') {
    return {
      ...group,
      members: members.map(({ id, host, clientId }) => ({ id, host, clientId, assigned: new Map() })),
    };
  }
  return { ...group, ...consumersOf(members) };
}

/** The broker prints Java's InetAddress, which begins with a slash. */
export function readHost(from: Reader): string {
  return from.string().replace(/^\//, '');
}

function typeOf(protocolType: string): GroupType {
  // A group whose consumers assign partitions themselves has never had a member, and so has no protocol.
  if (protocolType === 'consumer' || protocolType === '') return 'classic';
  return protocolType === 'connect' ? 'connect' : 'other';
}

/** These bytes come from the clients, and the broker passes them on unread: bad ones cost only their own group. */
function consumersOf(classic: readonly ClassicMember[]): Pick<GroupDescription, 'members' | 'epoch' | 'error'> {
  const members: Member[] = [];
  let previousGeneration = -1;
  for (const { id, host, clientId, ...bytes } of classic) {
    const assigned = bytes.assignment.length === 0 ? new Map() : ifWellFormed(bytes.assignment, readAssignment);
    if (!assigned) return { members: [], error: 'MALFORMED_ASSIGNMENT' };
    const subscription = ifWellFormed(bytes.subscription, readSubscription);
    previousGeneration = Math.max(previousGeneration, subscription?.generation ?? -1);
    members.push({ id, host, clientId, assigned, subscribed: subscription?.topics });
  }
  // No reply holds the generation, but Java consumers since 3.4 say which one they were in when they last joined.
  return previousGeneration < 0 ? { members } : { members, epoch: previousGeneration + 1 };
}

function ifWellFormed<T>(bytes: Buffer, read: (from: Reader) => T): T | undefined {
  try {
    return read(new Reader(bytes, false));
  } catch (error) {
    if (error instanceof MalformedReply) return undefined;
    throw error;
  }
}

function readAssignment(from: Reader): Map<string, number[]> {
  from.int16(); // version
  return readPartitionsByTopic(from);
}

function readSubscription(from: Reader): { topics: string[]; generation?: number } {
  const version = from.int16();
  const topics = from.strings();
  if (version < 2) return { topics };
  from.bytes(); // the assignor's data
  readPartitionsByTopic(from); // owned partitions
  return { topics, generation: from.int32() };
}

function readPartitionsByTopic(from: Reader): Map<string, number[]> {
  return new Map(from.array(() => [from.string(), from.partitions()] as const));
}
