// Reads ECS's description of a service.

import {
  type Deployment,
  DescribeServicesCommand,
  type ECSClient,
  type Service as EcsService,
} from '@aws-sdk/client-ecs';
import type { Service } from '../../model/snapshot';

export const MAX_SERVICES_PER_CALL = 10;

/** By the names given, which may be ARNs. A service that is missing, deleted or being deleted is left out. */
export async function describeServices(
  ecs: Pick<ECSClient, 'send'>,
  cluster: string,
  names: readonly string[],
): Promise<Map<string, EcsService>> {
  const reply = await ecs.send(new DescribeServicesCommand({ cluster, services: [...names] })).catch((error: Error) => {
    if (error.name === 'ClusterNotFoundException') return undefined;
    throw error;
  });
  const failure = reply?.failures?.find(({ reason }) => reason !== 'MISSING');
  if (failure) throw new Error(`ECS could not describe ${failure.arn}: ${failure.reason}.`);
  const active = reply?.services?.filter(({ status }) => status === 'ACTIVE') ?? [];
  return new Map(
    names.flatMap((name) =>
      active.filter(({ serviceName }) => serviceName === shortName(name)).map((service) => [name, service] as const),
    ),
  );
}

export function serviceState(service: EcsService): Service {
  const { desiredCount: desired = 0, runningCount: running = 0, deployments = [], taskSets = [] } = service;
  const failed = failedDeployment(service);
  if (failed) return { desired, running, deploying: false, failedDeployment: failed.id };
  // CodeDeploy and external controllers have task sets in place of deployments, and no rollout state.
  const deploying =
    deployments.length > 1 || taskSets.length > 1 || deployments.some((one) => one.rolloutState === 'IN_PROGRESS');
  return { desired, running, deploying };
}

export function primaryDeployment({ deployments }: EcsService): Deployment | undefined {
  return deployments?.find(({ status }) => status === 'PRIMARY');
}

/** Only the primary one counts: a rollback, like any later deployment, takes that place and starts tasks again. */
export function failedDeployment(service: EcsService): Deployment | undefined {
  const primary = primaryDeployment(service);
  return primary?.rolloutState === 'FAILED' ? primary : undefined;
}

export function shortName(nameOrArn: string): string {
  return nameOrArn.slice(nameOrArn.lastIndexOf('/') + 1);
}
