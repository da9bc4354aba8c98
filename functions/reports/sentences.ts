// How plans, actions, overrides and gaps are put into words, alike in pages, the report and the terminal.

import { definitionOf } from '../actions';
import type { Diagnosis } from '../model/config';
import type { ActionRecord, Override, Pause } from '../model/ledger';
import type { Plan } from '../model/plan';
import type { OffsetRange, Service } from '../model/snapshot';
import type { Ending, Gap, GroupStatus } from '../model/status';
import type { Silence } from '../store/controls';
import { clock, duration, moment, plural } from '../wording/figures';
import { listed } from '../wording/lists';

export const HEADLINES: Readonly<Record<Diagnosis, string>> = {
  healthy: 'keeping up',
  'catching-up': 'catching up',
  rewound: 'rewound, and catching up',
  inactive: 'never seen consuming',
  overloaded: 'overloaded',
  behind: 'behind, and not catching up',
  'partition-limit': 'too slow, and out of partitions',
  'hot-partition': 'behind on a hot partition',
  slowed: 'consumers have slowed',
  'stuck-partition': 'stuck on a record',
  'stuck-member': 'a member is stuck',
  stalled: 'stalled',
  'rebalance-loop': 'in a rebalance loop',
  'crash-loop': 'crashing on a record',
  'not-committing': 'not committing',
  'no-consumers': 'nobody is consuming',
  'open-transaction': 'held up by an open transaction',
  'retention-risk': 'retention is about to take unread records',
  'data-loss': 'retention has taken unread records',
  'offsets-lost': 'its offsets have vanished',
  unknown: 'cannot be read',
};

export const ENDINGS: Readonly<Record<Ending, string>> = {
  drained: 'drained',
  skipped: 'records were skipped',
  lost: 'records were lost',
  closed: 'closed by hand',
};

/** What the skips among `actions` dropped. One that failed part way counts: its offsets may have moved. */
export function droppedBy(actions: readonly ActionRecord[]): OffsetRange[] {
  const undone = new Set(
    actions.flatMap(({ plan, finished }) =>
      plan.type === 'undo' && finished?.outcome === 'done' ? [plan.action] : [],
    ),
  );
  return actions
    .filter(({ id, plan }) => plan.type === 'skip' && !undone.has(id))
    .filter(({ finished }) => finished?.outcome === 'done' || finished?.outcome === 'failed')
    .flatMap(({ ranges }) => ranges ?? []);
}

/** An age that reaches back past our history is marked as an estimate. */
export function describeAge({ timeLagSeconds, timeLagEstimated }: GroupStatus): string | undefined {
  return timeLagSeconds === null ? undefined : `${timeLagEstimated ? 'about ' : ''}${duration(timeLagSeconds)}`;
}

export function describeService(service: Service): string {
  const { desired, running, deploying, failedDeployment, selfScaling, autoscaler, lastExit } = service;
  if (selfScaling) return desired > 0 ? `a minimum of ${plural(desired, 'poller')}` : 'mapping disabled';
  const rollout = failedDeployment ? `, deployment ${failedDeployment} FAILED` : deploying ? ', deploying' : '';
  const exit = lastExit ? `, pod ${lastExit.pod} exited at ${clock(lastExit.at)} (${lastExit.reason})` : '';
  return `${running} of ${plural(desired, 'task')} running${autoscaler ? ` under ${autoscaler}` : ''}${rollout}${exit}`;
}

/** As an order: "scale from 4 to 12 tasks". */
export function describePlan(plan: Plan): string {
  if (plan.type === 'undo') return `undo skip ${plan.action}`;
  if (plan.type !== 'return') return definitionOf(plan.type).describe(plan);
  if (plan.loan === 'standby') return 'stop the standby';
  if (plan.loan !== 'tasks') return `end the ${plan.loan}`;
  return plan.tasks === undefined ? 'give the tasks back' : `go back to ${plural(plan.tasks, 'task')}`;
}

export const OUTCOMES = { done: 'done', refused: 'refused', 'rolled-back': 'rolled back', failed: 'FAILED' } as const;

/** "scale from 4 to 12 tasks: done". */
export function describeAction({ plan, finished }: ActionRecord): string {
  return `${describePlan(plan)}: ${finished ? OUTCOMES[finished.outcome] : 'under way'}`;
}

export function describeOverride(override: Override): string {
  switch (override.kind) {
    case 'tasks':
      return `${plural(override.ours, 'task')} in place of ${override.original}`;
    case 'standby':
      return `standby group ${override.group} on ${plural(override.ours, 'task')}, with ${plural(override.remaining, 'record')} left to read`;
    default:
      return `${override.kind}, with ${override.parameter} set to "${override.ours}" in place of "${override.original}"`;
  }
}

export function describePause({ cluster, group, until, reason, by }: Pause): string {
  const scope =
    cluster === undefined ? 'everything' : group === undefined ? `cluster ${cluster}` : `${cluster}/${group}`;
  return `${scope}, until ${moment(until)}, by ${by}: ${reason}`;
}

export function describeSilence(silence: Silence): string {
  return `${describePause(silence)}${silence.dataAtRisk ? ' (data at risk too)' : ''}`;
}

export function describeGap({ what, error, count: total, examples }: Gap): string {
  return `${plural(total, what)} could not be read: ${error} (${listed(examples, 3, total)})`;
}
