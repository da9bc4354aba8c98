// Drops the backlog of drop-tolerant topics, or the part of it that is older than `keep`.

import type { Group, OffsetRange, Snapshot } from '../../model/snapshot';
import type { GroupUnderRule } from '../../remediation/runner/permission';
import type { Action } from '../../remediation/runner/run';
import type { PlanOf } from '../../remediation/runner/step';
import { extent, moveSteps, requireMovable, toCommit, verify } from '../../remediation/shared-steps/move-offsets';
import {
  clusterOf,
  committedOn,
  firstSince,
  logOf,
  placesOf,
  readGroup,
} from '../../remediation/shared-steps/readings';
import { prepareStop, stopSteps, whenDrained } from '../../remediation/shared-steps/stop';

export const skip: Action<PlanOf<'skip'>> = {
  async prepare(subject, order) {
    const { snapshot, group } = await readGroup(subject);
    const planned = await rangesToDrop(subject, order.plan, snapshot, group, subject.deps.now());
    return { planned, ...(await prepareStop(subject, order, group, 'skip')) };
  },
  first: 'hold',
  steps: {
    ...stopSteps,
    drain: (run) =>
      whenDrained(run, [], async ({ subject, snapshot, group }) => {
        const ranges = await rangesToDrop(subject, run.record.plan, snapshot, group, run.record.startedAt);
        return toCommit(ranges, `The group is empty and its commits stand still. It will drop ${extent(ranges)}.`);
      }),
    ...moveSteps,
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

/**
 * From each commit to the last stable offset, since a commit beyond it would split an open transaction.
 * A partition with no commit has no backlog that is the group's.
 */
export function backlogOf(snapshot: Snapshot, group: Group, topics: readonly string[]): OffsetRange[] {
  return placesOf(snapshot, topics).flatMap((place) => {
    const [from, to] = [committedOn(group, place), logOf(snapshot, place).stable];
    return from !== undefined && to > from ? [{ ...place, from, to }] : [];
  });
}

function earlier(offset: bigint, other: bigint | undefined): bigint {
  return other !== undefined && other < offset ? other : offset;
}
