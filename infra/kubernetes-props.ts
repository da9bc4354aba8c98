import type { IResource } from 'aws-cdk-lib';
import type { ISecret } from 'aws-cdk-lib/aws-secretsmanager';

/** Give `eks`, or `server` and `secret`. */
export interface KubernetesClusterProps {
  /**
   * The name of an EKS cluster in the same account and Region. The stack gives the functions' roles access entries.
   * @default - the token in `secret` logs in
   */
  readonly eks?: string;

  /**
   * The API server's address, as an https URL.
   * @default - for `eks`, what EKS says
   */
  readonly server?: string;

  /**
   * The CA of `server`, as a kubeconfig's `certificate-authority-data`.
   * @default - the secret's, or the public CAs
   */
  readonly certificateAuthority?: string;

  /**
   * Holds JSON with `token` and, for a private CA, `ca`.
   * @default - the functions' roles log in to `eks`
   */
  readonly secret?: ISecret;
}

/** A cluster of `aws-eks` or `aws-eks-v2`, new or imported. */
export interface IEksCluster extends IResource {
  readonly clusterName: string;
}

/** Give `deployment` or `statefulSet`. */
export interface KubernetesWorkloadProps {
  /** An EKS cluster in the same account and Region, or a name from the Lagwarden's `kubernetes`. */
  readonly cluster: IEksCluster | string;

  /** The workload's namespace. */
  readonly namespace: string;

  /**
   * The Deployment's name.
   * @default - the workload is `statefulSet`
   */
  readonly deployment?: string;

  /**
   * The StatefulSet's name.
   * @default - the workload is `deployment`
   */
  readonly statefulSet?: string;

  /**
   * The name of its HorizontalPodAutoscaler or KEDA ScaledObject, for the Role.
   * @default - the workload's name
   */
  readonly autoscaler?: string;

  /**
   * Whether an action may stop it although it takes requests through a load balancer. Those fail while it is stopped.
   * @default false
   */
  readonly stopBehindLoadBalancer?: boolean;
}
