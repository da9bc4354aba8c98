// Whether an incident needs a person. With `wake: when-needed`, everything else about it is a notice.

import type { Diagnosis, Rule } from '../model/config';
import type { ReasonCode } from '../model/reasons';
import { causeOf, type GroupStatus, type Incident } from '../model/status';
import { HEADLINES } from '../reports/sentences';
import { duration } from '../wording/figures';
import type { Fact, GroupView } from './group-view';

/** Of `maxTimeLag`. A burst that nothing can be done about is often over before anyone could log in. */
const WORTH_WAKING = 0.75;
/** A slowdown is a fault, but a slight one may only be a heavier batch. */
const SLOWED_WORTH_WAKING = 0.2;
/** Of `maxTimeLag`: what an action has had in hand for this long is getting too late. */
const TOO_LATE = 1.2;
/** A stall of a group that commits seldom is late by the time it is found, and a restart takes minutes. */
const TOO_LATE_FOR_A_RESTART = 1.8;

/** These may end by themselves, when input falls. */
const PASSING: readonly Diagnosis[] = ['overloaded', 'behind', 'partition-limit', 'hot-partition'];
export const QUIET: readonly Diagnosis[] = ['healthy', 'catching-up', 'rewound', 'inactive', 'unknown'];

export function isBacklog(cause: Diagnosis): boolean {
  return PASSING.includes(cause) || QUIET.includes(cause);
}

/** Waits that no action will end. */
const UNATTENDED: readonly ReasonCode[] = [
  'paused',
  'held-by-schedule',
  'no-commit-history',
  'partial-data',
  'target-unreadable',
];

/** A backlog wakes someone once, and so does a fault, which is news to someone who was woken for a backlog. */
export function personNeeded(
  view: GroupView,
  status: GroupStatus,
  rule: Rule,
  { id, beganAt }: Incident,
  told: ReadonlyMap<string, number>,
): Fact[] {
  const cause = causeOf(status);
  // If more tasks did not help, the limit is elsewhere.
  const useless = view.actions.some(({ plan, startedAt }) => startedAt >= beganAt && 'helped' in plan && !plan.helped);
  const standstill = !isBacklog(cause) && cause !== 'slowed';
  const slowed = cause === 'slowed' || (useless && PASSING.includes(cause));
  const fault = standstill || slowed;
  const [key, faultKey] = [`${id}:needed:${fault ? 'fault' : 'backlog'}`, `${id}:needed:fault`];
  if (told.has(faultKey)) return [];
  const lateMs = (status.lateSeconds ?? status.timeLagSeconds ?? 0) * 1000;
  const page = (why: string): Fact[] => [{ key, urgency: 'page', headline: `${HEADLINES[status.diagnosis]}${why}` }];
  const overCeiling = rule.ceiling !== undefined && (status.lag ?? 0n) > rule.ceiling.lag;
  const worthMs = (slowed ? SLOWED_WORTH_WAKING : WORTH_WAKING) * rule.maxTimeLagMs;
  const pressing = standstill || overCeiling || (!QUIET.includes(cause) && lateMs > worthMs);
  const lastResort =
    useless && Object.entries(rule.actions).every(([type, on]) => !on || type === 'scale' || type === 'restart');
  if (pressing && (lastResort || (!status.carriedOver && !isInHand(rule, view, beganAt)))) return page('');
  const nearlyOver = (status.secondsToDrain ?? Number.POSITIVE_INFINITY) * 1000 < (1 - WORTH_WAKING) * rule.windowMs;
  const { decision, actions, now } = view;
  const acting =
    decision?.verdict === 'act' || actions.some(({ startedAt }) => now - startedAt < rule.timeouts.startMs);
  const limitMs = (standstill && acting ? TOO_LATE_FOR_A_RESTART : TOO_LATE) * rule.maxTimeLagMs;
  return lateMs > limitMs && !nearlyOver ? page(`, ${duration(lateMs / 1000)} late`) : [];
}

/** Whether an action is under way, about to be, or showing its effect. A run with no decision has just started one. */
function isInHand({ mode }: Rule, { decision, actions }: GroupView, beganAt: number): boolean {
  if (mode === 'observe') return false;
  if (!decision || decision.verdict === 'act') return true;
  if (decision.reason === 'draining') return actions.some(({ startedAt }) => startedAt >= beganAt);
  return decision.verdict === 'wait' && !UNATTENDED.includes(decision.reason);
}

/** In a group's memory while an incident has been told of in notices alone. */
export function unpagedKey(incident: string): string {
  return `${incident}:unpaged`;
}
