import { type CloudWatchClient, type MetricDatum, PutMetricDataCommand } from '@aws-sdk/client-cloudwatch';
import pLimit from 'p-limit';
import type { Metric } from './groups';

const MAX_DATUMS = 1000;
/** CloudWatch takes 1 MB. */
const MAX_REQUEST_BYTES = 900_000;
const CONCURRENT_REQUESTS = 4;

export interface MetricBatch {
  readonly namespace: string;
  readonly time: number;
  readonly highResolution: boolean;
  readonly metrics: readonly Metric[];
}

export type PublishMetrics = (batch: MetricBatch) => Promise<void>;

/** Sends every request, even if one fails, and then throws the first failure. */
export function cloudWatchPublisher(client: Pick<CloudWatchClient, 'send'>): PublishMetrics {
  return async ({ namespace, time, highResolution, metrics }) => {
    const datums = metrics
      // One NaN would fail its whole request.
      .filter(({ value }) => Number.isFinite(value))
      .map(
        ({ name, dimensions, value }): MetricDatum => ({
          MetricName: name,
          Dimensions: Object.entries(dimensions).map(([Name, Value]) => ({ Name, Value })),
          Value: value,
          Timestamp: new Date(time),
          StorageResolution: highResolution ? 1 : 60,
        }),
      );
    const limit = pLimit(CONCURRENT_REQUESTS);
    const results = await Promise.allSettled(
      requestsOf(datums).map((MetricData) =>
        limit(() => client.send(new PutMetricDataCommand({ Namespace: namespace, MetricData }))),
      ),
    );
    const failure = results.find((result) => result.status === 'rejected');
    if (failure) throw failure.reason;
  };
}

function requestsOf(datums: readonly MetricDatum[]): MetricDatum[][] {
  const requests: MetricDatum[][] = [];
  let bytes = 0;
  for (const datum of datums) {
    const size = JSON.stringify(datum).length;
    const request = requests.at(-1);
    const fits = request && request.length < MAX_DATUMS && bytes + size <= MAX_REQUEST_BYTES;
    if (fits) request.push(datum);
    else requests.push([datum]);
    bytes = fits ? bytes + size : size;
  }
  return requests;
}
