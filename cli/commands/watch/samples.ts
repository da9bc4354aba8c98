// Samples a cluster at a steady pace, and judges each snapshot as the deployed stack would.

import { setTimeout as sleep } from 'node:timers/promises';
import type { Selection } from '../../../functions/kafka/cluster';
import { watchingRules } from '../../../functions/model/matching';
import type { ProbeRequest, Snapshot } from '../../../functions/model/snapshot';
import type { ClusterStatus } from '../../../functions/model/status';
import { DryRun, type DryRunStep } from '../../../functions/remediation/dry-run';
import { withProgress } from '../../common/terminal/progress';
import type { WatchSetup } from './setup';

export interface Sample extends DryRunStep {
  readonly snapshot: Snapshot;
  /** Since the first sample. */
  readonly watchedMs: number;
}

const SAMPLE_TIMEOUT_MS = 30_000;

/** Fails if nothing can be read at first, which is mostly a wrong address or login. A later outage is only shown. */
export async function* samples(subject: WatchSetup): AsyncGenerator<Sample> {
  const { config, connection, everyMs } = subject;
  const engine = new DryRun(config);
  const started = performance.now();
  let snapshot = await withProgress(`Reading ${connection.bootstrap.join(', ')}`, () => read(subject));
  requireSight(snapshot);
  const firstTime = snapshot.time;
  for (;;) {
    const step = engine.step(snapshot);
    yield { ...step, snapshot, watchedMs: snapshot.time - firstTime };
    // A sample that overruns its turn costs the next turn, rather than bringing several close together.
    await sleep(everyMs - ((performance.now() - started) % everyMs));
    snapshot = await read(subject, step.status, engine.probes(connection.name));
  }
}

async function read(subject: WatchSetup, last?: ClusterStatus, probes: ProbeRequest[] = []): Promise<Snapshot> {
  const { openCluster } = await import('../../../functions/kafka/connect.js');
  const cluster = await openCluster(subject.connection, Date.now() + SAMPLE_TIMEOUT_MS);
  try {
    const snapshot = await cluster.snapshot(selection(subject, last));
    return { ...snapshot, probes: await cluster.probe(probes) };
  } finally {
    await cluster.close();
  }
}

/** What was there last time is asked for by name, since Kafka silently omits what we may no longer describe. */
function selection({ config, wants }: WatchSetup, last?: ClusterStatus): Selection {
  const seen = last?.groups ?? [];
  const named = watchingRules(config)
    .filter(({ pattern }) => !pattern)
    .map(({ match }) => match);
  // A named group has a status even if Kafka has never had it.
  const existed = seen.filter(
    ({ group, coverage, incident }) => coverage.total > 0 || incident || !named.includes(group),
  );
  return {
    named,
    wants,
    seen: existed.map(({ group }) => group),
    topics: [
      ...config.groups.flatMap(({ topics }) => topics),
      ...seen.flatMap(({ topics }) => topics.map(({ topic }) => topic)),
    ],
  };
}

function requireSight({ brokerErrors, groups }: Snapshot): void {
  if (brokerErrors.length === 0 || [...groups.values()].some(({ error }) => error === undefined)) return;
  throw new Error(
    ['No group could be read.', ...brokerErrors.map(({ broker, error }) => `${broker}: ${error}`)].join('\n'),
  );
}
