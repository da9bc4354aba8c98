import type { IResource } from 'aws-cdk-lib';
import type { IBaseService } from 'aws-cdk-lib/aws-ecs';
import type { IEventSourceMapping, IFunction } from 'aws-cdk-lib/aws-lambda';
import type { KubernetesWorkloadProps } from './kubernetes-props';

export interface EcsServiceOptions {
  /**
   * Whether Application Auto Scaling manages the service, so that actions must go through it.
   * @default false
   */
  readonly autoScaling?: boolean;
  /**
   * Whether an action may stop the service although it takes requests through a load balancer, VPC Lattice
   * or Service Connect. Those requests fail while it is stopped.
   * @default false
   */
  readonly stopBehindLoadBalancer?: boolean;
}

/** What runs a group's consumers. */
export class Target {
  /** A service in the same account and Region. */
  static ecsService(service: IBaseService, options: EcsServiceOptions = {}): Target {
    return new Target(
      { ecs: { cluster: service?.cluster?.clusterName, service: service?.serviceName, ...options } },
      service,
    );
  }

  /** A Deployment or a StatefulSet. Apply what `lagwarden rbac --stack NAME` prints to its cluster. */
  static kubernetes(props: KubernetesWorkloadProps): Target {
    if (!props?.cluster || typeof props.cluster === 'string') return new Target({ kubernetes: props });
    const { cluster, ...workload } = props;
    return new Target({ kubernetes: { eks: cluster.clusterName, ...workload } }, cluster);
  }

  /** A Lambda function's Kafka event source, in the same account and Region. */
  static eventSourceMapping(mapping: IEventSourceMapping): Target {
    return new Target({ eventSourceMapping: { uuid: mapping?.eventSourceMappingId } }, mapping);
  }

  /** Your own function, which carries out each step. `workload` tells it which consumers are meant. */
  static function(handler: IFunction, workload: string): Target {
    return new Target({ function: { arn: handler?.functionArn, workload } });
  }

  private constructor(
    private readonly keys: object,
    private readonly resource?: IResource,
  ) {}

  /** @internal */
  _bind(): { readonly keys: object; readonly resource?: IResource } {
    return { keys: this.keys, resource: this.resource };
  }
}
