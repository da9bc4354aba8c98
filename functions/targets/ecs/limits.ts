// What an ECS service cannot do, or not without harm, by ECS's description of it.

import type { Service as EcsService } from '@aws-sdk/client-ecs';
import type { TargetOf } from '../../model/config';
import { SECOND } from '../../model/time';
import { plural } from '../../wording/figures';
import type { TargetState } from '../target';
import { failedDeployment } from './state';

/** A target group's default deregistration delay. ECS signals a task to stop only after it. */
const DEFAULT_DRAIN_MS = 300 * SECOND;

type EcsConfig = TargetOf<'ecs'>;
type Limits = Pick<TargetState, 'cannot' | 'drainMs' | 'discoverable'>;

/** `name` is the service as a sentence's subject. */
export function limitsOf(name: string, config: EcsConfig, service: EcsService, autoScaled: boolean): Limits {
  const failed = whyFailed(name, service);
  if (failed)
    return { cannot: { run: failed, scale: failed, restart: failed, evict: failed, stop: failed, start: failed } };
  const count = whyNoCount(name, config, service, autoScaled);
  const stop = count ?? (config.stopBehindLoadBalancer ? undefined : whyNoStop(name, service));
  const listed = [service, ...(service.taskSets ?? [])].some(({ serviceRegistries }) => serviceRegistries?.length);
  return {
    cannot: { scale: count, start: count, stop, restart: whyNoRestart(name, service) },
    drainMs: loadBalancerOf(service) ? DEFAULT_DRAIN_MS : undefined,
    discoverable: listed && !config.stopBehindLoadBalancer,
  };
}

function whyFailed(name: string, service: EcsService): string | undefined {
  const failed = failedDeployment(service);
  if (!failed) return undefined;
  const reason = failed.rolloutStateReason ? ` (${failed.rolloutStateReason.replace(/\.$/, '')})` : '';
  return `${name} starts no tasks, since its deployment ${failed.id} has failed${reason}. Deploy a version that works, or roll back.`;
}

function whyNoCount(name: string, config: EcsConfig, service: EcsService, autoScaled: boolean): string | undefined {
  if (service.schedulingStrategy === 'DAEMON') {
    return `${name} is a daemon service: it runs one task on each instance, and has no count to set.`;
  }
  if (!autoScaled || config.autoScaling) return undefined;
  return `${name} is under Application Auto Scaling, which would undo the change. Set autoScaling: true on the rule's target.`;
}

function whyNoStop(name: string, service: EcsService): string | undefined {
  // A client of Service Connect lists no services of its own.
  const connected = service.deployments?.some(
    ({ serviceConnectConfiguration: connect }) => connect?.enabled && connect.services?.length,
  );
  const through = loadBalancerOf(service) ?? (connected ? 'Service Connect' : undefined);
  if (!through) return undefined;
  return (
    `${name} takes requests through ${through}, and they would fail while it is stopped. ` +
    "Run the consumers as a service of their own, or set stopBehindLoadBalancer: true on the rule's target."
  );
}

function loadBalancerOf(service: EcsService): string | undefined {
  // ECS puts every Express service behind a load balancer that it manages itself.
  const express = service.resourceManagementType === 'ECS';
  if (express || [service, ...(service.taskSets ?? [])].some(({ loadBalancers }) => loadBalancers?.length)) {
    return 'a load balancer';
  }
  const lattice = service.deployments?.some(({ vpcLatticeConfigurations }) => vpcLatticeConfigurations?.length);
  return lattice ? 'VPC Lattice' : undefined;
}

function whyNoRestart(name: string, service: EcsService): string | undefined {
  const controller = service.deploymentController?.type ?? 'ECS';
  if (controller !== 'ECS') {
    return `${name} has the ${controller} deployment controller, with which ECS cannot replace its tasks.`;
  }
  const { strategy = 'ROLLING', minimumHealthyPercent, maximumPercent } = service.deploymentConfiguration ?? {};
  if (strategy !== 'ROLLING') {
    return (
      `${name} has the ${strategy} deployment strategy, so a restart would be a whole release: its hooks run, and ` +
      'the old tasks keep their partitions through the bake time. Use the ROLLING strategy, or stop the task by hand.'
    );
  }
  if (service.deploymentConfiguration?.lifecycleHooks?.some(({ targetType }) => targetType === 'PAUSE')) {
    return `${name} has a pause hook, at which a restart would wait for a person. Remove it, or stop the task by hand.`;
  }
  const { desiredCount: tasks = 0 } = service;
  if (tasks === 0 || minimumHealthyPercent === undefined || maximumPercent === undefined) return undefined;
  // ECS rounds the minimum up and the maximum down.
  if (Math.ceil((tasks * minimumHealthyPercent) / 100) < Math.floor((tasks * maximumPercent) / 100)) return undefined;
  return (
    `${name} has ${plural(tasks, 'task')}, a minimumHealthyPercent of ${minimumHealthyPercent} and a maximumPercent ` +
    `of ${maximumPercent}, so a deployment could neither stop a task nor start one. Lower the first or raise the second.`
  );
}
