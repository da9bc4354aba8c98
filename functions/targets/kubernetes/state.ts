// What a workload and its pods say of the consumers.

import { canonicalAddress } from '../../model/address';
import type { Service } from '../../model/snapshot';
import { HOUR } from '../../model/time';
import type { Autoscaler } from './autoscaler';
import type { Pod, Workload } from './objects';

const REVISION = 'deployment.kubernetes.io/revision';
/** The longest time between two samples. */
const RECENT_MS = HOUR;

/** Without `pods`, the workload's own count of those that are ready stands in. */
export function serviceOf(workload: Workload, pods: readonly Pod[] | undefined, autoscaler?: Autoscaler): Service {
  const { replicas } = workload.spec;
  // A raised minimum lifts the count only at the autoscaler's next pass. It does not lift a zero.
  const minimum = replicas > 0 && !autoscaler?.paused ? (autoscaler?.settings.minimum ?? 0) : 0;
  return {
    desired: Math.max(replicas, minimum),
    running: pods?.filter(isRunning).length ?? workload.status.readyReplicas ?? 0,
    ...(workload.kind === 'Deployment' ? deploymentRollout(workload) : { deploying: isRolling(workload) }),
    autoscaler: autoscaler?.type,
    pods: pods && Object.fromEntries([...podsByAddress(pods)].map(([ip, { metadata }]) => [ip, metadata.name])),
    lastExit: pods && lastExit(pods),
  };
}

/** Ready or not: a consumer that has hung may fail its readiness probe, and it has not exited. */
function isRunning({ metadata, status: { phase, containerStatuses = [] } }: Pod): boolean {
  return !metadata.deletionTimestamp && phase === 'Running' && containerStatuses.every(({ state }) => state?.running);
}

export function isReady({ metadata, status }: Pod): boolean {
  const ready = status.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True') ?? false;
  return ready && !metadata.deletionTimestamp;
}

/** Only the addresses that are surely one pod's. A pod on the host's network shares the node's. */
export function podsByAddress(pods: readonly Pod[]): Map<string, Pod> {
  const holders = new Map<string, Pod[]>();
  for (const pod of pods.filter(({ spec }) => !spec.hostNetwork)) {
    for (const ip of (pod.status.podIPs ?? []).map((each) => canonicalAddress(each.ip))) {
      holders.set(ip, [...(holders.get(ip) ?? []), pod]);
    }
  }
  return new Map([...holders].flatMap(([ip, [pod, other]]) => (pod && !other ? [[ip, pod] as const] : [])));
}

/** A resize is no rollout, and leaves the condition as it is. Without a progress deadline there is no condition. */
function deploymentRollout({ metadata, status }: Workload): Pick<Service, 'deploying' | 'failedDeployment'> {
  const { reason = '' } = status.conditions?.find(({ type }) => type === 'Progressing') ?? {};
  if (reason === 'ProgressDeadlineExceeded') {
    return { deploying: false, failedDeployment: `revision ${metadata.annotations?.[REVISION]}` };
  }
  const begun = ['NewReplicaSetCreated', 'FoundNewReplicaSet', 'ReplicaSetUpdated'].includes(reason);
  return { deploying: begun || hasOldPods({ status }) };
}

/** A StatefulSet's rollout has no deadline. One that waits for a person is not under way. */
function isRolling({ spec: { replicas, updateStrategy }, status }: Workload): boolean {
  if (updateStrategy?.type === 'OnDelete' || status.currentRevision === status.updateRevision) return false;
  const { partition = 0 } = updateStrategy?.rollingUpdate ?? {};
  return partition === 0 || (status.updatedReplicas ?? 0) < replicas - partition;
}

export function hasOldPods({ status: { replicas = 0, updatedReplicas = 0 } }: Pick<Workload, 'status'>): boolean {
  return updatedReplicas < replicas;
}

/** The kubelet restarts a container in place, often between two samples, and no count shows that. */
function lastExit(pods: readonly Pod[]): Service['lastExit'] {
  const exits = pods
    .filter(({ metadata }) => !metadata.deletionTimestamp)
    .flatMap(({ metadata, status }) =>
      (status.containerStatuses ?? []).flatMap(({ state, lastState }) => {
        const { finishedAt = '', reason = 'Error' } = state?.terminated ?? lastState?.terminated ?? {};
        const at = Date.parse(finishedAt);
        return at > Date.now() - RECENT_MS ? [{ at, pod: metadata.name, reason }] : [];
      }),
    );
  return exits.sort((a, b) => b.at - a.at)[0];
}
