import { ACTION_TYPES, type ActionType, type Rule } from '../model/config';
import type { Ability } from '../model/decision';
import type { ReasonCode } from '../model/reasons';
import { catchUp } from './catch-up';
import { deadLetter } from './dead-letter';
import type { ActionDefinition } from './definition';
import { boost, degrade } from './parameter';
import { restart } from './restart';
import { scale } from './scale';
import { skip } from './skip';

const ACTIONS: { readonly [Type in ActionType]: ActionDefinition<Type> } = {
  scale,
  restart,
  boost,
  catchUp,
  degrade,
  deadLetter,
  skip,
};

/** Any action's definition. Its methods take that action's own settings and plans. */
type AnyAction = Omit<ActionDefinition<ActionType>, 'tolerant' | 'printed'> & {
  readonly tolerant?: { readonly key: string; readonly reason: ReasonCode };
  readonly printed?: readonly string[];
};

export function definitionOf(type: ActionType): AnyAction {
  return ACTIONS[type] as AnyAction;
}

/** The actions that stop a group to move its offsets, the harshest first. */
export const MOVING_OFFSETS = ACTION_TYPES.filter((type) => ACTIONS[type].tolerant).reverse();

/** Those of them that take whole topics, and those that take one partition. */
export const MOVING_TOPICS = MOVING_OFFSETS.filter((type) => definitionOf(type).printed?.includes('topics'));
export const MOVING_A_PARTITION = MOVING_OFFSETS.filter((type) => !MOVING_TOPICS.includes(type));

export function needsOf(rule: Rule, type: ActionType): readonly Ability[] {
  return rule.actions[type] ? definitionOf(type).needs(rule.actions[type], rule) : [];
}

/** The topics whose offsets the rule lets this action move. */
export function tolerantTopics({ actions }: Rule, type: ActionType): readonly string[] {
  const topics = Reflect.get(actions[type] ?? {}, definitionOf(type).tolerant?.key ?? '') ?? [];
  return Array.isArray(topics) ? topics : Object.keys(topics);
}
