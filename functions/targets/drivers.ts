import { ApplicationAutoScalingClient } from '@aws-sdk/client-application-auto-scaling';
import { ECSClient } from '@aws-sdk/client-ecs';
import { LambdaClient } from '@aws-sdk/client-lambda';
import { awsClient, type ClientOptions } from '../aws/client';
import type { TargetConfig } from '../model/config';
import { EcsDriver } from './ecs/driver';
import { EventSourceMappingDriver } from './event-source-mapping/driver';
import { FunctionDriver } from './function/driver';
import { type KubernetesClient, kubernetesClient } from './kubernetes/client';
import { KubernetesDriver } from './kubernetes/driver';
import { ManagedTarget } from './managed-target';
import type { TargetDriver } from './target';

export interface TargetClients {
  readonly ecs: Pick<ECSClient, 'send'>;
  readonly autoScaling: Pick<ApplicationAutoScalingClient, 'send'>;
  readonly lambda: Pick<LambdaClient, 'send'>;
  readonly kubernetes: Pick<KubernetesClient, 'send'>;
}

/** Those that the sampler reads with. */
export type ReadClients = Omit<TargetClients, 'autoScaling'>;

export function targetClients(options?: ClientOptions): TargetClients {
  return {
    ecs: awsClient(ECSClient, options),
    autoScaling: awsClient(ApplicationAutoScalingClient, options),
    lambda: awsClient(LambdaClient, options),
    kubernetes: kubernetesClient(options),
  };
}

export function openTarget(config: TargetConfig, clients: TargetClients): ManagedTarget {
  return new ManagedTarget(driverFor(config, clients));
}

function driverFor(config: TargetConfig, clients: TargetClients): TargetDriver {
  switch (config.type) {
    case 'ecs':
      return new EcsDriver(config, clients.ecs, clients.autoScaling);
    case 'kubernetes':
      return new KubernetesDriver(config, clients.kubernetes);
    case 'eventSourceMapping':
      return new EventSourceMappingDriver(config.uuid, clients.lambda);
    case 'function':
      return new FunctionDriver(config, clients.lambda);
  }
}
