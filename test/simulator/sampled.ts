// What the real judgement makes of troubles that the simulated cluster cannot have, to lay over the estate's samples.

import type { ClusterStatus, GroupStatus } from '../../functions/model/status';
import { line, orders, watch } from '../diagnosis/script';

const made = new Map();
const once = <T>(key: string, make: () => T): T => made.get(key) ?? made.set(key, make()).get(key);

/** A named group that was deleted twenty minutes ago. Its incident may have been closed by hand since. */
export function deletedGroup(closed: boolean): Partial<GroupStatus> {
  return once(`deleted ${closed}`, () => {
    const script = (minute) => ({ ...line(minute, { orders: orders(minute) }), ...(minute >= 20 && { groups: {} }) });
    const closing = (minute, last) => (closed && minute === 30 ? { closed: new Set([last.incident.id]) } : {});
    const { clusterStatus, cluster, group, rule, time, ...status } = watch(40, script, {}, closing).at(-1);
    return status;
  });
}

/** Two topics that only other groups read have had no leader for half an hour. */
export function gapsElsewhere(): Pick<ClusterStatus, 'alarm' | 'gaps' | 'outageSince'> {
  return once('gaps', () => {
    const other = (minute) => [{ owner: null, ...(minute >= 10 ? { error: 'LEADER_NOT_AVAILABLE' } : { end: 5 }) }];
    const script = (minute) => line(minute, { orders: orders(minute), a: other(minute), b: other(minute) });
    const { alarm, gaps, outageSince } = watch(40, script).at(-1).clusterStatus;
    return { alarm, gaps, outageSince };
  });
}
