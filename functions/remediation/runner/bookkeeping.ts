// What starting, stepping and finishing do to a ledger's item. Pure.

import { type ActionRecord, underWay, withOverrides } from '../../model/ledger';
import { DAY } from '../../model/time';
import type { JournalEntry } from '../../store/journal';
import type { LedgerItem, Progress } from '../../store/ledgers';
import { ADMIT } from './admission';
import type { Next, Order } from './step';

/** These keep the item far below DynamoDB's 400 KB. The journal has everything. */
const KEPT_ACTIONS = 500;
const KEPT_RANGES = 5_000;

export type Start = Partial<Progress> & Pick<Progress, 'timeouts'>;

export function started(item: LedgerItem, order: Order, start: Start, id: string, now: number): LedgerItem {
  const { cluster, group, plan, requestedBy, manual, passedOver } = order;
  const incident = order.status?.incident?.id;
  const action: ActionRecord = { id, cluster, group, incident, plan, requestedBy, manual, startedAt: now };
  const entry = { ...entryFor(action, 0, now), kind: 'decision', verdict: 'act', passedOver, ...order.why } as const;
  return {
    ...item,
    ledger: { ...item.ledger, target: order.target, actions: [...recent(item.ledger.actions, now), action] },
    progress: { ...start, step: ADMIT, since: now, taken: 0 },
    unrecorded: [...item.unrecorded, entry],
  };
}

export function advanced(item: LedgerItem, next: Next, now: number): LedgerItem {
  const [action, progress] = [underWay(item.ledger), item.progress];
  if (!action || !progress) return item;
  if ('wait' in next) return { ...item, progress: { ...progress, ...next.progress } };

  const { before, after, sentence } = next;
  const taken = progress.taken + 1;
  const finished = 'outcome' in next ? { at: now, outcome: next.outcome, reason: next.reason, sentence } : undefined;
  const updated: ActionRecord = { ...action, ...next.record, failure: undefined, finished };
  const common = { ...entryFor(action, taken, now), sentence, before, after };
  const { ranges, lost } = updated;
  const entry: JournalEntry =
    'outcome' in next
      ? { ...common, kind: 'outcome', outcome: next.outcome, reason: next.reason, ranges, lost }
      : { ...common, kind: 'step', reason: progress.step, ranges: next.ranges };

  // An action that was not admitted never began, and should cost neither a cooldown nor a place in a budget.
  const kept = finished && progress.step === ADMIT ? [] : [updated];
  const actions = item.ledger.actions.flatMap((each) => (each === action ? kept : [each]));
  return {
    ledger: withOverrides({ ...item.ledger, actions }, next.loans ?? {}),
    progress:
      'to' in next ? { ...progress, steady: undefined, ...next.progress, step: next.to, since: now, taken } : undefined,
    lent: { ...item.lent, ...next.lent },
    unrecorded: [...item.unrecorded, entry],
  };
}

/** Notes why the unfinished action is getting nowhere, for the page that will say so. */
export function failing(item: LedgerItem, failure: ActionRecord['failure']): LedgerItem {
  const actions = item.ledger.actions.map((action) => (action.finished ? action : { ...action, failure }));
  return { ...item, ledger: { ...item.ledger, actions } };
}

function entryFor(
  { id, cluster, group, incident, requestedBy, plan }: ActionRecord,
  taken: number,
  at: number,
): Omit<JournalEntry, 'kind' | 'reason' | 'sentence'> {
  return { id: `${id}.${String(taken).padStart(2, '0')}`, at, cluster, group, incident, requestedBy, action: id, plan };
}

export function recent(actions: readonly ActionRecord[], now: number): ActionRecord[] {
  let ranges = 0;
  return actions
    .filter(({ startedAt, finished }) => now - startedAt < (finished?.outcome === 'refused' ? 1 : 7) * DAY)
    .slice(-KEPT_ACTIONS)
    .toReversed()
    .map((action) => {
      ranges += (action.ranges?.length ?? 0) + (action.lost?.length ?? 0);
      return ranges > KEPT_RANGES ? { ...action, ranges: undefined, lost: undefined } : action;
    })
    .toReversed();
}
