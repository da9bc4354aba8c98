// What is kept of an incident for its post-mortem. Pure, and bounded however long the incident lasts.

import type { Diagnosis } from '../model/config';
import type { GroupStatus, Incident, Severity } from '../model/status';

export const MAX_TIMELINE_POINTS = 120;
const MAX_TOPICS = 50;
/** How much wider a gap thinning accepts elsewhere before it drops the point at which the verdict changed. */
const TURNING_POINT_WEIGHT = 1000;

export interface TimelinePoint {
  readonly time: number;
  readonly lag: number | null;
  readonly timeLagSeconds: number | null;
  readonly input: number | null;
  readonly output: number | null;
  readonly growth: number | null;
  readonly diagnosis: Diagnosis;
  /** Above 0, the rule's alarm is on. */
  readonly severity: Severity;
  readonly members: number;
  readonly tasks: number | null;
}

export type IncidentStatus = GroupStatus & { readonly incident: Incident };

export interface IncidentRecord {
  readonly opening: IncidentStatus;
  /** At the highest lag, with the worst partitions. */
  readonly worst: IncidentStatus;
  /** `latest.incident.closed` says whether and how it ended. */
  readonly latest: IncidentStatus;
  /** Oldest first, from before it began. */
  readonly timeline: readonly TimelinePoint[];
}

export function hasIncident(status: GroupStatus): status is IncidentStatus {
  return status.incident !== undefined;
}

export function pointOf(status: GroupStatus): TimelinePoint {
  return {
    time: status.time,
    lag: status.lag === null ? null : Number(status.lag),
    timeLagSeconds: rounded(status.timeLagSeconds),
    input: rounded(status.latestInput ?? status.input),
    output: rounded(status.output),
    growth: rounded(status.growth),
    diagnosis: status.diagnosis,
    severity: status.severity,
    members: status.members,
    tasks: status.service?.desired ?? null,
  };
}

/** `leadUp` is the group's earlier points, oldest first. */
export function openRecord(status: IncidentStatus, leadUp: readonly TimelinePoint[]): IncidentRecord {
  const kept = abridged(status);
  const before = leadUp.filter(({ time }) => time < status.time);
  return { opening: kept, worst: kept, latest: kept, timeline: thinned([...before, pointOf(status)]) };
}

export function advanceRecord(record: IncidentRecord, status: IncidentStatus): IncidentRecord {
  const latest = abridged(status);
  return {
    opening: record.opening,
    worst: (latest.lag ?? -1n) > (record.worst.lag ?? -1n) ? latest : record.worst,
    latest,
    timeline: thinned([...record.timeline, pointOf(status)]),
  };
}

/** Ends an incident that nothing watches any more, because its rule or its cluster left the configuration. */
export function abandonRecord(record: IncidentRecord, at: number): IncidentRecord {
  const { latest } = record;
  if (latest.incident.closed) return record;
  const summary = `No rule watches this group any more. When last seen: ${latest.summary}`;
  const incident: Incident = { ...latest.incident, closed: { at, ending: 'closed' } };
  return { ...record, latest: { ...latest, summary, incident } };
}

function abridged(status: IncidentStatus): IncidentStatus {
  if (status.topics.length <= MAX_TOPICS) return status;
  const worstFirst = status.topics.toSorted((a, b) => Number((b.lag ?? 0n) - (a.lag ?? 0n)));
  return { ...status, topics: worstFirst.slice(0, MAX_TOPICS) };
}

/** Drops points where they lie closest together, but never the first, the last or the peak. */
function thinned(points: TimelinePoint[]): TimelinePoint[] {
  while (points.length > MAX_TIMELINE_POINTS) {
    const lags = points.map(({ lag }) => lag ?? -1);
    const peak = lags.indexOf(Math.max(...lags));
    const losses = points.map((point, index) => {
      const [before, after] = [points[index - 1], points[index + 1]];
      if (!before || !after || index === peak) return Number.POSITIVE_INFINITY;
      const turning =
        point.severity !== before.severity ||
        point.diagnosis !== before.diagnosis ||
        (point.lag === null) !== (before.lag === null);
      return (after.time - before.time) * (turning ? TURNING_POINT_WEIGHT : 1);
    });
    points.splice(losses.indexOf(Math.min(...losses)), 1);
  }
  return points;
}

/** Further digits are noise, and noise does not compress. */
function rounded(value: number | null): number | null {
  return value === null ? null : Math.round(value * 10) / 10;
}
