// The objects that give Lagwarden its permissions in one cluster.

import { Document, type YAMLMap, type YAMLSeq } from 'yaml';
import type { ClusterAccess } from '../../../functions/config/rbac';
import { type KubernetesAccess, kubernetesGroup } from '../../../functions/model/kubernetes';
import type { ExplainedPermission } from '../../../functions/targets/kubernetes/permissions';

const RBAC = 'rbac.authorization.k8s.io';
const ACCESSES: readonly KubernetesAccess[] = ['read', 'act'];

export interface ServiceAccount {
  readonly namespace: string;
  readonly name: string;
}

export interface Manifest {
  readonly object: object;
  /** For each of a Role's rules. */
  readonly reasons?: readonly string[];
}

/** On EKS the stack's access entries put the functions in groups. Elsewhere both are one service account. */
export function manifestsFor(deploymentName: string, cluster: ClusterAccess, account: ServiceAccount): Manifest[] {
  const namespaces = [...new Set(cluster.read.map(({ namespace }) => namespace))].sort();
  const roles = namespaces.flatMap((namespace) =>
    // A Role with no rules is printed too, so that applying it takes back what an earlier one gave.
    ACCESSES.flatMap((access): Manifest[] => {
      const name = kubernetesGroup(deploymentName, access);
      const rules = rulesOf(cluster[access].filter((permission) => permission.namespace === namespace));
      const subject = cluster.connection.eks
        ? { apiGroup: RBAC, kind: 'Group', name }
        : { kind: 'ServiceAccount', ...account };
      const head = (kind: string) => ({ apiVersion: `${RBAC}/v1`, kind, metadata: { namespace, name } });
      return [
        {
          object: { ...head('Role'), rules: rules.map(({ why, ...rule }) => rule) },
          reasons: rules.map(({ why }) => why),
        },
        { object: { ...head('RoleBinding'), roleRef: { apiGroup: RBAC, kind: 'Role', name }, subjects: [subject] } },
      ];
    }),
  );
  return cluster.connection.eks ? roles : [...accountManifests(account), ...roles];
}

/** Kubernetes fills the Secret with a token that does not expire, and with the cluster's CA. */
function accountManifests({ namespace, name }: ServiceAccount): Manifest[] {
  const metadata = { namespace, name: `${name}-token`, annotations: { 'kubernetes.io/service-account.name': name } };
  return [
    { object: { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { namespace, name } } },
    { object: { apiVersion: 'v1', kind: 'Secret', metadata, type: 'kubernetes.io/service-account-token' } },
  ];
}

function rulesOf(permissions: readonly ExplainedPermission[]) {
  const keyOf = ({ verb, resource }: ExplainedPermission): string => `${verb} ${resource}`;
  return [...new Map(permissions.map((permission) => [keyOf(permission), permission]))].map(
    ([key, { group, resource, verb, why }]) => {
      const names = permissions.filter((each) => keyOf(each) === key).flatMap(({ name }) => name ?? []);
      return {
        apiGroups: [group],
        resources: [resource],
        verbs: [verb],
        ...(names.length > 0 && { resourceNames: names.sort() }),
        why,
      };
    },
  );
}

export function yamlOf({ object, reasons = [] }: Manifest): string {
  // kubectl reads YAML 1.1, in which a name such as "no" or "on" must be quoted.
  const document = new Document(object, { version: '1.1', aliasDuplicateObjects: false });
  for (const [index, why] of reasons.entries()) {
    const rule = document.getIn(['rules', index]) as YAMLMap<unknown, YAMLSeq>;
    rule.commentBefore = ` ${why}`;
    for (const { value } of rule.items) if (value) value.flow = true;
  }
  return `---\n${document.toString({ directives: false, flowCollectionPadding: false }).trimEnd()}`;
}
