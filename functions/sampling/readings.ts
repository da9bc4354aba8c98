// What a round reads from Kafka and from the targets.

import { setTimeout as sleep } from 'node:timers/promises';
import { logger } from '../aws/logger';
import { wantedProbes } from '../diagnosis/history';
import type { KafkaCluster } from '../kafka/cluster';
import type { ClusterConfig, Config, TargetConfig } from '../model/config';
import { ruleFor, watchingRules } from '../model/matching';
import type { Service, Snapshot } from '../model/snapshot';
import type { ShardId } from '../store/manifest';
import { isInShard, type ShardState } from '../store/shard-state';
import { targetKey } from '../targets';
import type { ReadClients } from '../targets/drivers';
import { readServices } from '../targets/read-drivers';

export type OpenKafka = (cluster: ClusterConfig, deadline: number) => Promise<KafkaCluster>;

export async function readKafka(
  open: () => Promise<KafkaCluster>,
  config: Config,
  id: ShardId,
  { history, seen }: ShardState,
): Promise<Snapshot> {
  const wants = (group: string): boolean => isInShard(group, id) && ruleFor(config, id.cluster, group) !== undefined;
  const rules = watchingRules(config, id.cluster);
  const named = rules.filter((rule) => !rule.pattern && wants(rule.match)).map(({ match }) => match);
  const ruleTopics = rules.filter((rule) => rule.pattern || wants(rule.match)).flatMap(({ topics }) => topics);
  // A named group has a status even if Kafka has never had it.
  const neverRead = new Set(
    named.filter((group) => !history.groups.get(group)?.past && !history.groups.get(group)?.verdict.incident),
  );
  const seenGroups = seen.groups.filter((group) => wants(group) && !neverRead.has(group));
  // Kafka silently omits what we may no longer describe. Asked for by name, it comes back as an error instead.
  const selection = { named, wants, seen: seenGroups, topics: [...ruleTopics, ...seen.topics] };

  const kafka = await open();
  try {
    const snapshot = await kafka.snapshot(selection);
    // Last, so that they can only use time that the snapshot left.
    const requests = wantedProbes(history);
    return requests.length > 0 ? { ...snapshot, probes: await kafka.probe(requests) } : snapshot;
  } finally {
    await kafka.close();
  }
}

/** A secret that cannot be had blinds us as a dead broker does, and raises the same alarm. */
export function blindSnapshot(cluster: ClusterConfig, time: number, { message }: Error): Snapshot {
  const brokerErrors = cluster.bootstrap.map((broker) => ({ broker, error: message }));
  return { time, cluster: cluster.name, topics: new Map(), groups: new Map(), brokerErrors, probes: [] };
}

/** By target key: what AWS has told within `timeoutMs` of the targets that this shard's groups may run on. */
export async function readTargets(
  clients: ReadClients,
  config: Config,
  id: ShardId,
  timeoutMs: number,
): Promise<Map<string, Service>> {
  const targets = config.groups
    .filter((rule) => rule.cluster === id.cluster && (rule.pattern || isInShard(rule.match, id)))
    .flatMap((rule): TargetConfig[] => (rule.target ? [rule.target] : []));
  const found = new Map<string, Service>();
  const calls = readServices(targets, clients).map(async (call) => {
    try {
      for (const [key, service] of await call) found.set(key, service);
    } catch (error) {
      logger.warn('Some targets could not be read', { ...id, error });
    }
  });
  const timer = new AbortController();
  const late = await Promise.race([
    Promise.all(calls).then(() => false),
    sleep(timeoutMs, true, { signal: timer.signal }),
  ]);
  timer.abort();
  if (late) logger.warn('Some targets were not read in time', { ...id, timeoutMs });
  return new Map(found);
}

export function servicesByGroup(
  config: Config,
  snapshot: Snapshot,
  byTarget: ReadonlyMap<string, Service>,
): Map<string, Service> {
  const services = new Map<string, Service>();
  if (byTarget.size === 0) return services;
  const named = config.groups.filter(({ pattern }) => !pattern).map(({ match }) => match);
  for (const group of new Set([...snapshot.groups.keys(), ...named])) {
    const target = ruleFor(config, snapshot.cluster, group)?.target;
    const service = target && byTarget.get(targetKey(target));
    if (service) services.set(group, service);
  }
  return services;
}
