// `lagwarden watch` for a terminal.

import stringWidth from 'string-width';
import type { Decision } from '../../../functions/model/decision';
import { watchingRules } from '../../../functions/model/matching';
import type { GroupStatus } from '../../../functions/model/status';
import { type GroupRow, type Overview, overviewOf } from '../../../functions/reports/overview';
import { verdict } from '../../../functions/reports/remarks';
import { count, duration, exactClock, plural } from '../../../functions/wording/figures';
import { printable } from '../../../functions/wording/quoting';
import { flowColumns, remarkLines, STYLES } from '../../common/overview/status-lines';
import { paint } from '../../common/terminal/colour';
import { print } from '../../common/terminal/output';
import { type Column, tableLines } from '../../common/terminal/table';
import type { Sample } from './samples';
import type { WatchSetup } from './setup';

const BARS = '▁▂▃▄▅▆▇█';
/** A full bar is at least this many seconds of input, so that ordinary lag between commits looks small. */
const LEAST_SCALE_SECONDS = 30;
const HOME_AND_CLEAR = '\x1b[H\x1b[J';

const UNLIMITED: Size = { rows: Infinity, columns: Infinity };

interface Size {
  readonly rows: number;
  readonly columns: number;
}

/** A terminal shows the latest sample in place, cut to fit. A pipe gets every sample in full. */
export function openScreen(subject: WatchSetup): (sample: Sample) => void {
  const { stdout } = process;
  if (!stdout.isTTY || process.env.TERM === 'dumb') return (sample) => print(...frame(subject, sample), '');
  let latest: Sample | undefined;
  const draw = () => {
    // A terminal that was never told its size has no rows.
    const size = stdout.rows > 0 ? { rows: stdout.rows, columns: stdout.columns } : UNLIMITED;
    if (latest) print(HOME_AND_CLEAR + frame(subject, latest, size).join('\n'));
  };
  stdout.on('resize', draw);
  return (sample) => {
    latest = sample;
    draw();
  };
}

export function overviewOfSample({ config, everyMs }: WatchSetup, { status }: Sample): Overview {
  const shard = { ...status, shard: 0, shards: 1, sampleEveryMs: everyMs, recentlyClosed: [] };
  return overviewOf(config, { shards: [shard], ledgers: new Map(), pauses: [] }, status.time);
}

export function frame(subject: WatchSetup, sample: Sample, size: Size = UNLIMITED): string[] {
  const overview = overviewOfSample(subject, sample);
  const top = [paint('bold', heading(overview)), ...remarkLines(overview), ...notices(subject, sample, overview)];
  if (overview.groups.length === 0) return top;
  const [titles = '', ...rows] = tableLines(columns(sample), overview.groups);
  const explanations = overview.groups
    .filter(({ tone }) => tone !== 'fine' && tone !== 'idle')
    .map((row) => explanation(row, sample.decisions.get(row.status.group)));

  // The cursor takes the last row. Explanations get what the table leaves, or half if both want more.
  const room = size.rows - 1 - height([...top, '', titles], size);
  const below = cutToFit(explanations, 'explanation', { ...size, rows: Math.max(room / 2, room - height(rows, size)) });
  const groups = rows.map((row) => [row]);
  return [...top, '', titles, ...cutToFit(groups, 'group', { ...size, rows: room - height(below, size) }), ...below];
}

/** As many blocks of lines as there is room for, and a line that counts the rest. */
function cutToFit(blocks: readonly (readonly string[])[], noun: string, room: Size): string[] {
  if (height(blocks.flat(), room) <= room.rows) return blocks.flat();
  const lines: string[] = [];
  let shown = 0;
  for (const block of blocks) {
    if (height([...lines, ...block, ''], room) > room.rows) break;
    lines.push(...block);
    shown++;
  }
  return [...lines, paint('dim', `... and ${plural(blocks.length - shown, `more ${noun}`)}`)];
}

/** In rows of the terminal, which wraps long lines. */
function height(lines: readonly string[], { columns }: Size): number {
  return lines.reduce((sum, line) => sum + Math.max(1, Math.ceil(stringWidth(line) / columns)), 0);
}

function heading(overview: Overview): string {
  return `${exactClock(overview.time)}  ${verdict(overview)}.`;
}

function notices({ config, everyMs }: WatchSetup, { watchedMs }: Sample, { groups }: Overview): string[] {
  if (groups.length === 0) return ['No group matches yet. One that this login may not describe is not listed.'];
  const windowMs = Math.min(...watchingRules(config).map((rule) => rule.windowMs));
  if (watchedMs >= windowMs) return [];
  const [every, left] = [everyMs, windowMs - watchedMs].map((ms) => duration(ms / 1000));
  return [paint('dim', `Sampling every ${every}. Diagnoses are provisional for another ${left}.`)];
}

function columns({ decisions }: Sample): Column<GroupRow>[] {
  const would = ({ status }: GroupRow) => {
    const { verdict, plan } = decisions.get(status.group) ?? {};
    if (verdict !== 'propose' || !plan) return '';
    return plan.type === 'scale' ? `scale to ${plan.tasks}` : plan.type;
  };
  return [
    { title: 'GROUP', text: ({ status }) => status.group },
    { title: 'DIAGNOSIS', text: ({ status }) => status.diagnosis, style: ({ tone }) => STYLES[tone] },
    { title: 'TREND', text: ({ status }) => sparkline(status), style: ({ tone }) => STYLES[tone] },
    ...flowColumns<GroupRow>(({ status }) => status),
    {
      title: 'MEMBERS',
      text: ({ status }) => (status.state === 'Unknown' ? '?' : count(status.members)),
      align: 'right',
    },
    { title: 'WOULD', text: would },
  ];
}

/** Recent lag from zero up to its highest. A sample that could not be read is a gap, never a zero. */
function sparkline({ trend, input }: GroupStatus): string {
  const lags = trend.map(([, lag]) => lag);
  const highest = Math.max(1, (input ?? 0) * LEAST_SCALE_SECONDS, ...lags.map((lag) => lag ?? 0));
  return lags.map((lag) => (lag === null ? '?' : BARS[Math.round((lag / highest) * (BARS.length - 1))])).join('');
}

function explanation({ status, tone }: GroupRow, decision?: Decision): string[] {
  const said = decision && decision.verdict !== 'none' ? [`  ${printable(decision.sentence)}`] : [];
  return ['', `${paint(STYLES[tone], printable(status.group))}: ${printable(status.summary)}`, ...said];
}
