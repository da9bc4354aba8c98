import { canonicalAddress } from '../model/address';
import type { Member, PlacedMember, Service } from '../model/snapshot';

export function withPod({ id, host }: Member, service: Service | undefined): PlacedMember {
  const pod = service?.pods?.[canonicalAddress(host)];
  return typeof pod === 'string' ? { id, host, pod } : { id, host };
}

/** Every group's status is stored, and needs only the pods of the members that it names. */
export function withoutPods(service: Service | undefined): Service | undefined {
  return service?.pods ? { ...service, pods: undefined } : service;
}

/** Whether a container has exited since the group was last read. */
export function exitedSince(service: Service | undefined, readAt: number | undefined): boolean {
  return readAt !== undefined && (service?.lastExit?.at ?? 0) > readAt;
}
