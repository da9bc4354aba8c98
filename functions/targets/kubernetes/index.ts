import { arn } from '../../model/grant';
import type { KubernetesTarget } from '../../model/kubernetes';
import type { TargetKind } from '../kind';

const WORKLOADS = {
  deployment: { kind: 'Deployment', resource: 'deployments' },
  statefulSet: { kind: 'StatefulSet', resource: 'statefulsets' },
} as const;

export const kubernetes: TargetKind<KubernetesTarget> = {
  doc: 'A Deployment or a StatefulSet.',
  evicts: true,
  settings: ({ id, flag, required, optional }) => ({
    // The configuration fills it in from `eks`.
    cluster: optional(id.kubernetesCluster, 'A name under `kubernetes`.', 'the cluster that `eks` names') as never,
    eks: optional(id.eksName, "An EKS cluster's name, in place of `cluster`."),
    namespace: required(id.kubernetesNamespace, "The workload's namespace."),
    deployment: optional(id.kubernetesName, "The Deployment's name."),
    statefulSet: optional(id.kubernetesName, "The StatefulSet's name, in place of `deployment`."),
    autoscaler: optional(
      id.kubernetesName,
      'The name of its HorizontalPodAutoscaler or KEDA ScaledObject, for the Role.',
      "the workload's name",
    ),
    stopBehindLoadBalancer: optional(flag(), 'Whether an action may stop it although it takes requests.', '`false`'),
  }),
  key: (target) => {
    const { kind, name } = workloadOf(target);
    return `${target.cluster}/${target.namespace}/${kind.toLowerCase()}/${name}`;
  },
  // The rest is RBAC's to grant.
  grants: ({ connection: { eks, server } }, places) => ({
    read: [
      {
        actions: ['eks:DescribeCluster'],
        resources: eks && !server ? [arn(places, 'eks', `cluster/${eks}`)] : [],
        reason: "find these clusters' API servers",
      },
    ],
  }),
};

export function workloadOf({ deployment, statefulSet = '' }: KubernetesTarget) {
  return deployment ? { ...WORKLOADS.deployment, name: deployment } : { ...WORKLOADS.statefulSet, name: statefulSet };
}

/** As a sentence's subject. */
export function workloadName(target: KubernetesTarget): string {
  const { kind, name } = workloadOf(target);
  return `${kind} ${target.namespace}/${name}`;
}
