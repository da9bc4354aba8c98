// The text format that Prometheus scrapes, version 0.0.4.

import { eachSeries, GAUGES, type SeriesSet } from './series';

export const EXPOSITION_TYPE = 'text/plain; version=0.0.4; charset=utf-8';

/** With no timestamps, so that the scraper itself marks a series stale once it is missing. */
export function exposition(sets: readonly SeriesSet[]): string {
  // All the lines of one gauge must stand together.
  const lines = new Map<string, string[]>(Object.keys(GAUGES).map((gauge) => [gauge, []]));
  for (const set of sets) {
    const labels = set.labels.map(([name, value]) => `${name}="${escaped(value)}"`).join(',');
    eachSeries(set, (gauge, value, partition) => {
      lines
        .get(gauge)
        ?.push(`${gauge}{${labels}${partition === undefined ? '' : `,partition="${partition}"`}} ${value}\n`);
    });
  }
  return Object.entries(GAUGES)
    .filter(([gauge]) => lines.get(gauge)?.length)
    .map(([gauge, help]) => `# HELP ${gauge} ${help}\n# TYPE ${gauge} ${typeOf(gauge)}\n${lines.get(gauge)?.join('')}`)
    .join('');
}

function escaped(value: string): string {
  return value.replace(/[\\"]/g, '\\$&').replaceAll('\n', '\\n');
}

/** promtool keeps the ending `_sum` for summaries and histograms, unless the type is left open. */
function typeOf(name: string): string {
  return name.endsWith('_sum') ? 'untyped' : 'gauge';
}
