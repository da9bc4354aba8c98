// An incident's post-mortem.

import type { OffsetRange } from '../../model/snapshot';
import type { IncidentRecord, TimelinePoint } from '../../store/incident-record';
import { clock, count, date, duration, exact, moment, plural, rate } from '../../wording/figures';
import { placeOf } from '../../wording/members';
import { recordsIn } from '../../wording/ranges';
import type { Tone } from '../overview';
import type { Happening, PostMortem } from '../post-mortem';
import { ENDINGS, HEADLINES } from '../sentences';
import { countTicks, secondsTicks } from './axes';
import { type Chart, type ChartPoint, type Period, percent, timeChart } from './charts';
import { html, type Markup } from './markup';

const ENDING_TONES = { drained: 'fine', skipped: 'trouble', lost: 'danger', closed: 'idle' } as const;
const SHOWN_RANGES = 8;

export function anchorOf({ latest }: IncidentRecord): string {
  return `incident-${encodeURIComponent(latest.incident.id.replace(/\p{Cs}/gu, ''))}`;
}

export function incidentArticle(story: PostMortem, expanded: boolean): Markup {
  const { record, dropped } = story;
  const { cluster, group, incident, severity } = record.latest;
  const tone: Tone = incident.closed ? ENDING_TONES[incident.closed.ending] : severity === 2 ? 'danger' : 'trouble';
  return html`<details class="incident" id="${anchorOf(record)}"${expanded && html` open`}>
    <summary>
      <h3><small>${cluster}/</small>${group}: ${HEADLINES[record.opening.diagnosis]}</h3>
      <b class="pill ${tone}">${incident.closed ? ENDINGS[incident.closed.ending] : 'still open'}</b>
      <span>Incident ${incident.id}, opened ${moment(incident.openedAt)}</span>
    </summary>
    <p class="lede"><small>At the alarm:</small> ${record.opening.summary}</p>
    ${keyFigures(story)}
    ${charts(story)}
    <div class="columns">
      <section><h4>What happened</h4>${timeline(story.events)}</section>
      <div>
        ${ranges('Lost to retention', incident.lost)}
        ${ranges('May have gone unread during an action', story.unread)}
        ${ranges(story.pretended ? 'The most that would be skipped' : 'Skipped by Lagwarden', dropped)}
        ${partitions(record)}
      </div>
    </div>
  </details>`;
}

function keyFigures({ record: { latest, worst, timeline }, dropped, unread, pretended }: PostMortem): Markup {
  const { beganAt, openedAt, closed, lost } = latest.incident;
  const ages = timeline.flatMap(({ timeLagSeconds }) => timeLagSeconds ?? []);
  const figure = (name: string, value: string, note: string, tone?: Tone) =>
    html`<div class="${tone}"><dt>${name}</dt><dd>${value}<small>${note}</small></dd></div>`;
  const data = (): Markup => {
    const besides = dropped.length > 0 ? `and ${count(recordsIn(dropped))} skipped` : 'to retention';
    if (lost.length > 0) return figure('Data', `${count(recordsIn(lost))} lost`, besides, 'danger');
    if (unread.length > 0)
      return figure('Data', `${count(recordsIn(unread))} at risk`, 'may have gone unread', 'danger');
    if (dropped.length > 0)
      return figure(
        'Data',
        `${count(recordsIn(dropped))} skipped`,
        pretended ? 'at most, in this dry run' : 'on drop-tolerant topics',
        'trouble',
      );
    if (closed?.ending === 'lost' || closed?.ending === 'skipped') {
      return figure('Data', `Some ${closed.ending}`, 'ranges not recorded', ENDING_TONES[closed.ending]);
    }
    if (latest.severity === 2) return figure('Data', 'At risk', HEADLINES[latest.diagnosis], 'danger');
    if (closed?.ending === 'drained') return figure('Data', 'None lost', 'none skipped');
    return figure('Data', latest.lag === null ? 'Unknown' : 'None lost', 'when last seen');
  };
  return html`<dl class="figures">
    ${figure('Lasted', duration(((closed?.at ?? latest.time) - beganAt) / 1000), closed ? `until ${clock(closed.at)}` : 'so far')}
    ${figure('Alarm after', duration((openedAt - beganAt) / 1000), `at ${clock(openedAt)}`)}
    ${figure('Peak lag', worst.lag === null ? 'Unknown' : count(worst.lag), `at ${clock(worst.time)}`)}
    ${figure('Oldest record', ages.length > 0 ? duration(Math.max(...ages)) : 'Unknown', 'at its worst')}
    ${data()}
  </dl>`;
}

function charts({ record: { latest }, points: timeline, events }: PostMortem): Markup {
  const [from, last] = [timeline[0]?.time ?? latest.time, timeline.at(-1)?.time ?? latest.time];
  const actions = events.filter(({ kind }) => kind === 'action').map(({ at, label = '' }) => ({ at, label }));
  const { openedAt, closed } = latest.incident;
  // Actions after the close, such as giving tasks back, are in the list of events only.
  const period: Period = {
    from: Math.min(from, openedAt),
    to: last,
    alarm: [openedAt, Math.min(closed?.at ?? last, last)],
    actions: actions.filter(({ at }) => at <= last),
  };
  const over = (pick: (point: TimelinePoint) => number | null): ChartPoint[] =>
    timeline.map((point) => [point.time, pick(point)]);
  const draw = (chart: Chart) => timeChart(chart, period);
  const withTasks = timeline.some(({ tasks }) => tasks !== null);
  return html`
    ${draw({
      title: 'Lag, in records',
      series: [{ name: 'lag', look: 'lag', samples: over(({ lag }) => lag) }],
      ticks: countTicks,
      word: count,
      leading: true,
    })}
    ${draw({
      title: 'Records a second',
      series: [
        { name: 'in', look: 'input', samples: over(({ input }) => input) },
        { name: 'out', look: 'output', samples: over(({ output }) => output) },
      ],
      ticks: countTicks,
      word: rate,
    })}
    <div class="columns">
      ${draw({
        title: 'Age of the oldest unread record',
        series: [{ name: 'age', look: 'lag', samples: over(({ timeLagSeconds }) => timeLagSeconds) }],
        ticks: secondsTicks,
        word: duration,
      })}
      ${draw({
        title: withTasks ? 'Consumers' : 'Members',
        series: [
          { name: 'members', look: 'output', samples: over(({ members }) => members), stepped: true },
          ...(withTasks
            ? [{ name: 'tasks', look: 'input', samples: over(({ tasks }) => tasks), stepped: true } as const]
            : []),
        ],
        ticks: countTicks,
        word: count,
      })}
    </div>`;
}

function timeline(events: readonly Happening[]): Markup {
  const actions = events.filter(({ kind }) => kind === 'action');
  const firstDay = date(events[0]?.at ?? 0);
  return html`<ol class="events">${events.map((event) => {
    const time = new Date(event.at).toISOString();
    return html`<li class="${event.kind}">
      <time datetime="${time}">${time.slice(11, 19)}${!time.startsWith(firstDay) && html`<br>${time.slice(5, 10)}`}</time>
      <i>${event.kind === 'action' && actions.indexOf(event) + 1}</i>
      <div><b>${event.title}</b><p>${event.details.join(' ')}</p></div>
    </li>`;
  })}</ol>`;
}

function partitions({ worst }: IncidentRecord): Markup | false {
  const shown = worst.partitions.filter(({ lag }) => lag > 0n).sort((a, b) => Number(b.lag - a.lag));
  const most = Math.max(1, Number(shown[0]?.lag ?? 0));
  const others = worst.coverage.total - shown.length;
  const rest = worst.lag === null ? undefined : worst.lag - shown.reduce((sum, { lag }) => sum + lag, 0n);
  return (
    shown.length > 0 &&
    html`<h4>Lag by partition <small>at the peak, ${clock(worst.time)}</small></h4>
      <table class="partitions">
        <thead><tr><th>Partition</th><th></th><th>Lag</th><th>Offset</th><th>Owner</th></tr></thead>
        <tbody>${shown.map(
          ({ topic, partition, lag, committed, stillSince, member }) => html`<tr>
            <td>${topic}/${partition}</td>
            <td><i class="${stillSince !== undefined && 'still'}" style="width:${percent(Number(lag) / most)}"></i></td>
            <td>${count(lag)}</td>
            <td>${committed === null ? 'none' : String(committed)}</td>
            <td title="${member?.id}">${member ? placeOf(member) : 'nobody'}</td>
          </tr>`,
        )}</tbody>
      </table>
      ${shown.some(({ stillSince }) => stillSince !== undefined) && html`<p class="note">A striped bar is an offset that stood still.</p>`}
      ${others > 0 && rest !== undefined && html`<p class="note">${plural(others, 'other partition')} held ${plural(rest > 0n ? rest : 0n, 'record')}.</p>`}`
  );
}

function ranges(title: string, all: readonly OffsetRange[]): Markup | false {
  const table = (some: readonly OffsetRange[]) => html`<table class="ranges">
    <thead><tr><th>Partition</th><th>First offset</th><th>Last offset</th><th>Records</th></tr></thead>
    <tbody>${some.map(
      ({ topic, partition, from, to }) =>
        html`<tr><td>${topic}/${partition}</td><td>${String(from)}</td><td>${String(to - 1n)}</td><td>${exact(to - from)}</td></tr>`,
    )}</tbody>
  </table>`;
  const more = all.slice(SHOWN_RANGES);
  return (
    all.length > 0 &&
    html`<section><h4>${title} <small>${exact(recordsIn(all))} in all</small></h4>
      ${table(all.slice(0, SHOWN_RANGES))}
      ${more.length > 0 && html`<details><summary>${plural(more.length, 'more range')}</summary>${table(more)}</details>`}
    </section>`
  );
}
