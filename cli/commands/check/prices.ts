// What a month's use of AWS costs at list prices: US dollars, us-east-1, with no free tier.

/** Of 730 hours, as AWS counts one. */
export const MINUTES_IN_MONTH = 43_800;

const MILLION = 1_000_000;

/** Each is a count for one month. */
const PRICES = {
  metrics: { label: 'CloudWatch metrics', each: 0.3 },
  metricRequests: { label: 'CloudWatch requests', each: 0.01 / 1000 },
  alarms: { label: 'CloudWatch alarms', each: 0.1 },
  highResolutionAlarms: { label: 'CloudWatch high-resolution alarms', each: 0.3 },
  dashboards: { label: 'CloudWatch dashboards', each: 3 },
  logGigabytes: { label: 'CloudWatch Logs, GB', each: 0.5 + 0.03 },
  lambdaGigabyteSeconds: { label: 'Lambda on arm64, GB-seconds', each: 0.0000133334 },
  lambdaRequests: { label: 'Lambda requests', each: 0.2 / MILLION },
  /** A write unit is 1 KB, and a read unit 4 KB. */
  tableWrites: { label: 'DynamoDB write units', each: 0.625 / MILLION },
  tableReads: { label: 'DynamoDB read units', each: 0.125 / MILLION },
  tableGigabytes: { label: 'DynamoDB storage, GB', each: 0.25 },
  keys: { label: 'KMS keys', each: 1 },
} as const;

/** Metrics beyond the first ten thousand cost less. */
const METRIC_TIER = { count: 10_000, beyond: 0.1 };

export type Usage = Readonly<Partial<Record<keyof typeof PRICES, number>>>;

export interface Cost {
  readonly dollars: number;
  /** The dearest first. */
  readonly items: readonly { readonly item: string; readonly quantity: number; readonly dollars: number }[];
}

export function monthlyCost(usage: Usage): Cost {
  const items = Object.entries(PRICES)
    .map(([key, { label, each }]) => {
      const quantity = usage[key as keyof Usage] ?? 0;
      const cheaper = key === 'metrics' ? Math.max(0, quantity - METRIC_TIER.count) : 0;
      return { item: label, quantity, dollars: cents((quantity - cheaper) * each + cheaper * METRIC_TIER.beyond) };
    })
    .filter(({ quantity }) => quantity > 0)
    .sort((a, b) => b.dollars - a.dollars);
  return { dollars: cents(items.reduce((sum, { dollars }) => sum + dollars, 0)), items };
}

function cents(dollars: number): number {
  return Math.round(dollars * 100) / 100;
}
