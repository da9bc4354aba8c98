// A stall is paged on doubt. A restart needs evidence.

import type { GroupStatus } from '../model/status';
import { graceAfter, membersLeft, proofAfter } from './patience';
import type { Row } from './row';
import type { Finding } from './rules/finding';
import { PATIENCE } from './thresholds';
import type { View } from './view';

/** Why a restart must not be tried on this finding, or not yet. */
export function restartObstacle(view: View, { diagnosis, rows }: Finding): GroupStatus['restartObstacle'] {
  const { now, rule, timing, membership, group } = view;
  const looping = diagnosis === 'rebalance-loop' || diagnosis === 'crash-loop';
  const proven = (row: Row): boolean =>
    looping || membersLeft(view, row) ? row.waits.length >= PATIENCE.provenCommits : row.waitedMs > proofAfter(row);
  if (!rows.some((row) => proven(row) && !row.mayBeAborted)) return 'unproven';
  const startedAt = Math.max(membership.joinedAt ?? 0, membership.tasksStartedAt ?? 0);
  if (looping) return undefined;
  const cameBack = rows.every(({ movedAt }) => movedAt <= (membership.presentSince ?? 0));
  const stoppedAtStart = rows.every(({ movedAt }) => movedAt <= startedAt && startedAt - movedAt < timing.stallTimeout);
  const restoring = group.members.length > 0 && (cameBack || (stoppedAtStart && diagnosis !== 'stuck-partition'));
  // New members need as long for their first commit as the old ones did for each.
  const intervalMs = group.members.length > 0 ? Math.min(...rows.map((row) => row.intervalMs)) : 0;
  const youngMs = Math.max(
    restoring ? PATIENCE.restoreWindows * timing.window : rule.timeouts.startMs,
    intervalMs + graceAfter(view, intervalMs),
  );
  return now - startedAt < youngMs ? 'just-started' : undefined;
}
