import { createHash } from 'node:crypto';
import { Stack } from 'aws-cdk-lib';
import { CfnAccessEntry } from 'aws-cdk-lib/aws-eks';
import type { Construct } from 'constructs';
import type { Config } from '../../functions/model/config';
import { type AccessEntryPlan, accessEntryPlans } from '../blueprint/access-entries';
import type { DeployGuard } from './deploy-guard';
import type { Handler } from './handler';

export function createAccessEntries(
  scope: Construct,
  config: Config,
  { guard, ...handlers }: Record<AccessEntryPlan['role'], Handler> & { readonly guard: DeployGuard },
  reveal: (text: string) => string,
): void {
  for (const { eks, role, groups } of accessEntryPlans(config)) {
    const clusterName = reveal(eks);
    // A role has one entry in a cluster, so its id must follow the cluster and not the name that the rules give it.
    const identity = JSON.stringify(Stack.of(scope).resolve(clusterName));
    const id = `Access-${role}-${createHash('sha256').update(identity).digest('hex').slice(0, 16)}`;
    const principalArn = handlers[role].role.roleArn;
    const entry = new CfnAccessEntry(scope, id, { clusterName, principalArn, kubernetesGroups: groups });
    // What is held goes back before the entry is narrowed or deleted.
    entry.node.addDependency(guard.beforeUpdate);
    guard.beforeDelete.node.addDependency(entry);
  }
}
