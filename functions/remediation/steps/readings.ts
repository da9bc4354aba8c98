// Fresh looks at Kafka, taken at the step. Each is whole or it is refused.

import type { Selection } from '../../kafka/cluster';
import type { ClusterConfig } from '../../model/config';
import { nameOf, type Place, unreadableRefusal } from '../../model/offsets';
import { Refusal } from '../../model/refusal';
import type { Group, Probe, ProbeRequest, Snapshot } from '../../model/snapshot';
import type { Dependencies } from '../dependencies';
import type { GroupUnderRule } from '../runner/permission';

export function clusterOf({ config, rule }: Pick<GroupUnderRule, 'config' | 'rule'>): ClusterConfig {
  const cluster = config.clusters[rule.cluster];
  if (!cluster) throw new Refusal('rule-changed', `The cluster ${rule.cluster} is no longer configured.`);
  return cluster;
}

export async function readWhole(deps: Dependencies, cluster: ClusterConfig, selection: Selection): Promise<Snapshot> {
  const snapshot = await deps.kafka(cluster, (kafka) => kafka.snapshot(selection));
  const [failed] = snapshot.brokerErrors;
  // A broker that is out of reach matters only if it may hold one of the groups.
  const complete = !selection.wants && selection.named.every((name) => snapshot.groups.has(name));
  if (failed && !complete) throw unreadableRefusal(`The broker ${failed.broker}`, failed.error);
  for (const [name, { error }] of snapshot.groups) if (error) throw unreadableRefusal(`The group ${name}`, error);
  return snapshot;
}

/** The subject's group, which must exist: a commit to a group that does not would create it. */
export async function readGroup(subject: GroupUnderRule): Promise<{ snapshot: Snapshot; group: Group }> {
  const snapshot = await readWhole(subject.deps, clusterOf(subject), { named: [subject.group] });
  const group = snapshot.groups.get(subject.group);
  if (!group || group.state === 'Dead') throw new Refusal('group-missing', `Kafka has no group ${subject.group}.`);
  return { snapshot, group };
}

/** For each place, the first offset stamped `at` or later. Undefined where every record is older. */
export async function firstSince(
  deps: Dependencies,
  cluster: ClusterConfig,
  places: readonly Place[],
  at: number,
): Promise<(bigint | undefined)[]> {
  if (places.length === 0) return [];
  const requests = places.map(({ topic, partition }): ProbeRequest => ({ topic, partition, at: Math.floor(at) }));
  const probes = await deps.kafka(cluster, (kafka) => kafka.probe(requests));
  const answers = new Map<string, Probe>(probes.map((probe) => [nameOf(probe), probe]));
  return places.map((place) => {
    const answer = answers.get(nameOf(place));
    if (!answer) throw unreadableRefusal(nameOf(place), 'no answer to a search by timestamp');
    return answer.found?.offset;
  });
}

export function isEmpty(group: Group | undefined): boolean {
  return group === undefined || (group.state === 'Empty' && group.members.length === 0);
}
