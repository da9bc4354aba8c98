// The list of groups, which the widget and the report share.

import { clipMiddle } from '../../wording/clipping';
import { count, rate } from '../../wording/figures';
import { type GroupRow, isOpen, type Overview } from '../overview';
import { remarks } from '../remarks';
import { describeAge } from '../sentences';
import { sparkline } from './charts';
import { type Content, html, type Markup } from './markup';

const MAX_NAME = 160;
const MAX_SUMMARY = 500;
/** A backlog of less than this much input is drawn low. */
const TREND_FLOOR_SECONDS = 60;

export function remarkList(overview: Overview, limit = Number.POSITIVE_INFINITY): Markup | false {
  const all = remarks(overview);
  const items = all
    .slice(0, limit)
    .map(({ tone, text }) => html`<li class="${tone}">${clipMiddle(text, MAX_SUMMARY)}</li>`);
  return (
    all.length > 0 &&
    html`<ul class="remarks">${items}${all.length > limit && html`<li>and ${count(all.length - limit)} more</li>`}</ul>`
  );
}

export function groupTable(rows: Content): Markup {
  return html`<table class="groups">
    <thead><tr><th>Group</th><th>Diagnosis</th><th>Lag trend</th><th>Lag</th><th>Oldest</th><th>In</th><th>Out</th><th>Mode</th></tr></thead>
    <tbody>${rows}</tbody>
  </table>`;
}

export interface RowOptions {
  readonly withCluster: boolean;
  /** Without the trend and the explanation. */
  readonly bare?: boolean;
  readonly link?: string;
}

/** Cells are styled by position, since a class on each would cost a megabyte at 10,000 groups. */
export function groupRow(
  { status, tone, mode, stale, paused }: GroupRow,
  { withCluster, bare, link }: RowOptions,
): Markup {
  const { cluster, group, diagnosis, lag, input, output, trend, summary } = status;
  const name = html`${withCluster && html`<small>${cluster}/</small>`}${clipMiddle(group, MAX_NAME)}`;
  const explained = !bare && (isOpen(status) || !['healthy', 'inactive'].includes(diagnosis));
  const perSecond = (value: number | null) => (value === null ? '–' : rate(value));
  return html`<tr class="${tone}">
    <td>${link ? html`<a href="${link}">${name}</a>` : name}${explained && html`<p>${clipMiddle(summary, MAX_SUMMARY)}</p>`}</td>
    <td><b>${diagnosis}</b>${stale && ' stale'}</td>
    <td>${!bare && sparkline(trend, tone === 'fine' ? (input ?? 0) * TREND_FLOOR_SECONDS : 0)}</td>
    <td>${lag === null ? 'unknown' : count(lag)}</td>
    <td>${describeAge(status) ?? '–'}</td>
    <td>${perSecond(input)}</td>
    <td>${perSecond(output)}</td>
    <td>${paused ? 'paused' : mode}</td>
  </tr>`;
}
