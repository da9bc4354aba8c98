// An invocation by a person: the plan, or with `execute` the action and how it ended.

import { actionFor } from '../actions/steps';
import { show } from '../fields/problems';
import type { Rule } from '../model/config';
import type { Decision } from '../model/decision';
import { ignoredBy } from '../model/matching';
import type { ManualResponse } from '../model/payloads';
import type { Reason, ReasonCode } from '../model/reasons';
import { reasonFor } from '../model/refusal';
import type { OffsetRange } from '../model/snapshot';
import type { Dependencies } from './dependencies';
import { type Dispatched, decideAndStart, noteDecision, orderFor } from './dispatch';
import { ReconcileState } from './reconcile-state';
import { type GroupRequest, invalid, readGroupRequest } from './requests';
import { requireRule } from './runner/permission';
import { type Running, start } from './runner/runner';
import type { Order } from './runner/step';

/** A decision, and the order that it stands for. */
interface Considered extends Dispatched {
  readonly order?: Order;
}

export async function answer(deps: Dependencies, payload: unknown): Promise<ManualResponse> {
  const state = await ReconcileState.read(deps);
  const request = readGroupRequest(payload, state.deployment.config);
  const rule = state.ruleOf(request);
  if (!rule) {
    const ignoring = ignoredBy(state.deployment.config, request.cluster, request.group);
    const why = ignoring
      ? `is ignored: the rule ${show(ignoring.match)} has ignore: true.`
      : `no rule of ${request.cluster} matches. Check it, or add a rule.`;
    throw invalid('group', `is ${show(request.group)}, which ${why}`);
  }
  const requestedBy = request.requestedBy ?? 'manual invoke';
  const { decision, running, order } = await consider(deps, state, rule, request, requestedBy);
  if (running) return outcomeOf(running, decision);

  if (request.execute) {
    await noteDecision(deps, { ...request, incident: state.statusOf(request)?.incident }, decision, requestedBy);
  } else if (order && decision.verdict === 'propose') {
    return preview(deps, state, rule, order, decision);
  }
  const { verdict, ...said } = decision;
  return { status: verdict === 'none' ? 'nothing-to-do' : 'refused', ...said };
}

async function consider(
  deps: Dependencies,
  state: ReconcileState,
  rule: Rule,
  request: GroupRequest,
  requestedBy: string,
): Promise<Considered> {
  const { cluster, group, action, tasks, partition, through, undo, execute = false } = request;
  const status = state.statusOf(request);
  if (!status) return refuse('unknown-group', `The sampler has not seen ${group}, so nothing is known about it.`);
  if (undo === undefined) {
    const before = request.approval?.before === undefined ? undefined : Date.parse(request.approval.before);
    const approval = request.approval && { ...request.approval, before };
    const situation = await state.situationOf(status, rule, false, {
      action,
      tasks,
      partition,
      through,
      approval,
      execute,
    });
    const dispatched = await decideAndStart(deps, state, situation, requestedBy);
    return { ...dispatched, order: orderFor(situation, dispatched.decision, requestedBy) };
  }

  const { target } = rule;
  if (!target) return refuse('no-target', 'The rule has no target to stop.');
  const why: Reason = {
    reason: 'undo',
    sentence: `The group goes back to where skip ${undo} found it, and reads again all that followed.`,
  };
  const order: Order = {
    cluster,
    group,
    target,
    plan: { type: 'undo', action: undo },
    why,
    requestedBy,
    manual: true,
    status,
  };
  const decision: Decision = { verdict: execute ? 'act' : 'propose', ...why, plan: order.plan, passedOver: [] };
  if (!execute) return { decision, order };
  return start(deps, state.itemOf(target), order).then(
    (running) => ({ decision, running }),
    (error) => ({ decision: { ...decision, verdict: 'refuse', ...reasonFor(error) } }),
  );
}

/** Takes the measurements that the action would take first. An observing rule lacks the permissions for some of them. */
async function preview(
  deps: Dependencies,
  state: ReconcileState,
  rule: Rule,
  order: Order,
  decision: Decision,
): Promise<ManualResponse> {
  const { verdict: _, ...said } = decision;
  const { plan } = order;
  if (rule.mode === 'observe' || plan.type === 'return') return { status: 'planned', ...said };
  try {
    const { config } = state.deployment;
    const { ledger } = state.itemOf(order.target);
    requireRule(config, order, ledger);
    const { planned } = await actionFor(plan).prepare({ deps, config, rule, group: order.group }, order, ledger);
    return { status: 'planned', ...said, ranges: written(planned) };
  } catch (error) {
    return { status: 'refused', ...said, ...reasonFor(error) };
  }
}

async function outcomeOf(running: Running, { plan, passedOver }: Decision): Promise<ManualResponse> {
  const { action, error } = await running.carryOn();
  if (!action && !error) {
    return {
      status: 'refused',
      reason: 'not-admitted',
      sentence: 'It was turned away: lagwarden history says why.',
      plan,
    };
  }
  const about = { plan, passedOver, action: running.id, ranges: written(action?.ranges) };
  if (action?.finished) {
    const { outcome, reason, sentence } = action.finished;
    return { status: outcome, reason, sentence, ...about };
  }
  const sentence = `It is still under way, and the schedule carries it on.${error ? ` Its last step failed: ${error}` : ''}`;
  return { status: 'under-way', reason: 'under-way', sentence, ...about };
}

function refuse(reason: ReasonCode, sentence: string): Considered {
  return { decision: { verdict: 'refuse', reason, sentence, passedOver: [] } };
}

function written(ranges: readonly OffsetRange[] | undefined): ManualResponse['ranges'] {
  return ranges?.map((range) => ({ ...range, from: String(range.from), to: String(range.to) }));
}
