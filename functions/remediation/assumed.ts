// In a dry run a plan counts as carried out at once. The ledger gets the same effects that the real steps write.

import { definitionOf } from '../actions';
import type { Done } from '../actions/definition';
import { scaledDown, withoutClaim } from '../actions/revert';
import type { Decision, Situation } from '../model/decision';
import { type ActionRecord, type Ledger, type Override, overrideOf, withOverrides } from '../model/ledger';
import { backlogOf, unread } from '../model/offsets';
import type { PlanOf } from '../model/plan';
import { reasonFor } from '../model/refusal';
import type { OffsetRange, Snapshot } from '../model/snapshot';
import { decide } from '../policy/decide';
import { recent } from './runner/bookkeeping';

/** `ledger` is there if the decision was to act, and `tasks` if that changed the target's count. */
export function carryOut(
  situation: Situation,
  snapshot: Snapshot,
): { decision: Decision; ledger?: Ledger; tasks?: number } {
  const { now, status, target, ledger, rule } = situation;
  const decision = decide(situation);
  const { plan } = decision;
  if (decision.verdict !== 'act' || !plan || !ledger || plan.type === 'undo') return { decision };
  let ranges: OffsetRange[] | undefined;
  try {
    ranges = 'topics' in plan ? backlogOf(snapshot, snapshot.groups.get(status.group), plan.topics) : undefined;
  } catch (error) {
    return { decision: { ...decision, verdict: 'wait', ...reasonFor(error) } };
  }
  const { cluster, group, incident } = status;
  const reason = decision.reason === 'count-changed' ? 'yielded' : 'assumed';
  const record: ActionRecord = {
    id: `${incident?.id ?? 'return'}-${ledger.actions.length + 1}`,
    ...{ cluster, group, incident: incident?.id, plan, requestedBy: 'dry run', manual: false, startedAt: now, ranges },
    finished: { at: now, outcome: 'done', reason, sentence: 'A dry run counts it as done.' },
  };
  const done = { by: record, at: now, ledger, ranges: ranges ?? [] };
  const left =
    plan.type === 'return'
      ? reverted(plan, done)
      : definitionOf(plan.type).effect?.(plan, done, rule.actions[plan.type] as never);
  const ended = reason === 'yielded' || left?.borrowers.length === 0;
  const after = withOverrides(ledger, left ? { [left.kind]: ended ? undefined : left } : {});
  // Lowering a minimum leaves alone a count that Auto Scaling has raised above it.
  const moves =
    plan.type !== 'return' || (reason !== 'yielded' && target?.desired === overrideOf(ledger, 'tasks')?.ours);
  const tasks = left?.kind === 'tasks' && moves && left.ours !== target?.desired ? left.ours : undefined;
  return { decision, ledger: { ...after, actions: [...recent(ledger.actions, now), record] }, tasks };
}

function reverted({ loan: kind, tasks }: PlanOf<'return'>, { ledger, by }: Done): Override | undefined {
  const override = overrideOf(ledger, kind);
  return override?.kind === 'tasks' ? scaledDown(override, by, tasks) : override && withoutClaim(override, by);
}

/** A standby that the trace does not show is taken to have done its work. */
export function withStandbyProgress(ledger: Ledger, { groups }: Snapshot): Ledger {
  const override = overrideOf(ledger, 'standby');
  if (!override) return ledger;
  const remaining = groups.has(override.group) ? unread(override.ranges, groups.get(override.group)) : 0n;
  return withOverrides(ledger, { standby: remaining > 0n ? { ...override, remaining } : undefined });
}
