// Picks, from thousands of groups, the few about which there may be something to say.

import type { ActionRecord, Ledger, Override } from '../model/ledger';
import type { GroupStatus } from '../model/status';
import type { StoredNotificationLog, Subject } from '../store/notification-log';
import type { ShardStatus } from '../store/statuses';
import type { OnTarget } from './group-view';

/** A group or a cluster, with what is known of it. */
export interface Candidate {
  readonly subject: Subject;
  stored?: StoredNotificationLog;
  status?: GroupStatus;
  /** The time of the sample, if there is one. */
  asOf?: number;
  /** The last status of each incident that ended lately. */
  readonly closed: GroupStatus[];
  readonly actions: OnTarget<ActionRecord>[];
  readonly costly: ActionRecord[];
  readonly loans: OnTarget<Override>[];
}

/** The most urgent first, in case the run's time is short. */
export function collect(
  shards: readonly ShardStatus[],
  ledgers: ReadonlyMap<string, Ledger>,
  logs: readonly StoredNotificationLog[],
): Candidate[] {
  const matters = new Map<string, Candidate>();
  const keyOf = ({ cluster, group }: Subject) => JSON.stringify([cluster, group]);
  const matter = ({ cluster, group }: Subject): Candidate => {
    const key = keyOf({ cluster, group });
    const found = matters.get(key) ?? { subject: { cluster, group }, closed: [], actions: [], costly: [], loans: [] };
    matters.set(key, found);
    return found;
  };

  for (const stored of logs) matter(stored.conversation).stored = stored;
  for (const [on, { actions, loans }] of ledgers) {
    for (const action of actions) {
      const own = matter(action);
      own.actions.push({ ...action, on });
      for (const other of new Set(action.lost?.map(matter))) if (other !== own) other.costly.push(action);
    }
    for (const override of loans)
      for (const requester of override.borrowers) matter(requester).loans.push({ ...override, on });
  }
  for (const { cluster, time, groups, recentlyClosed } of shards) {
    const whole = matter({ cluster });
    whole.asOf = Math.max(whole.asOf ?? 0, time);
    for (const status of recentlyClosed) matter(status).closed.push(status);
    for (const status of groups) {
      if (!status.incident && !status.backfill && !matters.has(keyOf(status))) continue;
      Object.assign(matter(status), { status, asOf: time });
      if (status.incident?.closed) matter(status).closed.push(status);
    }
  }
  for (const { actions } of matters.values()) actions.sort((a, b) => a.startedAt - b.startedAt);

  const urgency = ({ subject, status }: Candidate) => (subject.group === undefined ? 3 : (status?.severity ?? 0));
  return [...matters.values()].sort((a, b) => urgency(b) - urgency(a));
}
