// `npm run demo`: two incidents on a real Kafka broker, answered by the real stack on a local AWS.

import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { stringify } from 'yaml';
import { paint } from '../../cli/common/terminal/colour';
import { applyAwsEnvironment } from '../harness/aws/environment';
import { startLocalAws } from '../harness/aws/local-aws';
import type { Stack } from '../harness/aws/stack';
import { startKafka } from '../harness/kafka/broker';
import { providePrograms } from '../harness/programs';
import { playBoth } from './incidents';
import { Narrator } from './narrator';
import { openShop, shopConfig } from './shop';

const REPORT = resolve('lagwarden-report.html');
const LOG_LINES_SHOWN = 10;

const INTRODUCTION = `
A shop has two consumer groups, each an ECS service. billing reads orders. checkout reads clicks,
which may be dropped, and payments, which may not. Two things are about to go wrong.

The broker, the consumers, the CDK CLI and the Lambda bundles are real. AWS is an emulator on this
machine: no account is used. It takes about five minutes, and Ctrl-C cleans up.
`;

async function demo(): Promise<void> {
  applyAwsEnvironment();
  const narrator = new Narrator();
  console.log(`\n${paint('bold', 'Lagwarden demo')}\n${INTRODUCTION}`);
  await providePrograms();
  const [kafka, aws] = await narrator.step('Starting Apache Kafka and the local AWS', () =>
    Promise.all([startKafka(), startLocalAws()]),
  );
  const workloads = await narrator.step("Starting the shop's producers and consumers", () => openShop(kafka, aws));
  const config = shopConfig(kafka.bootstrap);
  const stack = await narrator.step('Running cdk bootstrap and cdk deploy with this configuration', () => {
    console.log(`\n${stringify(config).replace(/^(?=.)/gm, '         ')}`);
    return aws.deploy(config);
  });
  await narrator.step('Sampling the usual traffic', () => stack.fireSchedules());

  const shop = { ...workloads, stack };
  narrator.follow(shop);
  try {
    await playBoth(shop, narrator);
    narrator.stop();
    await narrator.step('Running lagwarden report', () => writeReport(stack));
  } catch (error) {
    narrator.stop();
    showLogs(stack);
    throw error;
  }
  console.log(`\n${paint('green', 'Both incidents were handled.')} Their post-mortems are in ${REPORT}\n`);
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
