import type { ClusterStatus, GroupStatus } from '../../functions/model/status';
import { packJson } from '../../functions/store/compression';
import type { IncidentRecord } from '../../functions/store/incident-record';
import { commit, readManifest } from '../../functions/store/manifest';
import type { Table } from '../../functions/store/table';

interface Seed {
  shard?: number;
  shards?: number;
  sampleEveryMs?: number;
  records?: IncidentRecord[];
  recentlyClosed?: GroupStatus[];
}

/** Stores a status as the sampler would, without the history behind it. */
export async function seedShard(table: Table, status: ClusterStatus, seed: Seed = {}) {
  const { shard = 0, shards = 1, sampleEveryMs = 60_000, records = [] } = seed;
  const recentlyClosed = seed.recentlyClosed ?? status.groups.filter(({ incident }) => incident?.closed);
  const { cluster, time } = status;
  const id = { cluster, shard, shards };
  await commit(table, await readManifest(table, id), {
    summary: { ...id, time, patterns: [] },
    write: new Map([
      ['status', packJson({ ...status, ...id, sampleEveryMs, recentlyClosed })],
      ['incidents', packJson(records)],
    ]),
    keep: [],
  });
}
