// Stops the target, commits past the backlog once the group is empty, and starts the target again.

import { backlogOf } from '../../model/offsets';
import type { PlanOf } from '../../model/plan';
import type { Group, OffsetRange, Snapshot } from '../../model/snapshot';
import type { GroupUnderRule } from '../../remediation/runner/permission';
import type { Action } from '../../remediation/runner/run';
import { extent, moveSteps, requireMovable, toCommit, verify } from '../../remediation/steps/move-offsets';
import { clusterOf, firstSince, readGroup } from '../../remediation/steps/readings';
import { prepareStop } from '../../remediation/steps/stop';

export const skipSteps: Action<PlanOf<'skip'>> = {
  async prepare(subject, order) {
    const { snapshot, group } = await readGroup(subject);
    const planned = await rangesToDrop(subject, order.plan, snapshot, group, subject.deps.now());
    return { planned, ...(await prepareStop(subject, order, group)) };
  },
  first: 'hold',
  steps: {
    ...moveSteps(async (run, { subject, snapshot, group }) => {
      const ranges = await rangesToDrop(subject, run.record.plan, snapshot, group, run.record.startedAt);
      return toCommit(ranges, `The group is empty and its commits stand still. It will drop ${extent(ranges)}.`);
    }),
    resume: (run) => verify(run, (ranges) => ({ reason: 'skipped', sentence: `Skipped ${extent(ranges)}.` })),
  },
};

/** Which partitions were keeping up is judged as of `decidedAt`: every backlog ages while the target is stopped. */
async function rangesToDrop(
  subject: GroupUnderRule,
  { topics, keepSeconds, spareSeconds, before = Number.POSITIVE_INFINITY }: PlanOf<'skip'>,
  snapshot: Snapshot,
  group: Group,
  decidedAt: number,
): Promise<OffsetRange[]> {
  const { deps } = subject;
  let ranges = backlogOf(snapshot, group, topics);
  if (spareSeconds > 0) {
    const young = await firstSince(deps, clusterOf(subject), ranges, decidedAt - spareSeconds * 1000);
    ranges = ranges.filter(({ from, to }, index) => (young[index] ?? to) > from);
  }
  const keptSince = Math.min(before, keepSeconds > 0 ? deps.now() - keepSeconds * 1000 : before);
  if (Number.isFinite(keptSince)) {
    const kept = await firstSince(deps, clusterOf(subject), ranges, keptSince);
    ranges = ranges
      .map((range, index) => ({ ...range, to: earlier(range.to, kept[index]) }))
      .filter(({ from, to }) => to > from);
  }
  requireMovable(ranges, { reason: 'nothing-to-skip', sentence: 'No drop-tolerant partition has records that old.' });
  return ranges;
}

function earlier(offset: bigint, other: bigint | undefined): bigint {
  return other !== undefined && other < offset ? other : offset;
}
