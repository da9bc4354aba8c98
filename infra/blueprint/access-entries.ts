// Who may log in to each EKS cluster. What they may do there is for the Roles that `lagwarden rbac` prints.

import { clusterAccess } from '../../functions/config/rbac';
import type { Config } from '../../functions/model/config';
import { kubernetesGroup } from '../../functions/model/kubernetes';

export interface AccessEntryPlan {
  readonly eks: string;
  readonly role: 'sampler' | 'remediator';
  readonly groups: string[];
}

export function accessEntryPlans(config: Config): AccessEntryPlan[] {
  const [reading, acting] = [kubernetesGroup(config.name, 'read'), kubernetesGroup(config.name, 'act')];
  return clusterAccess(config).flatMap(({ connection: { eks }, act }): AccessEntryPlan[] => {
    if (!eks) return [];
    return [
      { eks, role: 'sampler', groups: [reading] },
      { eks, role: 'remediator', groups: act.length > 0 ? [reading, acting] : [reading] },
    ];
  });
}
