// An ECS service. Under Application Auto Scaling a count set by hand lasts only until its next activity, so there a
// resize raises the minimum instead, and a stop suspends it first.

import {
  type ApplicationAutoScalingClient,
  DescribeScalableTargetsCommand,
  RegisterScalableTargetCommand,
  type ScalableTarget,
} from '@aws-sdk/client-application-auto-scaling';
import { type ECSClient, type Service as EcsService, UpdateServiceCommand } from '@aws-sdk/client-ecs';
import type { TargetOf } from '../../model/config';
import { Refusal } from '../../model/refusal';
import { settingsToApply } from '../managed-target';
import {
  type Change,
  isEmpty,
  type Settings,
  type TargetDriver,
  type TargetState,
  type Task,
  type WriteOutcome,
} from '../target';
import { limitsOf } from './limits';
import { describeServices, primaryDeployment, serviceState, shortName } from './state';
import { stopTasks, tasksAt } from './tasks';

const DESIRED_COUNT = { ServiceNamespace: 'ecs', ScalableDimension: 'ecs:service:DesiredCount' } as const;
const SUSPENDED: Settings = { minimum: 0, scaleInSuspended: true, scaleOutSuspended: true, scheduleSuspended: true };

export class EcsDriver implements TargetDriver {
  readonly name: string;
  private readonly resourceId: string;

  constructor(
    private readonly config: TargetOf<'ecs'>,
    private readonly ecs: Pick<ECSClient, 'send'>,
    private readonly autoScaling: Pick<ApplicationAutoScalingClient, 'send'>,
  ) {
    const path = `${shortName(config.cluster)}/${shortName(config.service)}`;
    this.name = `ECS service ${path}`;
    this.resourceId = `service/${path}`;
  }

  async read(only?: Settings): Promise<TargetState> {
    const scalable = only && !hasMinimum(only) ? undefined : await this.describeScalableTarget();
    // Last, so that the count is as fresh as can be when a write follows.
    return this.stateOf(await this.describeService(), scalable);
  }

  settingsFor(goal: Change['kind'], tasks: number, state: TargetState, owners: Settings): Settings {
    if (!hasMinimum(state.settings)) return { tasks };
    if (goal === 'resize') return { minimum: Math.max(tasks, owners.minimum ?? 0) };
    return goal === 'stop' ? { tasks, ...SUSPENDED } : { tasks, minimum: tasks };
  }

  async write({ tasks, ...scaling }: Settings, state: TargetState, change: Change): Promise<WriteOutcome> {
    if (hasMinimum(state.settings) !== hasMinimum(change.to)) return 'yielded';
    if ((scaling.minimum ?? 0) > (state.maxTasks ?? 0)) return 'yielded';
    await this.register(scaling, state);
    if (change.kind === 'resize') await this.followMinimumDown([change.from.minimum], change.to.minimum);
    if (tasks === undefined) return 'done';
    // Auto Scaling may have moved the count until the moment that it was suspended.
    if (!isEmpty(scaling) && !settingsToApply(change, await this.read())) return 'yielded';
    await this.update({ desiredCount: tasks });
    return 'done';
  }

  async writeBack({ tasks, ...scaling }: Settings, state: TargetState, change: Change): Promise<WriteOutcome> {
    const { kind, original, from, to } = change;
    // Each RegisterScalableTarget lifts the count to the minimum, which would revive a service that someone stopped.
    if (kind !== 'stop' && state.desired === 0 && (scaling.minimum ?? 0) > 0) return 'pending';
    await this.register(scaling, state);
    if (tasks !== undefined) await this.update({ desiredCount: tasks });
    else if (kind === 'stop' && 'tasks' in to && state.desired === original.tasks)
      await this.confirmCount(state.desired);
    if (kind === 'resize' && [to, from, original].some(({ minimum }) => minimum === state.settings.minimum)) {
      await this.followMinimumDown([to.minimum, from.minimum], original.tasks);
    }
    return 'done';
  }

  restart(): Promise<void> {
    return this.update({ forceNewDeployment: true });
  }

  tasksToEvict(hosts: readonly string[]): Promise<Task[] | undefined> {
    return tasksAt(this.ecs, this.config, hosts);
  }

  async evict(tasks: readonly Task[]): Promise<WriteOutcome> {
    await stopTasks(this.ecs, this.config, tasks);
    return 'done';
  }

  /** Lowering a minimum stops no task, and a service with no scale-in policy would keep ours for ever. */
  private async followMinimumDown(
    ourCounts: readonly Settings['minimum'][],
    tasks: Settings['minimum'],
  ): Promise<void> {
    if (typeof tasks !== 'number' || !ourCounts.some((count) => (count ?? 0) > tasks)) return;
    const { desiredCount = 0 } = await this.describeService();
    if (desiredCount > tasks && ourCounts.includes(desiredCount)) await this.update({ desiredCount: tasks });
  }

  /** ECS's reads can trail its writes, so a stop that seems never to have happened may have. */
  private async confirmCount(desiredCount: number): Promise<void> {
    await this.update({ desiredCount }).catch((error: Error) => {
      // Then the stop was denied too.
      if (error.name !== 'AccessDeniedException') throw error;
    });
  }

  private stateOf(service: EcsService, scalable?: ScalableTarget): TargetState {
    const state = serviceState(service);
    const suspended = scalable?.SuspendedState;
    return {
      ...state,
      stopped: state.running === 0 && !service.pendingCount,
      deployment: primaryDeployment(service)?.id ?? '',
      maxTasks: scalable?.MaxCapacity,
      ...limitsOf(this.name, this.config, service, scalable !== undefined),
      settings: {
        tasks: state.desired,
        ...(scalable && {
          minimum: scalable.MinCapacity ?? 0,
          scaleInSuspended: suspended?.DynamicScalingInSuspended ?? false,
          scaleOutSuspended: suspended?.DynamicScalingOutSuspended ?? false,
          scheduleSuspended: suspended?.ScheduledScalingSuspended ?? false,
        }),
      },
    };
  }

  private async describeService(): Promise<EcsService> {
    const { cluster, service } = this.config;
    const found = (await describeServices(this.ecs, cluster, [service])).get(service);
    if (!found) throw new Refusal('target-missing', `${this.name} does not exist.`);
    return found;
  }

  private async describeScalableTarget(): Promise<ScalableTarget | undefined> {
    const command = new DescribeScalableTargetsCommand({ ...DESIRED_COUNT, ResourceIds: [this.resourceId] });
    return (await this.autoScaling.send(command)).ScalableTargets?.[0];
  }

  private async update(change: { desiredCount: number } | { forceNewDeployment: true }): Promise<void> {
    const { cluster, service } = this.config;
    await this.ecs.send(new UpdateServiceCommand({ cluster, service, ...change }));
  }

  private async register(scaling: Settings, state: TargetState): Promise<void> {
    if (isEmpty(scaling)) return;
    const { minimum, ...suspensions } = scaling;
    const wanted = { ...state.settings, ...suspensions };
    await this.autoScaling.send(
      new RegisterScalableTargetCommand({
        ...DESIRED_COUNT,
        ResourceId: this.resourceId,
        // Someone may have lowered the maximum below the minimum that we are putting back.
        ...(typeof minimum === 'number' && { MinCapacity: Math.min(minimum, state.maxTasks ?? minimum) }),
        ...(!isEmpty(suspensions) && {
          SuspendedState: {
            DynamicScalingInSuspended: wanted.scaleInSuspended,
            DynamicScalingOutSuspended: wanted.scaleOutSuspended,
            ScheduledScalingSuspended: wanted.scheduleSuspended,
          },
        }),
      }),
    );
  }
}

function hasMinimum({ minimum }: Settings): boolean {
  return minimum !== undefined;
}
