// Puts back what Lagwarden holds, now: for a deploy that takes its rights away, or for an operator. It works from
// the ledgers alone, so it needs no rule and no broker.

import { type ActionRecord, type Borrower, type Ledger, type Loan, underWay } from '../model/ledger';
import type { Holding, RestoreResponse } from '../model/payloads';
import { messageOf, Refusal } from '../model/refusal';
import { describeLoan, describePlan } from '../reports/sentences';
import { readLedgerItem, readLedgerItems, type StoredLedger } from '../store/ledgers';
import { targetKey } from '../targets';
import { listed } from '../wording/lists';
import type { World } from './dependencies';
import { returnOf } from './orphaned-overrides';
import { isLeased } from './runner/lease';
import { RESERVE_MS, resume, type Stopped, start } from './runner/runner';

const POLL_MS = 2_000;

/** Bounds the lease, so that an operator's Ctrl-C keeps the remediator out no longer than its own crash would. */
const TURN_MS = 90_000;

/** Whose holdings are meant. Each key narrows it, and with none it is everything. */
export interface RestoreScope {
  /** Target keys. */
  readonly targets?: readonly string[];
  readonly cluster?: string;
  readonly group?: string;
}

export interface Restoration extends RestoreScope {
  readonly requestedBy: string;
  /** Forget a standby that has not read its range, and leave it running. */
  readonly leaveStandby?: boolean;
}

type Debt = ActionRecord | Loan;

export async function restore(world: World, restoration: Restoration): Promise<RestoreResponse> {
  const items = await itemsIn(world.table, restoration);
  const results = await Promise.all(items.map(([, item]) => restoreTarget(world, item, restoration)));
  return { restored: results.flatMap(({ restored }) => restored), held: results.flatMap(({ held }) => held) };
}

/** All that `restore` would put back. */
export async function holdings(table: World['table'], scope: RestoreScope = {}): Promise<Holding[]> {
  return (await itemsIn(table, scope)).flatMap(([target, { ledger }]) =>
    debtsOf(ledger, scope).map((debt) => ({ target, sentence: `${describe(debt)}${keptByOthers(debt, scope)}` })),
  );
}

async function itemsIn(table: World['table'], { targets }: RestoreScope): Promise<[string, StoredLedger][]> {
  return [...(await readLedgerItems(table))].filter(([key]) => targets?.includes(key) ?? true);
}

/** Each debt is tried once, and one that cannot be settled does not stand in the way of the other loans. */
async function restoreTarget(world: World, seen: StoredLedger, restoration: Restoration): Promise<RestoreResponse> {
  const target = targetKey(seen.ledger.target);
  const restored: Holding[] = [];
  const obstacles = new Map<string, string>();
  let item = seen;
  while (world.deadline - world.now() > RESERVE_MS + POLL_MS) {
    const debt = debtsOf(item.ledger, restoration).find((each) => !obstacles.has(nameOf(each)));
    const action = underWay(item.ledger);
    if (!debt || (action && obstacles.has(nameOf(action)))) break;
    // Another group's action is waited for while someone works on it, and is never called off.
    if (action && action !== debt && !isLeased(item, world.now())) break;
    const turn = { ...world, deadline: Math.min(world.deadline, world.now() + TURN_MS) };
    const stopped = await settle(turn, item, debt, restoration);
    const finished = stopped?.action?.finished;
    if (!stopped) await world.sleep(POLL_MS);
    else if (!finished) obstacles.set(nameOf(debt), stopped.error ?? 'It has not ended yet.');
    else if ('kind' in debt && finished.outcome === 'refused') obstacles.set(nameOf(debt), finished.sentence);
    else restored.push({ target, sentence: `${describe(debt)} ${finished.sentence}` });
    item = await readLedgerItem(world.table, item.ledger.target);
  }
  const held = debtsOf(item.ledger, restoration).map((debt) => {
    const obstacle = obstacles.get(nameOf(debt)) ?? whyBusy(item.ledger, restoration);
    return { target, sentence: `${describe(debt)} ${obstacle}` };
  });
  return { restored, held };
}

/** Undefined while someone else has the lease. */
async function settle(
  world: World,
  item: StoredLedger,
  debt: Debt,
  restoration: Restoration,
): Promise<Stopped | undefined> {
  if (isLeased(item, world.now())) return undefined;
  try {
    if ('plan' in debt) return await resume(world, item, true);
    const [borrower = { cluster: '', group: '' }] = debt.borrowers.filter((each) => isIn(restoration, each));
    const ownClaimOnly = isNarrowed(restoration);
    const what = ownClaimOnly ? `What is held for ${borrower.group}` : 'Everything that is held';
    const why = { reason: 'restore', sentence: `${what} is being put back.` };
    const order = returnOf(item.ledger, debt, borrower, why, restoration.requestedBy);
    const forced = { leaveStandby: restoration.leaveStandby ?? false, ownClaimOnly };
    const running = await start(world, item, { ...order, forced });
    return await running.carryOn();
  } catch (error) {
    return error instanceof Refusal && error.reason === 'target-busy' ? undefined : { error: messageOf(error) };
  }
}

/** The action comes first, since no loan can go back while one is under way. */
function debtsOf(ledger: Ledger, scope: RestoreScope): Debt[] {
  const action = underWay(ledger);
  return [
    ...(action && isIn(scope, action) ? [action] : []),
    ...ledger.loans.filter(({ borrowers }) => !isNarrowed(scope) || borrowers.some((each) => isIn(scope, each))),
  ];
}

function isNarrowed({ cluster, group }: RestoreScope): boolean {
  return cluster !== undefined || group !== undefined;
}

function isIn(scope: RestoreScope, { cluster, group }: Borrower): boolean {
  return (scope.cluster ?? cluster) === cluster && (scope.group ?? group) === group;
}

function whyBusy(ledger: Ledger, scope: RestoreScope): string {
  const action = underWay(ledger);
  if (!action || isIn(scope, action)) return 'Another invocation is still at work on the target.';
  return `An action for ${action.group} is under way on the same target: ${describePlan(action.plan)}. Try again when it has ended.`;
}

function keptByOthers(debt: Debt, scope: RestoreScope): string {
  const others = 'plan' in debt ? [] : debt.borrowers.filter((each) => !isIn(scope, each)).map(({ group }) => group);
  return others.length > 0 ? ` What was lent to ${listed(others, 3)} stays.` : '';
}

function nameOf(debt: Debt): string {
  return 'plan' in debt ? debt.id : debt.kind;
}

function describe(debt: Debt): string {
  if (!('plan' in debt)) return `Lent: ${describeLoan(debt)}.`;
  const hold = debt.heldSince === undefined ? '' : ', with the target held at zero';
  return `Under way for ${debt.group}: ${describePlan(debt.plan)}${hold}.`;
}
