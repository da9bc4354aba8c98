// What a new shard takes from the old ones when `shards` changes. Pure.

import type { ClusterHistory, History } from '../diagnosis/history';
import type { GroupStatus } from '../model/status';
import { MINUTE } from '../model/time';
import type { IncidentRecord } from './incident-record';
import { endsOfTopics, joinedEnds } from './joined-ends';

export interface Holdings {
  readonly history: History;
  readonly statuses: readonly GroupStatus[];
  readonly recentlyClosed: readonly GroupStatus[];
  readonly records: readonly IncidentRecord[];
  /** Absent when the shard's status is lost. */
  readonly sampleEveryMs?: number;
}

/** Some of a shard's groups, with the past of the topics that they read. */
export function shareOf(
  { history, statuses, recentlyClosed, records, sampleEveryMs }: Holdings,
  takes: (group: string) => boolean,
): Holdings {
  const groups = new Map([...history.groups].filter(([group]) => takes(group)));
  const topics = new Set([...groups.values()].flatMap(({ past }) => [...(past?.cursors.keys() ?? [])]));
  const isTaken = ({ group }: GroupStatus): boolean => takes(group);
  return {
    history: { ends: endsOfTopics(history.ends, topics), cluster: history.cluster, groups, probes: [] },
    statuses: statuses.filter(isTaken),
    recentlyClosed: recentlyClosed.filter(isTaken),
    records: records.filter(({ latest }) => isTaken(latest)),
    sampleEveryMs,
  };
}

export function joined(shares: readonly Holdings[]): Holdings {
  const histories = shares.map(({ history }) => history).filter(({ groups }) => groups.size > 0);
  const sampleEveryMs = Math.max(...shares.map((share) => share.sampleEveryMs ?? MINUTE));
  return {
    history: {
      ends: joinedEnds(
        histories.map(({ ends }) => ends),
        sampleEveryMs,
      ),
      cluster: joinedCluster(histories.map(({ cluster }) => cluster)),
      groups: new Map(histories.flatMap(({ groups }) => [...groups])),
      probes: [],
    },
    statuses: shares.flatMap(({ statuses }) => statuses),
    recentlyClosed: shares.flatMap(({ recentlyClosed }) => recentlyClosed),
    records: shares.flatMap(({ records }) => records),
  };
}

/** An alarm stays on and an outage still holds actions back. Readings count one shard's failures, so they stay behind. */
function joinedCluster(clusters: readonly ClusterHistory[]): ClusterHistory {
  const outages = clusters.flatMap(({ outage }) => outage ?? []).sort((a, b) => b.lastFailedAt - a.lastFailedAt);
  return { readings: [], alarm: clusters.some(({ alarm }) => alarm), outage: outages[0] };
}
