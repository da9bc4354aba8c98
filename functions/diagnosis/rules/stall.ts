// Why commits stand still. The rules are tried in order, those that clear the consumers' code first.

import { clock, count, duration, plural } from '../../wording/figures';
import { placeOf } from '../../wording/members';
import { isHeldBack } from '../condition';
import { withPod } from '../pods';
import { isRebalancing, offsetOf, type Row, soleOwner } from '../row';
import { BASELINE, STALL } from '../thresholds';
import type { View } from '../view';
import type { DiagnosisRule } from './finding';
import { committed, type Finding, firstFinding, naming } from './finding';

const RULES: readonly DiagnosisRule[] = [
  openTransaction,
  pastTheEnd,
  unowned,
  notCommitting,
  noConsumers,
  unsubscribed,
  hung,
];

export function stall(view: View): Finding | undefined {
  return view.stuck.length > 0 ? firstFinding(RULES, view) : undefined;
}

/** Every stuck partition has been read as far as a read_committed consumer may go. */
function openTransaction({ stuck }: View): Finding | undefined {
  if (!stuck.every(isHeldBack)) return undefined;
  const { stable = 0n, end = 0n } = stuck[0]?.log.offsets ?? {};
  return {
    diagnosis: 'open-transaction',
    summary: `An open transaction has held ${naming(stuck)} since ${since(stuck)}: the last stable offset is ${stable}, ${count(end - stable)} short of the end. The consumers have read all that they may.`,
    serious: true,
    rows: stuck,
  };
}

/** A log that lost its tail takes new records at offsets that the group has already committed. */
function pastTheEnd({ stuck }: View): Finding | undefined {
  const [first] = stuck;
  if (!first || !stuck.every(({ committed = 0n, log }) => committed > log.offsets.end)) return undefined;
  return {
    diagnosis: 'not-committing',
    summary: `The commit on ${naming(stuck)} lies past the end of the log (${first.committed}, with the end at ${first.log.offsets.end}), and has not moved since ${since(stuck)} while records arrive. The log was truncated or recreated.`,
    serious: true,
    rows: stuck,
  };
}

/** Partitions that were added, or whose topic was created, after the members were given theirs. */
function unowned(view: View): Finding | undefined {
  const { stuck, group } = view;
  if (isRebalancing(group) || stuck.some((row) => row.owner || row.committed !== undefined)) return undefined;
  return {
    diagnosis: 'no-consumers',
    summary: `Records have been arriving on ${naming(stuck)} since ${since(stuck)}. No member holds ${stuck.length > 1 ? 'them' : 'it'}, and the group has never ${committed(view)} there.`,
    serious: true,
    rows: stuck,
  };
}

/** Records arrive on partitions that members hold, and none of those has ever had a commit. */
function notCommitting(view: View): Finding | undefined {
  const { stuck, group } = view;
  if (stuck.some((row) => row.committed !== undefined)) return undefined;
  return {
    diagnosis: 'not-committing',
    summary: `Records have been arriving on ${naming(stuck)} since ${since(stuck)}, and the group's ${plural(group.members.length, 'member')} never ${committed(view)} there.`,
    serious: true,
    rows: stuck,
  };
}

/** Consumers that assign partitions themselves never show as members, so for them only the service can say this. */
function noConsumers(view: View): Finding | undefined {
  const { stuck, rows, group, present, service, share } = view;
  const selfAssigning = !share && present.memberlessCommits >= BASELINE.memberlessCommits && service?.running !== 0;
  if (group.members.length > 0 || selfAssigning) return undefined;
  // Java's and librdkafka's consumers leave the group once they have not polled for max.poll.interval.ms.
  const { presentSince, emptySince = 0, tasksStartedAt = 0 } = present;
  const worked = presentSince !== undefined && rows.some((row) => row.movedAt > tasksStartedAt);
  if (worked && service?.running && service.desired && !service.selfScaling && !service.failedDeployment) {
    return {
      diagnosis: 'stalled',
      summary: `Nothing has been ${committed(view)} since ${since(stuck)}, and the last member left the group at ${clock(emptySince)}. The service still runs ${plural(service.running, 'task')}, so its consumers have hung.`,
      serious: true,
      rows: stuck,
    };
  }
  const why = !service
    ? ''
    : service.desired === 0
      ? service.autoscaler === 'KEDA'
        ? ' KEDA keeps its workload at zero.'
        : ' Someone has set its service to zero tasks.'
      : service.selfScaling
        ? ' Its mapping is enabled.'
        : ` Its service runs ${service.running} of ${plural(service.desired, 'task')}.`;
  return {
    diagnosis: 'no-consumers',
    summary: `The group has no members, and nothing has been ${committed(view)} since ${since(stuck)}.${why}`,
    serious: true,
    rows: stuck,
  };
}

/** The members read other topics only, and would do the same after a restart. */
function unsubscribed(view: View): Finding | undefined {
  const { stuck, rows, group } = view;
  const held = new Set(rows.filter((row) => row.owner).map((row) => row.topic));
  const isRead = ({ topic }: Row): boolean =>
    held.has(topic) || group.members.some((member) => member.subscribed?.includes(topic));
  if (held.size === 0 || isRebalancing(group) || stuck.some(isRead)) return undefined;
  const topics = [...new Set(stuck.map((row) => row.topic))].join(', ');
  return {
    diagnosis: 'no-consumers',
    summary: `None of the group's ${plural(group.members.length, 'member')} reads ${topics}, where nothing has been ${committed(view)} since ${since(stuck)}.`,
    serious: true,
    rows: stuck,
  };
}

/** When the stall began, and the partitions that have been committed clearly later. */
export function reachOf({ stuck, still, rows, now, timing }: View): { stoppedAt: number; later: number; alive: Row[] } {
  const stoppedAt = (stuck.length > 0 ? stuck : still).reduce((earliest, row) => Math.min(earliest, row.movedAt), now);
  const later = stoppedAt + Math.min(STALL.laterWindows * timing.window, STALL.laterShare * (now - stoppedAt));
  const standing = new Set(still);
  const alive = rows.filter((row) => !standing.has(row) && row.committed !== undefined && row.movedAt > later);
  return { stoppedAt, later, alive };
}

/** How far the stall reaches: the whole group, whole members, or single partitions. */
function hung(view: View): Finding {
  const { stuck, still, rows, present, group } = view;
  const { stoppedAt, later, alive } = reachOf(view);
  // Where one partition alone has records waiting, its stall says nothing of the others.
  if (alive.length === 0 && (still.length > 1 || rows.length === 1)) {
    return {
      diagnosis: 'stalled',
      summary: `No partition has been ${committed(view)} since ${since(still)}, though records wait on ${count(still.length)} of ${count(rows.length)}${group.members.length > 0 && !isRebalancing(group) ? ` and the group is stable with ${plural(group.members.length, 'member')}` : ''}.`,
      serious: true,
      rows: still,
    };
  }

  const working = new Set(alive.map((row) => row.owner));
  const replaced = (present.membersChangedAt ?? 0) > later;
  const owner = stuck.find((row) => soleOwner(row) && !working.has(row.owner))?.owner;
  const owned = still.filter((row) => owner && row.owner === owner);
  // One offset that outlives its owner, or whose owner's other partitions are merely idle, points at the record.
  const sole = owned.length === 1 && (replaced || rows.filter((row) => row.owner === owner).length > 1);
  if (owner && !sole) {
    return {
      diagnosis: 'stuck-member',
      summary: `Member ${owner.id} on ${placeOf(withPod(owner, view.service))} has ${committed(view)} nothing since ${since(owned)}. It holds ${naming(owned)}; other members are ${view.share ? 'at work' : 'committing'}.`,
      serious: true,
      rows: still,
    };
  }
  return {
    diagnosis: 'stuck-partition',
    summary: `${naming(stuck)} ${stuck.length > 1 ? 'have stood still, the first' : 'has stood'} at offset ${stuck[0] && offsetOf(stuck[0])}, since ${since(stuck)} (${duration((view.now - stoppedAt) / 1000)})${replaced ? ', through a change of members' : ''}, while ${alive.length > 0 ? 'others move' : 'no records wait on the others'}.`,
    serious: true,
    rows: stuck,
  };
}

export function since(rows: readonly Row[]): string {
  return clock(rows.reduce((earliest, row) => Math.min(earliest, row.movedAt), Number.POSITIVE_INFINITY));
}
