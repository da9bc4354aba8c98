// Follows a standby through the range that it was given.

import { overrideOf } from '../model/ledger';
import { committedOn, unread } from '../model/offsets';
import { isUnreadable } from '../model/snapshot';
import { readDeployment } from '../store/deployment';
import { type StoredLedger, writeLedgerItem } from '../store/ledgers';
import type { Dependencies } from './dependencies';
import { readWhole } from './steps/readings';

/** Brings the item's standby override up to date, if it has one. A write that loses a race is left to the next pass. */
export async function followStandby(deps: Dependencies, item: StoredLedger): Promise<void> {
  const override = overrideOf(item.ledger, 'standby');
  if (!override || override.remaining === 0n) return;
  const cluster = (await readDeployment(deps.table)).config.clusters[override.borrowers[0]?.cluster ?? ''];
  if (!cluster) return;

  const snapshot = await readWhole(deps, cluster, { named: [override.group] });
  const group = snapshot.groups.get(override.group);
  const remaining = unread(override.ranges, group);
  // The standby will jump over what retention took, and that must not pass for reading.
  const overtaken =
    override.overtaken ||
    override.ranges.some((range) => {
      const log = snapshot.topics.get(range.topic)?.partitions[range.partition];
      const committed = committedOn(group, range) ?? range.from;
      return log !== undefined && !isUnreadable(log) && committed < range.to && committed < log.start;
    });
  if (remaining === override.remaining && overtaken === (override.overtaken ?? false)) return;

  const progressedAt = remaining < override.remaining ? deps.now() : override.progressedAt;
  const overrides = item.ledger.loans.map((each) =>
    each === override ? { ...override, remaining, progressedAt, overtaken } : each,
  );
  await writeLedgerItem(deps.table, { ...item, ledger: { ...item.ledger, loans: overrides } });
}
