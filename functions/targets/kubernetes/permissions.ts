// What RBAC must allow on a workload.

import type { Ability } from '../../model/decision';
import type { KubernetesTarget } from '../../model/kubernetes';
import { workloadOf } from './index';

export const SCALERS = {
  HPA: { group: 'autoscaling', version: 'v2', resource: 'horizontalpodautoscalers' },
  KEDA: { group: 'keda.sh', version: 'v1alpha1', resource: 'scaledobjects' },
} as const;

export type ScalerType = keyof typeof SCALERS;

export interface Permission {
  readonly namespace: string;
  readonly verb: 'get' | 'list' | 'patch' | 'create';
  readonly group: string;
  /** With its subresource, as in `pods/eviction`. */
  readonly resource: string;
  /** Without it, every one in the namespace. */
  readonly name?: string;
}

export interface ExplainedPermission extends Permission {
  /** A sentence for whoever reviews the Role. */
  readonly why: string;
}

export function readPermissions(target: KubernetesTarget): ExplainedPermission[] {
  const { resource, name } = workloadOf(target);
  return [
    { verb: 'get', group: 'apps', resource, name, why: 'See the count and the rollout.' } as const,
    listing('', 'pods', 'See which pods run, and name them in pages.'),
    listing('', 'services', 'See whether a stop would fail requests.'),
    ...Object.values(SCALERS).map((scaler) => listing(scaler.group, scaler.resource, 'Find the autoscaler.')),
  ].map((permission) => ({ ...permission, namespace: target.namespace }));
}

export function writePermissions(target: KubernetesTarget, ability: Ability): ExplainedPermission[] {
  const { resource, name } = workloadOf(target);
  const patch = { verb: 'patch', group: 'apps', name } as const;
  const count = { ...patch, resource: `${resource}/scale`, why: 'Set the count.' };
  const scaler = (type: ScalerType, why: string) => {
    const { group, resource } = SCALERS[type];
    return { ...patch, group, resource, name: target.autoscaler ?? name, why };
  };
  const hpa = scaler('HPA', 'Raise the minimum, if there is such an autoscaler.');
  const keda = scaler('KEDA', 'Raise the minimum or pause KEDA, if there is such an autoscaler.');
  const permissions: Record<Ability, Omit<ExplainedPermission, 'namespace'>[]> = {
    run: [],
    scale: [count, hpa, keda],
    stop: [count, keda],
    start: [count],
    evict: [
      {
        ...{ verb: 'create', group: '', resource: 'pods/eviction' },
        why: "Evict a stuck pod. RBAC cannot narrow this to one workload, since its pods' names change.",
      },
    ],
    restart: [
      {
        ...{ ...patch, resource },
        why: 'Start a rollout. THIS IS ALSO THE RIGHT TO CHANGE THE IMAGE. Only "restart: true" under boost or degrade, and "onlyStuck: false", need it.',
      },
    ],
  };
  return permissions[ability].map((permission) => ({ ...permission, namespace: target.namespace }));
}

function listing(group: string, resource: string, why: string): Omit<ExplainedPermission, 'namespace'> {
  return { verb: 'list', group, resource, why };
}
