import type * as fields from '../fields';
import type { ActionLimits, ActionType, Rule, SettingsOf, TargetConfig } from '../model/config';
import type { Ability, Option, Situation } from '../model/decision';
import type { Ledger, Override, Requester } from '../model/ledger';
import type { PlanOf } from '../model/plan';
import type { ReasonCode } from '../model/reasons';
import type { OffsetRange } from '../model/snapshot';
import type { GroupStatus } from '../model/status';
import { isAutoScaled } from '../targets';

/** The pure half of an action, which the configuration, the policy, the construct and pages load. */
export interface ActionDefinition<Type extends ActionType> {
  readonly doc: string;
  /** Its own keys. Every action also takes `cooldown` and `perDay`. */
  settings(using: typeof fields): fields.Spec<Omit<SettingsOf<Type>, keyof ActionLimits>>;
  /** The defaults of those two. A cooldown is a duration as people write it, or a share of the window. */
  readonly limits: {
    readonly cooldown: string | readonly [words: string, windows: number];
    readonly perDay: number | readonly [words: string, derive: (settings: object) => number];
  };
  /** It stops the consumers or drops records, which a fleet at full strength might have made needless. */
  readonly harsh?: true;
  /** For an action that moves offsets: the key that names its topics, and the refusal for any other topic. */
  readonly tolerant?: { readonly key: keyof SettingsOf<Type> & string; readonly reason: ReasonCode };
  /** The permissions on the target follow from these, and so does the check for offset reset risk. */
  needs(settings: SettingsOf<Type>, rule: Rule): readonly Ability[];
  /** What it changes besides the target and the group's own offsets. */
  writes?(settings: SettingsOf<Type>, rule: Rule): Write[];
  /** Its plan for this situation, or why it does not fit. docs/promises.md says what a person who asks may pass. */
  plan(situation: Situation, settings: SettingsOf<Type>): Option;
  /** The override that it leaves when it succeeds. */
  effect?(plan: PlanOf<Type>, done: Done, settings: SettingsOf<Type>): Override;
  /** As an order: "scale from 4 to 12 tasks". */
  describe(plan: PlanOf<Type>): string;
  /** What a person who approves the plan should know, besides any stop. It reads on from the description. */
  cost?(plan: PlanOf<Type>, status: GroupStatus, rule: Rule): string;
  /** The keys of the plan that `replay --json` prints. */
  readonly printed?: readonly (keyof PlanOf<Type>)[];
}

/** For whom and when an action succeeded, with the ledger before it and the offsets that it moved over. */
export interface Done {
  readonly by: Requester;
  readonly at: number;
  readonly ledger: Ledger;
  readonly ranges: readonly OffsetRange[];
}

export type Write =
  | { readonly kind: 'tasks'; readonly target: TargetConfig }
  | { readonly kind: 'scaling' | 'evict'; readonly target: TargetConfig }
  | { readonly kind: 'parameter'; readonly name: string }
  /** Offsets, or with `records` what a topic holds. `name` is a glob if the rule's `match` is one. */
  | { readonly kind: 'group' | 'topic' | 'records'; readonly cluster: string; readonly name: string };

export function resizing(target: TargetConfig): Write[] {
  return [{ kind: 'tasks', target }, ...(isAutoScaled(target) ? [{ kind: 'scaling', target } as const] : [])];
}
