// `npm run sandbox`: the demo's shop and the local AWS, left running for a person to deploy to.

import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { shellCommand } from '../../functions/wording/quoting';
import { applyAwsEnvironment } from '../harness/aws/environment';
import { type LocalAws, startLocalAws } from '../harness/aws/local-aws';
import { PROJECT_ROOT } from '../harness/cache';
import { scratchFolder } from '../harness/cleanup';
import { startKafka } from '../harness/kafka/broker';
import { providePrograms } from '../harness/programs';
import { bundle } from './bundle';
import { EVENTS, GROUPS, openShop } from './shop';

const ASSEMBLY = join(PROJECT_ROOT, 'cdk.out');
const PROMPT = `Type ${Object.keys(EVENTS).join(', ')} and Enter. Ctrl-C ends the sandbox, and all that was deployed to it.`;

async function sandbox(): Promise<void> {
  applyAwsEnvironment();
  console.log('Starting Apache Kafka, the local AWS and three consumer groups...');
  await providePrograms();
  const [kafka, aws] = await Promise.all([startKafka(), startLocalAws(), bundle()]);
  const shop = await openShop(kafka, aws.ecs);
  const before = (): unknown => existsSync(ASSEMBLY) && aws.readWarmUps(ASSEMBLY);
  aws.inject({ service: 'cloudformation', times: Number.POSITIVE_INFINITY, before });

  console.log(`\nKafka is at ${kafka.bootstrap}. Each group is a service of its own name, in the ECS cluster shop:`);
  for (const [group, { topic }] of Object.entries(GROUPS)) console.log(`  ${group} reads ${topic}`);
  console.log(`\nIn a second terminal, run:\n  ${shellCommand(['source', settingsFile(aws, kafka.bootstrap)])}`);
  console.log(`\nWhat a channel is sent appears here.\n${PROMPT}`);
  showMessages(aws);
  for await (const line of createInterface({ input: process.stdin })) {
    const event = line.trim();
    console.log(Object.hasOwn(EVENTS, event) ? await EVENTS[event](shop) : PROMPT);
  }
}

/** It first unsets what could lead to a real account, such as a profile. */
function settingsFile(aws: LocalAws, bootstrap: string): string {
  const settings = Object.entries(aws.env).filter(([name]) => /^(AWS_|CDK_|JSII_|no_proxy$)/.test(name));
  const lines = [
    `for name in $(env | sed -nE 's/^((AWS|AMAZON|CDK)_[A-Z0-9_]*)=.*/\\1/p'); do unset "$name"; done`,
    ...[...settings, ['CDK_NOTICES', 'false'], ['KAFKA_BOOTSTRAP', bootstrap]].map(
      ([name, value]) => `export ${name}=${shellCommand([String(value)])}`,
    ),
  ];
  const file = join(scratchFolder('sandbox'), 'env.sh');
  writeFileSync(file, `${lines.join('\n')}\n`);
  return file;
}

function showMessages({ published, calls }: LocalAws): void {
  setInterval(() => {
    // Nothing here looks back at them, and a sandbox may run for hours.
    calls.length = 0;
    for (const { topicArn, publisher, subject, message } of published.splice(0)) {
      if (publisher === 'cloudwatch') console.log(`CloudWatch: ${subject}`);
      else if (!/Alarms|Notifier/.test(topicArn)) console.log(`\nTo ${topicArn.split(':').at(-1)}:\n${message}`);
    }
  }, 1000);
}

sandbox().catch((error: Error) => {
  console.error(`The sandbox failed. ${error.message}`);
  process.exit(1);
});
