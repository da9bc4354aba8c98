// Whether each rule's target and parameters are there, and can do what the rule's actions will ask of them.

import pLimit from 'p-limit';
import { MOVING_OFFSETS, needsOf } from '../actions';
import type { Parameters } from '../aws/parameters';
import { writesOf } from '../config/writes';
import { ACTION_TYPES, type Config, parametersOf, type Rule, standbyOf, type TargetConfig } from '../model/config';
import { type Ability, lacking } from '../model/decision';
import { ruleFor } from '../model/matching';
import { enablingAction } from '../model/plan';
import { Refusal } from '../model/refusal';
import { SECOND } from '../model/time';
import { kindOf, targetKey } from '../targets';
import type { ManagedTarget } from '../targets/managed-target';
import type { TargetState } from '../targets/target';
import { plural } from '../wording/figures';
import { attempt, type DoctorFinding, failed, ok, warning } from './finding';

const CONCURRENT_CHECKS = 5;
/** ECS's default `stopTimeout`. */
const EXIT_MS = 30 * SECOND;
const COUNTING: readonly Ability[] = ['scale', 'stop'];

export interface TargetReach {
  readonly target: (config: TargetConfig) => ManagedTarget;
  readonly parameters: Pick<Parameters, 'get'>;
}

type Judge = (subject: string, state: TargetState) => DoctorFinding[];

export function checkTargets(config: Config, reach: TargetReach, deadline: number): Promise<DoctorFinding[]>[] {
  const limit = pLimit(CONCURRENT_CHECKS);
  const check = (subject: string, run: () => Promise<DoctorFinding | DoctorFinding[]>): Promise<DoctorFinding[]> =>
    limit(() => attempt('target', subject, deadline, run));

  return config.groups.flatMap((rule) => {
    const standby = standbyOf(rule);
    const targets: [TargetConfig | undefined, Judge][] = [
      [
        rule.target,
        (subject, state) => [...judgeGroup(config, rule, subject, state), ...judgeTarget(rule, subject, state)],
      ],
      [standby?.target, (subject, state) => judgeStandby(standby?.group, subject, state)],
    ];
    return [
      ...targets.flatMap(([target, judge]) =>
        target ? [check(targetKey(target), () => checkTarget(rule, target, reach, judge))] : [],
      ),
      ...parametersOf(rule).map((name) => check(`parameter ${name}`, () => checkParameter(name, reach))),
    ];
  });
}

async function checkTarget(
  rule: Rule,
  target: TargetConfig,
  reach: TargetReach,
  judge: Judge,
): Promise<DoctorFinding[]> {
  const subject = targetKey(target);
  if (kindOf(target).invokes && writesOf(rule).length === 0) {
    const message = `It was not asked, since rule ${rule.id} may not act and so may not invoke it.`;
    return [warning('target', subject, message, 'Enable an action, set mode: manual, and run doctor again.')];
  }
  try {
    const state = await reach.target(target).view();
    const findings = judge(subject, state);
    return findings.length > 0 ? findings : [ok('target', subject, summaryOf(state))];
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return [
      failed(
        'target',
        subject,
        error.message,
        `Correct the target of rule ${rule.id}.${target.type === 'kubernetes' ? '' : ' It must be in this account and Region.'}`,
      ),
    ];
  }
}

function summaryOf({ desired, running, selfScaling, failedDeployment, autoscaler }: TargetState): string {
  if (selfScaling) {
    return desired > 0 ? `It is enabled, and Lambda runs at least ${plural(desired, 'poller')}.` : 'It is disabled.';
  }
  const failure = failedDeployment ? ` Its deployment ${failedDeployment} has failed.` : '';
  return `It runs ${running} of ${desired} tasks${autoscaler ? `, under ${autoscaler}` : ''}.${failure}`;
}

/** Actions on a mapping of another group would resize or stop someone else's consumers. */
function judgeGroup(config: Config, rule: Rule, subject: string, { group }: TargetState): DoctorFinding[] {
  if (group === undefined || Object.keys(rule.actions).length === 0) return [];
  if (ruleFor(config, rule.cluster, group)?.id === rule.id) return [];
  const message = `It runs the group ${group}, which does not belong to rule ${rule.id}.`;
  return [failed('target', subject, message, "Correct the rule's target or its match.")];
}

function judgeTarget(rule: Rule, subject: string, state: TargetState): DoctorFinding[] {
  const { id, actions } = rule;
  const findings = ACTION_TYPES.flatMap((action) => {
    const why = lacking(state, needsOf(rule, action));
    const fix = `Change that, or take ${action} out of rule ${id}.`;
    return why ? [failed('target', subject, `${action} cannot work. ${why}`, fix)] : [];
  });
  if (
    state.countInGit &&
    ACTION_TYPES.some((action) => needsOf(rule, action).some((need) => COUNTING.includes(need)))
  ) {
    findings.push(
      warning('target', subject, 'Git sets its count, so a change to that will be undone.', `${state.gitOps}`),
    );
  }
  if (state.desired === 0 && state.autoscaler !== 'KEDA') {
    const fix = 'If that is not meant, start it. "lagwarden restore" shows whether Lagwarden holds it.';
    findings.push(warning('target', subject, 'It is stopped, so no action will start on it.', fix));
  }
  if (actions.scale && state.maxTasks !== undefined && state.maxTasks < actions.scale.maxTasks) {
    const message = `Its own maximum of ${state.maxTasks} is below the ${actions.scale.maxTasks} that rule ${id} allows.`;
    findings.push(warning('target', subject, message, 'Raise its maximum, or lower scale.maxTasks.'));
  }
  return [...findings, ...judgeStop(rule, subject, state)];
}

/** What would go wrong with a stop that is not refused. */
function judgeStop({ id, actions, timeouts, target }: Rule, subject: string, state: TargetState): DoctorFinding[] {
  const stops = MOVING_OFFSETS.filter((action) => actions[action]);
  if (stops.length === 0 || state.cannot?.stop) return [];
  const names = stops.join(' and ');
  if (state.drainMs !== undefined && timeouts.stopMs <= state.drainMs + EXIT_MS) {
    const message =
      `By default its load balancer drains a task for ${state.drainMs / SECOND} s, and the task then has ` +
      `${EXIT_MS / SECOND} s to exit. Rule ${id} waits ${timeouts.stopMs / SECOND} s, so ${names} would be rolled back.`;
    const fix = "Set timeouts.stop to 7m, unless the target group's deregistration delay is shorter.";
    return [warning('target', subject, message, fix)];
  }
  if (!state.discoverable) return [];
  const listing = target?.type === 'kubernetes' ? 'behind a Service' : 'listed in Cloud Map';
  const message = `It is ${listing}. Whatever calls it there will fail during ${names}.`;
  const fix = `If it can bear that, set stopBehindLoadBalancer: true on the target of rule ${id}. If not, take out ${names}.`;
  return [warning('target', subject, message, fix)];
}

function judgeStandby(
  declared: string | undefined,
  subject: string,
  { group, cannot, desired }: TargetState,
): DoctorFinding[] {
  if (group !== undefined && group !== declared) {
    const message = `It runs the group ${group}, and not the standby group ${declared}.`;
    return [failed('target', subject, message, "Correct the standby's target or its group.")];
  }
  if (cannot?.start) {
    return [failed('target', subject, `It cannot be a standby. ${cannot.start}`, 'Change that, or name another.')];
  }
  const fix = 'Unless it is reading a backlog for Lagwarden just now, set it to 0.';
  return desired > 0
    ? [warning('target', subject, `This standby is running, so ${enablingAction('standby')} will be refused.`, fix)]
    : [];
}

async function checkParameter(name: string, { parameters }: TargetReach): Promise<DoctorFinding> {
  const subject = `parameter ${name}`;
  if ((await parameters.get(name)) !== undefined) return ok('target', subject, 'It exists.');
  return failed('target', subject, 'It does not exist.', "Create it in SSM, with the consumers' usual value.");
}
