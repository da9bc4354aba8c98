// Lays a group's commits beside the logs and its own past, one row a partition.

import type { Rule } from '../model/config';
import { lagOf, MARKER } from '../model/lag';
import type { Group, Member, Service } from '../model/snapshot';
import type { Cursors, GroupPast } from './history';
import { PartitionLog } from './partition-log';
import type { SampleContext } from './sample-context';
import { BASELINE } from './thresholds';
import type { Timing } from './timing';

export interface Row {
  readonly topic: string;
  readonly partition: number;
  readonly log: PartitionLog;
  readonly owner: Member | undefined;
  readonly committed: bigint | undefined;
  /** The commit at the last reading, if it was on this same log, and when that was first seen. */
  readonly previous: bigint | undefined;
  readonly previousMovedAt: number;
  readonly movedAt: number;
  readonly lag: bigint;
  /** Records held by a member with no commit. */
  readonly waiting: bigint;
  /** The age of the oldest unread record. Null when nothing is known of it yet. */
  readonly ageMs: number | null;
  /** The same, were the first unread offset a transaction marker. Judgement goes by this one. */
  readonly sureAgeMs: number;
  /** Set when the age is an estimate. */
  readonly probeAt: number | undefined;
}

export interface Reading {
  /** The partitions of the topics that the group reads. */
  readonly rows: readonly Row[];
  readonly leftovers: readonly Row[];
  readonly cursors: ReadonlyMap<string, Cursors>;
  /** How many partitions of those topics could not be read, and the first reason. */
  readonly unreadable: number;
  readonly error?: string;
}

export interface GroupSample {
  readonly sample: SampleContext;
  readonly rule: Rule;
  readonly timing: Timing;
  readonly group: Group;
  readonly service: Service | undefined;
  readonly past: GroupPast | undefined;
  readonly inIncident: boolean;
}

/** One topic, as the group has it now and had it before. */
interface Place {
  readonly topic: string;
  readonly owners: readonly Member[] | undefined;
  readonly committed: Cursors['committed'];
  readonly before: Cursors | undefined;
}

export function isRebalancing({ state, members }: Group): boolean {
  return members.length > 0 && state !== 'Stable';
}

export function readPartitions(subject: GroupSample): Reading {
  const { sample, group, past } = subject;
  const owners = ownersOf(group);
  const [rows, leftovers, cursors]: [Row[], Row[], Map<string, Cursors>] = [[], [], new Map()];
  const errors: string[] = [];
  // A rebalance hides assignments, which are the only sign of a topic that has no commits.
  const remembered = isRebalancing(group) ? (past?.cursors.keys() ?? []) : [];

  for (const topic of new Set([...group.committed.keys(), ...owners.keys(), ...remembered])) {
    const logs = sample.logs.get(topic);
    if (!logs) continue;
    const before = past?.cursors.get(topic);
    const committed = group.committed.get(topic) ?? [];
    const place = { topic, owners: owners.get(topic), committed, before };
    const topicRows: Row[] = [];
    const topicErrors: string[] = [];
    logs.forEach((log, partition) => {
      if (log instanceof PartitionLog) topicRows.push(rowOf(subject, place, partition, log));
      else topicErrors.push(log.error);
    });
    const moved = topicRows.some(hasMoved);
    const leftover = !moved && isLeftover(subject, topic, owners, topicRows);
    const movedAt = logs.map((_, partition) => before?.movedAt[partition] ?? sample.now);
    for (const row of topicRows) movedAt[row.partition] = row.movedAt;
    cursors.set(topic, { committed, movedAt, seenMoving: moved || (before?.seenMoving ?? false), leftover });
    for (const row of topicRows) (leftover ? leftovers : rows).push(row);
    if (!leftover) for (const error of topicErrors) errors.push(error);
  }
  return { rows, leftovers, cursors, unreadable: errors.length, error: errors[0] };
}

export function hasMoved(row: Row): boolean {
  return row.committed !== undefined && row.movedAt !== row.previousMovedAt;
}

function ownersOf(group: Group): Map<string, Member[]> {
  const owners = new Map<string, Member[]>();
  for (const member of group.members) {
    for (const [topic, partitions] of member.assigned) {
      const byPartition = owners.get(topic) ?? [];
      for (const partition of partitions) byPartition[partition] = member;
      if (partitions.length > 0) owners.set(topic, byPartition);
    }
  }
  return owners;
}

/** Kafka keeps a group's offsets for a week after it stops reading a topic. They are not lag. */
function isLeftover(
  subject: GroupSample,
  topic: string,
  owners: ReadonlyMap<string, unknown>,
  rows: readonly Row[],
): boolean {
  const { sample, rule, timing, group, past, inIncident } = subject;
  const before = past?.cursors.get(topic);
  if (rule.topics.includes(topic) || owners.has(topic)) return false;
  if (group.members.some((member) => member.subscribed?.includes(topic))) return false;
  if (before?.leftover) return true;
  // Dropping a subscription must not pass for draining its backlog.
  if (inIncident && before?.seenMoving) return false;
  if (group.state === 'Stable' && owners.size > 0) return true;
  // Consumers that assign partitions themselves show no subscription: go by what they have never been seen to read.
  if (!past || past.memberlessCommits < BASELINE.memberlessCommits || before?.seenMoving) return false;
  const watched = sample.now - past.watchedSince;
  return watched > timing.suspicion && rows.some((row) => row.sureAgeMs > watched + timing.stallTimeout);
}

function rowOf({ sample, group, past }: GroupSample, place: Place, partition: number, log: PartitionLog): Row {
  const { now } = sample;
  const { topic } = place;
  const [owner, committed] = [place.owners?.[partition], place.committed[partition]];
  const before = past && log.column.since <= past.readAt ? place.before : undefined;
  const previous = before?.committed[partition];
  const previousMovedAt = before?.movedAt[partition] ?? now;
  const held = owner !== undefined || isRebalancing(group);
  const movedAt = committed === previous && (committed !== undefined || held) ? previousMovedAt : now;

  const { start, end } = log.offsets;
  const lag = committed === undefined ? 0n : lagOf(log.offsets, committed);
  const waiting = committed === undefined && held ? end - start : 0n;
  // With no commit, only what arrived while we watched is known to be unread.
  const unread = committed === undefined ? log.arrivedSince(movedAt) : Number(lag);
  const recent = unread <= 1 ? 0 : log.recentAge(unread);
  const old =
    recent === undefined
      ? oldAge(log, committed === undefined ? end - BigInt(unread) : end - lag, now, past?.readAt)
      : undefined;
  const sureAgeMs = recent ?? old?.sureAgeMs ?? 0;
  const ageMs = committed === undefined ? 0 : (recent ?? old?.ageMs ?? null);
  const probeAt = committed === undefined ? undefined : old?.probeAt;
  return {
    topic,
    partition,
    log,
    owner,
    committed,
    previous,
    previousMovedAt,
    movedAt,
    lag,
    waiting,
    ageMs,
    sureAgeMs,
    probeAt,
  };
}

function oldAge(
  log: PartitionLog,
  oldest: bigint,
  now: number,
  readAt: number = now,
): Pick<Row, 'ageMs' | 'sureAgeMs' | 'probeAt'> {
  const { time, probeAt } = log.arrival(oldest);
  if (time === undefined) return { ageMs: null, sureAgeMs: 0, probeAt };
  const second = Math.max(time, log.arrival(oldest + MARKER).time ?? now);
  // One offset that waited alone until this sample is taken for a marker from another time.
  return { ageMs: now - (second >= readAt ? second : time), sureAgeMs: now - second, probeAt };
}
