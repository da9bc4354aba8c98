// Picks, from thousands of groups, the few about which there may be something to say.

import type { StoredNotificationLog, Subject } from '../../store/notification-log';
import type { Candidate, PagerInput } from './stage';

/** The most urgent first, in case the run's time is short. */
export function collect({ clusters, ledgers }: PagerInput, logs: readonly StoredNotificationLog[]): Candidate[] {
  const candidates = new Map<string, Candidate>();
  const keyOf = ({ cluster, group }: Subject) => JSON.stringify([cluster, group]);
  const candidate = ({ cluster, group }: Subject): Candidate => {
    const [key, subject] = [keyOf({ cluster, group }), { cluster, group }];
    const found = candidates.get(key) ?? { subject, closed: [], actions: [], costly: [], overrides: [] };
    candidates.set(key, found);
    return found;
  };

  for (const stored of logs) if (stored.log.channel === undefined) candidate(stored.log).stored = stored;
  for (const [on, { actions, loans }] of ledgers) {
    for (const action of actions) {
      const own = candidate(action);
      own.actions.push({ ...action, on });
      for (const other of new Set(action.lost?.map(candidate))) if (other !== own) other.costly.push(action);
    }
    for (const override of loans)
      for (const requester of override.borrowers) candidate(requester).overrides.push({ ...override, on });
  }
  for (const { cluster, time, groups, recentlyClosed } of clusters) {
    const whole = candidate({ cluster });
    whole.asOf = Math.max(whole.asOf ?? 0, time);
    for (const status of recentlyClosed) candidate(status).closed.push(status);
    for (const status of groups) {
      if (!status.incident && !status.backfill && !candidates.has(keyOf(status))) continue;
      Object.assign(candidate(status), { status, asOf: time });
      if (status.incident?.closed) candidate(status).closed.push(status);
    }
  }
  for (const { actions } of candidates.values()) actions.sort((a, b) => a.startedAt - b.startedAt);

  const urgency = ({ subject, status }: Candidate) => (subject.group === undefined ? 3 : (status?.severity ?? 0));
  return [...candidates.values()].sort((a, b) => urgency(b) - urgency(a));
}
