// What retention has taken, and how soon it will reach unread records.

import { MARKER } from '../../model/lag';
import type { OffsetRange } from '../../model/snapshot';
import type { GroupSample, Row } from '../row';
import { RETENTION } from '../thresholds';
import type { View } from '../view';

export function lostRanges(view: View): OffsetRange[] {
  const ranges: OffsetRange[] = [];
  for (const row of view.rows) {
    const { topic, partition, committed } = row;
    const { start } = row.log.offsets;
    const below = committed !== undefined && committed < start && start - committed > MARKER;
    const range = below ? { topic, partition, from: committed, to: start } : leapOf(view, row);
    if (range && !view.sample.snapshot.topics.get(topic)?.compacted) ranges.push(range);
  }
  return ranges;
}

/**
 * A consumer that finds its offset gone applies auto.offset.reset within seconds, so no sample may ever show its
 * commit below the log start. The trace that it leaves is a leap from an old offset that has since been deleted.
 */
export function leapOf({ past, sample, timing }: GroupSample, row: Row): OffsetRange | undefined {
  const { topic, partition, committed, previous, log } = row;
  const first = past?.trail[0];
  if (!past || !first || committed === undefined || previous === undefined || isPurged(row)) return undefined;
  const { start } = log.offsets;
  const then = first.committed.get(topic)?.[partition];
  if (then === undefined || start - previous <= MARKER || committed < start) return undefined;

  const wasBehind = previous + MARKER < log.endAt(past.readAt - timing.suspicion);
  const pace = Number(previous - then) / Math.max(1, past.readAt - first.time);
  const most = RETENTION.jumpRatio * pace * (sample.now - past.readAt + timing.commitInterval);
  if (!wasBehind || Number(committed - previous) <= most) return undefined;
  return { topic, partition, from: previous, to: committed >= log.endAt(past.readAt) ? committed : start };
}

/** Kafka Streams deletes whatever it has committed from its repartition topics, and from those of a foreign-key join. */
export function isPurged({ topic }: Pick<Row, 'topic'>): boolean {
  return /-(repartition|subscription-(registration|response)(-\d+)?-topic)$/i.test(topic);
}

export interface Loss {
  readonly row: Row;
  readonly seconds: number;
}

/** The partition that retention will reach first, if it is gaining on any. */
export function firstLoss(view: View): Loss | undefined {
  let first: Loss | undefined;
  // A wait that the rule allows is no stall, and retention reaches its records all the same.
  const waiting = view.rule.stallAfterMs ? view.rows.filter((row) => row.waitedMs > view.timing.stallTimeout) : [];
  for (const row of [...view.behind, ...view.still, ...waiting]) {
    const [keptMs, output] = [retentionOf(view, row), waiting.includes(row) ? 0 : view.output(row)];
    if (keptMs === undefined || output === null || row.committed === undefined || row.sureAgeMs === 0) continue;
    // Retention moves through the backlog at the pace at which the backlog was written.
    const gaining = 1 - output / ((Number(row.lag) * 1000) / row.sureAgeMs);
    const seconds = Math.max(0, keptMs - row.sureAgeMs) / 1000 / gaining;
    if (gaining > RETENTION.gainingShare && (!first || seconds < first.seconds)) first = { row, seconds };
  }
  return first;
}

/** How long records are kept: as configured, or less if the log start shows it, as under a limit on size. */
export function retentionOf({ sample, now }: View, row: Row): number | undefined {
  if (isPurged(row)) return undefined;
  const { start, end } = row.log.offsets;
  const oldest = row.log.column.trims >= RETENTION.trims && end > start ? row.log.arrival(start).time : undefined;
  const seen = oldest === undefined ? Number.POSITIVE_INFINITY : now - oldest;
  const kept = Math.min(seen, sample.snapshot.topics.get(row.topic)?.retentionMs ?? Number.POSITIVE_INFINITY);
  return Number.isFinite(kept) ? kept : undefined;
}

/** Joins ranges of one partition that touch, as a log start that keeps advancing produces. */
export function mergeRanges(known: readonly OffsetRange[], more: readonly OffsetRange[]): OffsetRange[] {
  const merged: OffsetRange[] = [];
  const order = (a: OffsetRange, b: OffsetRange): number =>
    a.topic === b.topic ? a.partition - b.partition || Number(a.from - b.from) : a.topic < b.topic ? -1 : 1;
  for (const range of [...known, ...more].sort(order)) {
    const last = merged.at(-1);
    if (last?.topic === range.topic && last.partition === range.partition && range.from <= last.to) {
      merged[merged.length - 1] = { ...last, to: range.to > last.to ? range.to : last.to };
    } else merged.push(range);
  }
  return merged;
}
