// A trace is JSON Lines, one snapshot a line. Fields that are not known here are passed over, so that a recording
// can carry more than replay needs.

import type { Group, GroupType, Member, Partition, Probe, Service, Snapshot, Topic } from '../model/snapshot';
import { publicJson } from './json';
import { BrokenTrace, MAX_PARTITION, TraceField } from './trace-field';
import { type Counted, checkJsonSize, LineSize } from './trace-limits';

export interface TraceLine {
  readonly snapshot: Snapshot;
  /** By group. */
  readonly services: ReadonlyMap<string, Service>;
}

const GROUP_TYPES: readonly GroupType[] = ['classic', 'consumer', 'streams', 'connect', 'share', 'other'];
const AUTOSCALERS = ['HPA', 'KEDA'] as const;

const MISSING: Partition = { error: 'MISSING_FROM_TRACE' };
const UNASSIGNED: Member['assigned'] = new Map();

/** `cluster` stands in where the line names none. Throws `BrokenTrace`. */
export function parseTraceLine(text: string, cluster?: string, size: LineSize = new LineSize()): TraceLine {
  checkJsonSize(text, size.heap);
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch (cause) {
    throw new BrokenTrace(`it is not JSON (${(cause as Error).message})`);
  }
  const line = new TraceField(json, 'the line');
  const others = counting(size, 'others');
  const snapshot: Snapshot = {
    time: line.at('time').time(),
    cluster: cluster === undefined ? line.at('cluster').text() : (line.optional('cluster')?.text() ?? cluster),
    topics: line
      .at('topics')
      .map(
        (partitions, name) => topicOf(partitions, line.optional('topicDetails')?.optional(name), size),
        counting(size, 'topics'),
      ),
    groups: line.at('groups').map((group) => groupOf(group, size), counting(size, 'groups')),
    brokerErrors:
      line
        .optional('brokerErrors')
        ?.list((item) => ({ broker: item.at('broker').text(), error: item.at('error').text() }), others) ?? [],
    probes: line.optional('probes')?.list(probeOf, others) ?? [],
  };
  const services = line.optional('services')?.map((service) => serviceOf(service, others), others) ?? new Map();
  countPairs(snapshot, size);
  return { snapshot, services };
}

function counting(size: LineSize, what: Counted): (count: number) => void {
  return (count) => size.add(what, count);
}

/** Judgement lays each group beside every partition of every topic that it reads. */
function countPairs({ topics, groups }: Snapshot, size: LineSize): void {
  for (const { committed, members } of groups.values()) {
    const names = new Set(committed.keys());
    for (const { assigned } of members) for (const name of assigned.keys()) names.add(name);
    const read = [...names].flatMap((name) => topics.get(name) ?? []);
    size.add('groupTopics', read.length);
    size.add(
      'groupPartitions',
      read.reduce((sum, { partitions }) => sum + partitions.length, 0),
    );
  }
}

export function formatTraceLine(snapshot: Snapshot, services: ReadonlyMap<string, Service> = new Map()): string {
  const { time, cluster, topics, groups, brokerErrors, probes } = snapshot;
  const table = <T>(map: ReadonlyMap<string, T>, value: (item: T) => unknown): object =>
    Object.fromEntries([...map].map(([key, item]) => [key, value(item)]));
  const line = {
    time: new Date(time).toISOString(),
    cluster,
    topics: table(topics, ({ partitions }) => partitions.map((offsets, partition) => ({ partition, ...offsets }))),
    // JSON writes an infinite retention as null, which reads back as none.
    topicDetails: table(topics, ({ id, retentionMs, compacted }) => ({ id, retentionMs, compacted })),
    groups: table(groups, ({ committed, startOffsets, members, ...rest }) => ({
      ...rest,
      committed: table(committed, (offsets) => ({ ...offsets })),
      startOffsets: startOffsets && table(startOffsets, (offsets) => ({ ...offsets })),
      members: members.map((member) => ({ ...member, assigned: Object.fromEntries(member.assigned) })),
    })),
    services:
      services.size > 0
        ? table(services, ({ lastExit, ...rest }) => ({
            ...rest,
            lastExit: lastExit && { ...lastExit, at: new Date(lastExit.at).toISOString() },
          }))
        : undefined,
    brokerErrors: brokerErrors.length > 0 ? brokerErrors : undefined,
    probes: probes.length > 0 ? probes : undefined,
  };
  return publicJson(line);
}

function topicOf(list: TraceField, details: TraceField | undefined, size: LineSize): Topic {
  const listed = list.list(
    (item) => [item.at('partition').partition(), partitionOf(item)] as const,
    counting(size, 'listed'),
  );
  const length = listed.reduce((most, [partition]) => Math.max(most, partition + 1), 0);
  size.add('partitions', length);
  if (length > 0) size.add('logs', 1);
  const partitions = new Array<Partition>(length).fill(MISSING);
  for (const [partition, offsets] of listed) partitions[partition] = offsets;
  return {
    id: details?.optional('id')?.text(),
    retentionMs: details?.optional('retentionMs')?.count(),
    compacted: details?.optional('compacted')?.flag(),
    partitions,
  };
}

function partitionOf(item: TraceField): Partition {
  const error = item.optional('error')?.text();
  if (error !== undefined) return { error };
  const [start, end] = [item.at('start').offset(), item.at('end').offset()];
  if (start > end) item.at('start').reject(`at most the end, ${end}`);
  return { start, end, stable: item.optional('stable')?.offset() ?? end };
}

function groupOf(group: TraceField, size: LineSize): Group {
  const members = group.optional('members')?.list((member) => memberOf(member, size), counting(size, 'members')) ?? [];
  const type = group.optional('type')?.text() ?? 'classic';
  return {
    type: GROUP_TYPES.find((known) => known === type) ?? 'other',
    state: group.optional('state')?.text() ?? (members.length > 0 ? 'Stable' : 'Empty'),
    members,
    committed: group.optional('committed')?.map((topic) => commitsOf(topic, size)) ?? new Map(),
    startOffsets: group.optional('startOffsets')?.map((topic) => commitsOf(topic, size)),
    lagUnsupported: group.optional('lagUnsupported')?.flag(),
    epoch: group.optional('epoch')?.count(),
    error: group.optional('error')?.text(),
  };
}

function commitsOf(topic: TraceField, size: LineSize): (bigint | undefined)[] {
  const partitions = topic.keys().map((key) => [topic.partitionIn(key), key] as const);
  size.add('commits', partitions.length);
  const length = partitions.reduce((most, [partition]) => Math.max(most, partition + 1), 0);
  size.add('commitPlaces', length);
  const sparse = length > 8 * partitions.length;
  const commits: (bigint | undefined)[] = sparse ? [] : new Array(length);
  // V8 gives each hole eight bytes, unless an index far past the end has turned the list into a hash table.
  if (sparse) commits[MAX_PARTITION + 1] = undefined;
  for (const [partition, key] of partitions) commits[partition] = topic.at(key).commit();
  commits.length = length;
  return commits;
}

function memberOf(member: TraceField, size: LineSize): Member {
  return {
    id: member.at('id').text(),
    host: member.optional('host')?.text() ?? '',
    clientId: member.optional('clientId')?.text(),
    assigned:
      member
        .optional('assigned')
        ?.map((partitions) => partitions.list((item) => item.partition()), counting(size, 'assignments')) ?? UNASSIGNED,
    subscribed: member.optional('subscribed')?.list((topic) => topic.text()),
  };
}

function serviceOf(service: TraceField, counted: (count: number) => void): Service {
  const [pods, exit] = [service.optional('pods'), service.optional('lastExit')];
  const desired = service.at('desired').count();
  return {
    desired,
    running: service.optional('running')?.count() ?? desired,
    deploying: service.optional('deploying')?.flag() ?? false,
    failedDeployment: service.optional('failedDeployment')?.text(),
    selfScaling: service.optional('selfScaling')?.flag(),
    autoscaler: AUTOSCALERS.find((known) => known === service.optional('autoscaler')?.text()),
    pods: pods && Object.fromEntries(pods.map((name) => name.text(), counted)),
    lastExit: exit && { at: exit.at('at').time(), pod: exit.at('pod').text(), reason: exit.at('reason').text() },
  };
}

function probeOf(probe: TraceField): Probe {
  const found = probe.optional('found');
  return {
    topic: probe.at('topic').text(),
    partition: probe.at('partition').partition(),
    at: probe.at('at').count(),
    found: found && { offset: found.at('offset').offset(), timestamp: found.at('timestamp').count() },
  };
}
