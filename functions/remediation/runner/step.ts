// What an action is made of. A step reads the present state, makes at most the change that is already written down as its
// intent, and says what comes next. Any step may run again after a crash, so each first looks for its own effect.

import { createHash } from 'node:crypto';
import type { TargetConfig } from '../../model/config';
import type { Decision } from '../../model/decision';
import type { ActionRecord, Ledger, Outcome, Overrides, Requester } from '../../model/ledger';
import type { Plan } from '../../model/plan';
import type { Reason } from '../../model/reasons';
import type { OffsetRange } from '../../model/snapshot';
import type { GroupStatus } from '../../model/status';
import type { Facts } from '../../store/journal';
import { encodeJson } from '../../store/json';
import type { LedgerItem, Progress } from '../../store/ledgers';

/** An action that someone wants started. */
export interface Order<P extends Plan = Plan> extends Requester {
  readonly target: TargetConfig;
  readonly plan: P;
  readonly why: Reason;
  readonly passedOver?: Decision['passedOver'];
  readonly requestedBy: string;
  readonly manual: boolean;
  /** Absent once the group is gone. */
  readonly status?: GroupStatus;
  readonly forced?: Progress['forced'];
}

/** Written in one piece: the next intent, the overrides, and the journal's entry. */
export interface Effects {
  readonly progress?: Partial<Progress>;
  readonly record?: Partial<Pick<ActionRecord, 'heldSince' | 'ranges' | 'lost'>>;
  readonly loans?: Overrides;
  readonly lent?: LedgerItem['lent'];
  readonly before?: Facts;
  readonly after?: Facts;
}

export type Next =
  | (Effects & { readonly to: string; readonly sentence: string; readonly ranges?: readonly OffsetRange[] })
  | (Effects & Reason & { readonly outcome: Outcome })
  | { readonly wait: true; readonly progress?: Partial<Progress> };

export const WAIT: Next = { wait: true };

/** Short enough to store as what a step last saw. */
export function digestOf(seen: unknown): string {
  return createHash('sha256').update(encodeJson(seen)).digest('base64url');
}

/** How long a first change may follow the decision. Any later, and it is better decided afresh. */
export const FRESH_MS = 30_000;

/** AWS's reads can trail its writes, and a request that timed out can still land. This long settles both. */
export const SETTLE_MS = 5_000;

/** Whether a reading of the target taken `at` may still show it as it was before its last action. */
export function isSettling(ledger: Ledger | undefined, at: number): boolean {
  const last = ledger?.actions.findLast(({ finished }) => finished)?.finished;
  return last !== undefined && last.outcome !== 'refused' && at < last.at + SETTLE_MS;
}
