// Which series were sent, without their values: enough to tell later which have ended.

import { eachSeries, type Gauge, type Label, type SeriesSet } from './series';

/** A set's labels as JSON, and its gauges. Each gauge is its name, and for partitions `=` and a 1 or a 0 for each. */
export type Entry = readonly [labels: string, gauges: string];

export function inventoryOf(sets: readonly SeriesSet[]): Entry[] {
  return sets.map(({ labels, gauges }) => {
    const present = Object.entries(gauges).flatMap(([gauge, values]) => {
      if (typeof values === 'number') return [gauge];
      return values ? [`${gauge}=${values.map((value) => (value === null ? 0 : 1)).join('')}`] : [];
    });
    return [JSON.stringify(labels), present.join(' ')];
  });
}

/** The series of `before` that are not in `now`. Their values mean nothing. */
export function endedSince(before: readonly Entry[], now: readonly Entry[]): SeriesSet[] {
  const current = new Map(now);
  return before.flatMap(([labels, gauges]): SeriesSet[] => {
    if (current.get(labels) === gauges) return [];
    const kept = new Map(gaugesIn(current.get(labels) ?? ''));
    const ended = gaugesIn(gauges).map(([gauge, partitions]) => {
      if (partitions === undefined) return [gauge, kept.has(gauge) ? null : 0];
      return [gauge, [...partitions].map((sent, at) => (sent === '1' && kept.get(gauge)?.[at] !== '1' ? 0 : null))];
    });
    const set = { labels: JSON.parse(labels) as Label[], gauges: Object.fromEntries(ended) };
    return isEmpty(set) ? [] : [set];
  });
}

function gaugesIn(text: string): [Gauge, partitions: string | undefined][] {
  return text === '' ? [] : text.split(' ').map((gauge) => gauge.split('=') as [Gauge, string | undefined]);
}

function isEmpty(set: SeriesSet): boolean {
  let empty = true;
  eachSeries(set, () => {
    empty = false;
  });
  return empty;
}
