// A Deployment or a StatefulSet. Under an autoscaler a resize raises the minimum. A zero turns an HPA off, but KEDA
// would start the pods again for the very lag that is to be skipped, so a stop pauses KEDA first.

import { createHash } from 'node:crypto';
import { canonicalAddress } from '../../model/address';
import type { KubernetesTarget } from '../../model/kubernetes';
import { Refusal } from '../../model/refusal';
import {
  type Change,
  isEmpty,
  type Settings,
  type TargetDriver,
  type TargetState,
  type Task,
  type WriteOutcome,
} from '../target';
import { WorkloadApi } from './api';
import { type Autoscaler, autoscalersOf, patchFor } from './autoscaler';
import { hasStatus, type KubernetesClient } from './client';
import { gitOpsOf } from './gitops';
import { workloadName } from './index';
import { limitsOf } from './limits';
import type { KubernetesService, Workload } from './objects';
import { isReady, podsByAddress, serviceOf } from './state';

/** The share of the pods that may be out at once, as in a Deployment's default rollout. */
const MAX_UNAVAILABLE = 0.25;
/** Each change of a workload's status makes a write conflict. */
const RESIZE_TRIES = 3;

interface WorkloadState extends TargetState {
  readonly scaler?: Autoscaler;
}

export class KubernetesDriver implements TargetDriver<WorkloadState> {
  readonly name: string;
  private readonly api: WorkloadApi;

  constructor(
    private readonly config: KubernetesTarget,
    client: Pick<KubernetesClient, 'send'>,
  ) {
    this.name = workloadName(config);
    this.api = new WorkloadApi(client, config);
  }

  async read(only?: Settings): Promise<WorkloadState> {
    const workload = await this.api.workload();
    const [autoscalers, pods, services] = await Promise.all([
      !only || 'minimum' in only || 'pausedAt' in only ? this.autoscalers(workload) : [],
      only ? undefined : this.api.pods(workload),
      only ? [] : this.services(),
    ]);
    const [scaler] = autoscalers;
    const mayPatchAutoscaler = only !== undefined || !scaler || (await this.mayPatch(scaler, workload));
    const service = serviceOf(workload, pods, scaler);
    const { failedDeployment } = service;
    return {
      ...service,
      ...limitsOf(this.config, { workload, failedDeployment, pods, autoscalers, mayPatchAutoscaler, services }),
      ...gitOpsOf(workload, scaler),
      // The workload's own counts leave out the pods that are terminating.
      stopped: pods?.length === 0,
      // Until then its status may not show a rollout that has been asked for.
      busy: (workload.status.observedGeneration ?? 0) < (workload.metadata.generation ?? 0),
      deployment: templateOf(workload),
      maxTasks: scaler?.maximum,
      settings: { tasks: workload.spec.replicas, ...scaler?.settings },
      scaler,
    };
  }

  settingsFor(goal: Change['kind'], tasks: number, { scaler }: WorkloadState, owners: Settings): Settings {
    if (goal === 'resize' && scaler) return { minimum: Math.max(tasks, owners.minimum ?? 0) };
    return goal === 'stop' && scaler?.type === 'KEDA' ? { tasks, pausedAt: 0 } : { tasks };
  }

  async write({ tasks, ...scaling }: Settings, state: WorkloadState, change: Change): Promise<WriteOutcome> {
    const { kind, from, to } = change;
    // An autoscaler that has come since the plan would undo the change.
    if (Object.keys(this.settingsFor(kind, 0, state, {})).some((setting) => !(setting in to))) return 'yielded';
    if ((scaling.minimum ?? 0) > (state.maxTasks ?? 0)) return 'yielded';
    if (!(await this.setScaler(state.scaler, scaling))) return 'pending';
    if (kind === 'resize') await this.followMinimumDown([from.minimum], to.minimum);
    return tasks === undefined ? 'done' : this.setCount(tasks, [from.tasks]);
  }

  async writeBack({ tasks, ...scaling }: Settings, state: WorkloadState, change: Change): Promise<WriteOutcome> {
    const { kind, original, from, to } = change;
    if ('pausedAt' in original && 'tasks' in to) return this.resumeKeda(tasks, original.tasks);
    if (!(await this.setScaler(state.scaler, scaling))) return 'pending';
    if (kind === 'resize' && [to, from, original].some(({ minimum }) => minimum === state.settings.minimum)) {
      await this.followMinimumDown([to.minimum, from.minimum], original.tasks);
    }
    return tasks === undefined ? 'done' : this.setCount(tasks, [state.settings.tasks]);
  }

  /** As `kubectl rollout restart`. */
  async restart(deployment: string): Promise<void> {
    const workload = await this.api.workload();
    if (templateOf(workload) !== deployment) return;
    const annotations = { 'kubectl.kubernetes.io/restartedAt': new Date().toISOString() };
    const patched = await this.api.patchWorkload(workload.metadata, { template: { metadata: { annotations } } });
    if (!patched) throw new Error(`${this.name} changed just as it was to be restarted.`);
  }

  /** Eviction also serves where the stuck pods cannot be told, so it takes all of them then. */
  async tasksToEvict(hosts: readonly string[]): Promise<Task[]> {
    const pods = await this.api.pods(await this.api.workload());
    const byAddress = podsByAddress(pods);
    const stuck = new Set(hosts.map((host) => byAddress.get(canonicalAddress(host))));
    const tasks = pods
      .filter((pod) => !pod.metadata.deletionTimestamp && (stuck.size === 0 || stuck.has(undefined) || stuck.has(pod)))
      .map(({ metadata }) => ({ id: metadata.uid, name: metadata.name }));
    const [first] = tasks;
    if (!first) throw new Refusal('tasks-not-running', `The pods of ${this.name} are being replaced already.`);
    await this.api.evict(first.name, first.id, true);
    return tasks;
  }

  async evict(tasks: readonly Task[]): Promise<WriteOutcome> {
    const pods = await this.api.pods(await this.api.workload());
    const chosen = new Set(tasks.map(({ id }) => id));
    const left = pods.filter(({ metadata }) => chosen.has(metadata.uid) && !metadata.deletionTimestamp);
    const others = pods.filter((pod) => !chosen.has(pod.metadata.uid) && isReady(pod));
    const out = Math.max(0, tasks.length - left.length - others.length);
    const wave = left.slice(0, Math.max(0, Math.ceil(MAX_UNAVAILABLE * tasks.length) - out));
    for (const [index, { metadata }] of wave.entries()) {
      try {
        await this.api.evict(metadata.name, metadata.uid, false);
      } catch (error) {
        // A refusal would say that nothing was changed.
        if (index === 0 || !(error instanceof Refusal)) throw error;
        return 'pending';
      }
    }
    return wave.length === left.length ? 'done' : 'pending';
  }

  /** While it is paused KEDA undoes any other count, and afterwards it starts from its minimum. So the pause moves first. */
  private async resumeKeda(tasks: number | undefined, original: number | undefined): Promise<WriteOutcome> {
    const movePause = async (pausedAt: number | null): Promise<boolean> => {
      const [scaler] = await this.autoscalers(await this.api.workload());
      const now = scaler?.settings.pausedAt;
      return now === pausedAt || (now !== 0 && now !== original) || this.setScaler(scaler, { pausedAt });
    };
    if (tasks !== undefined && !(await movePause(tasks))) return 'pending';
    const outcome = tasks === undefined ? 'done' : await this.setCount(tasks, [0]);
    return outcome !== 'pending' && (await movePause(null)) ? outcome : 'pending';
  }

  /** Lowering a minimum stops no pod, and an autoscaler whose metrics fail would keep ours for ever. */
  private async followMinimumDown(ours: readonly Settings['minimum'][], tasks: Settings['minimum']): Promise<void> {
    const higher = ours.filter((count) => tasks && count && count > tasks);
    if (tasks && higher.length > 0) await this.setCount(tasks, higher);
  }

  /** A compare-and-set: the count is changed only while it is one of `over`. */
  private async setCount(tasks: number, over: readonly unknown[]): Promise<WriteOutcome> {
    for (let tries = 0; tries < RESIZE_TRIES; tries++) {
      const { metadata, spec } = await this.api.workload();
      if (spec.replicas === tasks) return 'done';
      if (!over.includes(spec.replicas)) return 'yielded';
      if (await this.api.resize(metadata, tasks)) return 'done';
    }
    return 'pending';
  }

  /** False if it has changed since it was read. */
  private async setScaler(scaler: Autoscaler | undefined, settings: Settings): Promise<boolean> {
    if (!scaler || isEmpty(settings)) return true;
    return this.api.patchScaler(scaler.type, scaler.object.metadata, patchFor(scaler, settings));
  }

  private async autoscalers(workload: Workload): Promise<Autoscaler[]> {
    return autoscalersOf(workload, await this.api.scalers());
  }

  /** The Role names the autoscaler that the rule expects. Any other is likely to be out of reach. */
  private async mayPatch({ type, object: { metadata } }: Autoscaler, workload: Workload): Promise<boolean> {
    const expected = this.config.autoscaler ?? workload.metadata.name;
    return metadata.name === expected || this.api.mayPatchScaler(type, metadata.name);
  }

  private services(): Promise<KubernetesService[] | undefined> {
    return this.api.services().catch((error) => {
      if (hasStatus(error, 403)) return undefined;
      throw error;
    });
  }
}

/** Unlike the revision, which a controller writes later, it changes in the very request that asks for a rollout. */
function templateOf({ spec }: Workload): string {
  return createHash('sha256').update(JSON.stringify(spec.template)).digest('hex').slice(0, 16);
}
