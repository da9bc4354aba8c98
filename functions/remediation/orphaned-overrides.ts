// The overrides that the policy will never be asked about, because their group or their rule is not what it was.

import type { RevertCheck } from '../model/decision';
import type { Ledger, Override, Requester } from '../model/ledger';
import { enablingAction, type PlanOf } from '../model/plan';
import type { Reason } from '../model/reasons';
import { isGone } from '../policy/guards';
import type { ReconcileState } from './reconcile-state';
import { runsOn } from './runner/permission';
import type { Order } from './runner/step';

export function revertsDue(state: ReconcileState, ledger: Ledger): Order<PlanOf<'return'>>[] {
  return ledger.loans.flatMap((override) =>
    override.borrowers.flatMap((requester) => {
      const why = whyDue(state, ledger, override, requester);
      return why ? [{ ...revertOf(ledger, override, requester, why), status: state.statusOf(requester) }] : [];
    }),
  );
}

/** Requesters that have no status, in a cluster that is not seen in full: whether they are gone cannot be told. */
export function unwatched(state: ReconcileState, { loans }: Ledger): RevertCheck[] {
  const obstacle: Reason = { reason: 'stale-data', sentence: 'The sampler has not reported on the group.' };
  return loans
    .flatMap((override) => (override.kind === 'standby' ? [] : override.borrowers))
    .filter((requester) => !state.statusOf(requester) && !state.seesAllOf(requester.cluster))
    .map(({ cluster, group }) => ({ cluster, group, obstacle }));
}

export function revertOf(
  { target }: Ledger,
  override: Override,
  { cluster, group }: Requester,
  why: Reason,
  requestedBy = 'schedule',
): Order<PlanOf<'return'>> {
  const tasks = override.kind === 'tasks' ? override.original : undefined;
  const plan = { type: 'return', loan: override.kind, tasks, helped: true } as const;
  return { cluster, group, target, plan, why, requestedBy, manual: false };
}

function whyDue(state: ReconcileState, ledger: Ledger, override: Override, requester: Requester): Reason | undefined {
  if (override.kind === 'standby') {
    return override.remaining === 0n
      ? { reason: 'range-read', sentence: 'The standby has committed the whole range.' }
      : undefined;
  }
  const rule = state.ruleOf(requester);
  const action = enablingAction(override.kind);
  if (!rule || !runsOn(rule, ledger) || rule.mode === 'observe' || !(action && rule.actions[action])) {
    return { reason: 'rule-changed', sentence: `No rule allows ${requester.group} this override any longer.` };
  }
  const status = state.statusOf(requester);
  if ((!status || isGone(status)) && state.seesAllOf(requester.cluster)) {
    return { reason: 'group-gone', sentence: `The group ${requester.group} is gone.` };
  }
  return undefined;
}
