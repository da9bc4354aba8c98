import { ApplicationAutoScalingClient } from '@aws-sdk/client-application-auto-scaling';
import { ECSClient } from '@aws-sdk/client-ecs';
import { LambdaClient } from '@aws-sdk/client-lambda';
import { awsClient, type ClientOptions } from '../aws/client';
import type { TargetConfig } from '../model/config';
import { EcsServiceTarget } from './ecs/driver';
import { EventSourceMappingTarget } from './event-source-mapping/driver';
import { OwnFunctionTarget } from './function/driver';
import type { ManagedTarget } from './target';

export interface TargetClients {
  readonly ecs: Pick<ECSClient, 'send'>;
  readonly autoScaling: Pick<ApplicationAutoScalingClient, 'send'>;
  readonly lambda: Pick<LambdaClient, 'send'>;
}

export function targetClients(options?: ClientOptions): TargetClients {
  return {
    ecs: awsClient(ECSClient, options),
    autoScaling: awsClient(ApplicationAutoScalingClient, options),
    lambda: awsClient(LambdaClient, options),
  };
}

export function openTarget(config: TargetConfig, clients: TargetClients): ManagedTarget {
  switch (config.type) {
    case 'ecs':
      return new EcsServiceTarget(config, clients.ecs, clients.autoScaling);
    case 'eventSourceMapping':
      return new EventSourceMappingTarget(config.uuid, clients.lambda);
    case 'function':
      return new OwnFunctionTarget(config, clients.lambda);
  }
}
