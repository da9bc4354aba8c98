// Moves a group back to where a skip found it, as far as Kafka still has the records.

import { committedOn, later, logOf } from '../../model/offsets';
import type { PlanOf } from '../../model/plan';
import { Refusal } from '../../model/refusal';
import type { Group, OffsetRange, Snapshot } from '../../model/snapshot';
import type { GroupUnderRule } from '../../remediation/runner/permission';
import type { Action } from '../../remediation/runner/run';
import { extent, moveSteps, requireMovable, toCommit, verify } from '../../remediation/steps/move-offsets';
import { readGroup } from '../../remediation/steps/readings';
import { prepareStop } from '../../remediation/steps/stop';
import { readJournal } from '../../store/journal';

export const undoSteps: Action<PlanOf<'undo'>> = {
  async prepare(subject, order) {
    const { snapshot, group } = await readGroup(subject);
    const planned = rewinds(await droppedBy(subject, order.plan.action), snapshot, group);
    return { planned, ...(await prepareStop(subject, order, group)) };
  },
  first: 'hold',
  steps: {
    ...moveSteps(async (run, { subject, snapshot, group }) => {
      const ranges = rewinds(await droppedBy(subject, run.record.plan.action), snapshot, group);
      return toCommit(ranges, `The group is empty and its commits stand still. It will go back ${extent(ranges)}.`);
    }),
    async resume(run) {
      const dropped = await run.look(0, (subject) => droppedBy(subject, run.record.plan.action));
      return verify(run, (ranges) => ({
        reason: 'undone',
        sentence:
          `Moved back over ${extent(ranges)}. What was read after the skip is read again.` +
          (dropped?.some((range) => !isCovered(range, ranges)) ? ' Some dropped records could not be restored.' : ''),
      }));
    },
  },
};

/** The journal is asked, since it reaches further back than the ledger. */
async function droppedBy({ deps, rule, group }: GroupUnderRule, id: string): Promise<OffsetRange[]> {
  const entries = await readJournal(deps.table, { of: { cluster: rule.cluster, group } });
  const outcomes = entries.filter(({ kind }) => kind === 'outcome');
  if (outcomes.some(({ plan, outcome }) => plan?.type === 'undo' && plan.action === id && outcome === 'done')) {
    throw new Refusal('already-undone', `The skip ${id} has been undone already.`);
  }
  const dropped = outcomes
    .filter(({ action, plan }) => action === id && plan?.type === 'skip')
    .flatMap(({ ranges = [] }) => ranges);
  if (dropped.length === 0) {
    throw new Refusal(
      'no-such-skip',
      `No finished skip ${id} dropped records of ${group}. lagwarden history lists them.`,
    );
  }
  const foreign = dropped.find(({ topic }) => !rule.actions.skip?.dropTolerant.includes(topic));
  if (foreign) {
    throw new Refusal(
      'not-drop-tolerant',
      `The rule no longer names ${foreign.topic}, so its offsets may not be moved.`,
    );
  }
  return dropped;
}

/** Each goes from the first dropped record that Kafka still has to the group's commit. */
function rewinds(dropped: readonly OffsetRange[], snapshot: Snapshot, group: Group): OffsetRange[] {
  const ranges = dropped.flatMap((range) => {
    const committed = committedOn(group, range);
    if (committed === undefined) return [];
    const from = later(range.from, logOf(snapshot, range).start);
    return from < range.to && from < committed ? [{ ...range, from, to: committed }] : [];
  });
  requireMovable(ranges, {
    reason: 'nothing-to-undo',
    sentence: 'Retention has taken the dropped records, or the group is already back before them.',
  });
  return ranges;
}

function isCovered({ topic, partition, from }: OffsetRange, ranges: readonly OffsetRange[]): boolean {
  return ranges.some((range) => range.topic === topic && range.partition === partition && range.from <= from);
}
