// What each enabled action may change. Both the remediator's grants and the deploy guard derive from this.

import { definitionOf, needsOf, tolerantTopics } from '../actions';
import { resizing, type Write } from '../actions/definition';
import { ACTION_TYPES, type ActionType, type Rule } from '../model/config';
import { targetKey } from '../targets';

export interface ActionWrites {
  readonly action: ActionType;
  /** The key of the ledger in which the action is recorded. */
  readonly ledger: string;
  readonly writes: readonly Write[];
}

export function writesOf(rule: Rule): ActionWrites[] {
  const { target, cluster } = rule;
  if (rule.mode === 'observe' || !target) return [];
  return ACTION_TYPES.flatMap((action) => {
    const [settings, needs, topics] = [rule.actions[action], needsOf(rule, action), tolerantTopics(rule, action)];
    if (!settings) return [];
    const writes: Write[] = [
      ...(needs.includes('scale') || needs.includes('stop') ? resizing(target) : []),
      ...(needs.includes('restart') || needs.includes('evict') ? [{ kind: 'tasks', target } as const] : []),
      ...(needs.includes('evict') ? [{ kind: 'evict', target } as const] : []),
      ...(topics.length > 0 ? [{ kind: 'group', cluster, name: rule.match } as const] : []),
      ...(definitionOf(action).writes?.(settings, rule) ?? []),
      ...topics.map((name) => ({ kind: 'topic', cluster, name }) as const),
    ];
    return { action, ledger: targetKey(target), writes };
  });
}
