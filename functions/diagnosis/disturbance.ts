// Times when a group's figures are the mark of something other than its own health.

import type { Ledger } from '../model/ledger';
import type { GroupFacts } from './history';
import { type GroupSample, isRebalancing } from './row';

/** From the first step of an action on the group's target until its tasks have run for the settling time. */
export function underOurAction(
  { sample, rule, timing }: GroupSample,
  ledger: Ledger | undefined,
  deployment: GroupFacts['deployment'],
): boolean {
  const { settleMs, stopMs, startMs, holdMs } = rule.timeouts;
  return (ledger?.actions ?? []).some(({ startedAt, finished }) => {
    // A remediator that has died must not blind us for good.
    if (!finished) return sample.now < startedAt + stopMs + startMs + holdMs;
    if (finished.outcome === 'refused') return false;
    // An action is done when the target takes the change. The tasks follow, or else the wait for them ends.
    const follows = deployment && deployment.since < finished.at + settleMs;
    return sample.now < finished.at + (follows ? startMs : 0) + settleMs + timing.commitInterval;
  });
}

/** The replacement of tasks that is under way or settling: anyone's deployment, or a resize of ours. */
export function deploymentOf(
  { sample, rule, past, service, group }: GroupSample,
  ledger: Ledger | undefined,
): GroupFacts['deployment'] {
  const { settleMs, startMs } = rule.timeouts;
  const last = past?.deployment;
  // It may have run until just before this sample, however long ago the one before was.
  const known = last && (sample.now - last.seenAt < settleMs || last.seenAt === past?.readAt) ? last : undefined;
  // New tasks can run for a while before they join.
  const joining = isRebalancing(group) || (past !== undefined && past.members.length !== group.members.length);
  const resizing =
    (joining || service?.running !== service?.desired) &&
    ledger?.actions.some(({ startedAt, plan }) => 'tasks' in plan && sample.now - startedAt < startMs);
  return service?.deploying || resizing ? { since: known?.since ?? sample.now, seenAt: sample.now } : known;
}

/** A deployment excuses a group for one window. One that never ends, as when new tasks crash, is itself the trouble. */
export function excusedByDeployment(subject: GroupSample, deployment: GroupFacts['deployment']): boolean {
  const { sample, timing } = subject;
  return deployment !== undefined && sample.now - deployment.since < timing.window && !sinkingUnheard(subject);
}

/** Behind for over a window, further than ever, and nobody has been told: the next deployment is no new excuse. */
function sinkingUnheard({ sample, timing, past, inIncident }: GroupSample): boolean {
  if (inIncident || !past) return false;
  const spell = past.points.slice(past.points.findLastIndex((point) => !point.troubled) + 1);
  const [first, last] = [spell[0], spell.at(-1)];
  if (!first || !last || sample.now - first.time <= timing.window) return false;
  return last.lag > first.lag && spell.every((point) => point.lag <= last.lag);
}
