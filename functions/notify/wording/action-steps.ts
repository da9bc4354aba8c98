// What a page asks a person to do about an action: approve it, or clear up after it.

import { definitionOf, MOVING_OFFSETS } from '../../actions';
import { longestStopMs } from '../../diagnosis/offset-reset';
import type { Rule } from '../../model/config';
import type { Plan } from '../../model/plan';
import { hasTrait } from '../../model/reasons';
import type { GroupStatus } from '../../model/status';
import { describePlan } from '../../reports/sentences';
import { targetKey } from '../../targets';
import { clock, duration } from '../../wording/figures';
import type { GroupView, Notification } from '../group-view';
import type { PageStep } from '../page';
import { isStopped, stalledStandbys, stuckActions } from './action-facts';
import type { Commands } from './commands';

export function repairSteps(notification: Notification, view: GroupView, commands: Commands): PageStep[] {
  const failed = notification.actions.filter(({ finished }) => finished?.outcome === 'failed');
  const unread = failed.filter(({ finished }) => finished?.reason === 'records-at-risk');
  const stuck = stuckActions(view);
  const obstacle = notification.overdue ? view.revertCheck?.obstacle : undefined;
  const steps: PageStep[] = [];
  if (unread.length > 0) {
    const text = `Check whether those records were processed, and produce again any that were not. Kafka may still have them, so do it soon.`;
    steps.push({ text });
  }
  if (failed.length > unread.length) {
    const text = 'An action failed and may have left the service changed. See each step that it took:';
    steps.push({ text, command: commands.history() });
  }
  // A restore does not look at Kafka, so it would rebalance the group past the very partition that the wait is for.
  const risky = (view.status?.unanchored ?? 0) > 0 || (obstacle !== undefined && hasTrait(obstacle, 'no-commit'));
  if (stuck.length > 0 || (!risky && (failed.length > unread.length || obstacle))) {
    const what = stuck.length > 0 || !obstacle ? 'Put' : 'If the group no longer needs it, put';
    const text = `${what} back what Lagwarden still holds for this group, under your own credentials:`;
    steps.push({ text, command: commands.restore() });
  } else if (obstacle) {
    steps.push({ text: 'Give that partition a commit. Until then, do not resize the target by hand or with restore.' });
  }
  for (const action of stuck.filter(({ heldSince }) => heldSince !== undefined)) {
    const what = isStopped(action, view)
      ? `start ${action.on}`
      : `put back the Auto Scaling of ${action.on}, which runs again,`;
    const text = `If that fails too, ${what} by hand. Its settings from before the stop are in the history:`;
    steps.push({ text, command: commands.history() });
  }
  for (const { group, progressedAt } of stalledStandbys(view)) {
    const text = `Read the logs of standby group ${group}, which has committed nothing since ${clock(progressedAt)}. Keep it running: nobody else will read its range.`;
    steps.push({ text });
  }
  return steps;
}

/** The command carries out this plan and no more, so the text says all that the plan costs. */
export function approvalStep(plan: Plan, status: GroupStatus, rule: Rule, commands: Commands): PageStep {
  const shown = plan.type === 'skip' ? { ...plan, before: wholeSeconds(status.time - plan.keepSeconds * 1000) } : plan;
  const command = commands.approve(shown, status.incident?.id);
  return { text: `Approve the plan to ${describePlan(plan)}${costOf(shown, status, rule)}:`, command };
}

function costOf(plan: Plan, status: GroupStatus, rule: Rule): string {
  if (plan.type === 'return' || plan.type === 'undo') return '';
  const name = rule.target ? targetKey(rule.target) : 'the target';
  const stop = `. It stops ${name} for up to ${duration(longestStopMs(rule.timeouts) / 1000)}`;
  return `${MOVING_OFFSETS.includes(plan.type) ? stop : ''}${definitionOf(plan.type).cost?.(plan, status, rule) ?? ''}`;
}

function wholeSeconds(epochMs: number): number {
  return Math.floor(epochMs / 1000) * 1000;
}
