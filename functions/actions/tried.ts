// What the ledger says that has already been tried.

import type { Situation } from '../model/decision';
import { type ActionRecord, isSameGroup } from '../model/ledger';
import type { Plan } from '../model/plan';

export type Tried<Type extends Plan['type']> = ActionRecord & { readonly plan: Plan & { readonly type: Type } };

/** On the target, by any group. An action that was refused changed nothing, and does not count. */
export function tried<Type extends Plan['type']>({ ledger }: Situation, type: Type): Tried<Type>[] {
  return (ledger?.actions ?? []).filter(
    (action): action is Tried<Type> => action.plan.type === type && action.finished?.outcome !== 'refused',
  );
}

export function triedByGroup<Type extends Plan['type']>(situation: Situation, type: Type): Tried<Type>[] {
  return tried(situation, type).filter((action) => isSameGroup(action, situation.status));
}

/** Since its incident opened; or for another group on its target, whose incident may have opened first, since it began. */
export function triedInIncident<Type extends Plan['type']>(situation: Situation, type: Type): Tried<Type>[] {
  const { status } = situation;
  const { incident } = status;
  return tried(situation, type).filter(
    (action) => incident && action.startedAt >= (isSameGroup(action, status) ? incident.openedAt : incident.beganAt),
  );
}

/** A person is asking of their own accord, and not approving a page's plan, which holds only while the policy's does. */
export function isAskedByHand({ request }: Situation): boolean {
  return request !== undefined && request.approval?.incident === undefined;
}
