// The policy: the gentlest enabled action that fits the diagnosis, then a check of its effect, then the next.

import { definitionOf, needsOf } from '../actions';
import { isAskedByHand, triedInIncident } from '../actions/tried';
import type { ActionType, SettingsOf } from '../model/config';
import { type Decision, lacking, type Option, type PassedOver, type Situation } from '../model/decision';
import { isDone } from '../model/ledger';
import { type Plan, topicsIn } from '../model/plan';
import { hasTrait, isPermanent, type Reason } from '../model/reasons';
import { causeOf } from '../model/status';
import * as guards from './guards';
import { fitting, isAllowed, rowFor } from './playbook';
import { dueRevert, externalChange } from './reverts';

export function decide(situation: Situation): Decision {
  const { status, rule, request } = situation;
  if (request?.action) return decideRequest(situation, request.action);

  // An override is reverted without an alarm, a budget or a cooldown, and in spite of a pause.
  const changed = externalChange(situation);
  const override = changed ?? dueRevert(situation);
  if (override?.plan) {
    // Nothing can be put back on a target that has been deleted, so the override is only written off.
    const obstacle =
      override.reason === 'target-missing'
        ? undefined
        : (guards.unsafe(situation) ??
          (changed ? undefined : (guards.unsettled(situation) ?? revertBlocked(situation, override))));
    if (obstacle) return verdict('wait', { ...obstacle, plan: override.plan });
    return verdict(request && !request.execute ? 'propose' : 'act', override);
  }
  if (override?.reason === 'tasks-starting') return verdict('wait', override);

  const open = status.incident !== undefined && !status.incident.closed;
  const early = isEarly(situation) ? choose(situation, ['scale']) : undefined;
  if (early && (early.plan || !open)) return early;
  const actions = fitting(rule, status);
  if (!open && !(request && actions.length > 0)) {
    return verdict('none', override ?? { reason: 'no-incident', sentence: 'The group has no open incident.' });
  }
  const enabled = actions.filter((type) => rule.actions[type]);
  return enabled.length > 0 ? choose(situation, enabled) : nothingFits(situation, actions);
}

/** `scale.early` acts on a surge, which needs neither an incident nor an alarm. */
function isEarly({ status, rule }: Situation): boolean {
  return (
    !!status.surge &&
    !!rule.actions.scale?.early &&
    rowFor(rule, 'overloaded')[0] === 'scale' &&
    isAllowed(rule, status, 'scale')
  );
}

function nothingFits({ status }: Situation, actions: readonly ActionType[]): Decision {
  const cause = causeOf(status);
  if (cause === 'unknown') return verdict('wait', { reason: 'partial-data', sentence: 'Nothing is done blind.' });
  if (cause === 'catching-up' || cause === 'rewound') return verdict('wait', DRAINING);
  if (actions.length === 0)
    return verdict('refuse', {
      reason: 'needs-a-person',
      sentence: `No automatic action is safe or useful for ${cause}.`,
    });
  const sentence = `The rule enables none of the actions that could help: ${actions.join(', ')}.`;
  return verdict('refuse', { reason: 'no-action-enabled', sentence });
}

const DRAINING: Reason = { reason: 'draining', sentence: 'The backlog is draining by itself.' };

function choose(situation: Situation, enabled: readonly ActionType[]): Decision {
  const { status, request, rule } = situation;
  const obstacle =
    guards.unsafe(situation) ??
    guards.forbidden(situation) ??
    (request ? undefined : (guards.heldBySchedule(situation) ?? guards.unsettled(situation)));
  if (obstacle) return verdict(obstacle.reason === 'target-at-zero' ? 'refuse' : 'wait', obstacle);

  const passedOver: PassedOver[] = [];
  for (const action of enabled) {
    const option: Option =
      guards.shareGroup(situation, action) ?? gentlerFirst(action, passedOver) ?? optionFor(situation, action);
    if (!option.plan) {
      // A standby that is reading this incident's backlog has been tried, and was not enough.
      const tried = option.reason === 'standby-busy' && triedInIncident(situation, action).some(isDone);
      if (!isPermanent(option) && !tried) return { ...verdict('wait', option), passedOver };
      passedOver.push({ action, ...option });
      continue;
    }
    // A gentler action that will soon be free again is worth waiting for.
    const limits = rule.actions[action];
    const cooldown = request || !limits ? undefined : guards.coolingDown(situation, action, limits);
    const delay = cooldown ?? (definitionOf(action).harsh ? guards.shortHanded(situation) : undefined);
    return { ...(delay ? verdict('wait', delay) : permitted(situation, option)), passedOver };
  }
  if (causeOf(status) === 'catching-up') return { ...verdict('wait', DRAINING), passedOver };
  const coming = passedOver.find(({ reason }) => reason === 'not-old-enough');
  if (coming) return { ...verdict('wait', coming), passedOver };
  const [first, ...others] = passedOver;
  const shared = others.every((other) => other.reason === first?.reason && hasTrait(other, 'shared'))
    ? first
    : undefined;
  const reason = passedOver.find((passed) => hasTrait(passed, 'no-commit')) ?? shared ?? NOTHING_LEFT;
  return { ...verdict('refuse', reason), passedOver };
}

const NOTHING_LEFT: Reason = { reason: 'nothing-left', sentence: 'None of the enabled actions can help now.' };

/** `degrade` needs no commit, and must not shed events only because the action that would have kept them does. */
function gentlerFirst(action: ActionType, passedOver: Decision['passedOver']): Reason | undefined {
  const blocked = action === 'degrade' ? passedOver.find((passed) => hasTrait(passed, 'no-commit')) : undefined;
  return (
    blocked && { reason: 'gentler-first', sentence: `Only a missing commit stands in the way of ${blocked.action}.` }
  );
}

function decideRequest(situation: Situation, action: ActionType): Decision {
  if (!situation.rule.actions[action]) {
    const sentence =
      action === 'skip'
        ? 'The rule declares no topic drop-tolerant, so nothing may be skipped.'
        : `The rule does not enable ${action}.`;
    return verdict('refuse', { reason: action === 'skip' ? 'not-drop-tolerant' : 'action-not-enabled', sentence });
  }
  const option: Option =
    guards.shareGroup(situation, action) ??
    outdated(situation) ??
    guards.unsafe(situation) ??
    guards.forbidden(situation) ??
    optionFor(situation, action);
  if (!option.plan) return verdict('refuse', option);
  const objection = superseded(situation, option.plan);
  return objection ? verdict('refuse', objection) : permitted(situation, option);
}

/** An approval holds only while the policy would still ask for it. One sample that it cannot judge changes nothing. */
function superseded(situation: Situation, approved: Plan): Reason | undefined {
  if (isAskedByHand(situation)) return undefined;
  const { plan, reason, sentence } = decide({ ...situation, request: undefined, alarm: true });
  const same = plan?.type === approved.type && topicsIn(approved).every((topic) => topicsIn(plan).includes(topic));
  if (same || reason === 'measuring') return undefined;
  return { reason: 'plan-outdated', sentence: `That is no longer the plan. ${sentence}` };
}

function outdated({ request, status: { incident } }: Situation): Reason | undefined {
  const approved = request?.approval?.incident;
  if (approved === undefined || (incident?.id === approved && !incident.closed)) return undefined;
  return { reason: 'plan-outdated', sentence: `The plan was for the incident ${approved}, which is not open.` };
}

function optionFor(situation: Situation, action: ActionType): Option {
  const { rule, target, request, refused } = situation;
  const [settings, needs] = [rule.actions[action] as SettingsOf<ActionType>, needsOf(rule, action)];
  const cannot = lacking(target, needs);
  if (cannot) return { reason: 'target-cannot', sentence: cannot };
  if (target?.failedDeployment) {
    const sentence = `The target starts no tasks, since its deployment ${target.failedDeployment} has failed.`;
    return { reason: 'target-cannot', sentence };
  }
  const option: Option = refused?.[action] ?? definitionOf(action).plan(situation, settings);
  if (!option.plan) return option;
  const [stops, rebalances] = [needs.includes('stop'), needs.some((ability) => ability !== 'run')];
  return (
    (stops ? guards.stopTimedOut(situation) : undefined) ??
    (rebalances ? guards.offsetResetRisk(situation, stops ? 'stop' : 'rebalance') : undefined) ??
    (request ? undefined : guards.overBudget(situation, action, settings)) ??
    option
  );
}

function revertBlocked(situation: Situation, { plan }: Option): Reason | undefined {
  const override = situation.ledger?.loans.find(({ kind }) => plan?.type === 'return' && kind === plan.loan);
  return override && 'restart' in override && !override.restart
    ? undefined
    : guards.offsetResetRisk(situation, 'rebalance');
}

/** The mode and the alarm gate decide whether a plan is carried out or only shown. */
function permitted(situation: Situation, option: Option): Decision {
  const { rule, request, alarm } = situation;
  if (rule.mode === 'observe') {
    const sentence = `Not done, as the rule only observes: ${option.sentence}`;
    return verdict(request?.execute ? 'refuse' : 'propose', { ...option, reason: 'observe-mode', sentence });
  }
  if (request) return verdict(request.execute ? 'act' : 'propose', option);
  if (rule.mode === 'manual') return verdict('propose', { ...option, reason: 'awaiting-approval' });
  if (alarm || (option.plan?.type === 'scale' && isEarly(situation))) return verdict('act', option);
  const sentence = "None of the rule's alarms is in ALARM with its actions enabled.";
  return verdict('wait', { reason: 'alarm-not-on', sentence });
}

function verdict(kind: Decision['verdict'], { reason, sentence, plan }: Option): Decision {
  return { verdict: kind, reason, sentence, plan, passedOver: [] };
}
