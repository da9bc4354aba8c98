// Serves the latest sample at /metrics, for a Prometheus to scrape.

import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Option } from 'commander';
import { ParseError } from '../../../functions/fields/quantities';
import { EXPOSITION_TYPE, exposition } from '../../../functions/metrics/prometheus/exposition';
import { type JudgedSample, seriesOf } from '../../../functions/metrics/prometheus/series';
import type { Config } from '../../../functions/model/config';
import { SERIES_LEVELS, type SeriesChoice } from '../../../functions/model/prometheus';
import { UsageError } from '../../common/terminal/errors';
import { argumentParser, choiceArgument } from '../../common/terminal/options';

/** kafka_exporter's, so that a scrape job need not change. */
const DEFAULT_PORT = '9308';

type Sample = Pick<JudgedSample, 'snapshot' | 'status'>;

export interface Address {
  readonly host: string;
  readonly port: number;
}

const addressArgument = argumentParser((text): Address => {
  const [, bracketed, host, port] = /^(?:(?:\[([\da-f:.]+)\]|([\w.-]*)):)?(\d{1,5})$/i.exec(text.trim()) ?? [];
  if (port === undefined || Number(port) > 65_535) throw new ParseError('is neither a port nor a host and a port');
  return { host: bracketed || host || '127.0.0.1', port: Number(port) };
}, 'Write a port such as 9308, or 0.0.0.0:9308 to let other machines scrape.');

export function metricsOption(): Option {
  return new Option(
    '--metrics [[host:]port]',
    'serve Prometheus series at /metrics, on 127.0.0.1 unless a host is given',
  )
    .preset(DEFAULT_PORT)
    .argParser(addressArgument);
}

export function seriesOption(): Option {
  const help = "what --metrics serves: partitions or totals (default: the configuration's, or partitions)";
  return new Option('--series <level>', help).argParser(choiceArgument(SERIES_LEVELS));
}

/** Gives the function to call with each sample. The server keeps no process alive. */
export async function serveMetrics(
  { host, port }: Address,
  config: Config,
  series: SeriesChoice['series'] = config.prometheus?.series ?? 'partitions',
): Promise<(sample: Sample) => void> {
  // The scraper adds `job` and `instance`.
  const choice = { series, labels: config.prometheus?.labels ?? {} };
  let latest: { readonly sample: Sample; page?: string } | undefined;
  const server = createServer(({ method, url = '' }, response) => {
    const answer = (status: number, text: string, type = 'text/plain') =>
      response.writeHead(status, { 'content-type': type }).end(text);
    if (url.split('?')[0] !== '/metrics') return answer(404, 'The series are at /metrics.\n');
    if (method !== 'GET' && method !== 'HEAD') return answer(405, 'Use GET.\n');
    // An empty page would read as a cluster with no lag.
    if (!latest) return answer(503, 'No sample has been taken yet.\n');
    const { snapshot, status } = latest.sample;
    const topics = [...snapshot.topics.keys()];
    latest.page ??= exposition(seriesOf({ config, snapshot, status, shard: 0, topics }, choice));
    return answer(200, latest.page, EXPOSITION_TYPE);
  });
  const shown = host.includes(':') ? `[${host}]` : host;
  await once(server.listen(port, host), 'listening').catch(({ code, message }: NodeJS.ErrnoException) => {
    const why = code === 'EADDRINUSE' ? 'the port is in use. Give --metrics another' : message;
    throw new UsageError(`Cannot serve metrics on ${shown}:${port}: ${why}.`);
  });
  server.unref().on('connection', (socket) => socket.unref());
  process.stderr.write(`Serving http://${shown}:${(server.address() as AddressInfo).port}/metrics\n`);
  return (sample) => {
    latest = { sample };
  };
}
