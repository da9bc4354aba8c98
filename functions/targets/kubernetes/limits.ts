// What a workload cannot do, or not without harm.

import type { KubernetesTarget } from '../../model/kubernetes';
import type { TargetState } from '../target';
import type { Autoscaler } from './autoscaler';
import { workloadName } from './index';
import type { KubernetesService, Pod, Workload } from './objects';
import { hasOldPods } from './state';

/** The AWS Load Balancer Controller gives it to each pod in a target group. */
const LOAD_BALANCER_GATE = 'target-health.elbv2.k8s.aws/';

export interface Surroundings {
  readonly workload: Workload;
  readonly failedDeployment?: string;
  readonly pods?: readonly Pod[];
  readonly autoscalers: readonly Autoscaler[];
  /** Whether RBAC lets Lagwarden change the first of them. */
  readonly mayPatchAutoscaler: boolean;
  /** Those of the namespace. Undefined if RBAC hides them. */
  readonly services?: readonly KubernetesService[];
}

export function limitsOf(target: KubernetesTarget, found: Surroundings): Pick<TargetState, 'cannot' | 'discoverable'> {
  const { workload, failedDeployment, autoscalers } = found;
  const name = workloadName(target);
  if (failedDeployment) {
    const failed = `The rollout of ${name} to ${failedDeployment} has passed its progress deadline, so new pods may not start. Deploy a version that works, or run kubectl rollout undo.`;
    return { cannot: { run: failed, scale: failed, restart: failed, evict: failed, stop: failed, start: failed } };
  }
  const [autoscaler] = autoscalers;
  const [scale, release] = [whyNoCount(name, found), whyUnreleased(name, workload)];
  const serving = found.services?.filter((service) => selects(service, workload));
  const requests = target.stopBehindLoadBalancer ? undefined : whyNoStop(name, serving, found.pods);
  // An HPA leaves a zero alone, so a stop does not touch it.
  const stop = autoscaler?.type === 'KEDA' ? scale : undefined;
  return {
    cannot: {
      scale,
      evict: release,
      restart: release ?? whyNoRollout(name, workload),
      stop: stop ?? release ?? whyVolumesGo(name, workload) ?? requests,
      start: autoscaler && `${autoscaler.name} would change the count of ${name}. A standby must have no autoscaler.`,
    },
    discoverable: !target.stopBehindLoadBalancer && serving?.some(({ spec }) => spec.clusterIP !== 'None'),
  };
}

function whyNoCount(name: string, { autoscalers, mayPatchAutoscaler, workload }: Surroundings): string | undefined {
  const [autoscaler, another] = autoscalers;
  if (!autoscaler) return undefined;
  if (another) return `${name} has ${autoscalers.length} autoscalers, which undo each other's changes. Keep one.`;
  if (!mayPatchAutoscaler) {
    return `${autoscaler.name} sets the count of ${name}, and Lagwarden may not patch it. Write autoscaler: ${autoscaler.object.metadata.name} on the rule's target, and apply what "lagwarden rbac" prints.`;
  }
  // A pause at zero may be Lagwarden's own, and nothing starts at zero anyway.
  const paused = autoscaler.paused && workload.spec.replicas > 0;
  return paused ? `${autoscaler.name} is paused, and Lagwarden leaves alone what someone paused.` : undefined;
}

function whyUnreleased(name: string, workload: Workload): string | undefined {
  if (workload.spec.updateStrategy?.type !== 'OnDelete' || !hasOldPods(workload)) return undefined;
  return `${name} has an update that waits for its pods to be deleted, so replacing them would release it.`;
}

function whyNoRollout(name: string, { spec: { paused, updateStrategy } }: Workload): string | undefined {
  if (paused) return `${name} is paused, so a rollout would replace no pod. Run kubectl rollout resume.`;
  if (updateStrategy?.type === 'OnDelete') return `${name} is updated OnDelete, so a rollout would replace no pod.`;
  const partition = updateStrategy?.rollingUpdate?.partition;
  return partition ? `${name} has a partition of ${partition}, so a rollout would not replace every pod.` : undefined;
}

function whyVolumesGo(name: string, { spec }: Workload): string | undefined {
  if (spec.persistentVolumeClaimRetentionPolicy?.whenScaled !== 'Delete') return undefined;
  return `${name} has whenScaled: Delete, so a stop would delete its volumes.`;
}

function whyNoStop(
  name: string,
  serving?: readonly KubernetesService[],
  pods: readonly Pod[] = [],
): string | undefined {
  if (!serving) return `Lagwarden may not list Services, so it cannot tell whether ${name} takes requests.`;
  const exposed = serving.find(({ spec }) => spec.type === 'LoadBalancer' || spec.type === 'NodePort');
  const gates = pods.flatMap(({ spec }) => spec.readinessGates ?? []);
  if (!exposed && !gates.some(({ conditionType }) => conditionType.startsWith(LOAD_BALANCER_GATE))) return undefined;
  return (
    `${name} takes requests through ${exposed ? `the Service ${exposed.metadata.name}` : 'a load balancer'}, and they would fail while it is stopped. ` +
    "Run the consumers as a workload of their own, or set stopBehindLoadBalancer: true on the rule's target."
  );
}

function selects({ spec: { selector = {} } }: KubernetesService, { spec: { template } }: Workload): boolean {
  const wanted = Object.entries(selector);
  return wanted.length > 0 && wanted.every(([key, value]) => template.metadata?.labels?.[key] === value);
}
