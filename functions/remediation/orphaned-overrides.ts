// The loans that the policy will never be asked about, because their group or their rule is not what it was.

import type { Reason, ReturnCheck } from '../model/decision';
import { type Borrower, type Ledger, type Loan, rightFor } from '../model/ledger';
import { isGone } from '../policy/guards';
import type { Outlook } from './reconcile-state';
import { runsOn } from './runner/permission';
import type { Order, PlanOf } from './runner/step';

export function returnsDue(outlook: Outlook, ledger: Ledger): Order<PlanOf<'return'>>[] {
  return ledger.loans.flatMap((loan) =>
    loan.borrowers.flatMap((borrower) => {
      const why = whyDue(outlook, ledger, loan, borrower);
      return why ? [{ ...returnOf(ledger, loan, borrower, why), status: outlook.statusOf(borrower) }] : [];
    }),
  );
}

/** Borrowers that have no status, in a cluster that is not seen in full: whether they are gone cannot be told. */
export function unwatched(outlook: Outlook, { loans }: Ledger): ReturnCheck[] {
  const obstacle = { reason: 'stale-data', sentence: 'The sampler has not reported on the group.' };
  return loans
    .flatMap((loan) => (loan.kind === 'standby' ? [] : loan.borrowers))
    .filter((borrower) => !outlook.statusOf(borrower) && !outlook.seesAllOf(borrower.cluster))
    .map(({ cluster, group }) => ({ cluster, group, obstacle }));
}

export function returnOf(
  { target }: Ledger,
  loan: Loan,
  { cluster, group }: Borrower,
  why: Reason,
  requestedBy = 'schedule',
): Order<PlanOf<'return'>> {
  const tasks = loan.kind === 'tasks' ? loan.original : undefined;
  const plan = { type: 'return', loan: loan.kind, tasks, helped: true } as const;
  return { cluster, group, target, plan, why, requestedBy, manual: false };
}

function whyDue(outlook: Outlook, ledger: Ledger, loan: Loan, borrower: Borrower): Reason | undefined {
  if (loan.kind === 'standby') {
    return loan.remaining === 0n
      ? { reason: 'range-read', sentence: 'The standby has committed the whole range.' }
      : undefined;
  }
  const rule = outlook.ruleOf(borrower);
  const right = rightFor(loan.kind);
  if (!rule || !runsOn(rule, ledger) || rule.mode === 'observe' || !(right && rule.actions[right])) {
    return { reason: 'rule-changed', sentence: `No rule allows ${borrower.group} this loan any longer.` };
  }
  const status = outlook.statusOf(borrower);
  if ((!status || isGone(status)) && outlook.seesAllOf(borrower.cluster)) {
    return { reason: 'group-gone', sentence: `The group ${borrower.group} is gone.` };
  }
  return undefined;
}
