// A decision is a value, refusals included. Logs, pages, dry runs and history all render it.

import type { ActionType, Rule } from './config';
import type { Ledger, Pause, Requester } from './ledger';
import type { Place } from './offsets';
import type { Plan } from './plan';
import { hasTrait, type Reason } from './reasons';
import type { Service } from './snapshot';
import type { GroupStatus } from './status';

export interface Decision extends Reason {
  /**
   * `act`: carry out `plan`. `propose`: `plan` is what would be done, but the mode or a dry run forbids it.
   * `wait`: ask again later. `refuse`: nothing permitted can help. `none`: nothing is wrong.
   */
  readonly verdict: 'act' | 'propose' | 'wait' | 'refuse' | 'none';
  readonly plan?: Plan;
  /** Enabled actions that were passed over, and why. */
  readonly passedOver: readonly PassedOver[];
}

export type PassedOver = Reason & { readonly action: ActionType };

/** With a plan, the reason is why it should help. */
export type Option = Reason & { readonly plan?: Plan };

/** A manual invoke. Without `action` the policy chooses. */
export interface ManualRequest {
  readonly action?: ActionType;
  readonly tasks?: number;
  readonly partition?: Place;
  /** The offset of a bad record on that partition. */
  readonly through?: bigint;
  readonly approval?: Approval;
  readonly execute: boolean;
}

/** Binds a request to the plan that a person was shown. It can only narrow what the rule allows. */
export interface Approval {
  /** The plan was made for this incident, and is refused in any other. */
  readonly incident?: string;
  readonly topics?: readonly string[];
  readonly before?: number;
}

/** What an action may need of a target: to `run` tasks at all, to `stop` them and come back, to `start` as a standby, to `evict` single tasks. */
export type Ability = 'run' | 'scale' | 'restart' | 'stop' | 'start' | 'evict';

/** The target as it is now, with what it can do. */
export interface TargetView extends Service {
  /** A ceiling that is not ours to pass, such as Application Auto Scaling's maximum. */
  readonly maxTasks?: number;
  /** Which tool may undo a change to it, and how to allow the change, in whole sentences. */
  readonly gitOps?: string;
  /** The sentence that says why, for each ability that this target lacks. */
  readonly cannot?: Readonly<Partial<Record<Ability, string>>>;
}

/** Why the target lacks one of these abilities, if it does. */
export function lacking(target: TargetView | undefined, needs: readonly Ability[]): string | undefined {
  return needs.map((ability) => target?.cannot?.[ability]).find((sentence) => sentence !== undefined);
}

/** `sentence` says that someone else changed the target. This adds who that may have been. */
export function withGitOps(sentence: string, target: TargetView | undefined): string {
  return target?.gitOps ? `${sentence} ${target.gitOps}` : sentence;
}

/** All that the policy may know. */
export interface Situation {
  readonly now: number;
  readonly rule: Rule;
  readonly sampleEveryMs: number;
  readonly status: GroupStatus;
  /** The other groups that run on the same target. */
  readonly neighbours: readonly GroupStatus[];
  /** Whether any shard sees brokers failing. */
  readonly outage: boolean;
  /** Absent when there is no target, or it could not be read. */
  readonly target?: TargetView;
  /** With a `target` beside it, enough could be read to give tasks back, and no more. */
  readonly targetError?: Reason;
  readonly ledger?: Ledger;
  /** A setting that the override of tasks changed no longer has our value. */
  readonly changedExternally?: boolean;
  /** Actions that the policy chose, and that their own look at Kafka and the target then refused for good. */
  readonly refused?: Readonly<Partial<Record<ActionType, Reason>>>;
  /** Whether one of the rule's alarms is in ALARM with its actions enabled. */
  readonly alarm: boolean;
  readonly pause?: Pause;
  /** Whether the cluster already has as many actions under way as it may. */
  readonly clusterBusy: boolean;
  readonly request?: ManualRequest;
}

/** One look at whether a group's overrides can go back. Without an obstacle they are not due yet. */
export interface RevertCheck extends Requester {
  readonly obstacle?: Reason;
}

/** The passed-over actions whose reason the decision gives as its own, so that it need not be printed twice. */
export function quotedBy(decision: Partial<Omit<Decision, 'reason'>> & { readonly reason: string }): PassedOver[] {
  // The policy waits for a backlog that drains, whatever it passed over.
  if (decision.verdict === 'wait' && decision.reason === 'draining') return [];
  const same = decision.passedOver?.filter(({ reason }) => reason === decision.reason) ?? [];
  return hasTrait(decision, 'shared') ? same : same.slice(0, 1);
}
