// What `replay --json` and `watch --json` print for each sample.

import { definitionOf } from '../../../functions/actions';
import type { Plan } from '../../../functions/model/plan';
import type { GroupStatus } from '../../../functions/model/status';
import type { DryRunStep } from '../../../functions/remediation/dry-run';

export function answerTo({ status, decisions, resized, messages }: DryRunStep): object {
  const woken = new Set(messages.filter(({ page }) => page.urgency === 'page').flatMap(({ groups }) => groups));
  const groups = status.groups.map((group): [string, object] => {
    const decision = decisions.get(group.group);
    const { verdict, reason, sentence, plan } = decision ?? {};
    const answer = {
      ...figuresOf(group),
      page: woken.has(group.group),
      decision: { verdict, reason, sentence },
      action: verdict === 'act' && plan ? actionOf(plan, resized.get(group.group)) : undefined,
      wouldDo: verdict === 'propose' && plan ? actionOf(plan, 'tasks' in plan ? plan.tasks : undefined) : undefined,
    };
    return [group.group, answer];
  });
  return {
    time: new Date(status.time).toISOString(),
    cluster: status.cluster,
    clusterAlarm: status.alarm,
    gaps: status.gaps,
    groups: Object.fromEntries(groups),
    messages: messages.map(({ page, channel }) => ({ ...page, channel })),
  };
}

function figuresOf(group: GroupStatus): object {
  const { diagnosis, cause, summary, severity, lag, waiting, growth, timeLagSeconds, timeLagEstimated } = group;
  const { secondsToDrain, secondsToLoss, input, output, incident, habits = [] } = group;
  return {
    ...{ diagnosis, cause, summary, alarm: severity > 0, severity, lag, waiting, growth },
    ...{ timeLagSeconds, timeLagEstimated, secondsToDrain, secondsToLoss, input, output, habits },
    incident: incident && { id: incident.id, ending: incident.closed?.ending },
  };
}

/** A revert of tasks is a `scale` too, and is no action at all where the count stays as it is. */
function actionOf(plan: Plan, tasks: number | undefined): object | undefined {
  if (plan.type === 'return' && plan.loan !== 'tasks') return { type: 'return', loan: plan.loan };
  if (plan.type === 'return' || plan.type === 'undo') return tasks === undefined ? undefined : { type: 'scale', tasks };
  const keys = ['type', ...(definitionOf(plan.type).printed ?? [])];
  return Object.fromEntries(keys.map((key) => [key, Reflect.get(plan, key)]));
}
