// Argo CD and Flux put back each field that Git sets.

import type { TargetState } from '../target';
import type { Autoscaler } from './autoscaler';
import type { Metadata, Workload } from './objects';

const TOOLS = [
  {
    name: 'Argo CD',
    mark: /^argocd\.argoproj\.io\/(tracking-id|instance)$/,
    manager: /^argocd/,
    exemption: 'list it under ignoreDifferences and set RespectIgnoreDifferences=true',
  },
  {
    name: 'Flux',
    mark: /^(kustomize|helm)\.toolkit\.fluxcd\.io\/name$/,
    manager: /^(kustomize|helm)-controller$/,
    exemption: "exempt it with the Kustomization's spec.ignore or the HelmRelease's driftDetection.ignore",
  },
];

/** Who owns a field is only a hint: a resize takes `replicas` from its owner, and does not hand it back. */
export function gitOpsOf(workload: Workload, autoscaler?: Autoscaler): Pick<TargetState, 'gitOps' | 'countInGit'> {
  const fields: [Metadata, string][] = [[workload.metadata, 'replicas']];
  if (autoscaler) fields.push([autoscaler.object.metadata, autoscaler.minimumField]);
  for (const { name, mark, manager, exemption } of TOOLS) {
    const owned = fields.filter(([{ managedFields = [] }, field]) =>
      managedFields.some(
        (entry) => manager.test(entry.manager ?? '') && `f:${field}` in (entry.fieldsV1?.['f:spec'] ?? {}),
      ),
    );
    const marked = fields.filter(([{ labels, annotations }]) =>
      Object.keys({ ...labels, ...annotations }).some((key) => mark.test(key)),
    );
    const named = (owned.length > 0 ? owned : marked).map(([, field]) => `spec.${field}`).join(' or ');
    if (!named) continue;
    return {
      gitOps: `${name} manages it, and puts back ${named} if Git sets that. To let Lagwarden change it, leave it out of Git, or ${exemption}.`,
      countInGit: owned.length > 0,
    };
  }
  return {};
}
