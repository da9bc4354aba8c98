// What Lagwarden has done to one target, and what it still owes it. Times are epoch milliseconds.

import type { TargetConfig } from './config';
import type { Plan } from './plan';
import type { Reason } from './reasons';
import type { OffsetRange } from './snapshot';

export interface Ledger {
  readonly target: TargetConfig;
  /** Oldest first, reaching a week back. At most one is unfinished. */
  readonly actions: readonly ActionRecord[];
  readonly loans: readonly Override[];
}

export interface ActionRecord {
  readonly id: string;
  readonly cluster: string;
  readonly group: string;
  readonly incident?: string;
  readonly plan: Plan;
  /** `alarm`, `schedule`, or the person who asked. */
  readonly requestedBy: string;
  readonly manual: boolean;
  readonly startedAt: number;
  /** Set while the target is stopped. */
  readonly heldSince?: number;
  /** The offsets that were skipped, handed to a standby, or restored. */
  readonly ranges?: readonly OffsetRange[];
  /** What may have gone unread, in any group on the target, because of the stop or the rebalance. */
  readonly lost?: readonly LostRange[];
  /** The step that it is at was still failing when an invocation ended. `starting` is that of a stopped target. */
  readonly failure?: { readonly error: string; readonly starting: boolean };
  readonly finished?: Reason & { readonly at: number; readonly outcome: Outcome };
}

export type LostRange = OffsetRange & Requester;

/** `refused` changed nothing. `rolled-back` put everything back. `failed` needs a person. */
export type Outcome = 'done' | 'refused' | 'rolled-back' | 'failed';

/** What an action left changed. Overrides outlive incidents and hold no lease. */
export type Override = TaskOverride | ParameterOverride | StandbyOverride;

export interface Requester {
  readonly cluster: string;
  readonly group: string;
}

export interface TaskOverride {
  readonly kind: 'tasks';
  readonly since: number;
  readonly original: number;
  readonly ours: number;
  /** The target runs as many tasks as its neediest requester asks for. */
  readonly borrowers: readonly (Requester & { readonly tasks: number })[];
}

export interface ParameterOverride {
  readonly kind: 'boost' | 'degrade';
  readonly since: number;
  readonly parameter: string;
  readonly original: string;
  readonly ours: string;
  readonly restart: boolean;
  readonly borrowers: readonly Requester[];
}

export interface StandbyOverride {
  readonly kind: 'standby';
  readonly since: number;
  readonly group: string;
  readonly target: TargetConfig;
  readonly original: number;
  readonly ours: number;
  /** What the standby must read before it is stopped. */
  readonly ranges: readonly OffsetRange[];
  /** How much of that it has not committed yet, and when that last fell. The remediator keeps both up to date. */
  readonly remaining: bigint;
  readonly progressedAt: number;
  /** Retention deleted part of the range before the standby had read it. */
  readonly overtaken?: boolean;
  readonly borrowers: readonly Requester[];
}

/** Without `cluster` it covers everything, and without `group` the whole cluster. */
export interface Pause {
  readonly cluster?: string;
  readonly group?: string;
  /** `group` is a glob. Without this it is one group's id, whatever characters it holds. */
  readonly glob?: true;
  readonly until: number;
  readonly reason: string;
  readonly by: string;
}

/** Whether its change was made, whatever that did to a partition with no commit. */
export function isDone({ finished }: ActionRecord): boolean {
  return finished?.outcome === 'done' || finished?.reason === 'records-at-risk';
}

export function underWay(ledger: Ledger): ActionRecord | undefined {
  return ledger.actions.find((action) => !action.finished);
}

/** Since when the target has been stopped, for the watchdog. */
export function heldSince(ledger: Ledger): number | undefined {
  return underWay(ledger)?.heldSince;
}

export function overrideOf<Kind extends Override['kind']>(
  ledger: Ledger,
  kind: Kind,
): (Override & { kind: Kind }) | undefined {
  return ledger.loans.find((override): override is Override & { kind: Kind } => override.kind === kind);
}

export function isSameGroup(one: Requester, other: Requester): boolean {
  return one.cluster === other.cluster && one.group === other.group;
}

/** `requesters` with this group's claim in place of any earlier one. */
export function withClaim<Claim extends Requester>(requesters: readonly Claim[] | undefined, claim: Claim): Claim[] {
  return [...(requesters ?? []).filter((other) => !isSameGroup(other, claim)), claim];
}

/** Each replaces the override of its kind, or ends it. */
export type Overrides = Partial<Record<Override['kind'], Override | undefined>>;

export function withOverrides(ledger: Ledger, overrides: Overrides): Ledger {
  const others = ledger.loans.filter(({ kind }) => !(kind in overrides));
  return { ...ledger, loans: [...others, ...Object.values(overrides).filter((override) => override !== undefined)] };
}
