// What an action is to do. Plans are stored and printed, so a revert is still `return`, and its override `loan`.

import type { ActionType } from './config';
import type { PlacedMember } from './snapshot';

export type OverrideKind = 'tasks' | 'boost' | 'degrade' | 'standby';

export type Plan =
  | {
      readonly type: 'scale';
      readonly tasks: number;
      readonly from: number;
      /** The group's rate beforehand, against which the effect is checked. */
      readonly output: number | null;
      /** For a target that scales itself, where `tasks` and `from` are its minimum: how many pollers are at work. */
      readonly pollers?: number;
    }
  /** With `stuck`, only those members' tasks are replaced, if the target can tell which they are. */
  | { readonly type: 'restart'; readonly stuck?: readonly PlacedMember[] }
  | { readonly type: 'boost' | 'degrade'; readonly output: number | null }
  | { readonly type: 'catchUp'; readonly topics: readonly string[] }
  /** Partitions whose oldest unread record is younger than `spareSeconds` are keeping up, and are left alone. */
  | {
      readonly type: 'skip';
      readonly topics: readonly string[];
      readonly keepSeconds: number;
      readonly spareSeconds: number;
      /** Records stamped at this time or later are kept, as nobody has approved dropping them. */
      readonly before?: number;
    }
  /** Copies records from the commit on to the topic `into`, and moves past them. Offsets are decimal strings. */
  | {
      readonly type: 'deadLetter';
      readonly topic: string;
      readonly partition: number;
      readonly into: string;
      /** The bad record, if a person named it. */
      readonly through?: string;
      /** Otherwise the commit that stands still. */
      readonly stuckAt?: string;
    }
  /** Restores the ranges that the skip with this id dropped. */
  | { readonly type: 'undo'; readonly action: string }
  /** The group no longer needs an override. For tasks, `tasks` is what it still needs: the original count ends its claim. */
  | { readonly type: 'return'; readonly loan: OverrideKind; readonly tasks?: number; readonly helped: boolean };

export type PlanOf<Type extends Plan['type']> = Plan & { readonly type: Type };

/** The topics whose offsets it moves. */
export function topicsIn(plan: Plan | undefined): readonly string[] {
  if (plan && 'topic' in plan) return [plan.topic];
  return plan && 'topics' in plan ? plan.topics : [];
}

/** The action whose permissions a plan or an override needs. */
export function enablingAction(use: Plan['type'] | OverrideKind): ActionType | undefined {
  const others = { undo: 'skip', tasks: 'scale', standby: 'catchUp', return: undefined } as const;
  return use in others ? others[use as keyof typeof others] : (use as ActionType);
}
