import { type Ability, lacking } from '../../model/decision';
import { isRefusal, Refusal } from '../../model/refusal';
import type { ManagedTarget } from '../../targets/managed-target';
import type { Change, TargetState } from '../../targets/target';

/** Lagwarden leaves alone a deployment, and a service that someone has turned off. */
export function requireSteady(state: TargetState, ...needs: Ability[]): void {
  const cannot = lacking(state, needs);
  if (cannot) throw new Refusal('target-cannot', cannot);
  requireNoDeployment(state);
  if (state.desired === 0) throw new Refusal('target-at-zero', 'Someone has set the target to zero.');
}

/** Changing a target that runs some other group would hurt that one and help nobody. */
export function requireRuns(state: TargetState, group: string): void {
  if (state.group === undefined || state.group === group) return;
  throw new Refusal('target-cannot', `The target runs the group ${state.group}, not ${group}. Correct the rule.`);
}

export function requireNoDeployment(state: TargetState): void {
  if (state.deploying) throw new Refusal('target-deploying', 'A deployment of the target is under way.');
}

export function changedByOthers(): Refusal {
  return new Refusal('target-changed', 'Someone else changed the target meanwhile, and their setting stands.');
}

/** Undefined when the target has been deleted. */
export async function viewOf(target: ManagedTarget, change?: Change): Promise<TargetState | undefined> {
  return target.view(change).catch((error) => {
    if (isRefusal(error, 'target-missing')) return undefined;
    throw error;
  });
}
