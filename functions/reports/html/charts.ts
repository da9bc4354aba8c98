// Charts as inline SVG, with no script. Lines stretch with the page while labels are placed by percentages,
// so that text keeps its size on a phone.

import { exactClock } from '../../wording/figures';
import { timeTicks } from './axes';
import { html, type Markup } from './markup';

export type ChartPoint = readonly [time: number, value: number | null];

/** What all the charts of one incident share. */
export interface Period {
  readonly from: number;
  readonly to: number;
  readonly alarm: readonly [from: number, to: number];
  /** Oldest first. They are numbered from 1. */
  readonly actions: readonly { readonly at: number; readonly label: string }[];
}

export interface Series {
  readonly name: string;
  /** A class that gives it its colour and its dashes. */
  readonly look: 'lag' | 'input' | 'output';
  readonly samples: readonly ChartPoint[];
  /** For counts that jump from one value to the next. */
  readonly stepped?: boolean;
}

export interface Chart {
  readonly title: string;
  readonly series: readonly Series[];
  readonly ticks: (max: number) => number[];
  readonly word: (value: number) => string;
  /** The first chart is tall, and names the alarm and the actions that the others only mark. */
  readonly leading?: boolean;
}

const GRID = 1000;
const LABEL_SHARE = 0.13;
const SPARK = { width: 96, height: 20, points: 24 };

export function timeChart({ title, series, ticks, word, leading }: Chart, period: Period): Markup | undefined {
  const values = series.flatMap(({ samples }) => samples.flatMap(([, value]) => value ?? []));
  if (values.length === 0) return undefined;
  const levels = ticks(Math.max(...values));
  const top = levels.at(-1) ?? 1;
  const across = (time: number) => (time - period.from) / Math.max(1, period.to - period.from);
  const x = (time: number) => percent(across(time));
  const y = (value: number) => percent(1 - value / top);
  const [alarmFrom, alarmTo] = period.alarm;

  const lines = series.map(({ look, samples, stepped }) => {
    const runs = runsOf(samples, (time, value) => [across(time) * GRID, (1 - value / top) * GRID]);
    const areas = runs.map((run) => `${path([run])}V${GRID}H${run[0]?.[0]}Z`).join('');
    return html`${look === 'lag' && html`<path class="area" d="${areas}"/>`}<path class="line ${look}" d="${path(runs, stepped)}"/>`;
  });
  const legend = series.length > 1 && series.map(({ name, look }) => html`<span class="key ${look}">${name}</span>`);

  return html`<figure class="chart${leading ? ' leading' : ''}">
    <figcaption><b>${title}</b>${legend}</figcaption>
    <svg role="img" aria-label="${title}, at most ${word(Math.max(...values))}">
      <rect class="alarm" x="${x(alarmFrom)}" width="${percent(across(alarmTo) - across(alarmFrom))}" height="100%"/>
      ${levels.map(
        (level) => html`<line class="grid" x2="100%" y1="${y(level)}" y2="${y(level)}"/>
          <text class="level" x="-8" y="${y(level)}" dy="4">${level === 0 ? '0' : word(level)}</text>`,
      )}
      ${timeTicks(period.from, period.to).map(
        ({ at, label }, index) =>
          html`<text class="time${index % 2 === 1 ? ' minor' : ''}" x="${x(at)}" y="100%" dy="18">${label}</text>`,
      )}
      <svg viewBox="0 0 ${GRID} ${GRID}" preserveAspectRatio="none">${lines}</svg>
      <line class="onset" x1="${x(alarmFrom)}" x2="${x(alarmFrom)}" y2="100%"/>
      ${period.actions.map(({ at }) => html`<line class="action" x1="${x(at)}" x2="${x(at)}" y2="100%"/>`)}
      ${readouts(series, word, across)}
      ${leading && html`<text class="alarm-name" x="${x(alarmFrom)}" y="100%" dx="6" dy="-7">alarm</text>`}
      ${leading && badges(period, across)}
    </svg>
  </figure>`;
}

/** An action is named beside its number, where the next one or the edge leaves room. */
function badges({ actions, to }: Period, across: (time: number) => number): Markup[] {
  return actions.map(({ at, label }, index) => {
    const x = percent(across(at));
    const room = across(actions[index + 1]?.at ?? to) - across(at) >= LABEL_SHARE;
    return html`<g class="badge">
      <title>${label}</title>
      <circle cx="${x}" cy="-10" r="9"/><text x="${x}" y="-6">${index + 1}</text>
      ${room && html`<text class="label" x="${x}" dx="14" y="-6">${label}</text>`}
    </g>`;
  });
}

/** Strips that show the figures of one sample when the pointer rests on them. */
function readouts(series: readonly Series[], word: Chart['word'], across: (time: number) => number): Markup[] {
  const times = series[0]?.samples.map(([time]) => time) ?? [];
  return times.map((time, index) => {
    const [left, right] = [index - 1, index + 1].map((other) => across((time + (times[other] ?? time)) / 2)) as [
      number,
      number,
    ];
    const figures = series.map(({ name, samples }) => {
      const value = samples[index]?.[1] ?? null;
      return `${name} ${value === null ? 'unknown' : word(value)}`;
    });
    return html`<rect class="readout" x="${percent(left)}" width="${percent(right - left)}" height="100%">
      <title>${exactClock(time)}: ${figures.join(', ')}</title></rect>`;
  });
}

/** `floor` is the least value that fills the height, so that a healthy group's jitter looks as small as it is. */
export function sparkline(samples: readonly ChartPoint[], floor: number): Markup | undefined {
  const stride = Math.ceil(samples.length / SPARK.points);
  const kept = samples.filter((_, index) => (samples.length - 1 - index) % stride === 0);
  const [from, to] = [kept[0]?.[0], kept.at(-1)?.[0]];
  if (from === undefined || to === undefined || from === to) return undefined;
  const top = Math.max(floor, 1, ...kept.map(([, value]) => value ?? 0));
  const runs = runsOf(kept, (time, value) => [
    ((time - from) / (to - from)) * SPARK.width,
    1 + (1 - value / top) * (SPARK.height - 2),
  ]);
  return html`<svg><path d="${path(runs)}"/></svg>`;
}

type Point = readonly [x: number, y: number];

/** An unknown value breaks the line. It is never drawn as zero, nor bridged. */
function runsOf(samples: readonly ChartPoint[], place: (time: number, value: number) => Point): Point[][] {
  const runs: Point[][] = [[]];
  for (const [time, value] of samples) {
    if (value === null) runs.push([]);
    else {
      const [x, y] = place(time, value);
      runs.at(-1)?.push([Math.round(x), Math.round(y)]);
    }
  }
  return runs.filter((run) => run.length > 0);
}

/** A lone point is a line of no length, which a round cap draws as a dot. */
function path(runs: readonly (readonly Point[])[], stepped = false): string {
  const move = ([x, y]: Point, index: number) => (index === 0 ? `M${x} ${y}` : stepped ? `H${x}V${y}` : ` ${x} ${y}`);
  return runs.map((run) => run.map(move).join('') + (run.length === 1 ? 'h0' : '')).join('');
}

export function percent(share: number): string {
  return `${Math.round(share * 10_000) / 100}%`;
}
