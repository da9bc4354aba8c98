// A lease lets one invocation work on a target. It outlasts that invocation, so two never work at once.

import { record } from '../../store/journal';
import { type LedgerItem, readLedgerItem, type StoredLedger, writeLedgerItem } from '../../store/ledgers';
import type { Dependencies } from '../dependencies';

/** Covers the difference between two Lambdas' clocks, and a request that was on its way when its sender died. */
const MARGIN_MS = 15_000;

export class LeaseLost extends Error {
  override readonly name = 'LeaseLost';
}

export function isLeased({ lease }: LedgerItem, now: number): boolean {
  return lease !== undefined && lease.until > now;
}

export class Lease {
  private constructor(
    private readonly deps: Dependencies,
    private readonly owner: string,
    private stored: StoredLedger,
  ) {}

  /** Only over the very revision that was seen, so whatever was decided from `seen` was decided from the latest. */
  static async take(deps: Dependencies, seen: StoredLedger): Promise<Lease | undefined> {
    if (isLeased(seen, deps.now())) return undefined;
    const lease = { owner: deps.newId(), until: deps.deadline + MARGIN_MS };
    const written = await writeLedgerItem(deps.table, { ...seen, lease }).catch((error) =>
      deps.warn('A lease could not be written', error),
    );
    const stored = written ?? (await readLedgerItem(deps.table, seen.ledger.target));
    return stored.lease?.owner === lease.owner ? new Lease(deps, lease.owner, stored) : undefined;
  }

  get item(): LedgerItem {
    return this.stored;
  }

  /** After a write that threw: it may have landed all the same. */
  async refresh(): Promise<void> {
    const stored = await readLedgerItem(this.deps.table, this.stored.ledger.target);
    if (stored.lease?.owner !== this.owner) throw new LeaseLost('Another invocation has taken over the target.');
    this.stored = stored;
  }

  async save(item: LedgerItem): Promise<void> {
    const { lease, revision } = this.stored;
    const written = await writeLedgerItem(this.deps.table, { ...item, lease, revision });
    if (!written) throw new Error('The ledger changed under its lease.');
    this.stored = written;
    await this.copyToJournal();
  }

  /** A lease that cannot be given up ends by itself. */
  async release(): Promise<void> {
    try {
      await this.copyToJournal();
      if (await writeLedgerItem(this.deps.table, { ...this.stored, lease: undefined })) return;
      await this.refresh();
      await writeLedgerItem(this.deps.table, { ...this.stored, lease: undefined });
    } catch (error) {
      this.deps.warn('A lease could not be released', error);
    }
  }

  /** A journal that cannot be written holds nothing up: the entries stay in the ledger until it can. */
  private async copyToJournal(): Promise<void> {
    try {
      for (const entry of this.stored.unrecorded) await record(this.deps.table, entry);
      this.stored = { ...this.stored, unrecorded: [] };
    } catch (error) {
      this.deps.warn('The journal could not be written', error);
    }
  }
}
