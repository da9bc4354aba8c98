// One group, one sample: read it, remember it, judge it.

import { MARKER } from '../model/lag';
import { whyLagIsUnknown } from '../model/share-groups';
import type { OffsetRange } from '../model/snapshot';
import type { GroupStatus } from '../model/status';
import { count, plural } from '../wording/figures';
import { blind, droppedTopics, hasCommits, oldBacklog, vanished } from './absence';
import { learnedCommitInterval } from './baseline';
import { learnCapacity } from './capacity';
import { conditionOf } from './condition';
import { quietnessProbes } from './disruption-risk';
import { bareStatus, fullStatus, type Identity } from './group-status';
import { typicalWait } from './habits/waits';
import type { ClusterHistory, GroupHistory, Verdict } from './history';
import { membershipOf } from './membership';
import { exposureOf, failedAgain, isFailure, lasting, type Moment, mayHide } from './outage';
import { PartitionLog } from './partition-log';
import { type Reading, readPartitions } from './partitions';
import { total } from './rates';
import { remember } from './remember';
import type { GroupSample, Row } from './row';
import { asShareGroup } from './share-groups';
import { timingOf } from './timing';
import { type Judgement, judge } from './verdict';
import { type View, viewOf } from './view';

export interface GroupContext extends Identity {
  readonly known: GroupHistory | undefined;
  readonly cluster: ClusterHistory;
  /** Someone has asked for its incident to be closed. */
  readonly close: boolean;
  /** A standby, which lags by design whenever it is not needed. */
  readonly standby: boolean;
}

export interface Assessment {
  /** Either is absent for a group that is gone and not missed. */
  readonly history?: GroupHistory;
  readonly status?: GroupStatus;
  /** Partitions of which a search by timestamp would tell more. */
  readonly estimated?: readonly Row[];
  /** A failure hides the group, or one of its partitions, in this sample. */
  readonly hidden?: boolean;
}

export function assessGroup(context: GroupContext): Assessment {
  const assessment = withOutage(context, assessed(context));
  const { history, status } = assessment;
  if (!history?.verdict.incident || !status?.incident) return assessment;
  if (status.incident.closed)
    return { ...assessment, history: { ...history, verdict: { ...history.verdict, incident: undefined } } };
  if (!context.close) return assessment;

  const verdict = inactive(context, 'Its incident was closed by hand. It is watched again once it commits.');
  const past = history.goneSince === undefined && history.past ? { ...history.past, dismissed: true } : undefined;
  const incident = { ...status.incident, closed: { at: context.sample.now, ending: 'closed' as const } };
  return { history: { verdict, past }, status: { ...status, ...verdict, cause: undefined, incident } };
}

function withOutage(context: GroupContext, assessment: Assessment): Assessment {
  const { history, status, hidden } = assessment;
  const [past, moment] = [context.known?.outage, momentOf(context)];
  if (!history || (!past && !hidden)) return assessment;
  const outage = hidden ? failedAgain(past, moment) : lasting(past, status?.diagnosis === 'catching-up', moment);
  return { ...assessment, history: { ...history, outage } };
}

function momentOf({ sample, rule, cluster }: GroupContext): Moment {
  return { now: sample.now, windowMs: rule.windowMs, sampleEveryMs: sample.sampleEveryMs, alarm: cluster.alarm };
}

function assessed(context: GroupContext): Assessment {
  const { group, known, sample, rule, service, cluster } = context;
  const unread = (why: string, hidden: boolean): Assessment => ({
    ...only(context, blind(known, why, sample.now)),
    hidden,
  });
  if (group?.error) return unread(`The group could not be read: ${group.error}.`, isFailure(group.error));
  if (!group || (group.state === 'Dead' && group.committed.size === 0)) {
    return mayHide(cluster, sample.snapshot, known, momentOf(context))
      ? unread('The group cannot be found, and its coordinator may be out of reach.', true)
      : gone(context);
  }

  const past = known?.past;
  const dropped = droppedTopics(past, group);
  const unknown = whyLagIsUnknown(group);
  if (unknown && (group.lagUnsupported || dropped.length === 0)) return unread(unknown, false);
  const hidden = dropped.flatMap((topic) => sample.logs.get(topic) ?? []).find((log) => !(log instanceof PartitionLog));
  if (hidden && 'error' in hidden)
    return unread(`A topic that the group reads could not be read: ${hidden.error}.`, isFailure(hidden.error));
  if (mayBeWithheld(context, dropped))
    return unread(
      "Kafka has stopped giving the group's lag on some partitions. Its share coordinator may be out of reach.",
      true,
    );
  const timing = timingOf(
    rule,
    learnedCommitInterval(past?.points ?? [], rule.windowMs),
    typicalWait(past?.cursors.values() ?? []),
  );
  if (past && dropped.length > 0) {
    const everything =
      !rule.pattern && !hasCommits(group) && dropped.some((topic) => isSameLog(context, topic, past.readAt));
    const isLost = ({ topic, partition }: OffsetRange): boolean =>
      group.committed.get(topic)?.[partition] === undefined;
    const missed = everything || oldBacklog(past, dropped, sample, timing.suspicion).some(isLost);
    const assessment = missed ? gone(context) : undefined;
    if (assessment?.history) return assessment;
  }
  if (unknown) return unread(unknown, false);

  const inIncident = known?.verdict.incident !== undefined;
  const membership = membershipOf({ sample, group, service, past });
  const plain: GroupSample = { sample, rule, timing, group, service, past, membership, inIncident };
  const subject = group.type === 'share' ? { ...plain, ...asShareGroup(group, past, sample) } : plain;
  const reading = readPartitions(subject);
  if (reading.unreadable > 0) return partlyRead(context, reading);
  return judged(context, subject, reading);
}

/** Kafka gives no error when it cannot reach a share group's state. It answers as it does before any acknowledgement. */
function mayBeWithheld(context: GroupContext, dropped: readonly string[]): boolean {
  const { group, known, sample, rule, cluster } = context;
  const listed = (topic: string): boolean =>
    !!group?.startOffsets?.has(topic) && isSameLog(context, topic, known?.past?.readAt ?? 0);
  if (!dropped.some(listed)) return false;
  const recent = sample.now - (known?.blindSince ?? sample.now) < rule.windowMs;
  return recent || mayHide(cluster, sample.snapshot, known, momentOf(context));
}

function judged(context: GroupContext, subject: GroupSample, reading: Reading): Assessment {
  const { id, known, ledger, cluster } = context;
  const condition = conditionOf(subject, reading);
  const { present, disturbed } = remember(subject, reading, condition, ledger, known);
  const view = viewOf(subject, reading, condition, present);
  const exposure = exposureOf(cluster, known?.outage, present, momentOf(context));
  const idle = whyInactive(context, view);
  const judgement: Judgement = idle
    ? { verdict: inactive(context, idle), others: [], rows: [], secondsToLoss: null, disturbed: undefined }
    : judge(view, { id, last: known?.verdict, disturbed, exposure, ledger, forfeited: forfeited(context, view) });

  const capacity = learnCapacity(view, judgement);
  const history = { verdict: judgement.verdict, past: capacity ? { ...present, memberCapacity: capacity } : present };
  if (reading.rows.length === 0 && !idle && !history.verdict.incident) {
    const { verdict } = blind(known, 'The group has no commits and no partitions.', view.now);
    return only(context, { ...history, verdict });
  }
  const estimated = [...reading.rows.filter((row) => row.probeAt !== undefined), ...quietnessProbes(view)];
  return { history, status: fullStatus(context, history, view, judgement), estimated };
}

/** Kafka's command-line tools make up a group like this for each run. */
const THROWAWAY = /^(console|perf)-(consumer-\d+|share-consumer)$/;

function whyInactive({ id, known, rule, standby, group }: GroupContext, view: View): string | undefined {
  const { present, rows, now, timing, inIncident } = view;
  if (standby) return 'A standby group, which reads only while it is catching up for another.';
  if (present.dismissed) return known?.verdict.summary;
  if (!rule.pattern || inIncident) return undefined;
  if (THROWAWAY.test(id)) return 'A console consumer, which nobody waits on.';
  if (!present.active) return 'Never seen consuming.';
  // Control and broadcast readers do so by design, and their topics carry little.
  const trickle = (total(rows, ({ log }) => log.input(now - timing.window)) ?? 0) * timing.window <= rule.growth * 1000;
  const silent = group && !hasCommits(group) && view.still.length > 0;
  return silent && trickle ? 'It has never committed, and few records arrive.' : undefined;
}

function gone(context: GroupContext): Assessment {
  const { id, known, rule, sample, standby } = context;
  // A standby's offsets expire a week after it was last needed.
  const history = known && !standby ? vanished(id, known, rule, sample) : undefined;
  if (history) return only(context, history);
  if (rule.pattern) return {};
  return { status: bareStatus(context, blind(undefined, 'Kafka has no group with this id.', sample.now)) };
}

function partlyRead(context: GroupContext, { rows, unreadable, error, cursors }: Reading): Assessment {
  const total = rows.length + unreadable;
  const why = `${count(unreadable)} of ${plural(total, 'partition')} could not be read: ${error}.`;
  const history = blind(context.known, why, context.sample.now);
  const status = bareStatus(context, history);
  const topics = [...cursors].map(([topic, { movedAt }]) => {
    const unknown = { lag: null, timeLagSeconds: null, input: null, output: null };
    return status.topics.find((known) => known.topic === topic) ?? { topic, partitions: movedAt.length, ...unknown };
  });
  return { history, status: { ...status, topics, coverage: { read: rows.length, total } }, hidden: isFailure(error) };
}

/** A backlog can also end by its topic being deleted, or by the group starting afresh at the head after its offsets vanished. */
function forfeited({ known, sample }: GroupContext, { past, rows, timing, inIncident }: View): OffsetRange[] {
  if (!past || !inIncident) return [];
  if (known?.verdict.diagnosis === 'offsets-lost') {
    const backlog = new Set(
      oldBacklog(past, past.cursors.keys(), sample, 0).map(({ topic, partition }) => `${partition} ${topic}`),
    );
    return rows.flatMap(({ topic, partition, previous, committed, log }) => {
      const leapt = committed !== undefined && committed >= log.endAt(sample.now - timing.suspicion);
      return leapt && previous !== undefined && backlog.has(`${partition} ${topic}`)
        ? [{ topic, partition, from: previous, to: committed }]
        : [];
    });
  }
  return [...past.cursors].flatMap(([topic, { committed, leftover }]) =>
    committed.flatMap((from, partition) => {
      const to = leftover ? undefined : sample.lastEnd(topic, partition);
      return from !== undefined && to !== undefined && to - from > MARKER ? [{ topic, partition, from, to }] : [];
    }),
  );
}

function isSameLog({ sample }: GroupContext, topic: string, readAt: number): boolean {
  return sample.logs.get(topic)?.some((log) => log instanceof PartitionLog && log.column.since <= readAt) ?? false;
}

function inactive({ known, sample }: GroupContext, summary: string): Verdict {
  const since = known?.verdict.diagnosis === 'inactive' ? known.verdict.since : sample.now;
  return { diagnosis: 'inactive', summary, since, severity: 0, growth: 0 };
}

function only(context: GroupContext, history: GroupHistory): Assessment {
  return { history, status: bareStatus(context, history) };
}
