// Rates are noisy, and a cause must not flap. In an incident, one cause gives way to another only on
// more than a sample's evidence.

import { usualInput } from './baseline';
import type { Verdict } from './history';
import { type Finding, SATURATED } from './rules/finding';
import { THROUGHPUT } from './thresholds';
import type { View } from './view';

/** Whether the last diagnosis should stand in place of this finding. */
export function isWobble(view: View, finding: Finding | undefined, last: Verdict | undefined): boolean {
  const { present, now, timing, rates } = view;
  const cause = last?.cause ?? last?.diagnosis;
  if (!last?.incident || !finding || !cause || finding.diagnosis === cause) return false;
  // A loop takes two samples to show again after a deployment.
  if (cause === 'rebalance-loop' && finding.diagnosis === 'stalled')
    return now - (present.joinedAt ?? 0) < timing.suspicion;
  if (!SATURATED.includes(cause)) return false;
  // A member that has just hung spreads the backlog over more partitions, as a shortage of members would.
  const stopping = finding.rows.some(
    (row) => row.intervalMs === 0 && row.movedAt < now && row.waitedMs < timing.suspicion,
  );
  if (stopping && finding.diagnosis === 'overloaded' && cause !== 'behind') return true;
  if (finding.diagnosis === 'catching-up') {
    // Commits that come in lumps make a short span's rate meaningless.
    const lumpy = present.points.some(({ time, fresh }) => !fresh && now - time <= timing.rateSpan);
    const spanMs = Math.max(timing.rateSpan, lumpy ? timing.window : 0) + timing.jitter;
    const recent = present.points.filter(
      ({ time, fresh }) => fresh && time >= Math.max(now - spanMs, present.steadySince),
    );
    return (recent.at(-1)?.floor ?? 0) > (recent[0]?.floor ?? 0);
  }
  // After an action or a deployment, anything may have changed.
  if (present.steadySince >= last.since) return false;
  // Consumers that have slowed are not short of tasks until more arrives than they used to read.
  const usual = cause === 'slowed' ? usualInput(view, view.rows) : null;
  const asBefore = usual !== null && (rates.input ?? 0) <= THROUGHPUT.inputRoseRatio * usual;
  return asBefore && (finding.diagnosis === 'overloaded' || finding.diagnosis === 'behind');
}
