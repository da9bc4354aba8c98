// What runs a group's consumers: its state, a change to it, and the driver that each kind of target brings.

import type { TargetView } from '../model/decision';

/** All that Lagwarden ever sets on a target. Each kind of target has some of these. */
export interface Settings {
  /** An ECS service's desired count, a mapping's minimum of pollers, or a workload's replicas. */
  readonly tasks?: number;
  /** An autoscaler's minimum. Null where it is left to the default. */
  readonly minimum?: number | null;
  /** The count at which KEDA is paused. Null while it is not. */
  readonly pausedAt?: number | null;
  /** Application Auto Scaling's three suspensions. */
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
  /** Those to evict. Without it, a new deployment replaces them all. */
  readonly tasks?: readonly Task[];
}

/** An ECS task or a pod. */
export interface Task {
  readonly id: string;
  readonly name: string;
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
  /** The id of the current deployment. */
  readonly deployment?: string;
  /** It is between two states, and takes no change until it has settled. */
  readonly busy?: boolean;
  /** How long a load balancer keeps a task running once it is to stop, unless its owner has changed that. */
  readonly drainMs?: number;
  /** Whether its tasks are listed for service discovery, so that others may be calling them, and the rule is silent. */
  readonly discoverable?: boolean;
  /** The tool that `gitOps` names is known to set its count or its minimum. */
  readonly countInGit?: boolean;
}

/** Only reads and writes: `ManagedTarget` decides what may be written. */
export interface TargetDriver<State extends TargetState = TargetState> {
  /** The target as a sentence's subject. */
  readonly name: string;
  /** Given `only`, it asks no API that those settings do not need. Throws the refusal `target-missing`. */
  read(only?: Settings): Promise<State>;
  /** Pure. `owners` are the settings from before any override. */
  settingsFor(goal: Change['kind'], tasks: number, state: State, owners: Settings): Settings;
  /** `settings` are those of the change that `state` still lacks, and may be none. */
  write(settings: Settings, state: State, change: Change): Promise<WriteOutcome>;
  /** For a kind whose revert takes more than a `write`. */
  writeBack?(settings: Settings, state: State, change: Change): Promise<WriteOutcome>;
  /** Replaces the tasks of this deployment. */
  restart?(deployment: string): Promise<void>;
  /** What to evict in order to replace the consumers on these hosts, or with none, all. Undefined if it takes a `restart`. */
  tasksToEvict?(hosts: readonly string[]): Promise<Task[] | undefined>;
  /** Passes over those that are gone. `pending` while some must wait their turn. */
  evict?(tasks: readonly Task[]): Promise<WriteOutcome>;
}

/** Whether every one of `wanted` has that value now. With a change's `to`: whether it is still ours. */
export function isSet(state: TargetState, wanted: Settings): boolean {
  return Object.entries(wanted).every(([name, value]) => state.settings[name as keyof Settings] === value);
}

export function isEmpty(settings: Settings): boolean {
  return Object.keys(settings).length === 0;
}
