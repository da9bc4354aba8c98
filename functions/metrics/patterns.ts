// A pattern rule's alarms watch one series for all its groups, and those may be spread over several shards.

import type { Rule } from '../model/config';
import type { ClusterStatus, Figures, GroupStatus, PatternFigures } from '../model/status';

const WORST_INCIDENTS = 10;

export function figuresOf(status: GroupStatus, rule: Rule): Figures {
  const { lag, growth, timeLagSeconds, severity, diagnosis, incident } = status;
  // A group that cannot be read keeps an incident's severity. But its 0 would be an all-clear given blind.
  const blind = diagnosis === 'unknown' && severity === 0 && !incident?.closed;
  return {
    lag: lag === null ? null : Number(lag),
    growth: seesLessThanAWindow(status, rule) && (growth ?? 0) <= rule.growth ? null : growth,
    timeLagSeconds,
    severity: blind ? null : severity,
  };
}

/** History began again in mid-incident, as when `shards` changes, so growth counts only what has been seen since. */
function seesLessThanAWindow({ incident, trend, time }: GroupStatus, { windowMs }: Rule): boolean {
  const seenSince = trend[0]?.[0] ?? time;
  return incident !== undefined && !incident.closed && incident.openedAt < seenSince && time - seenSince < windowMs;
}

export function patternFigures(rule: Rule, status: ClusterStatus): PatternFigures {
  const groups = status.groups.filter((group) => group.rule === rule.id);
  const incidents = groups
    .filter(({ incident }) => incident && !incident.closed)
    .map((group) => ({ ...figuresOf(group, rule), group: group.group }));
  // A group that was never seen consuming has no incident, so its backlog must not drive an alarm.
  const watched = groups.filter(({ diagnosis }) => diagnosis !== 'inactive');
  // Without this an alarm would stay on for ever once the rule's last group had gone.
  if (watched.length === 0 && !status.gaps.some(({ what }) => what === 'broker')) {
    return { rule: rule.id, lag: null, growth: 0, timeLagSeconds: null, severity: 0, incidents: [] };
  }
  const worst = worstOf(watched.map((group) => figuresOf(group, rule)));
  return { rule: rule.id, ...worst, incidents: worstIncidents(incidents) };
}

function worstOf(all: readonly Figures[]): Figures {
  const highest = <Value extends number>(pick: (figures: Figures) => Value | null): Value | null =>
    all.map(pick).reduce((worst, value) => (value !== null && (worst === null || value > worst) ? value : worst), null);
  return {
    lag: highest(({ lag }) => lag),
    growth: highest(({ growth }) => growth),
    timeLagSeconds: highest(({ timeLagSeconds }) => timeLagSeconds),
    severity: highest(({ severity }) => severity),
  };
}

export function worstIncidents(incidents: PatternFigures['incidents']): PatternFigures['incidents'] {
  return incidents
    .toSorted(
      (a, b) =>
        (b.severity ?? 0) - (a.severity ?? 0) ||
        (b.timeLagSeconds ?? 0) - (a.timeLagSeconds ?? 0) ||
        (b.lag ?? 0) - (a.lag ?? 0) ||
        (a.group < b.group ? -1 : 1),
    )
    .slice(0, WORST_INCIDENTS);
}
