// What each enabled action may change. Both the remediator's grants and the deploy guard derive from this.

import { ACTION_TYPES, type ActionType, type Rule, type TargetConfig } from '../model/config';
import { targetKey } from '../targets';

export type Write =
  | { readonly kind: 'tasks'; readonly target: TargetConfig }
  | { readonly kind: 'scaling'; readonly target: TargetConfig }
  | { readonly kind: 'parameter'; readonly name: string }
  /** `name` is a glob if the rule's `match` is one. */
  | { readonly kind: 'group' | 'topic'; readonly cluster: string; readonly name: string };

export interface ActionWrites {
  readonly action: ActionType;
  /** The key of the ledger in which the action is recorded. */
  readonly ledger: string;
  readonly writes: readonly Write[];
}

export function writesOf(rule: Rule): ActionWrites[] {
  const { target } = rule;
  if (rule.mode === 'observe' || !target) return [];
  return ACTION_TYPES.filter((action) => rule.actions[action]).map((action) => ({
    action,
    ledger: targetKey(target),
    writes: writesFor(action, rule, target),
  }));
}

function writesFor(action: ActionType, { actions, cluster, match }: Rule, target: TargetConfig): Write[] {
  const offsets = (groups: readonly string[], topics: readonly string[]): Write[] => [
    ...groups.map((name): Write => ({ kind: 'group', cluster, name })),
    ...topics.map((name): Write => ({ kind: 'topic', cluster, name })),
  ];
  switch (action) {
    case 'scale':
      return resizing(target);
    case 'restart':
      return [{ kind: 'tasks', target }];
    case 'boost':
    case 'degrade': {
      const { parameter: name, restart } = actions[action] as NonNullable<typeof actions.boost>;
      return [{ kind: 'parameter', name }, ...(restart ? [{ kind: 'tasks', target } as const] : [])];
    }
    case 'catchUp': {
      const { standby, reorderTolerant } = actions.catchUp as NonNullable<typeof actions.catchUp>;
      return [...resizing(target), ...resizing(standby.target), ...offsets([match, standby.group], reorderTolerant)];
    }
    case 'skip':
      return [...resizing(target), ...offsets([match], actions.skip?.dropTolerant ?? [])];
  }
}

function resizing(target: TargetConfig): Write[] {
  const autoScaling = target.type === 'ecs' && target.autoScaling;
  return [{ kind: 'tasks', target }, ...(autoScaling ? [{ kind: 'scaling', target } as const] : [])];
}
