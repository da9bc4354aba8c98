// Removes what no sampler will write again: a removed cluster's shards, and the old ones after `shards` changed.

import { logger } from '../aws/logger';
import type { Config } from '../model/config';
import { unpackJson } from '../store/compression';
import { abandonRecord, type IncidentRecord } from '../store/incident-record';
import { type Manifest, readParts, removeShard } from '../store/manifest';
import { inForce } from '../store/statuses';
import type { Table } from '../store/table';
import { archiveAll } from './incident-records';

/** A shard that wrote this recently may follow a newer configuration than the one that we read. */
const GRACE_MS = 5_000;

export async function removeRetiredShards(
  table: Table,
  config: Config,
  manifests: readonly Manifest[],
  now: number,
): Promise<void> {
  const current: Manifest[] = inForce(manifests);
  for (const manifest of manifests) {
    const cluster = Object.values(config.clusters).find(({ name }) => name === manifest.id.cluster);
    if (cluster && (cluster.shards === manifest.id.shards || current.includes(manifest))) continue;
    if (manifest.summary && now - manifest.summary.time < GRACE_MS) continue;

    // The records of a shard that is out of force have been taken over by its successors.
    const part = current.includes(manifest) && (await readParts(table, manifest, ['incidents'])).get('incidents');
    const records = part ? unpackJson<IncidentRecord[]>(part) : [];
    await archiveAll(
      table,
      records.map((record) => abandonRecord(record, now)),
    );
    await removeShard(table, manifest);
    logger.info('Removed a shard that the configuration no longer has', { ...manifest.id });
  }
}
