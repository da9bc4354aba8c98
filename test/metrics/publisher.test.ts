import { CloudWatchClient } from '@aws-sdk/client-cloudwatch';
import { cloudWatchPublisher } from '../../functions/metrics/publisher';
import { type Gateway, startGateway } from '../harness/aws/gateway';

let aws: Gateway;
beforeEach(async () => {
  aws = await startGateway();
});
afterEach(() => aws.stop());

const time = Date.now();
const publish = (metrics, highResolution = false) =>
  cloudWatchPublisher(new CloudWatchClient(aws.clientConfig))({
    namespace: 'Lagwarden',
    time,
    highResolution,
    metrics,
  });
const lags = (count: number, dimensions = {}) =>
  Array.from({ length: count }, (_, value) => ({
    name: 'Lag',
    dimensions: { ...dimensions, Group: `g${value}` },
    value,
  }));

test('a value arrives with its time and resolution, and one that is no number is left out', async () => {
  await publish([...lags(1), { name: 'TimeLag', dimensions: {}, value: Number.NaN }], true);
  expect(aws.metrics.all).toMatchObject([
    { name: 'Lag', dimensions: { Group: 'g0' }, time, value: 0, highResolution: true },
  ]);
});

test('a request holds at most 1,000 values', async () => {
  await publish(lags(2_001));
  expect([aws.calls.length, aws.metrics.all.length]).toEqual([3, 2_001]);
});

test('and at most a megabyte', async () => {
  await publish(lags(1_000, { Cluster: '"'.repeat(255), Topic: '"'.repeat(255) }));
  expect([aws.calls.length, aws.metrics.all.length]).toEqual([2, 1_000]);
});

test('a request that is refused costs no other', async () => {
  aws.inject({ effect: 'deny', when: ({ input }) => input.MetricData[0].Value === 0 });
  await expect(publish(lags(5_500))).rejects.toThrow('not authorized');
  expect(aws.metrics.all).toHaveLength(4_500);
});
