// From the policy's decision to an action under way, or to the reason why there is none.

import type { Decision, Situation } from '../model/decision';
import { isSameGroup } from '../model/ledger';
import { enablingAction } from '../model/plan';
import { isPermanent, type Reason } from '../model/reasons';
import { Refusal, reasonFor } from '../model/refusal';
import type { GroupStatus } from '../model/status';
import { decide } from '../policy/decide';
import { recordIfNew } from '../store/journal';
import type { StoredLedger } from '../store/ledgers';
import type { Dependencies } from './dependencies';
import type { ReconcileState } from './reconcile-state';
import { type Running, start } from './runner/runner';
import { isSettling, type Order } from './runner/step';

/** Keeps what fails at once from being tried in every pass. */
const RETRY_MS = 60_000;

const SETTLING = {
  verdict: 'wait',
  reason: 'settling',
  sentence: 'Waiting to see the effect of the last action.',
} as const;

export interface Dispatched {
  readonly decision: Decision;
  readonly running?: Running;
}

/**
 * What only a fresh measurement refuses is passed over, and the policy is asked for the next action.
 * `notBeforeAlarm` holds back what the policy would start with no alarm on.
 */
export async function decideAndStart(
  deps: Dependencies,
  state: ReconcileState,
  situation: Situation,
  requestedBy: string,
  notBeforeAlarm?: Reason,
): Promise<Dispatched> {
  const decision = decide(situation);
  const order = decision.verdict === 'act' ? orderFor(situation, decision, requestedBy) : undefined;
  if (!order) return { decision };
  if (notBeforeAlarm && !situation.alarm && order.plan.type !== 'return')
    return { decision: { ...decision, verdict: 'wait', ...notBeforeAlarm } };
  if (!order.manual && isSettling(situation.ledger, state.at)) return { decision: { ...decision, ...SETTLING } };
  try {
    return { decision, running: await startUnlessJustTried(deps, state.itemOf(order.target), order) };
  } catch (error) {
    const why = reasonFor(error);
    const action = enablingAction(order.plan.type);
    if (!action || !isPermanent(why)) return { decision: { ...decision, verdict: 'wait', ...why } };
    if (situation.request?.action) return { decision: { ...decision, verdict: 'refuse', ...why } };
    const refused = { ...situation.refused, [action]: why };
    return decideAndStart(deps, state, { ...situation, refused }, requestedBy, notBeforeAlarm);
  }
}

export function orderFor(
  { status, rule, request }: Situation,
  decision: Decision,
  requestedBy: string,
): Order | undefined {
  const { plan, reason, sentence, passedOver } = decision;
  if (!plan || !rule.target) return undefined;
  const { cluster, group } = status;
  const [why, manual] = [{ reason, sentence }, request !== undefined];
  return { cluster, group, target: rule.target, plan, why, passedOver, requestedBy, manual, status };
}

export async function startUnlessJustTried(deps: Dependencies, item: StoredLedger, order: Order): Promise<Running> {
  const last = item.ledger.actions.findLast(
    (action) => isSameGroup(action, order) && action.plan.type === order.plan.type,
  );
  const ended = last?.finished;
  if (!order.manual && ended && ended.outcome !== 'done' && deps.now() - ended.at < RETRY_MS) {
    throw new Refusal('just-tried', `It will be tried again shortly. ${ended.sentence}`);
  }
  return start(deps, item, order);
}

export async function noteDecision(
  deps: Dependencies,
  { cluster, group, incident }: Pick<GroupStatus, 'cluster' | 'group' | 'incident'>,
  decision: Decision,
  requestedBy: string,
): Promise<void> {
  const about = { id: deps.newId(), at: deps.now(), cluster, group, incident: incident?.id, requestedBy };
  await recordIfNew(deps.table, { ...about, kind: 'decision', ...decision });
}
