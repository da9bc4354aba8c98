// `lagwarden status` for a terminal.

import type { ActionRecord } from '../../../functions/model/ledger';
import type { GroupStatus } from '../../../functions/model/status';
import { type GroupRow, isOpen, type Overview, type Tone } from '../../../functions/reports/overview';
import { remarks, verdict } from '../../../functions/reports/remarks';
import { describeAction, describeAge, describeService } from '../../../functions/reports/sentences';
import { clock, count, duration, exact, moment, plural, rate } from '../../../functions/wording/figures';
import { printable } from '../../../functions/wording/quoting';
import { describeRanges } from '../../../functions/wording/ranges';
import { paint, type Style } from '../terminal/colour';
import { paragraphs } from '../terminal/output';
import { type Column, tableLines } from '../terminal/table';

export const STYLES: Readonly<Record<Tone, Style>> = {
  danger: 'red',
  trouble: 'yellow',
  unknown: 'yellow',
  recovering: 'cyan',
  fine: 'green',
  idle: 'dim',
};

const SHOWN_ACTIONS = 5;

export function overviewLines(overview: Overview): string[] {
  const { name, time, clusters, groups } = overview;
  const columns: Column<GroupRow>[] = [
    ...(clusters.length > 1 ? [{ title: 'CLUSTER', text: ({ status }: GroupRow) => status.cluster }] : []),
    { title: 'GROUP', text: ({ status }) => status.group },
    { title: 'DIAGNOSIS', text: diagnosis, style: ({ tone }) => STYLES[tone] },
    ...flowColumns<GroupRow>(({ status }) => status),
    { title: 'MODE', text: mode },
  ];
  const incidents = groups.flatMap(({ status, tone }) =>
    status.incident && isOpen(status)
      ? [
          `${paint(STYLES[tone], printable(`${status.cluster}/${status.group}`))}: incident ${status.incident.id}, open for ${duration((time - status.incident.openedAt) / 1000)}`,
          `  ${printable(status.summary)}`,
        ]
      : [],
  );
  // What matters most comes last, where a long list leaves it on the screen.
  return paragraphs([
    groups.length > 0 ? tableLines(columns, groups) : [],
    incidents,
    remarkLines(overview),
    [paint('bold', `${name}: ${verdict(overview)}.`)],
  ]);
}

/** `overview` is scoped to the group. */
export function groupLines(row: GroupRow, overview: Overview, actions: readonly ActionRecord[]): string[] {
  const { status } = row;
  const heading = `${paint('bold', printable(`${status.cluster}/${status.group}`))}: ${paint(STYLES[row.tone], diagnosis(row))} since ${moment(status.since)}`;
  return paragraphs([
    [heading, printable(status.summary)],
    facts(row).map(([name, value]) => `${name.padEnd(10)}${printable(value)}`),
    status.topics.length > 0 ? topicLines(status) : [],
    status.partitions.length > 0 ? partitionLines(status) : [],
    actions
      .slice(-SHOWN_ACTIONS)
      .map((action) =>
        printable(`${moment(action.startedAt)}  ${describeAction(action)}. ${action.finished?.sentence ?? ''}`.trim()),
      ),
    remarkLines(overview),
  ]);
}

function facts(row: GroupRow): [name: string, value: string][] {
  const { incident, lag, waiting, growth, secondsToDrain, secondsToLoss } = row.status;
  const { members, state, service, coverage, rule, time, habits = [] } = row.status;
  const age = describeAge(row.status);
  const lines: [string, (string | false | undefined)[]][] = [
    [
      'Lag',
      [
        lag === null ? 'unknown' : exact(lag),
        lag !== 0n && age && `oldest ${age}`,
        growth !== null && growth > 0 && `grew by ${count(growth)} in the last window`,
        lag !== 0n && secondsToDrain !== null && `drains in about ${duration(secondsToDrain)}`,
        waiting > 0n && `${exact(waiting)} more waiting with no commit`,
      ],
    ],
    ['Retention', [secondsToLoss !== null && `reaches unread records in about ${duration(secondsToLoss)}`]],
    ['Lost', [incident && incident.lost.length > 0 && describeRanges(incident.lost)]],
    ['Incident', [incident && isOpen(row.status) && `${incident.id}, opened ${moment(incident.openedAt)}`]],
    ...habits.map((habit, index): [string, string[]] => [index === 0 ? 'Habits' : '', [habit]]),
    ['Members', [count(members), state, service && describeService(service)]],
    ['Rule', [rule, mode(row)]],
    ['Sampled', [moment(time), `${count(coverage.read)} of ${plural(coverage.total, 'partition')} read`]],
  ];
  return lines.flatMap(([name, parts]) => (parts.some(Boolean) ? [[name, parts.filter(Boolean).join(', ')]] : []));
}

function topicLines({ topics }: GroupStatus): string[] {
  return tableLines(
    [
      { title: 'TOPIC', text: ({ topic }) => topic },
      { title: 'PARTITIONS', text: ({ partitions }) => exact(partitions), align: 'right' },
      ...flowColumns<(typeof topics)[number]>((topic) => topic),
      { title: '', text: ({ leftover, compacted }) => (leftover ? 'no longer read' : compacted ? 'compacted' : '') },
    ],
    topics,
  );
}

function partitionLines({ partitions }: GroupStatus): string[] {
  return tableLines(
    [
      { title: 'PARTITION', text: ({ topic, partition }) => `${topic}/${partition}` },
      { title: 'OFFSET', text: ({ committed }) => String(committed ?? '-'), align: 'right' },
      ...flowColumns<(typeof partitions)[number]>((partition) => partition),
      { title: 'STILL SINCE', text: ({ stillSince }) => (stillSince === undefined ? '-' : clock(stillSince)) },
      { title: 'HOST', text: ({ member }) => member?.pod ?? member?.host ?? '-' },
    ],
    partitions,
  );
}

type Flow = Pick<GroupStatus, 'lag' | 'timeLagSeconds' | 'input' | 'output'>;

export function flowColumns<Row>(of: (row: Row) => Flow): Column<Row>[] {
  const column = <Value>(
    title: string,
    pick: (flow: Flow) => Value | null,
    word: (value: Value) => string,
  ): Column<Row> => ({
    title,
    align: 'right',
    text: (row) => {
      const value = pick(of(row));
      return value === null ? '?' : word(value);
    },
  });
  return [
    column('LAG', ({ lag }) => lag, count),
    column('OLDEST', ({ timeLagSeconds }) => timeLagSeconds, duration),
    column('IN', ({ input }) => input, rate),
    column('OUT', ({ output }) => output, rate),
  ];
}

function diagnosis({ status, stale }: GroupRow): string {
  return `${status.diagnosis}${stale ? ' (stale)' : ''}`;
}

function mode({ mode, paused, silenced }: GroupRow): string {
  return [mode, paused && 'paused', silenced && 'silenced'].filter(Boolean).join(', ');
}

export function remarkLines(overview: Overview): string[] {
  return remarks(overview).map(({ tone, text }) =>
    tone === 'idle' ? printable(text) : paint(STYLES[tone], printable(text)),
  );
}
