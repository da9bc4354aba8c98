// Records examples/shop.jsonl: `npx tsx test/demo/record.ts`. The policy of examples/shop.yaml runs on each sample, and
// its resizes are carried out, so that a replay of the recording decides as this run did.

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { readConfigFile } from '../../functions/config/file';
import { DryRun } from '../../functions/remediation/dry-run';
import { formatTraceLine, parseTraceLine } from '../../functions/store/trace';
import { startGateway } from '../harness/aws/gateway';
import { PROJECT_ROOT } from '../harness/cache';
import { startKafka } from '../harness/kafka/broker';
import { snapshotOf } from '../kafka/reading';
import { EVENTS, GROUPS, openShop } from './shop';

const SAMPLES = 34;
const SCRIPT: Record<number, (keyof typeof EVENTS)[]> = { 6: ['surge', 'slow', 'bad-record'], 19: ['calm'] };

async function record(): Promise<void> {
  const config = readConfigFile(join(PROJECT_ROOT, 'examples/shop.yaml'));
  const [kafka, aws] = await Promise.all([startKafka(), startGateway()]);
  const shop = await openShop(kafka, aws.ecs);
  const run = new DryRun(config);
  const lines: string[] = [];
  await sleep(config.clusters.main.sampleEveryMs);
  for (let sample = 0; sample < SAMPLES; sample++) {
    await sleep(config.clusters.main.sampleEveryMs);
    const services = Object.entries(shop).map(
      ([group, { service }]) =>
        [group, { desired: service.desired, running: service.running.length, deploying: false }] as const,
    );
    lines.push(formatTraceLine(await snapshotOf(kafka, { named: Object.keys(GROUPS) }), new Map(services)));
    const line = parseTraceLine(lines[sample]);
    for (const [group, tasks] of run.step(line.snapshot, line.services).resized) shop[group].service.setDesired(tasks);
    for (const event of SCRIPT[sample] ?? []) console.log(await EVENTS[event](shop));
  }
  writeFileSync(join(PROJECT_ROOT, 'examples/shop.jsonl'), `${lines.join('\n')}\n`);
}

record().then(() => process.exit());
