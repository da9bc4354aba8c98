import type { Plan, PlanOf } from '../model/plan';
import type { Action } from '../remediation/runner/run';
import { catchUpSteps } from './catch-up/steps';
import { deadLetterSteps } from './dead-letter/steps';
import { parameterSteps } from './parameter/steps';
import { restartSteps } from './restart/steps';
import { revertSteps } from './revert/steps';
import { scaleSteps } from './scale/steps';
import { skipSteps } from './skip/steps';
import { undoSteps } from './undo/steps';

/** Every plan but a revert, which needs no rule and so is prepared in another way. */
export type Forward = Exclude<Plan, { readonly type: 'return' }>;

const STEPS: { readonly [Type in Forward['type']]: Action<PlanOf<Type>> } = {
  scale: scaleSteps,
  restart: restartSteps,
  boost: parameterSteps,
  catchUp: catchUpSteps,
  degrade: parameterSteps,
  deadLetter: deadLetterSteps,
  skip: skipSteps,
  undo: undoSteps,
};

export function actionFor(plan: Forward): Action {
  return STEPS[plan.type] as Action;
}

export function stepsFor(plan: Plan): Pick<Action, 'first' | 'steps'> {
  return plan.type === 'return' ? { first: 'return', steps: revertSteps as Action['steps'] } : actionFor(plan);
}
