// What every reader of a snapshot must know of share groups (KIP-932).

import type { Reason } from './reasons';
import type { Group, Member } from './snapshot';

export const NO_OFFSETS_TO_MOVE: Reason = {
  reason: 'share-group',
  sentence: "A share group acknowledges single records. Lagwarden does not move such a group's offsets.",
};

/** Undefined for a group whose lag Kafka gives, and for any that is no share group. */
export function whyLagIsUnknown({ type, lagUnsupported, committed }: Group): string | undefined {
  if (type !== 'share') return undefined;
  if (lagUnsupported) return "A share group's lag is unknown before Kafka 4.2.";
  const known = [...committed.values()].some((offsets) => offsets.some((offset) => offset !== undefined));
  return known ? undefined : "A share group's lag is unknown until its first acknowledgement.";
}

/** By topic, indexed by partition number. Several members of a share group may read one partition. */
export function holdersOf({ members }: Group): Map<string, Member[][]> {
  const holders = new Map<string, Member[][]>();
  for (const member of members) {
    for (const [topic, partitions] of member.assigned) {
      const byPartition = holders.get(topic) ?? [];
      for (const partition of partitions) byPartition[partition] = [...(byPartition[partition] ?? []), member];
      holders.set(topic, byPartition);
    }
  }
  return holders;
}
