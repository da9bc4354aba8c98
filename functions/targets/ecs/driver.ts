// An ECS service. Under Application Auto Scaling a count set by hand lasts only until its next activity, so there a
// resize raises the minimum instead, and a stop suspends it first.

import {
  type ApplicationAutoScalingClient,
  DescribeScalableTargetsCommand,
  RegisterScalableTargetCommand,
  type ScalableTarget,
} from '@aws-sdk/client-application-auto-scaling';
import { type ECSClient, type Service as EcsService, UpdateServiceCommand } from '@aws-sdk/client-ecs';
import type { TargetConfig } from '../../model/config';
import { Refusal } from '../../model/refusal';
import { changeTo, isEmpty, isOurs, requireAble, settingsToApply, settingsToRevert } from '../changes';
import type { Change, ManagedTarget, Restart, Settings, TargetState, WriteOutcome } from '../target';
import { limitsOf } from './limits';
import { describeServices, primaryDeployment, serviceState, shortName } from './state';

const DESIRED_COUNT = { ServiceNamespace: 'ecs', ScalableDimension: 'ecs:service:DesiredCount' } as const;
const SUSPENDED: Settings = { minimum: 0, scaleInSuspended: true, scaleOutSuspended: true, scheduleSuspended: true };

export class EcsServiceTarget implements ManagedTarget {
  private readonly name: string;
  private readonly resourceId: string;

  constructor(
    private readonly config: Extract<TargetConfig, { type: 'ecs' }>,
    private readonly ecs: Pick<ECSClient, 'send'>,
    private readonly autoScaling: Pick<ApplicationAutoScalingClient, 'send'>,
  ) {
    const path = `${shortName(config.cluster)}/${shortName(config.service)}`;
    this.name = `ECS service ${path}`;
    this.resourceId = `service/${path}`;
  }

  async view(change?: Change): Promise<TargetState> {
    const scalable = change && !touchesScaling(change) ? undefined : await this.describeScalableTarget();
    // Last, so that the count is as fresh as can be when a write follows.
    return this.stateOf(await this.describeService(), scalable);
  }

  async planResize(tasks: number, earlier?: Change): Promise<Change> {
    const state = await this.view();
    requireAble(this.name, state, 'resize', tasks);
    if (!isAutoScaled(state)) return changeTo('resize', { tasks }, state, earlier);
    const from = { minimum: state.settings.minimum };
    const original = earlier && isOurs(earlier, state) ? earlier.original : { ...from, tasks: state.desired };
    return { kind: 'resize', original, from, to: { minimum: Math.max(tasks, original.minimum ?? 0) } };
  }

  async planStop(): Promise<Change> {
    const state = await this.view();
    requireAble(this.name, state, 'stop');
    return changeTo('stop', { tasks: 0, ...(isAutoScaled(state) && SUSPENDED) }, state);
  }

  async planStart(tasks: number): Promise<Change> {
    const state = await this.view();
    requireAble(this.name, state, 'start', tasks);
    return changeTo('start', { tasks, ...(isAutoScaled(state) && { minimum: tasks }) }, state);
  }

  async planRestart(): Promise<Restart> {
    const service = await this.describeService();
    requireAble(this.name, this.stateOf(service), 'restart');
    return { deployment: deploymentId(service) };
  }

  async restart(intent: Restart): Promise<void> {
    const service = await this.describeService();
    if (deploymentId(service) !== intent.deployment || service.desiredCount === 0) return;
    await this.update({ forceNewDeployment: true });
  }

  async apply(change: Change): Promise<WriteOutcome> {
    const state = await this.view();
    const unset = settingsToApply(change, state);
    if (!unset || isAutoScaled(state) !== touchesScaling(change)) return 'yielded';
    const { tasks, ...scaling } = unset;
    if (!isEmpty(scaling)) {
      const zeroedBySomeone = change.kind === 'resize' && state.desired === 0;
      if (zeroedBySomeone || (scaling.minimum ?? 0) > (state.maxTasks ?? 0)) return 'yielded';
      await this.register(scaling, state);
    }
    if (change.kind === 'resize' && isAutoScaled(state)) {
      await this.followMinimumDown([change.from.minimum], change.to.minimum);
      return 'done';
    }
    if (tasks === undefined) return 'done';
    // Auto Scaling may have moved the count until the moment that it was suspended.
    if (!isEmpty(scaling) && !settingsToApply(change, await this.view())) return 'yielded';
    await this.update({ desiredCount: tasks });
    return 'done';
  }

  async revert(change: Change): Promise<WriteOutcome> {
    if (change.kind === 'stop') return this.startAgain(change);
    const state = await this.view(change);
    const { back, outcome } = settingsToRevert(change, state);
    const { tasks, ...scaling } = back;
    // Each RegisterScalableTarget lifts the count to the minimum, which would revive a service that someone stopped.
    if (state.desired === 0 && (scaling.minimum ?? 0) > 0) return 'pending';
    await this.register(scaling, state);
    if (tasks !== undefined) await this.update({ desiredCount: tasks });
    if (change.kind === 'resize' && touchesScaling(change) && outcome === 'done') {
      await this.followMinimumDown([change.to.minimum, change.from.minimum], change.original.tasks);
    }
    return outcome;
  }

  /** The count goes back before Application Auto Scaling is so much as asked, so that only ECS can keep it at zero. */
  private async startAgain(change: Change): Promise<WriteOutcome> {
    const service = await this.describeService();
    const { tasks } = settingsToRevert(change, this.stateOf(service)).back;
    const { desiredCount = 0 } = service;
    if (tasks !== undefined) await this.update({ desiredCount: tasks });
    else if (desiredCount === change.original.tasks) await this.confirmCount(desiredCount);

    const state = this.stateOf(service, touchesScaling(change) ? await this.describeScalableTarget() : undefined);
    const { back, outcome } = settingsToRevert(change, state);
    const { tasks: _, ...scaling } = back;
    await this.register(scaling, state);
    return outcome;
  }

  /** Lowering a minimum stops no task, and a service with no scale-in policy would keep ours for ever. */
  private async followMinimumDown(
    ourCounts: readonly (number | undefined)[],
    tasks: number | undefined,
  ): Promise<void> {
    if (tasks === undefined || !ourCounts.some((count) => count !== undefined && count > tasks)) return;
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
        ...(minimum !== undefined && { MinCapacity: Math.min(minimum, state.maxTasks ?? minimum) }),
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

function isAutoScaled(state: TargetState): boolean {
  return state.settings.minimum !== undefined;
}

function touchesScaling(change: Change): boolean {
  return 'minimum' in change.to;
}

function deploymentId(service: EcsService): string {
  return primaryDeployment(service)?.id ?? '';
}
