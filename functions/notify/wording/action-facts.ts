// What people should hear of a group's actions, and of what those left changed.

import { type ActionRecord, isDone, type Override, type StandbyOverride } from '../../model/ledger';
import { DAY, MINUTE } from '../../model/time';
import { describeAction } from '../../reports/sentences';
import { plural } from '../../wording/figures';
import type { Fact, GroupView, OnTarget } from '../group-view';

export const WEEK_MS = 7 * DAY;

/** How long a stop or a standby may stall once its rule, and so its timeouts, are gone. */
const UNRULED_TIMEOUT_MS = 15 * MINUTE;

/** A failure first, then the latest. */
export function actionFacts({ actions, now, rule, pagesOnly }: GroupView): Fact[] {
  const failed = ({ finished }: ActionRecord) => Number(finished?.outcome === 'failed');
  return actions
    .toSorted((a, b) => failed(b) - failed(a) || b.startedAt - a.startedAt)
    .flatMap((action): Fact[] => {
      const { id, plan, finished, manual, incident, startedAt } = action;
      if (!finished || now - finished.at >= WEEK_MS) return [];
      const headline = `${plan.type === 'return' && !plan.helped ? 'that did not help, so ' : ''}${describeAction(action)}`;
      if (finished.outcome === 'done') {
        // Copies expire unless someone puts them back, so somebody must hear of them.
        if (pagesOnly && !manual && 'into' in plan) return [{ key: `action:${id}`, urgency: 'page', headline, action }];
        // Restarts hide faults, so a repeated one is not routine.
        const restarts = plan.type === 'restart' && !manual ? restartsBy(actions, startedAt).length : 0;
        if (restarts < 2) return [{ key: `action:${id}`, urgency: 'notice', headline, action }];
        const urgency = rule?.wake === 'when-needed' ? 'notice' : 'page';
        return [{ key: `action:${id}`, urgency, headline: `restarted ${restarts} times in a week`, action }];
      }
      if (finished.reason === 'records-at-risk') return [unreadFact(action)];
      // Whoever asked by hand has had the refusal as the answer.
      if (finished.outcome === 'refused' && manual) return [];
      // An action that is retried every minute with the same result is told once.
      const key = `${incident ?? Math.floor(startedAt / DAY)}:${finished.outcome}:${plan.type}:${finished.reason}`;
      return [
        {
          key,
          urgency: finished.outcome === 'refused' && !incident ? 'notice' : 'page',
          news: 'failed',
          headline,
          action,
        },
      ];
    });
}

/** Another group's action on the same target may have cost this one records. */
export function neighbourFacts({ costly, now }: GroupView): Fact[] {
  return costly.filter(({ finished }) => finished && now - finished.at < WEEK_MS).map(unreadFact);
}

function unreadFact(action: ActionRecord): Fact {
  return {
    key: `action:${action.id}`,
    urgency: 'page',
    news: 'at-risk',
    headline: 'records may have gone unread',
    action,
  };
}

/** The restarts of the week that ends at `time`. */
export function restartsBy(actions: readonly ActionRecord[], time: number): ActionRecord[] {
  return actions.filter(
    (action) =>
      action.plan.type === 'restart' && isDone(action) && action.startedAt <= time && time - action.startedAt < WEEK_MS,
  );
}

/** What is not being put back: a stopped target, a standby that has stalled, or an override since `blockedSince`. */
export function unrevertedFacts(view: GroupView, blockedSince: number | undefined): Fact[] {
  const [override] = revertible(view);
  const overdue = override && view.revertCheck?.obstacle && blockedSince && view.now - blockedSince > holdMs(view);
  const blocked = { key: `return:${blockedSince}`, urgency: 'page', news: 'failed' } as const;
  return [
    ...stuckActions(view).map((action): Fact => {
      const what = isStopped(action, view) ? 'has not been started again' : 'may have been left changed';
      return {
        key: `action:${action.id}:stuck`,
        urgency: 'page',
        news: 'stopped',
        headline: `${action.on} ${what}`,
        action,
      };
    }),
    ...stalledStandbys(view).map(
      ({ since, progressedAt, remaining }): Fact => ({
        key: `standby:${since}:${progressedAt}`,
        urgency: 'page',
        news: 'failed',
        headline: `the standby has stalled with ${plural(remaining, 'record')} unread`,
      }),
    ),
    ...(overdue ? [{ ...blocked, headline: `${override.on} has not been put back`, override }] : []),
  ];
}

/** Starting a stopped target has no deadline, so nothing else would end such an action and tell of it. */
export function stuckActions(view: GroupView): OnTarget<ActionRecord>[] {
  return view.actions.filter(({ finished, failure, heldSince, startedAt }) => {
    const since = heldSince ?? (failure && startedAt);
    return !finished && since !== undefined && (failure?.starting || view.now - since > holdMs(view));
  });
}

/** Its count goes back first, so a service can be running again while its Auto Scaling is still suspended. */
export function isStopped({ heldSince }: ActionRecord, { status }: GroupView): boolean {
  return heldSince !== undefined && !(status?.service?.desired && status.time > heldSince);
}

/** A standby that is still reading is not due. */
export function revertible({ overrides }: GroupView): OnTarget<Override>[] {
  return overrides.filter((override) => override.kind !== 'standby' || override.remaining === 0n);
}

export function stalledStandbys({ overrides, rule, now }: GroupView): StandbyOverride[] {
  const timeoutMs = rule ? Math.max(rule.windowMs, rule.timeouts.startMs) : UNRULED_TIMEOUT_MS;
  return overrides
    .filter((override) => override.kind === 'standby')
    .filter(({ remaining, progressedAt }) => remaining > 0n && now - progressedAt > timeoutMs);
}

function holdMs({ rule }: GroupView): number {
  return rule?.timeouts.holdMs ?? UNRULED_TIMEOUT_MS;
}
