// A workload on Kubernetes, and the way to its cluster.

/** With `eks` the functions' roles log in, and otherwise the token in `secret`. */
export interface KubernetesConnection {
  readonly eks?: string;
  readonly server?: string;
  /** PEM in base64, as in a kubeconfig. */
  readonly certificateAuthority?: string;
  readonly secret?: string;
}

/** It has exactly one of `deployment` and `statefulSet`. */
export interface KubernetesTarget {
  readonly type: 'kubernetes';
  readonly cluster: string;
  /** As it was written, in place of `cluster`. */
  readonly eks?: string;
  readonly namespace: string;
  readonly deployment?: string;
  readonly statefulSet?: string;
  /** The name of its HorizontalPodAutoscaler or ScaledObject, where that is not its own. */
  readonly autoscaler?: string;
  readonly stopBehindLoadBalancer?: boolean;
  /** A copy of the cluster's entry, so that a ledger alone is enough to put the workload back. */
  readonly connection: KubernetesConnection;
}

/** The sampler may `read`, and the remediator may also `act`. */
export type KubernetesAccess = 'read' | 'act';

/** The group that an EKS access entry gives, and the name of the Role that is bound to it. */
export function kubernetesGroup(deploymentName: string, access: KubernetesAccess): string {
  return `lagwarden:${deploymentName}:${access}`;
}
