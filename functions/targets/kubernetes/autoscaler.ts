// The HorizontalPodAutoscaler or the KEDA ScaledObject that sets a workload's count.

import type { Settings } from '../target';
import type { Patch, Scalers } from './api';
import type { Scaler, Workload } from './objects';
import type { ScalerType } from './permissions';

/** KEDA holds the workload at this count, and deletes its own HPA meanwhile. */
const PAUSED_AT = 'autoscaling.keda.sh/paused-replicas';
const PAUSED = ['autoscaling.keda.sh/paused', 'autoscaling.keda.sh/paused-scale-out'];
const KEDA_MAXIMUM = 100;

export interface Autoscaler {
  readonly type: ScalerType;
  readonly object: Scaler;
  /** As a sentence's subject. */
  readonly name: string;
  readonly minimumField: 'minReplicas' | 'minReplicaCount';
  readonly maximum: number;
  readonly paused: boolean;
  /** A key that the object lacks is null, which a merge patch turns back into no key. */
  readonly settings: Pick<Settings, 'minimum' | 'pausedAt'>;
}

/** More than one is a mistake, under which Kubernetes lets none of them work. */
export function autoscalersOf({ kind, metadata }: Workload, scalers: Scalers): Autoscaler[] {
  const isFor = ({ spec: { scaleTargetRef: ref } }: Scaler): boolean =>
    ref.name === metadata.name && (ref.kind ?? 'Deployment') === kind;
  const keda = scalers.KEDA.filter(isFor);
  // KEDA works through an HPA of its own, and overwrites any change to that.
  const isKedas = ({ metadata: { labels } }: Scaler): boolean =>
    keda.length > 0 && labels?.['app.kubernetes.io/managed-by'] === 'keda-operator';
  return [...keda.map(scaledObject), ...scalers.HPA.filter((each) => isFor(each) && !isKedas(each)).map(hpa)];
}

export function patchFor({ minimumField, maximum }: Autoscaler, { minimum, pausedAt }: Settings): Patch {
  return {
    // Someone may have lowered the maximum below the minimum that is being put back.
    ...(minimum !== undefined && { spec: { [minimumField]: minimum && Math.min(minimum, maximum) } }),
    ...(pausedAt !== undefined && { metadata: { annotations: { [PAUSED_AT]: pausedAt?.toString() ?? null } } }),
  };
}

function hpa(object: Scaler): Autoscaler {
  const { minReplicas = 1, maxReplicas = minReplicas } = object.spec;
  const name = `The HorizontalPodAutoscaler ${object.metadata.name}`;
  const settings = { minimum: minReplicas };
  return { type: 'HPA', object, name, minimumField: 'minReplicas', maximum: maxReplicas, paused: false, settings };
}

function scaledObject(object: Scaler): Autoscaler {
  const { minReplicaCount = null, maxReplicaCount = KEDA_MAXIMUM } = object.spec;
  const { name, annotations = {} } = object.metadata;
  const pausedAt = PAUSED_AT in annotations ? Number(annotations[PAUSED_AT]) : null;
  return {
    type: 'KEDA',
    object,
    name: `The ScaledObject ${name}`,
    minimumField: 'minReplicaCount',
    maximum: maxReplicaCount,
    paused: pausedAt !== null || PAUSED.some((key) => key in annotations && annotations[key] !== 'false'),
    settings: { minimum: minReplicaCount, pausedAt },
  };
}
