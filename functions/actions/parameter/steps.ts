// `boost` and `degrade`: set a parameter that the consumers read, and restart them if they read it only at the start.

import type { PlanOf } from '../../model/plan';
import { isRefusal, objectionOf, Refusal, reasonFor } from '../../model/refusal';
import { parameterClaims } from '../../remediation/runner/admission';
import type { Action, Run } from '../../remediation/runner/run';
import { FRESH_MS, type Next } from '../../remediation/runner/step';
import { requireSafeToRebalance } from '../../remediation/steps/offset-reset-risk';
import { requireSteady } from '../../remediation/steps/target-checks';
import { needsOf } from '..';
import { replaceTasks } from '../restart/steps';
import { parameterSet } from './index';

type ParameterPlan = PlanOf<'boost' | 'degrade'>;

export const parameterSteps: Action<ParameterPlan> = {
  async prepare({ deps, config, rule }, order, ledger) {
    const { type } = order.plan;
    const wanted = rule.actions[type];
    if (!wanted) throw new Refusal('not-enabled', `The rule does not enable ${type}.`);
    const { parameter: name, value: to, restart } = wanted;
    requireSteady(await deps.target(order.target).view(), ...needsOf(rule, type));
    if (restart) await requireSafeToRebalance(deps, config, order);

    const from = await deps.parameters.get(name);
    if (from === undefined) throw new Refusal('parameter-missing', `There is no parameter ${name}. Create it first.`);
    // Two overrides on one parameter could each put back the other's value.
    const earlier = ledger.loans.find(
      (override) => override.kind === type || ('parameter' in override && override.parameter === name),
    );
    const joins = earlier?.kind === type && earlier.parameter === name && earlier.ours === to && from === to;
    if (earlier && !joins)
      throw new Refusal('in-use', `An earlier ${earlier.kind} of this target must be reverted first.`);
    if (!earlier && from === to) throw new Refusal('already-set', `Someone has set the parameter ${name} already.`);
    return { parameter: { name, from, to, restart: restart && !joins }, claims: parameterClaims(name) };
  },
  first: 'set',
  steps: {
    set,
    'plan-reload': (run) =>
      unlessRefused(run, async () => {
        const { deps, config } = await run.proceed(FRESH_MS, 'the target to answer');
        const positions = await requireSafeToRebalance(deps, config, run.item.ledger);
        return {
          to: 'reload',
          sentence: 'Noted the current deployment.',
          progress: { positions, restart: await run.target.planRestart() },
        };
      }),
    reload: (run) =>
      unlessRefused(run, async () => {
        await run.proceed(FRESH_MS, 'the target to take the restart');
        await replaceTasks(run);
        return done(run, ', and restarted the consumers.');
      }),
  },
};

async function set(run: Run<ParameterPlan>): Promise<Next> {
  const change = run.saved('parameter');
  const { name, from, to, restart } = change;
  const objection = await objectionOf(run.proceed(FRESH_MS, 'the parameter to take its value'));
  const value = await run.deps.parameters.get(name);
  if (value !== from && (value !== to || run.attempt.untried)) {
    throw new Refusal(
      'parameter-changed',
      `Someone else changed the parameter ${name} meanwhile, and their value stands.`,
    );
  }
  if (value !== to) {
    if (objection) return { outcome: 'refused', ...objection };
    await run.deps.parameters.put(name, to);
  }
  const { plan } = run.record;
  const override = parameterSet(plan.type, change, { by: run.record, at: run.deps.now(), ledger: run.item.ledger });
  const effects = { loans: { [plan.type]: override }, before: { [name]: from }, after: { [name]: to } };
  return restart
    ? { to: 'plan-reload', sentence: `Set the parameter ${name}.`, ...effects }
    : { ...done(run, '.'), ...effects };
}

/** The parameter is set by now, so the action has happened even if the restart does not. */
async function unlessRefused(run: Run<ParameterPlan>, step: () => Promise<Next>): Promise<Next> {
  return step().catch((error) => {
    if (isRefusal(error, 'unreadable')) throw error;
    return done(run, `, but did not restart the consumers. ${reasonFor(error).sentence}`);
  });
}

function done(run: Run<ParameterPlan>, rest: string): Next {
  const reason = run.record.plan.type === 'boost' ? 'boosted' : 'degraded';
  return { outcome: 'done', reason, sentence: `Set the parameter ${run.saved('parameter').name}${rest}` };
}
