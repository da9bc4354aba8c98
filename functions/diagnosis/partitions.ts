// Lays a group's commits beside the logs and its own past, one row a partition.

import { lagOf, MARKER } from '../model/lag';
import type { Group, Member } from '../model/snapshot';
import { learnTopic, withHabits } from './habits/usual';
import { waitsOf } from './habits/waits';
import type { Cursors } from './history';
import { isLeftover } from './leftovers';
import { PartitionLog } from './partition-log';
import { type GroupSample, hasMoved, isRebalancing, type Position, type Row } from './row';
import { sharedPosition } from './share-groups';

export interface Reading {
  /** The partitions of the topics that the group reads. */
  readonly rows: readonly Row[];
  readonly leftovers: readonly Row[];
  readonly cursors: ReadonlyMap<string, Cursors>;
  /** How many partitions of those topics could not be read, and the first reason. */
  readonly unreadable: number;
  readonly error?: string;
}

/** One topic, as the group has it now and had it before. */
interface Place {
  readonly topic: string;
  readonly owners: readonly Member[] | undefined;
  readonly committed: Cursors['committed'];
  readonly before: Cursors | undefined;
  /** Every partition of it should be read, whether or not anyone holds it. */
  readonly expected: boolean;
  /** When the topic's first partition was first seen. A later one was added. */
  readonly since: number;
}

export function readPartitions(subject: GroupSample): Reading {
  const { sample, rule, group, past, inIncident } = subject;
  const owners = ownersOf(group);
  const [rows, leftovers, cursors]: [Row[], Row[], Map<string, Cursors>] = [[], [], new Map()];
  const errors: string[] = [];
  const expected = new Set([...owners.keys(), ...(rule.pattern ? [] : rule.topics)]);
  for (const { subscribed = [] } of group.members) for (const topic of subscribed) expected.add(topic);
  // Assignments are the only sign of a topic that has no commits. A rebalance hides them, and a crash ends them.
  const hidden = isRebalancing(group) || (inIncident && group.members.length === 0);
  for (const [topic, { committed, leftover }] of hidden ? (past?.cursors ?? []) : [])
    if (!leftover && (isRebalancing(group) || committed.every((offset) => offset === undefined))) expected.add(topic);

  for (const topic of new Set([...group.committed.keys(), ...expected])) {
    const logs = sample.logs.get(topic);
    if (!logs) continue;
    const before = past?.cursors.get(topic);
    const committed = group.committed.get(topic) ?? [];
    const since = logs[0] instanceof PartitionLog ? logs[0].column.since : sample.now;
    // Consumers that assign partitions themselves may each have a group, and read only some.
    const whole = expected.has(topic) && (group.members.length > 0 || committed.length === 0);
    const place = { topic, owners: owners.get(topic), committed, before, expected: whole, since };
    let positions: Position[] = [];
    const topicErrors: string[] = [];
    logs.forEach((log, partition) => {
      if (log instanceof PartitionLog) positions.push(positionOf(subject, place, partition, log));
      else topicErrors.push(log.error);
    });
    if (subject.share) positions = positions.map((position) => sharedPosition(subject, position));
    const moved = positions.filter(hasMoved);
    const leftover = moved.length === 0 && isLeftover(subject, topic, owners, positions);
    const habits = learnTopic(subject, before?.habits, moved, positions);
    const movedAt = logs.map((_, partition) => before?.movedAt[partition] ?? sample.now);
    const waits = logs.map((_, partition) => waitsOf(before, partition));
    for (const position of positions) {
      const row = withHabits(subject, position, waits[position.partition] ?? [], habits);
      movedAt[row.partition] = row.movedAt;
      waits[row.partition] = row.waits;
      (leftover ? leftovers : rows).push(row);
    }
    const seenMoving = moved.length > 0 || (before?.seenMoving ?? false);
    const own = { committed, movedAt, seenMoving, leftover, waits, habits };
    const starts = group.startOffsets?.get(topic);
    cursors.set(topic, starts ? { ...own, startOffsets: Array.from(starts, (offset) => offset ?? null) } : own);
    if (!leftover) for (const error of topicErrors) errors.push(error);
  }
  return { rows, leftovers, cursors, unreadable: errors.length, error: errors[0] };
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

function positionOf(
  { sample, group, past, share }: GroupSample,
  place: Place,
  partition: number,
  log: PartitionLog,
): Position {
  const { now } = sample;
  const { topic } = place;
  const [owner, committed] = [place.owners?.[partition], place.committed[partition]];
  const before = past && log.column.since <= past.readAt ? place.before : undefined;
  const previous = before?.committed[partition];
  const previousMovedAt = before?.movedAt[partition] ?? now;
  const added = log.column.since > place.since && (place.before?.seenMoving ?? false);
  const held = owner !== undefined || isRebalancing(group) || place.expected || added;
  const movedAt = committed === previous && (committed !== undefined || held) ? previousMovedAt : now;

  const { start, end } = log.offsets;
  const lag = committed === undefined ? 0n : lagOf(log.offsets, share?.reported.get(topic)?.[partition] ?? committed);
  const waiting = committed === undefined && (owner || isRebalancing(group)) ? end - start : 0n;
  // With no commit, or one past the end, only what arrived while we watched is known to be unread.
  const unread = committed === undefined || committed > end ? log.arrivedSince(movedAt) : Number(lag);
  const recent = unread <= 1 ? 0 : log.recentAge(unread);
  const old =
    recent === undefined ? oldAge(log, lag === 0n ? end - BigInt(unread) : end - lag, now, past?.readAt) : undefined;
  const sureAgeMs = recent ?? old?.sureAgeMs ?? 0;
  const ageMs = lag === 0n ? 0 : (recent ?? old?.ageMs ?? null);
  const probeAt = lag === 0n ? undefined : old?.probeAt;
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
    unread,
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
