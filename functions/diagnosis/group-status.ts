// Writes a verdict and its evidence down as a status.

import type { Rule } from '../model/config';
import { MARKER } from '../model/lag';
import type { Ledger } from '../model/ledger';
import type { Group, Service } from '../model/snapshot';
import type { GroupStatus, PartitionStatus, TopicStatus } from '../model/status';
import { assignmentOf } from './assignment';
import { badRecordIn } from './bad-record';
import { disruptionRiskOf } from './disruption-risk';
import { describeHabits } from './habits/description';
import { mayBeDelayed } from './habits/suspected-delay';
import type { GroupHistory, Point } from './history';
import { published } from './incident';
import { withoutPods, withPod } from './pods';
import { isDraining, ratesOf, total } from './rates';
import { restartObstacle } from './restart-obstacle';
import { offsetOf, type Row, soleOwner } from './row';
import { STALLS } from './rules/finding';
import type { SampleContext } from './sample-context';
import type { Judgement } from './verdict';
import type { View } from './view';

const MAX_PARTITIONS = 48;
const MAX_TREND_POINTS = 12;

export interface Identity {
  readonly id: string;
  readonly rule: Rule;
  readonly sample: SampleContext;
  readonly group: Group | undefined;
  readonly service: Service | undefined;
  readonly ledger: Ledger | undefined;
}

/** With every total unknown. */
export function bareStatus(
  { id, rule, sample, group, service }: Identity,
  { verdict, past }: GroupHistory,
): GroupStatus {
  const topics = [...(past?.cursors ?? [])].map(([topic, { movedAt, leftover }]) => ({
    topic,
    partitions: movedAt.length,
    ...{ lag: null, timeLagSeconds: null, input: null, output: null },
    ...(leftover && { leftover }),
  }));
  const trend = trendOf(past?.points ?? []);
  return {
    cluster: sample.snapshot.cluster,
    group: id,
    rule: rule.id,
    time: sample.now,
    diagnosis: verdict.diagnosis,
    cause: verdict.cause,
    summary: verdict.summary,
    since: verdict.since,
    severity: verdict.severity,
    incident: verdict.incident && published(verdict.incident),
    lag: null,
    growth: null,
    timeLagSeconds: null,
    timeLagEstimated: false,
    waiting: 0n,
    secondsToDrain: null,
    secondsToLoss: null,
    input: null,
    output: null,
    commitEverySeconds: (rule.commitEveryMs ?? 0) / 1000,
    type: group?.type ?? 'other',
    state: group?.state ?? 'Unknown',
    members: group?.members.length ?? 0,
    service: withoutPods(service),
    coverage: { read: 0, total: topics.reduce((sum, topic) => sum + topic.partitions, 0) },
    topics,
    partitions: [],
    trend: past?.readAt === sample.now ? trend : [...trend, [sample.now, null]],
    memberCapacity: past?.memberCapacity ?? null,
    unanchored: 0,
    backfill: past?.rewoundAt !== undefined,
  };
}

export function fullStatus(identity: Identity, history: GroupHistory, view: View, judgement: Judgement): GroupStatus {
  const { rows, rates, now, sample, lag } = view;
  const { verdict } = history;
  const net = isDraining(rates) && view.behind.length > 0 ? (rates.output ?? 0) - (rates.input ?? 0) : 0;
  const noteworthy =
    verdict.incident !== undefined || (verdict.diagnosis !== 'healthy' && verdict.diagnosis !== 'inactive');
  const latestFrom = Math.min(sample.sampleBefore(now), now - view.timing.jitter);
  const { finding, others, surge, lateMs = 0 } = judgement;
  const { target, actions } = view.rule;
  const assignment = target && assignmentOf(rows);
  // A spread would give each status a hidden class of its own.
  return Object.assign(bareStatus(identity, history), {
    lag,
    growth: verdict.growth,
    timeLagSeconds: timeLagOf(rows),
    timeLagEstimated: rows.some((row) => row.probeAt !== undefined),
    waiting: rows.reduce((sum, row) => (row.committed === undefined ? sum + row.waiting : sum), 0n),
    secondsToDrain: net > 0 ? Math.round(Number(lag) / net) : null,
    secondsToLoss: judgement.secondsToLoss,
    input: rounded(rates.input),
    output: rounded(rates.output ?? judgement.surge?.output ?? null),
    // Only the policy needs this, to scale back down.
    latestInput: view.rule.target && (rounded(ratesOf(rows, () => 0, latestFrom).input) ?? undefined),
    commitEverySeconds: Math.round(view.timing.commitInterval / 1000),
    coverage: { read: rows.length, total: rows.length },
    topics: [...topicsOf(view, rows, false, assignment), ...topicsOf(view, view.leftovers, true)],
    partitions: noteworthy ? evidenceOf(view, judgement.rows) : [],
    ...disruptionRiskOf(view),
    lateSeconds: verdict.incident && Math.max(0, Math.round(lateMs / 1000)),
    otherCauses: others.length > 0 ? others.map(({ diagnosis }) => diagnosis) : undefined,
    restartObstacle: finding && STALLS.includes(finding.diagnosis) ? restartObstacle(view, finding) : undefined,
    badRecord: badRecordIn(view, verdict.cause ?? verdict.diagnosis),
    mayBeDelayed: mayBeDelayed(view) || undefined,
    assignment,
    peakInput:
      actions.scale?.early && identity.ledger?.loans.length ? (rounded(peakInput(view)) ?? undefined) : undefined,
    behindSince: actions.scale?.early ? view.present.troubledSince : undefined,
    surge: surge && true,
    habits: describeHabits(view),
    disturbed: judgement.disturbed,
    carriedOver: judgement.finding === undefined || undefined,
  } satisfies Partial<GroupStatus>);
}

/** A topic's rows are adjacent. */
function topicsOf(
  view: View,
  rows: readonly Row[],
  leftover: boolean,
  assignment?: GroupStatus['assignment'],
): TopicStatus[] {
  const topics: TopicStatus[] = [];
  for (let from = 0, to = 0; from < rows.length; from = to) {
    const topic = rows[from]?.topic ?? '';
    while (rows[to]?.topic === topic) to++;
    const own = rows.slice(from, to);
    const { input, output } = ratesOf(own, leftover ? () => 0 : view.output, view.rates.from);
    const behind = view.present.trail.length > 0 ? view.behind.filter((row) => row.topic === topic) : [];
    topics.push({
      topic,
      partitions: own.length,
      lag: own.reduce((sum, row) => sum + row.lag, 0n),
      timeLagSeconds: timeLagOf(own),
      input: rounded(input),
      output: rounded(output),
      members: assignment === 'member-per-topic' ? new Set(own.flatMap(({ owner }) => owner ?? [])).size : undefined,
      undrainable: view.rule.target && (total(own, (row) => undrainableOn(view, row)) || undefined),
      busiestInput:
        view.rule.target && (rounded(highest(own, (row) => row.log.input(view.rates.from) ?? 0)) ?? undefined),
      late: behind.length > 0 ? lateness(view, behind) : undefined,
      leftover: leftover || undefined,
      compacted: view.sample.snapshot.topics.get(topic)?.compacted || undefined,
    });
  }
  return topics;
}

function undrainableOn({ still, now }: View, row: Row): number {
  return still.includes(row) ? Number(row.lag) : Math.min(Number(row.lag), row.log.arrivedSince(now - row.delayMs));
}

function peakInput({ rows, present, now, timing }: View): number {
  const points = present.points.filter(({ time }) => now - time <= timing.window + timing.jitter);
  const arrived = points.map(({ time }) => total(rows, ({ log }) => log.arrivedSince(time)) ?? 0);
  return Math.max(
    0,
    ...points.map(({ time }, index) => {
      const spanMs = (points[index + 1]?.time ?? now) - time;
      return spanMs > 0 ? (((arrived[index] ?? 0) - (arrived[index + 1] ?? 0)) * 1000) / spanMs : 0;
    }),
  );
}

function lateness({ now, timing, output }: View, behind: readonly Row[]): TopicStatus['late'] {
  const ageInAWindow = (row: Row): number => {
    const { end } = row.log.offsets;
    const reached = end - row.lag + BigInt(Math.round(((output(row) ?? 0) * timing.window) / 1000));
    return end - reached > MARKER ? now + timing.window - (row.log.arrival(reached).time ?? now) : 0;
  };
  const beyondInterval = (ms: number): number => Math.max(0, Math.round((ms - timing.commitInterval) / 1000));
  return {
    seconds: beyondInterval(highest(behind, (row) => row.sureAgeMs)),
    inAWindowSeconds: beyondInterval(highest(behind, ageInAWindow)),
  };
}

function evidenceOf(view: View, concerned: readonly Row[]): PartitionStatus[] {
  const byLag = (a: Row, b: Row): number => Number(b.lag + b.waiting - a.lag - a.waiting);
  const still = new Set(view.still);
  const chosen = [...new Set([...concerned.toSorted(byLag), ...view.rows.toSorted(byLag)])].slice(0, MAX_PARTITIONS);
  return chosen.map((row) => ({
    topic: row.topic,
    partition: row.partition,
    committed: offsetOf(row) ?? null,
    start: row.log.offsets.start,
    end: row.log.offsets.end,
    stable: row.log.offsets.stable,
    lag: row.lag,
    timeLagSeconds: timeLagOf([row]),
    input: rounded(row.log.input(view.rates.from)),
    output: rounded(view.output(row)),
    stillSince: still.has(row) ? row.movedAt : undefined,
    member: row.owner && soleOwner(row) && withPod(row.owner, view.service),
  }));
}

function timeLagOf(rows: readonly Row[]): number | null {
  return rows.some((row) => row.ageMs === null) ? null : Math.round(highest(rows, (row) => row.ageMs ?? 0) / 1000);
}

function highest(rows: readonly Row[], figure: (row: Row) => number): number {
  return rows.reduce((most, row) => Math.max(most, figure(row)), 0);
}

/** Evenly spread, and always ending on the newest. */
function trendOf(points: readonly Point[]): GroupStatus['trend'] {
  const stride = Math.ceil(points.length / MAX_TREND_POINTS);
  return points.filter((_, index) => (points.length - 1 - index) % stride === 0).map(({ time, lag }) => [time, lag]);
}

/** Four digits are more than a rate is good for, and the rest would be stored every minute. */
function rounded(rate: number | null): number | null {
  return rate === null ? null : Number(rate.toPrecision(4));
}
