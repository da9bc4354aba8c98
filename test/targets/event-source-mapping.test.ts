import { openTarget, targetClients } from '../../functions/targets/drivers';
import { readServices } from '../../functions/targets/read-drivers';
import type { MappingOptions } from '../harness/aws/event-source-mapping';
import { type Gateway, startGateway } from '../harness/aws/gateway';
import { waitFor } from '../harness/wait';

let aws: Gateway;
beforeEach(async () => {
  aws = await startGateway();
});
afterEach(() => aws.stop());

/** Its transitions last until `settle` is called. */
function setUp(options: Partial<MappingOptions> = {}) {
  const settings = { group: 'billing', topic: 'orders', transitionMs: Infinity, ...options };
  const mapping = aws.addMapping(settings);
  const target = openTarget({ type: 'eventSourceMapping', uuid: mapping.uuid }, targetClients(aws.clientConfig));
  const settle = async () => {
    settings.transitionMs = 0;
    await waitFor('the mapping to settle', () => !mapping.state.endsWith('ing'));
    settings.transitionMs = Infinity;
  };
  return { mapping, target, settle };
}

test('a stop disables it, and it can be enabled again only once Lambda has finished', async () => {
  const { mapping, target, settle } = setUp();
  const change = await target.planStop();
  expect([await target.apply(change), await target.apply(change)]).toEqual(['done', 'done']);
  expect(await target.view()).toMatchObject({ desired: 0, stopped: false });
  expect(await target.revert(change)).toBe('pending');
  await settle();
  expect(await target.view()).toMatchObject({ desired: 0, running: 0, stopped: true });
  expect([await target.revert(change), mapping.state]).toEqual(['done', 'Enabling']);
});

test('a stop is not taken for put back while an update hides whether the mapping is enabled', async () => {
  const { mapping, target, settle } = setUp();
  const change = await target.planStop();
  await target.apply(change);
  await settle();
  mapping.update({});
  expect(await target.revert(change)).toBe('pending');
});

test("a resize raises the minimum of pollers, keeps their maximum, and leaves someone else's value", async () => {
  const { mapping, target, settle } = setUp({ pollers: { min: 2, max: 10 } });
  const change = await target.planResize(6);
  await target.apply(change);
  expect(mapping.pollers).toEqual({ min: 6, max: 10 });
  expect(await target.view()).toMatchObject({ desired: 6, deploying: false, maxTasks: 10 });
  await settle();
  await target.revert(change);
  expect(mapping.pollers).toEqual({ min: 2, max: 10 });
  await settle();
  mapping.pollers = { min: 3, max: 10 };
  expect([await target.apply(change), await target.revert(change), mapping.pollers.min]).toEqual([
    'yielded',
    'yielded',
    3,
  ]);
});

test('a standby is enabled with its pollers, and goes back', async () => {
  const { mapping, target, settle } = setUp({ enabled: false, pollers: { min: 1, max: 10 } });
  const change = await target.planStart(4);
  await target.apply(change);
  await settle();
  expect([mapping.state, mapping.pollers.min]).toEqual(['Enabled', 4]);
  await target.revert(change);
  await settle();
  expect([mapping.state, mapping.pollers.min]).toEqual(['Disabled', 1]);
});

test.each([
  ['resizing on demand', {}, 'planResize', 'on-demand mode'],
  ['a restart', {}, 'planRestart', 'no tasks to replace'],
  ['passing the maximum', { pollers: { min: 1, max: 5 } }, 'planResize', 'maximum of 5'],
  [
    'a share group',
    { fields: { SelfManagedKafkaEventSourceConfig: { ConsumptionMode: 'Queue' } } },
    'planStop',
    'Queue',
  ],
  ['a queue that is not Kafka', { fields: { Topics: undefined } }, 'planStop', 'does not read from Kafka'],
  ['one that someone disabled', { enabled: false }, 'planStop', 'is stopped'],
  ['one that is being deleted', { fields: { State: 'Deleting' } }, 'planStop', 'does not exist'],
] as const)('%s is refused', async (_, options, plan, words) => {
  const { target } = setUp(options);
  await expect(target[plan](6)).rejects.toMatchObject({
    name: 'Refusal',
    message: expect.stringContaining(words),
  });
  expect(aws.calls.filter(({ operation }) => operation.startsWith('Update'))).toEqual([]);
});

test.each([[{ min: 2, max: 20 }], [undefined]])(
  'with the pollers %j, its count is marked as only a minimum',
  async (pollers) => {
    const { mapping, target } = setUp({ pollers });
    const [call] = readServices([{ type: 'eventSourceMapping', uuid: mapping.uuid }], targetClients(aws.clientConfig));
    const expected = { desired: pollers?.min ?? 1, selfScaling: true };
    expect([await target.view(), (await call)[0][1]]).toMatchObject([expected, expected]);
  },
);
