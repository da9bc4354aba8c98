// A group as the rules see it: its condition, with its rates and trend.

import type { Condition } from './condition';
import { NO_TREND, type Trend, trendOf } from './growth';
import type { GroupPast, Point } from './history';
import type { Reading } from './partitions';
import { outputOf, type Rates, ratesOf } from './rates';
import type { GroupSample, Row } from './row';
import { GROWTH } from './thresholds';

export interface View extends GroupSample, Reading, Condition {
  readonly now: number;
  /** With this sample in it. */
  readonly present: GroupPast;
  /** Set while the backlog comes in waves, each higher than the last. Input is then measured over one wave. */
  readonly waveMs: number | undefined;
  readonly trend: Trend;
  readonly rates: Rates;
  /** A partition's output in records a second. */
  output(row: Row): number | null;
}

export function viewOf(subject: GroupSample, reading: Reading, condition: Condition, present: GroupPast): View {
  const { now } = subject.sample;
  const { timing } = subject;
  const troubled = new Set([...condition.behind, ...condition.still]);
  const { trail, steadySince } = present;
  // Input and output are compared, so they are measured over the same stretch.
  const measured = trail[0] && now - trail[0].time >= timing.leastRateSpan ? trail[0].time : undefined;
  const from = measured ?? Math.max(now - timing.rateSpan, troubled.size > 0 ? steadySince : 0);
  const output = outputOf(measured === undefined ? [] : trail, troubled, from, timing);
  const waveMs = waveOf(present.episode, now);
  const steady = (): Point[] => present.points.filter((point) => point.time >= steadySince);
  return {
    // Not a spread first: V8 would give each such object a hidden class of its own, which triples a sample's cost.
    now,
    ...subject,
    ...reading,
    ...condition,
    present,
    output,
    waveMs,
    trend: troubled.size > 0 || subject.inIncident ? trendOf(steady(), timing) : NO_TREND,
    rates: ratesOf(reading.rows, output, Math.min(from, now - (waveMs ?? 0))),
  };
}

function waveOf(episode: GroupPast['episode'], now: number): number | undefined {
  if (!episode?.waveMs || episode.waves < GROWTH.waves) return undefined;
  return now - episode.crest.at <= GROWTH.waveRatio * episode.waveMs ? episode.waveMs : undefined;
}
