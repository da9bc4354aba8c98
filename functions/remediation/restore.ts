// Reverts every stop and override, now: for a deploy that takes its permissions away, or for an operator. It works from
// the ledgers alone, so it needs no rule and no broker.

import { type ActionRecord, type Ledger, type Override, type Requester, underWay } from '../model/ledger';
import type { RestoreResponse, Unreverted } from '../model/payloads';
import type { Reason } from '../model/reasons';
import { isRefusal, messageOf } from '../model/refusal';
import { describeOverride, describePlan } from '../reports/sentences';
import { readLedgerItem, readLedgerItems, type StoredLedger } from '../store/ledgers';
import { targetKey } from '../targets';
import { listed } from '../wording/lists';
import type { Dependencies } from './dependencies';
import { revertOf } from './orphaned-overrides';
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

type Outstanding = ActionRecord | Override;

export async function restore(deps: Dependencies, restoration: Restoration): Promise<RestoreResponse> {
  const items = await itemsIn(deps.table, restoration);
  const results = await Promise.all(items.map(([, item]) => restoreTarget(deps, item, restoration)));
  return { restored: results.flatMap(({ restored }) => restored), held: results.flatMap(({ held }) => held) };
}

/** All that `restore` would put back. */
export async function unreverted(table: Dependencies['table'], scope: RestoreScope = {}): Promise<Unreverted[]> {
  return (await itemsIn(table, scope)).flatMap(([target, { ledger }]) =>
    outstandingOf(ledger, scope).map((outstanding) => ({
      target,
      sentence: `${describe(outstanding)}${keptByOthers(outstanding, scope)}`,
    })),
  );
}

async function itemsIn(table: Dependencies['table'], { targets }: RestoreScope): Promise<[string, StoredLedger][]> {
  return [...(await readLedgerItems(table))].filter(([key]) => targets?.includes(key) ?? true);
}

/** Each action or override is tried once, and one that cannot be settled does not stand in the way of the other overrides. */
async function restoreTarget(
  deps: Dependencies,
  seen: StoredLedger,
  restoration: Restoration,
): Promise<RestoreResponse> {
  const target = targetKey(seen.ledger.target);
  const restored: Unreverted[] = [];
  const obstacles = new Map<string, string>();
  let item = seen;
  while (deps.deadline - deps.now() > RESERVE_MS + POLL_MS) {
    const outstanding = outstandingOf(item.ledger, restoration).find((each) => !obstacles.has(nameOf(each)));
    const action = underWay(item.ledger);
    if (!outstanding || (action && obstacles.has(nameOf(action)))) break;
    // Another group's action is waited for while someone works on it, and is never called off.
    if (action && action !== outstanding && !isLeased(item, deps.now())) break;
    const turn = { ...deps, deadline: Math.min(deps.deadline, deps.now() + TURN_MS) };
    const stopped = await settle(turn, item, outstanding, restoration);
    const finished = stopped?.action?.finished;
    if (!stopped) await deps.sleep(POLL_MS);
    else if (!finished) obstacles.set(nameOf(outstanding), stopped.error ?? 'It has not ended yet.');
    else if ('kind' in outstanding && finished.outcome === 'refused')
      obstacles.set(nameOf(outstanding), finished.sentence);
    else restored.push({ target, sentence: `${describe(outstanding)} ${finished.sentence}` });
    item = await readLedgerItem(deps.table, item.ledger.target);
  }
  const held = outstandingOf(item.ledger, restoration).map((outstanding) => {
    const obstacle = obstacles.get(nameOf(outstanding)) ?? whyBusy(item.ledger, restoration);
    return { target, sentence: `${describe(outstanding)} ${obstacle}` };
  });
  return { restored, held };
}

/** Undefined while someone else has the lease. */
async function settle(
  deps: Dependencies,
  item: StoredLedger,
  outstanding: Outstanding,
  restoration: Restoration,
): Promise<Stopped | undefined> {
  if (isLeased(item, deps.now())) return undefined;
  try {
    if ('plan' in outstanding) return await resume(deps, item, true);
    const [requester = { cluster: '', group: '' }] = outstanding.borrowers.filter((each) => isIn(restoration, each));
    const ownClaimOnly = isNarrowed(restoration);
    const what = ownClaimOnly ? `What is held for ${requester.group}` : 'Everything that is held';
    const why: Reason = { reason: 'restore', sentence: `${what} is being put back.` };
    const order = revertOf(item.ledger, outstanding, requester, why, restoration.requestedBy);
    const forced = { leaveStandby: restoration.leaveStandby ?? false, ownClaimOnly };
    const running = await start(deps, item, { ...order, forced });
    return await running.carryOn();
  } catch (error) {
    return isRefusal(error, 'target-busy') ? undefined : { error: messageOf(error) };
  }
}

/** The action comes first, since no override can go back while one is under way. */
function outstandingOf(ledger: Ledger, scope: RestoreScope): Outstanding[] {
  const action = underWay(ledger);
  return [
    ...(action && isIn(scope, action) ? [action] : []),
    ...ledger.loans.filter(({ borrowers }) => !isNarrowed(scope) || borrowers.some((each) => isIn(scope, each))),
  ];
}

function isNarrowed({ cluster, group }: RestoreScope): boolean {
  return cluster !== undefined || group !== undefined;
}

function isIn(scope: RestoreScope, { cluster, group }: Requester): boolean {
  return (scope.cluster ?? cluster) === cluster && (scope.group ?? group) === group;
}

function whyBusy(ledger: Ledger, scope: RestoreScope): string {
  const action = underWay(ledger);
  if (!action || isIn(scope, action)) return 'Another invocation is still at work on the target.';
  return `An action for ${action.group} is under way on the same target: ${describePlan(action.plan)}. Try again when it has ended.`;
}

function keptByOthers(outstanding: Outstanding, scope: RestoreScope): string {
  const others =
    'plan' in outstanding ? [] : outstanding.borrowers.filter((each) => !isIn(scope, each)).map(({ group }) => group);
  return others.length > 0 ? ` The override for ${listed(others, 3)} stays.` : '';
}

function nameOf(outstanding: Outstanding): string {
  return 'plan' in outstanding ? outstanding.id : outstanding.kind;
}

function describe(outstanding: Outstanding): string {
  if (!('plan' in outstanding)) return `Override: ${describeOverride(outstanding)}.`;
  const hold = outstanding.heldSince === undefined ? '' : ', with the target held at zero';
  return `Under way for ${outstanding.group}: ${describePlan(outstanding.plan)}${hold}.`;
}
