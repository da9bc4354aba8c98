// What runs a group's consumers, as actions see it. Every change takes two calls: `plan…` only reads and returns a
// `Change`, which the caller stores; `apply` and `revert` then work from that value alone, and may be repeated.

import type { TargetView } from '../model/decision';

/** All that Lagwarden ever sets on a target. Each kind of target has some of these. */
export interface Settings {
  /** An ECS service's desired count, a mapping's minimum of pollers, or a workload's replicas. */
  readonly tasks?: number;
  /** Application Auto Scaling's minimum, and its three suspensions. */
  readonly minimum?: number;
  readonly scaleInSuspended?: boolean;
  readonly scaleOutSuspended?: boolean;
  readonly scheduleSuspended?: boolean;
  /** Whether an event source mapping polls. */
  readonly enabled?: boolean;
}

/** An intent with its way back, as plain JSON. `from` and `to` hold the settings that it touches. */
export interface Change {
  readonly kind: 'resize' | 'stop' | 'start';
  /** What `revert` puts back. A resize that builds on an earlier one keeps that one's. */
  readonly original: Settings;
  readonly from: Settings;
  readonly to: Settings;
}

/** The deployment that was current when the restart was decided. An id, since ECS's clock is not ours. */
export interface Restart {
  readonly deployment: string;
}

/**
 * `done`: it is so, by this call or an earlier one. `pending`: it cannot be set just now, so ask again.
 * `yielded`: someone else changed a setting, and theirs was left alone.
 */
export type WriteOutcome = 'done' | 'pending' | 'yielded';

export interface TargetState extends TargetView {
  /** Whether nothing is running or starting. Only Kafka can say that the group is empty. */
  readonly stopped: boolean;
  readonly settings: Settings;
  /** The one consumer group that it runs, where the platform says so. */
  readonly group?: string;
  /** Why it cannot be a standby. */
  readonly cannotStart?: string;
  /** How long a load balancer keeps a task running once it is to stop, unless its owner has changed that. */
  readonly drainMs?: number;
  /** Whether its tasks are listed for service discovery, so that others may be calling them. */
  readonly discoverable?: boolean;
}

/** Throws `Refusal` for what cannot be done, and the SDK's error when it is unknown what happened. */
export interface ManagedTarget {
  /**
   * With a change, it asks only the APIs that the change needs, so that no other can stand in the way of putting it
   * back. `cannot` and `maxTasks` may then be incomplete.
   */
  view(change?: Change): Promise<TargetState>;
  /** Give the change of an outstanding loan as `earlier`: its `original` is kept while its value is still ours. */
  planResize(tasks: number, earlier?: Change): Promise<Change>;
  /** Holds it at zero, with Application Auto Scaling suspended. */
  planStop(): Promise<Change>;
  /** Runs a standby, which must be stopped. */
  planStart(tasks: number): Promise<Change>;
  planRestart(): Promise<Restart>;
  /** Sets `to` only over `from`. After `yielded` some settings may be ours, so `revert` it. */
  apply(change: Change): Promise<WriteOutcome>;
  /** Puts back each setting that is still ours, whether `apply` ran wholly, partly or never. */
  revert(change: Change): Promise<WriteOutcome>;
  /** Replaces the tasks, unless someone has just set none, or a deployment newer than the intent has replaced them. */
  restart(intent: Restart): Promise<void>;
}

/** Whether every one of `wanted` has that value now. With a change's `to`: whether it is still ours. */
export function isSet(state: TargetState, wanted: Settings): boolean {
  return Object.entries(wanted).every(([name, value]) => state.settings[name as keyof Settings] === value);
}
