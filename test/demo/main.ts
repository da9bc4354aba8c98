// `npm run demo`: three incidents on a real Kafka broker, answered by the real stack on a local AWS.

import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { stringify } from 'yaml';
import { paint } from '../../cli/common/terminal/colour';
import { applyAwsEnvironment } from '../harness/aws/environment';
import { startLocalAws } from '../harness/aws/local-aws';
import type { Stack } from '../harness/aws/stack';
import { startKafka } from '../harness/kafka/broker';
import { providePrograms } from '../harness/programs';
import { bundle } from './bundle';
import { playAll } from './incidents';
import { Narrator } from './narrator';
import { openShop, shopConfig } from './shop';

const REPORT = resolve('lagwarden-report.html');
const LOG_LINES_SHOWN = 10;

const INTRODUCTION = `
A shop has three consumer groups, each an ECS service. Each is about to fall behind for a
different reason. An autoscaler would add tasks to all three, and a lag alert would wake you for all three.

The broker, the consumers, the CDK CLI and the Lambda bundles are real. AWS is an emulator on this
machine: no account is used. It takes about five minutes, and Ctrl-C cleans up.
`;

async function demo(): Promise<void> {
  applyAwsEnvironment();
  const narrator = new Narrator();
  console.log(`\n${paint('bold', 'Lagwarden demo')}\n${INTRODUCTION}`);
  await providePrograms();
  await narrator.step('Bundling the functions', bundle);
  const [kafka, aws] = await narrator.step('Starting Apache Kafka and the local AWS', () =>
    Promise.all([startKafka(), startLocalAws()]),
  );
  const shop = await narrator.step("Starting the shop's producers and consumers", () => openShop(kafka, aws.ecs));
  const config = shopConfig(kafka.bootstrap);
  const stack = await narrator.step('Running cdk bootstrap and cdk deploy with this configuration', () => {
    console.log(`\n${stringify(config, { aliasDuplicateObjects: false }).replace(/^(?=.)/gm, '         ')}`);
    return aws.deploy(config);
  });
  await narrator.step('Sampling the usual traffic', () => stack.fireSchedules());

  narrator.follow(shop, stack);
  try {
    await playAll({ shop, stack, narrator, bootstrap: kafka.bootstrap });
    narrator.stop();
    await narrator.step('Running lagwarden report', () => writeReport(stack));
  } catch (error) {
    narrator.stop();
    showLogs(stack);
    throw error;
  }
  console.log(`\n${paint('green', 'All three incidents were handled.')} Their post-mortems are in ${REPORT}\n`);
}

async function writeReport(stack: Stack): Promise<void> {
  await stack.cli(['report', '--output', REPORT], { mayFail: false });
  if (!existsSync(REPORT)) throw new Error(`lagwarden report did not write ${REPORT}.`);
}

function showLogs(stack: Stack): void {
  for (const role of ['sampler', 'remediator'] as const) {
    const lines = stack.logs(role).trimEnd().split('\n').slice(-LOG_LINES_SHOWN);
    console.error(`\nThe ${role}'s last log lines:\n${paint('dim', lines.join('\n'))}`);
  }
}

// The harness ends every process that it started once this one is gone, however it goes.
demo().then(
  () => process.exit(0),
  (error: Error) => {
    console.error(`\n${paint('red', 'The demo failed.')} ${error.message}`);
    process.exit(1);
  },
);
