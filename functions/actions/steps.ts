import type { Plan } from '../model/plan';
import type { Action } from '../remediation/runner/run';
import type { PlanOf } from '../remediation/runner/step';
import { catchUp } from './catch-up/steps';
import { parameter } from './parameter/steps';
import { restart } from './restart/steps';
import { revertSteps } from './revert/steps';
import { scale } from './scale/steps';
import { skip } from './skip/steps';
import { undo } from './undo/steps';

/** Every plan but a return, which needs no rule and so is prepared in another way. */
export type Forward = Exclude<Plan, { readonly type: 'return' }>;

const ACTIONS: { readonly [Type in Forward['type']]: Action<PlanOf<Type>> } = {
  scale,
  restart,
  boost: parameter,
  catchUp,
  degrade: parameter,
  skip,
  undo,
};

export function actionFor(plan: Forward): Action {
  return ACTIONS[plan.type] as Action;
}

export function stepsFor(plan: Plan): Pick<Action, 'first' | 'steps'> {
  return plan.type === 'return' ? { first: 'return', steps: revertSteps as Action['steps'] } : actionFor(plan);
}
