// The whole of judgement: (history, snapshot, inputs) gives the next history and every group's status.

import { type Config, standbyOf } from '../model/config';
import type { Ledger } from '../model/ledger';
import { ruleFor, shardOf, watchingRules } from '../model/matching';
import type { ProbeRequest, Service, Snapshot } from '../model/snapshot';
import type { ClusterStatus, GroupStatus } from '../model/status';
import { targetKey } from '../targets';
import { assessGroup } from './assess-group';
import { gapsOf, watchCluster } from './cluster';
import { recordEnds } from './end-offsets';
import type { GroupHistory, History } from './history';
import { failedAgain, hasSilentBroker, lasting } from './outage';
import type { Row } from './row';
import { sampleContextOf } from './sample-context';
import { OUTAGE } from './thresholds';

/** For one sample. A ListOffsets by timestamp can make a broker read a segment from disk. */
const MAX_WANTED_PROBES = 200;

export interface AssessInputs {
  readonly config: Config;
  /** Without it, every group of the cluster is judged. */
  readonly shard?: number;
  /** By group. */
  readonly services?: ReadonlyMap<string, Service>;
  /** By target key. */
  readonly ledgers?: ReadonlyMap<string, Ledger>;
  /** The ids of incidents that someone has asked to close. */
  readonly closed?: ReadonlySet<string>;
}

export function assess(
  past: History,
  snapshot: Snapshot,
  inputs: AssessInputs,
): { history: History; status: ClusterStatus } {
  const { config, shard, services, ledgers, closed } = inputs;
  const cluster = config.clusters[snapshot.cluster];
  if (!cluster) throw new Error(`The configuration has no cluster named ${JSON.stringify(snapshot.cluster)}.`);
  const rules = watchingRules(config, cluster.name);
  const windowMs = rules.length > 0 ? Math.min(...rules.map((rule) => rule.windowMs)) : OUTAGE.unruledWindowMs;

  // Two invocations' clocks can disagree, and history must only go forward.
  const now = Math.max(snapshot.time, (past.ends.frames.at(-1)?.time ?? 0) + 1);
  const ends = recordEnds(past.ends, snapshot, now);
  const sample = sampleContextOf(snapshot, past.ends, ends, now, cluster.sampleEveryMs);
  const gaps = gapsOf(snapshot);
  const timing = { now, windowMs, sampleEveryMs: cluster.sampleEveryMs };
  const watched = watchCluster(past, snapshot, gaps, timing);

  const named = rules.filter((rule) => !rule.pattern).map((rule) => rule.match);
  const standbys = new Set(rules.map((rule) => standbyOf(rule)?.group));
  const [groups, statuses, estimated]: [Map<string, GroupHistory>, GroupStatus[], Row[]] = [new Map(), [], []];
  let hidden = 0;
  for (const id of new Set([...snapshot.groups.keys(), ...past.groups.keys(), ...named])) {
    const rule = ruleFor(config, cluster.name, id);
    if (!rule || (shard !== undefined && shardOf(id, cluster.shards) !== shard)) continue;
    const known = past.groups.get(id);
    const assessment = assessGroup({
      id,
      rule,
      sample,
      known,
      group: snapshot.groups.get(id),
      service: services?.get(id),
      ledger: rule.target && ledgers?.get(targetKey(rule.target)),
      cluster: watched,
      close: closed?.has(known?.verdict.incident?.id ?? '') ?? false,
      standby: standbys.has(id),
    });
    if (assessment.hidden) hidden++;
    if (assessment.history) groups.set(id, assessment.history);
    if (assessment.status) statuses.push(assessment.status);
    for (const row of worthProbing(assessment.estimated ?? [], assessment.status)) estimated.push(row);
  }

  const moment = { ...timing, alarm: watched.alarm };
  // One shard's few groups may all read the same topic, and say nothing of the other shards'.
  const whole = shard === undefined || cluster.shards === 1;
  const allHidden = hidden === statuses.length && ((whole && hidden > 0) || hasSilentBroker(snapshot));
  const catchingUp = statuses.some(({ diagnosis }) => diagnosis === 'catching-up');
  const outage = allHidden ? failedAgain(past.cluster.outage, moment) : lasting(watched.outage, catchingUp, moment);
  return {
    history: { ends, cluster: { ...watched, outage }, groups, probes: probesFor(estimated) },
    status: {
      cluster: cluster.name,
      time: now,
      alarm: watched.alarm,
      outageSince: outage?.since,
      gaps,
      groups: statuses,
    },
  };
}

/** Nobody waits on an inactive group, so only the partition that gives its time lag is worth a request. */
function worthProbing(rows: readonly Row[], status: GroupStatus | undefined): readonly Row[] {
  if (status?.diagnosis !== 'inactive' || rows.length === 0) return rows;
  const oldest = rows.reduce((worst, row) => (worstFirst(row, worst) < 0 ? row : worst));
  return (oldest.ageMs ?? Number.POSITIVE_INFINITY) + 1000 >= (status.timeLagSeconds ?? 0) * 1000 ? [oldest] : [];
}

function worstFirst(a: Row, b: Row): number {
  return (b.ageMs ?? 0) - (a.ageMs ?? 0) || Number(b.lag - a.lag);
}

/** A partition may appear only once in a ListOffsets request. */
function probesFor(estimated: Row[]): ProbeRequest[] {
  const probes = new Map<unknown, ProbeRequest>();
  for (const { log, topic, partition, probeAt = 0 } of estimated.sort(worstFirst)) {
    if (probes.size >= MAX_WANTED_PROBES) break;
    if (!probes.has(log)) probes.set(log, { topic, partition, at: probeAt });
  }
  return [...probes.values()];
}
