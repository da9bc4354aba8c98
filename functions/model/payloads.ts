// What the remediator is sent by people, the sampler and the deploy guard, and what it answers. All of it is plain JSON.

import type { ActionType } from './config';
import type { Decision } from './decision';
import type { Outcome } from './ledger';
import type { Plan } from './plan';
import type { Reason } from './reasons';

interface GroupInvoke {
  /** May be left out when there is one cluster. */
  readonly cluster?: string;
  readonly group: string;
  /** Without it the plan is returned and nothing changes. */
  readonly execute?: boolean;
  /** For the record. CloudTrail has the caller's proven identity. */
  readonly requestedBy?: string;
}

export interface ManualInvoke extends GroupInvoke {
  /** Without it the policy chooses. */
  readonly action?: ActionType;
  readonly tasks?: number;
  /** As in `orders:7`. */
  readonly partition?: string;
  /** The offset of the bad record on that partition, as a number or a decimal string. */
  readonly through?: number | string;
  /** What a page showed. `before` is an ISO 8601 time. */
  readonly approval?: { readonly incident?: string; readonly topics?: readonly string[]; readonly before?: string };
}

export interface UndoInvoke extends GroupInvoke {
  /** The id of a skip. */
  readonly undo: string;
}

export interface ManualResponse extends Reason {
  /**
   * `invalid`: the payload is wrong. `planned`: `plan` is what `execute` would do. `nothing-to-do`: nothing is wrong.
   * `under-way`: it outlasted this invocation, and the schedule carries it on.
   */
  readonly status: 'invalid' | 'planned' | 'nothing-to-do' | 'under-way' | Outcome;
  readonly plan?: Plan;
  readonly passedOver?: Decision['passedOver'];
  /** The action's id, which `undo` takes. */
  readonly action?: string;
  /** What was moved or, in a plan, what would be. Offsets are decimal strings, and `to` is not included. */
  readonly ranges?: readonly {
    readonly topic: string;
    readonly partition: number;
    readonly from: string;
    readonly to: string;
  }[];
}

export interface RestoreInvoke {
  /** `targets` holds target keys. Without it everything is put back. */
  readonly restore: { readonly targets?: readonly string[] };
  readonly requestedBy?: string;
}

/** The sampler's message on the alarms' topic. It names no group: the remediator finds them in the table. */
export const SURGE_MESSAGE = { surge: true } as const;

export interface Unreverted {
  /** The target's key. */
  readonly target: string;
  readonly sentence: string;
}

export interface RestoreResponse {
  readonly restored: readonly Unreverted[];
  /** What is not reverted yet, and why. Asking again is safe. */
  readonly held: readonly Unreverted[];
}
