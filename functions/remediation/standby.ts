// Follows a standby through the range that it was given.

import { unread } from '../actions/catch-up/steps';
import { loanOf } from '../model/ledger';
import { isUnreadable } from '../model/snapshot';
import { readDeployment } from '../store/deployment';
import { type StoredLedger, writeLedgerItem } from '../store/ledgers';
import type { World } from './dependencies';
import { committedOn, readWhole } from './shared-steps/readings';

/** Brings the item's standby loan up to date, if it has one. A write that loses a race is left to the next round. */
export async function followStandby(world: World, item: StoredLedger): Promise<void> {
  const loan = loanOf(item.ledger, 'standby');
  if (!loan || loan.remaining === 0n) return;
  const cluster = (await readDeployment(world.table)).config.clusters[loan.borrowers[0]?.cluster ?? ''];
  if (!cluster) return;

  const snapshot = await readWhole(world, cluster, { named: [loan.group] });
  const group = snapshot.groups.get(loan.group);
  const remaining = unread(loan.ranges, group);
  // The standby will jump over what retention took, and that must not pass for reading.
  const overtaken =
    loan.overtaken ||
    loan.ranges.some((range) => {
      const log = snapshot.topics.get(range.topic)?.partitions[range.partition];
      const committed = committedOn(group, range) ?? range.from;
      return log !== undefined && !isUnreadable(log) && committed < range.to && committed < log.start;
    });
  if (remaining === loan.remaining && overtaken === (loan.overtaken ?? false)) return;

  const progressedAt = remaining < loan.remaining ? world.now() : loan.progressedAt;
  const loans = item.ledger.loans.map((each) =>
    each === loan ? { ...loan, remaining, progressedAt, overtaken } : each,
  );
  await writeLedgerItem(world.table, { ...item, ledger: { ...item.ledger, loans } });
}
