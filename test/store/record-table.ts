// Records the fixture of the current format: the shop's table in mid-incident, with an item of every kind.

import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { readLedgers } from '../../functions/store/ledgers';
import { FORMAT_VERSION } from '../../functions/store/table';
import { applyAwsEnvironment } from '../harness/aws/environment';
import { startLocalAws } from '../harness/aws/local-aws';
import { startKafka } from '../harness/kafka/broker';
import { providePrograms } from '../harness/programs';
import { waitFor } from '../harness/wait';
import { calm, surge } from '../loop/incidents';
import { openShop, shopConfig, TOPICS } from '../loop/shop';
import { scan, writeFixture } from './dynamo';

const PATIENCE = { timeoutMs: 240_000, everyMs: 1000 };

async function record(): Promise<void> {
  applyAwsEnvironment();
  await providePrograms();
  const [kafka, aws] = await Promise.all([startKafka(), startLocalAws()]);
  const workloads = await openShop(kafka, aws);
  const stack = await aws.deploy(shopConfig(kafka.bootstrap));
  const shop = { ...workloads, stack };
  await stack.fireSchedules();
  await Promise.all([calm(shop), stack.cli(['doctor', '--page'])]);

  console.log('Flooding checkout until it is skipped, and closing its incident by hand');
  await shop.producers.clicks.set({ rate: 1200 });
  const skip = async () => (await readLedgers(stack.table)).get('ecs/shop/checkout')?.actions[0];
  await waitFor('a skip to start', skip, PATIENCE);
  await shop.producers.clicks.set({ rate: TOPICS.clicks.rate });
  await waitFor('the skip to end', async () => (await skip())?.finished, PATIENCE);
  for (const command of ['close', 'pause']) {
    await stack.cli([command, '--group', 'checkout', '--reason', 'the bot is blocked'], { mayFail: false });
  }

  console.log('A surge, until billing is scaled');
  await surge(shop);
  // From here on the table is as a crash would leave it.
  aws.inject({ service: 'dynamodb', operation: 'PutItem', effect: 'hold-request', times: Number.POSITIVE_INFINITY });
  const items = await scan(new DynamoDBClient(aws.clientConfig), stack.deployment.tableName);
  writeFixture(FORMAT_VERSION, items);
  console.log(`Recorded ${items.length} items.`);
}

// The harness ends every process that it started once this one is gone.
record().then(
  () => process.exit(0),
  (error) => {
    console.error(error);
    process.exit(1);
  },
);
