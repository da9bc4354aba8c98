// Plays a shape on a real broker with the loop closed: what the policy decides is done to the consumer processes.

import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseConfig } from '../../functions/config/parse';
import { openCluster } from '../../functions/kafka/connect';
import type { ProbeRequest, Snapshot } from '../../functions/model/snapshot';
import { DryRun, type DryRunStep } from '../../functions/remediation/dry-run';
import { formatTraceLine } from '../../functions/store/trace';
import { PROJECT_ROOT } from '../harness/cache';
import type { LocalKafka } from '../harness/kafka/broker';
import { waitFor } from '../harness/wait';
import { type Pipeline, startPipeline } from './pipeline';
import { configFor, QUIET_SAMPLES, SAMPLE_EVERY_MS, type Shape } from './shapes';

/** Each run leaves its trace here, with the configuration that replays it. */
const RECORDINGS = join(PROJECT_ROOT, '.cache', 'recordings');
const MAX_PROBES = 50;

export const LONGEST_PLAY_MS = 15 * 60_000;

export async function play(kafka: LocalKafka, shape: Shape): Promise<DryRunStep[]> {
  const pipeline = await startPipeline(kafka, shape);
  const { producer, service } = pipeline;
  try {
    await waitFor(
      `${shape.tasks} members in ${shape.name}`,
      async () => {
        const group = (await sample(pipeline)).groups.get(shape.name);
        if (group?.state === 'Stable' && group.members.length === shape.tasks) return true;
        throw new Error([group?.state, ...service.warnings].join('\n'));
      },
      { everyMs: 2_000, timeoutMs: 120_000 },
    );
    await producer.set({ rate: shape.rate });
    return await watch(pipeline, shape);
  } finally {
    await Promise.all([producer.kill(), service.crash()]);
  }
}

async function watch(pipeline: Pipeline, shape: Shape): Promise<DryRunStep[]> {
  const { name, service } = pipeline;
  const trace = join(RECORDINGS, `${name}.jsonl`);
  mkdirSync(RECORDINGS, { recursive: true });
  writeFileSync(trace, '');
  writeFileSync(join(RECORDINGS, `${name}.json`), JSON.stringify(configFor(shape)));

  const engine = new DryRun(parseConfig(configFor(shape)));
  const steps: DryRunStep[] = [];
  const failures: unknown[] = [];
  const meanwhile = (work?: Promise<unknown>) => work?.catch((error) => failures.push(error));
  const started = Date.now();
  while (steps.length < QUIET_SAMPLES + (shape.seconds * 1000) / SAMPLE_EVERY_MS) {
    await sleep(Math.max(0, started + (steps.length + 1) * SAMPLE_EVERY_MS - Date.now()));
    if (failures.length > 0) throw failures[0];
    const snapshot = await sample(pipeline, engine.probes('main', MAX_PROBES));
    const services = new Map([[name, service.state]]);
    appendFileSync(trace, `${formatTraceLine(snapshot, services)}\n`);
    const step = engine.step(snapshot, services);
    steps.push(step);

    const { verdict, plan } = step.decisions.get(name) ?? {};
    const tasks = step.resized.get(name);
    if (tasks !== undefined) meanwhile(service.scale(tasks));
    if (verdict === 'act' && plan?.type === 'restart') meanwhile(service.restart());
    if (steps.length === QUIET_SAMPLES) meanwhile(shape.strike?.(pipeline));
  }
  return steps;
}

async function sample({ kafka, name }: Pipeline, probes: ProbeRequest[] = []): Promise<Snapshot> {
  const cluster = await openCluster({ name: 'main', bootstrap: kafka.addresses() }, Date.now() + SAMPLE_EVERY_MS);
  try {
    const snapshot = await cluster.snapshot({ named: [name], topics: [name] });
    return { ...snapshot, probes: await cluster.probe(probes) };
  } finally {
    await cluster.close();
  }
}
