// A snapshot, partition by partition. It is also what `describe --json` prints: null is unknown, never zero.

import { backlogAge } from '../../../functions/diagnosis/share-groups';
import type { KafkaCluster } from '../../../functions/kafka/cluster';
import { lagOf, lostOf, MARKER } from '../../../functions/model/lag';
import { later } from '../../../functions/model/offsets';
import { holdersOf, whyLagIsUnknown } from '../../../functions/model/share-groups';
import {
  type BrokerError,
  type Group,
  type GroupType,
  isUnreadable,
  type Member,
  type Snapshot,
} from '../../../functions/model/snapshot';
import { MINUTE } from '../../../functions/model/time';
import { type RecordSearch, RecordTimes } from './record-times';

export interface Description {
  readonly time: string;
  readonly groups: readonly DescribedGroup[];
  /** Asked for by name, and not known to Kafka. */
  readonly missingGroups: readonly string[];
  readonly brokerErrors: readonly BrokerError[];
}

export interface DescribedGroup {
  readonly group: string;
  readonly type: GroupType | null;
  readonly state: string | null;
  readonly members: number | null;
  /** Null while a partition is unreadable, and for a group that has no commits. */
  readonly lag: bigint | null;
  readonly timeLagSeconds: number | null;
  /** Why a share group has no lag. */
  readonly lagUnknown?: string;
  readonly partitions: readonly DescribedPartition[];
  readonly error?: string;
}

export interface DescribedPartition {
  readonly topic: string;
  readonly partition: number;
  /** For a share group, its start offset. Its lag leaves out the records after that which are acknowledged. */
  readonly committed: bigint | null;
  readonly start: bigint | null;
  readonly stable: bigint | null;
  readonly end: bigint | null;
  readonly lag: bigint | null;
  /** Records that retention took before they were read. */
  readonly lost: bigint | null;
  /** Records on a partition that a member holds with no commit. They are not lag. */
  readonly waiting: bigint | null;
  readonly timeLagSeconds: number | null;
  readonly timeLagEstimated: boolean;
  readonly member: Pick<Member, 'id' | 'host' | 'clientId'> | null;
  /** In a share group: how many hold the partition. `member` is null if there are several. */
  readonly members?: number;
  readonly compacted?: true;
  readonly error?: string;
}

/** A partition whose time lag is still being searched for. The second search is at a share group's start offset. */
type Pending = readonly [DescribedPartition, RecordSearch?, RecordSearch?];

/** Without `named`, every group that can be listed. */
export async function describeCluster(cluster: KafkaCluster, named: readonly string[]): Promise<Description> {
  const snapshot = await cluster.snapshot({ named, wants: () => named.length === 0 });
  const times = new RecordTimes();
  const pending = byName(snapshot.groups).map(([id, group]) => {
    const rows = rowsOf(snapshot, group, times);
    return { id, group, rows: group.type === 'share' ? asShared(snapshot, group, rows, times) : rows };
  });
  await times.settle((requests) => cluster.probe(requests));

  return {
    time: new Date(snapshot.time).toISOString(),
    groups: pending.map(({ id, group, rows }) =>
      summed(
        id,
        group,
        rows.map((row) => withTimeLag(row, snapshot.time)),
      ),
    ),
    missingGroups: [...new Set(named)].filter((id) => !snapshot.groups.has(id)),
    brokerErrors: snapshot.brokerErrors,
  };
}

export function isComplete({ groups, missingGroups, brokerErrors }: Description): boolean {
  const unread = groups.some(({ error, partitions }) => error || partitions.some((partition) => partition.error));
  return !unread && missingGroups.length === 0 && brokerErrors.length === 0;
}

function asShared(snapshot: Snapshot, group: Group, rows: readonly Pending[], times: RecordTimes): Pending[] {
  const holders = holdersOf(group);
  return rows.map(([row, search]) => {
    const { topic, partition, start, end, lag } = row;
    const committed = group.startOffsets?.get(topic)?.[partition] ?? null;
    const members = holders.get(topic)?.[partition]?.length ?? 0;
    const shared = { ...row, committed, members, member: members > 1 ? null : row.member };
    if (committed === null || start === null || end === null || !lag || later(committed, start) >= end - lag)
      return [shared, search];
    const want = (offset: bigint): RecordSearch =>
      times.want(topic, partition, offset, { offset: end, time: snapshot.time });
    return [{ ...shared, timeLagSeconds: null }, want(end - lag), want(later(committed, start))];
  });
}

function byName<T>(entries: Iterable<readonly [string, T]>): (readonly [string, T])[] {
  return [...entries].sort(([a], [b]) => (a < b ? -1 : 1));
}

/** Like Kafka's own tool, the partitions that have a commit or an owner. */
function rowsOf(snapshot: Snapshot, group: Group, times: RecordTimes): Pending[] {
  if (whyLagIsUnknown(group)) return [];
  const owners = new Map<string, DescribedPartition['member'][]>(
    [...group.committed.keys()].map((topic) => [topic, []]),
  );
  for (const { id, host, clientId, assigned } of group.members) {
    for (const [topic, partitions] of assigned) {
      const ofTopic = owners.get(topic) ?? [];
      for (const partition of partitions) ofTopic[partition] = { id, host, clientId };
      owners.set(topic, ofTopic);
    }
  }

  return byName(owners).flatMap(([topic, members]) => {
    const { partitions = [], compacted } = snapshot.topics.get(topic) ?? {};
    return partitions.flatMap((log, partition): Pending[] => {
      const [committed, member] = [group.committed.get(topic)?.[partition] ?? null, members[partition] ?? null];
      if (committed === null && !member) return [];
      const row = { topic, partition, committed, ...UNKNOWN, member, compacted: compacted || undefined };
      if (isUnreadable(log)) return [[{ ...row, error: log.error }]];
      if (committed === null) return [[{ ...row, ...log, waiting: log.end - log.start }]];

      const lag = lagOf(log, committed);
      const measured = { ...row, ...log, lag, lost: lostOf(log, committed), waiting: 0n };
      if (lag <= MARKER) return [[{ ...measured, timeLagSeconds: 0 }]];
      return [[measured, times.want(topic, partition, log.end - lag, { offset: log.end, time: snapshot.time })]];
    });
  });
}

const UNKNOWN = {
  start: null,
  stable: null,
  end: null,
  lag: null,
  lost: null,
  waiting: null,
  timeLagSeconds: null,
  timeLagEstimated: false,
};

function withTimeLag([row, search, first = search]: Pending, now: number): DescribedPartition {
  if (search?.time === undefined || first?.time === undefined) return row;
  const ageMs = backlogAge(now - first.time, now - search.time, MINUTE);
  if (ageMs === null) return row;
  return {
    ...row,
    timeLagSeconds: Math.max(0, Math.round(ageMs / 1000)),
    timeLagEstimated: row.compacted ? !first.isExact : !first.isSettled,
  };
}

function summed(group: string, read: Group, partitions: readonly DescribedPartition[]): DescribedGroup {
  const unknown = { lag: null, timeLagSeconds: null, partitions };
  if (read.error) return { group, type: null, state: null, members: null, ...unknown, error: read.error };
  const identity = {
    group,
    type: read.type,
    state: read.state,
    members: read.members.length,
    lagUnknown: whyLagIsUnknown(read),
  };
  const committed = partitions.filter((partition) => partition.committed !== null);
  if (committed.length === 0 || partitions.some(({ error }) => error)) return { ...identity, ...unknown };

  const ages = committed.map(({ timeLagSeconds }) => timeLagSeconds);
  return {
    ...identity,
    lag: committed.reduce((sum, { lag }) => sum + (lag ?? 0n), 0n),
    timeLagSeconds: ages.reduce((oldest, age) => (oldest === null || age === null ? null : Math.max(oldest, age))),
    partitions,
  };
}
