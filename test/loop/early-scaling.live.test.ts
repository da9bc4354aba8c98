// A real surge through the deployed stack. The simulator has the bound on the time, which a busy machine cannot spoil.

import { readLedgers } from '../../functions/store/ledgers';
import { type LocalAws, startLocalAws } from '../harness/aws/local-aws';
import { expectCallsAllowed } from '../harness/aws/permissions';
import { type LocalKafka, startKafka } from '../harness/kafka/broker';
import { waitFor } from '../harness/wait';
import { closeShop, latestStatuses, openShop, type Shop, shopConfig, TASK_CAPACITY, USUAL_TASKS } from './shop';

jest.setTimeout(600_000);
const PATIENCE = { timeoutMs: 240_000, everyMs: 1000 };

let kafka: LocalKafka;
let aws: LocalAws;
let shop: Omit<Shop, 'stack'>;

afterAll(() => Promise.all([shop && closeShop(shop), aws?.stop(), kafka?.stop()]));

test("the sampler's word of a surge gets the service resized, with the remediator's schedule off", async () => {
  [kafka, aws] = await Promise.all([startKafka(), startLocalAws()]);
  shop = await openShop(kafka, aws);
  const config = shopConfig(kafka.bootstrap);
  const actions = { scale: { maxTasks: 4, early: true } };
  // Limits that no alarm will reach.
  const stack = await aws.deploy({ ...config, groups: [{ ...config.groups[0], growth: '1M', actions }] });
  await stack.disableSchedules('remediator');
  await waitFor(
    'a calm to compare with',
    async () =>
      (await latestStatuses(stack)).some(({ diagnosis, trend }) => diagnosis === 'healthy' && trend.length >= 5),
    PATIENCE,
  );

  await shop.producers.orders.set({ rate: 2 * USUAL_TASKS * TASK_CAPACITY });
  const { service } = shop.groups.billing;
  await waitFor('more tasks', () => service.desired > USUAL_TASKS, PATIENCE);

  const [ledger] = (await readLedgers(stack.table)).values();
  expect(ledger.actions).toMatchObject([{ requestedBy: 'sampler', plan: { type: 'scale' } }]);
  await expectCallsAllowed(aws);
});
