// The last step of a round: its series go to Prometheus, and those that have ended are marked stale.
// A round that does not arrive is dropped, since the next one's samples would put it out of order.

import { logger } from '../aws/logger';
import { type Entry, endedSince, inventoryOf } from '../metrics/prometheus/inventory';
import type { OpenReceiver, Send } from '../metrics/prometheus/receiver';
import { type SeriesSet, seriesOf } from '../metrics/prometheus/series';
import { writeRequests } from '../metrics/prometheus/write-request';
import type { Config } from '../model/config';
import { LOOKBACK_MS, type PrometheusConfig } from '../model/prometheus';
import type { Snapshot } from '../model/snapshot';
import type { Manifest, ShardId } from '../store/manifest';
import { readRemoteWrite, writeRemoteWriteFailure, writeSentSeries } from '../store/remote-writes';
import { isInShard } from '../store/shard-state';
import type { ShardStatus } from '../store/statuses';
import type { Table } from '../store/table';
import { claimTopics, releaseTopics } from './topic-writers';

/** Of the time that is left in the round, so that a receiver that hangs cannot make the next round late. */
const RECEIVER_SHARE = 0.5;

export interface RemoteWriteDependencies {
  readonly table: Table;
  readonly openReceiver: OpenReceiver;
  readonly now: () => number;
}

export interface StoredRound {
  readonly snapshot: Snapshot;
  readonly status: ShardStatus;
  /** As they were when the round began. */
  readonly manifests: readonly Manifest[];
}

/** It never throws: the round's own work is done, and a failed invocation would call people. */
export async function sendToPrometheus(
  { table, openReceiver, now }: RemoteWriteDependencies,
  { config, deadline }: { readonly config: Config; readonly deadline: number },
  round: StoredRound,
): Promise<void> {
  const { prometheus } = config;
  if (!prometheus) return;
  const send = openReceiver(prometheus, (deadline - now()) * RECEIVER_SHARE);
  try {
    await sendRound(table, send, { ...config, prometheus }, round);
    if (round.status.shard === 0) await endRemovedClusters(table, send, config, round);
  } catch (error) {
    logger.error('Remote write failed', { cluster: round.status.cluster, shard: round.status.shard, error });
  }
}

async function sendRound(
  table: Table,
  send: Send,
  config: Config & { readonly prometheus: PrometheusConfig },
  { snapshot, status, manifests }: StoredRound,
): Promise<void> {
  const { cluster, shard, shards, time } = status;
  const id: ShardId = { cluster, shard, shards };
  const read = [...snapshot.topics.keys()];
  const [before, held] = await Promise.all([
    readRemoteWrite(table, id),
    shards > 1 ? claimTopics(table, id, read, time) : undefined,
  ]);
  const holds = (topic: string): boolean => held?.has(topic) ?? true;
  const labels = { job: config.name, instance: cluster, ...config.prometheus.labels };
  const sets = seriesOf(
    { config, snapshot, status, shard, topics: read.filter(holds) },
    { ...config.prometheus, labels },
  );
  const current = inventoryOf(sets);
  const ended = [...endedSince(before.sent, current)];
  // After `shards` has changed, each new shard ends its own part of what the old ones sent, in its first round.
  const retired = manifests.filter(({ id }) => id.cluster === cluster && id.shards !== shards);
  for (const { id: old } of before.sent.length === 0 ? retired : []) {
    ended.push(...endedSince((await readRemoteWrite(table, old)).sent, current));
  }
  const ours = ended.filter((set) => isWrittenBy(id, holds, set));

  // In separate requests, so that a marker which is refused costs no value.
  const ofValues = await send(writeRequests(sets, time, 'values'));
  const ofMarkers = ofValues && !ofValues.rejected ? ofValues : await send(writeRequests(ours, time, 'stale markers'));
  const error = (ofValues ?? ofMarkers)?.error;
  const failure = error === undefined ? undefined : { since: before.failure?.since ?? time, error };
  if (failure) logger.warn('Not every series reached Prometheus', { ...id, error });
  if (error !== before.failure?.error) await writeRemoteWriteFailure(table, id, failure);

  // Markers that did not arrive are sent again, until Prometheus has dropped their series by itself.
  const owed = ofMarkers && !ofMarkers.rejected && failure && time - failure.since < LOOKBACK_MS ? ours : [];
  const sent = [...current, ...inventoryOf(owed)];
  if (!isSame(sent, before.sent) && !(await writeSentSeries(table, id, sent))) {
    logger.warn('The shard has too many series to remember, so none is marked stale. Raise shards', { ...id });
  }
  const unread = [...(held ?? [])].filter((topic) => !snapshot.topics.has(topic));
  await releaseTopics(table, id, unread, time);
}

function isWrittenBy(id: ShardId, holds: (topic: string) => boolean, { labels }: SeriesSet): boolean {
  const { consumergroup, topic, shard } = Object.fromEntries(labels);
  if (consumergroup !== undefined) return isInShard(consumergroup, id);
  return topic === undefined ? Number(shard) % id.shards === id.shard : holds(topic);
}

function isSame(a: readonly Entry[], b: readonly Entry[]): boolean {
  // No label set is empty, and the order is not kept in the table.
  const known = new Set(b.map((entry) => entry.join()));
  return a.length === b.length && a.every((entry) => known.has(entry.join()));
}

/** The first shard of any cluster may do this, so all stamp the markers alike: an exact repeat is accepted. */
async function endRemovedClusters(
  table: Table,
  send: Send,
  { clusters }: Config,
  { manifests, status }: StoredRound,
): Promise<void> {
  for (const { id, summary } of manifests) {
    if (Object.hasOwn(clusters, id.cluster) || !summary || status.time - summary.time > LOOKBACK_MS) continue;
    const { sent } = await readRemoteWrite(table, id);
    await send(writeRequests(endedSince(sent, []), summary.time + 1, 'stale markers'));
  }
}
