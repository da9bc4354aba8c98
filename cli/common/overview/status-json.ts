// `lagwarden status --json`. Programs rely on it, so each field is chosen here and none leaks from the store.

import type { Pause } from '../../../functions/model/ledger';
import type { GroupStatus } from '../../../functions/model/status';
import { type GroupRow, isOpen, type Overview } from '../../../functions/reports/overview';
import { describeOverride, describePlan } from '../../../functions/reports/sentences';
import type { Silence } from '../../../functions/store/controls';

/** `detailed` adds each group's topics and worst partitions. */
export function statusJson(
  { name, time, clusters, groups, pauses, silences, loans, underWay }: Overview,
  detailed: boolean,
): object {
  return {
    name,
    time: iso(time),
    clusters: clusters.map(({ cluster, sampledAt, stale, alarm, outageSince, gaps, remoteWriteFailure: failure }) => ({
      cluster,
      sampledAt: iso(sampledAt),
      stale,
      alarm,
      outageSince: iso(outageSince),
      gaps: gaps.map(({ what, error, count, examples }) => ({ what, error, count, examples })),
      remoteWriteFailure: failure && { since: iso(failure.since), error: failure.error },
    })),
    groups: groups.map((row) => ({ ...groupJson(row), ...(detailed && detailJson(row.status)) })),
    pauses: pauses.map(pauseJson),
    silences: silences.map(silenceJson),
    loans: loans.map(({ target, loan }) => ({
      target,
      kind: loan.kind,
      since: iso(loan.since),
      summary: describeOverride(loan),
    })),
    actions: underWay.map(({ target, action: { id, cluster, group, plan, startedAt, heldSince } }) => ({
      id,
      target,
      cluster,
      group,
      type: plan.type,
      startedAt: iso(startedAt),
      heldSince: iso(heldSince),
      summary: describePlan(plan),
    })),
  };
}

/** `pause` and `resume` print the same. */
export function pauseJson({ cluster, group, glob, until, reason, by }: Pause): object {
  return { cluster: cluster ?? null, group: group ?? null, glob, until: iso(until), reason, by };
}

export function silenceJson(silence: Silence): object {
  return { ...pauseJson(silence), dataAtRisk: silence.dataAtRisk ?? false };
}

function groupJson({ status, mode, paused, silenced, stale }: GroupRow): object {
  const { cluster, group, diagnosis, summary, severity, lag, timeLagSeconds, growth, input, output } = status;
  const { secondsToDrain, secondsToLoss, members, incident, habits = [] } = status;
  return {
    ...{ cluster, group, diagnosis, summary, severity, lag, timeLagSeconds, growth, input, output },
    ...{ secondsToDrain, secondsToLoss, members, habits, mode, paused, silenced, stale },
    incident: incident && isOpen(status) ? { id: incident.id, openedAt: iso(incident.openedAt) } : null,
  };
}

function detailJson({ topics, partitions }: GroupStatus): object {
  return {
    topics: topics.map(({ topic, lag, timeLagSeconds, leftover = false }) => ({
      topic,
      lag,
      timeLagSeconds,
      leftover,
    })),
    partitions: partitions.map(({ topic, partition, committed, lag, timeLagSeconds, member }) => {
      return { topic, partition, committed, lag, timeLagSeconds, host: member?.host ?? null, pod: member?.pod };
    }),
  };
}

function iso(time: number | null | undefined): string | null {
  return typeof time === 'number' ? new Date(time).toISOString() : null;
}
