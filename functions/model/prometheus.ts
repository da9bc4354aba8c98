// Where the series go by remote write, and which of them.

import { MINUTE } from './time';

/** How long Prometheus shows a series' last value, unless a stale marker ends it. */
export const LOOKBACK_MS = 5 * MINUTE;

export const SERIES_LEVELS = ['partitions', 'totals'] as const;

export interface SeriesChoice {
  readonly series: (typeof SERIES_LEVELS)[number];
  /** Added to every series. */
  readonly labels: Readonly<Record<string, string>>;
}

export interface PrometheusConfig extends SeriesChoice {
  readonly url: string;
  readonly auth?: 'sigv4' | { readonly secret: string };
}

/** A shard's series have not all arrived since `since`. */
export interface RemoteWriteFailure {
  readonly since: number;
  /** With the receiver's own words, if it answered. */
  readonly error: string;
}

/** What a URL of Amazon Managed Service for Prometheus names. Its VPC endpoints have the Region in the same place. */
export function workspaceIn(url: string): { readonly id?: string; readonly region?: string } {
  const { hostname, pathname } = new URL(url);
  return {
    id: /\/workspaces\/([\w-]+)\//.exec(pathname)?.[1],
    region: /(?:^|\.)aps-workspaces(?:-fips)?\.([a-z]+(?:-[a-z]+)+-\d+)\./.exec(hostname)?.[1],
  };
}
