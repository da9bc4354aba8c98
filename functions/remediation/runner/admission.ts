// The first step of every action: the cap on actions in a cluster, and what two targets must not use at once.
// An action writes itself down before it looks at the others, so of two that start together at least one sees both.

import { type Ledger, type Override, underWay } from '../../model/ledger';
import { Refusal } from '../../model/refusal';
import { type LedgerItem, readLedgerItems } from '../../store/ledgers';
import { targetKey } from '../../targets';
import { plural } from '../../wording/figures';
import type { Run } from './run';
import { FRESH_MS } from './step';

export const ADMIT = 'admit';

export async function admit(run: Run): Promise<void> {
  const { config, rule } = await run.proceed(FRESH_MS, 'its turn');
  const items = await readLedgerItems(run.deps.table);
  const own = targetKey(run.item.ledger.target);
  items.delete(own);

  const cap = config.clusters[rule.cluster]?.maxConcurrentActions ?? 0;
  const others = [...items.values()].filter(({ ledger }) => takesSlot(ledger, rule.cluster));
  if (others.length >= cap) {
    throw new Refusal(
      'cluster-busy',
      `The cluster has ${plural(others.length, 'action')} under way, and may have ${cap}.`,
    );
  }
  const wanted = [`the target ${own}`, ...(run.progress.claims ?? [])];
  for (const [key, item] of items) {
    const shared = claimsOf(item).find((claim) => wanted.includes(claim));
    if (shared) throw new Refusal('in-use', `An action on ${key} is using ${shared}.`);
  }
}

/** Putting things back is never capped. */
export function takesSlot(ledger: Ledger, cluster: string): boolean {
  const action = underWay(ledger);
  return action?.cluster === cluster && action.plan.type !== 'return';
}

export function parameterClaims(name: string): string[] {
  return [`the parameter ${name}`];
}

export function standbyClaims({ group, target }: { group: string; target: Ledger['target'] }): string[] {
  return [`the group ${group}`, `the target ${targetKey(target)}`];
}

function claimsOf({ ledger, progress }: LedgerItem): string[] {
  const own = progress ? [`the target ${targetKey(ledger.target)}`, ...(progress.claims ?? [])] : [];
  return [...own, ...ledger.loans.flatMap(claimsOfOverride)];
}

function claimsOfOverride(override: Override): string[] {
  if (override.kind === 'tasks') return [];
  return override.kind === 'standby' ? standbyClaims(override) : parameterClaims(override.parameter);
}
