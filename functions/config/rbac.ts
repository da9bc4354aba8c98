// What the rules need of each Kubernetes cluster. The printed Roles, the access entries and `doctor` all follow this.

import { needsOf } from '../actions';
import { ACTION_TYPES, type Config, standbyOf, type TargetConfig } from '../model/config';
import type { Ability } from '../model/decision';
import type { KubernetesAccess, KubernetesConnection } from '../model/kubernetes';
import { type ExplainedPermission, readPermissions, writePermissions } from '../targets/kubernetes/permissions';

export interface ClusterAccess extends Readonly<Record<KubernetesAccess, readonly ExplainedPermission[]>> {
  readonly name: string;
  readonly connection: KubernetesConnection;
}

/** Only the clusters that a rule uses. */
export function clusterAccess({ groups }: Config): ClusterAccess[] {
  const uses = groups.flatMap((rule): [TargetConfig | undefined, readonly Ability[]][] => {
    const acts = rule.mode !== 'observe';
    return [
      [rule.target, acts ? ACTION_TYPES.flatMap((action) => needsOf(rule, action)) : []],
      [standbyOf(rule)?.target, acts ? ['start'] : []],
    ];
  });
  const workloads = uses.flatMap(([target, needs]) => (target?.type === 'kubernetes' ? [{ target, needs }] : []));
  const connections = new Map(workloads.map(({ target }) => [target.cluster, target.connection]));
  return [...connections].map(([name, connection]) => {
    const own = workloads.filter(({ target }) => target.cluster === name);
    return {
      name,
      connection,
      read: distinct(own.flatMap(({ target }) => readPermissions(target))),
      act: distinct(own.flatMap(({ target, needs }) => needs.flatMap((need) => writePermissions(target, need)))),
    };
  });
}

function distinct(permissions: readonly ExplainedPermission[]): ExplainedPermission[] {
  return [...new Map(permissions.map((permission) => [JSON.stringify(permission), permission])).values()];
}
