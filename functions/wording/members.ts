import type { PlacedMember } from '../model/snapshot';

/** Follows "on": the pod where it is known, and the address that the broker sees. */
export function placeOf({ host, pod }: Omit<PlacedMember, 'id'>): string {
  return pod ? `pod ${pod} (${host})` : host;
}
