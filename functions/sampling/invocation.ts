// A schedule fires at most once a minute, so one invocation takes all the rounds of its minute.

import { logger } from '../aws/logger';
import type { ClusterConfig, Config } from '../model/config';
import { MINUTE } from '../model/time';
import type { ShardId } from '../store/manifest';
import type { ShardSampler } from './shard-sampler';

/** The least that is worth giving a round. */
const SHORTEST_ROUND_MS = 3_000;
const MAX_QUOTED_LETTERS = 200;

export interface Invocation {
  readonly sampler: Pick<ShardSampler, 'round'>;
  readonly readConfig: () => Promise<Config>;
  /** When the function must have returned. */
  readonly deadline: number;
  readonly now: () => number;
  readonly sleep: (ms: number) => Promise<unknown>;
}

export function shardIn(payload: unknown): Pick<ShardId, 'cluster' | 'shard'> {
  const { cluster, shard = 0 } = Object(payload);
  if (typeof cluster === 'string' && Number.isInteger(shard) && shard >= 0) return { cluster, shard };
  const given = JSON.stringify(payload)?.slice(0, MAX_QUOTED_LETTERS);
  throw new Error(`The sampler takes {"cluster": "main", "shard": 0}, and was given ${given}.`);
}

/** A failed round costs only itself, and is thrown once the others have run. */
export async function sampleMinute(
  { cluster: name, shard }: Pick<ShardId, 'cluster' | 'shard'>,
  { sampler, readConfig, deadline, now, sleep }: Invocation,
): Promise<{ rounds: number }> {
  const startedAt = now();
  let config = await readConfig();
  const first = clusterWith(config, name, shard);
  if (!first) {
    const known = Object.values(config.clusters).map((one) => `${one.name} (shards: ${one.shards})`);
    throw new Error(
      `There is no shard ${shard} of cluster ${JSON.stringify(name)}. The clusters are ${known.join(', ')}.`,
    );
  }
  const everyMs = Math.min(first.sampleEveryMs, MINUTE);
  const failures: unknown[] = [];
  let rounds = 0;
  for (let due = startedAt; due < Math.min(startedAt + MINUTE, deadline - SHORTEST_ROUND_MS); due += everyMs) {
    try {
      if (due > startedAt) {
        // A round that ran long delays the next by up to half an interval. Beyond that, the next is left out.
        if (now() - due > everyMs / 2) continue;
        await sleep(Math.max(0, due - now()));
        // Again, so that a deploy stops the rounds of a shard that it has removed.
        config = await readConfig();
      }
      const cluster = clusterWith(config, name, shard);
      if (!cluster) break;
      if (await sampler.round({ config, cluster, shard, deadline: Math.min(deadline, now() + everyMs) })) rounds++;
      else logger.info('Another sampler took this round', { cluster: name, shard });
    } catch (error) {
      logger.error('A round failed', { cluster: name, shard, error });
      failures.push(error);
    }
  }
  if (failures.length > 0) throw failures[0];
  return { rounds };
}

function clusterWith(config: Config, name: string, shard: number): ClusterConfig | undefined {
  return Object.values(config.clusters).find((cluster) => cluster.name === name && shard < cluster.shards);
}
