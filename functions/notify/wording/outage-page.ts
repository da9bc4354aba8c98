// The words of one message about several groups. Whatever is true of only some of them names them.

import { GROUPING } from '../../diagnosis/thresholds';
import type { Diagnosis } from '../../model/config';
import type { Ending } from '../../model/status';
import { MINUTE } from '../../model/time';
import { HEADLINES } from '../../reports/sentences';
import type { Outage, Subject, Trait } from '../../store/notification-log';
import { clipMiddle } from '../../wording/clipping';
import { clock, count, moment, plural } from '../../wording/figures';
import { listed } from '../../wording/lists';
import { printable } from '../../wording/quoting';
import type { Labelled } from '../outage';
import type { Page, PageStep } from '../page';
import { pageOf } from '../stages/render';
import type { RenderContext } from '../stages/stage';
import { Commands } from './commands';

// A line holds 700 characters, and a page some 50 lines.
const MAX_NAME = 80;
const MAX_NAMES_IN_LINE = 500;
const MAX_LIST_LINES = 10;
const MAX_LINES = 6;
const MAX_GROUPS_BYTES = 50_000;

/** The words of a command that changes something, or plans to. */
const REPAIRS = ['--execute', 'redrive', '--through'];

/** The worst first. */
const ENDINGS: Readonly<Record<Ending, string>> = {
  lost: 'lost records',
  skipped: 'had records skipped',
  closed: 'not seen to drain',
  drained: 'drained',
};

export interface OutageMessage extends Pick<Page, 'kind' | 'urgency'> {
  readonly outage: Outage;
  /** Only a close can have none. */
  readonly messages: readonly Labelled[];
  readonly open: ReadonlyMap<string, Subject>;
}

export function outagePage({ outage, kind, urgency, ...about }: OutageMessage, context: RenderContext): Page {
  const messages = about.messages.toSorted(worstFirst);
  const open = outage.open.flatMap((incident) => about.open.get(incident) ?? []);
  const [cluster, ...others] = outage.traits.flatMap(([[trait, name]]) => (trait === 'cluster' ? [name] : []));
  const nameOf = ({ cluster, group }: Partial<Subject>): string =>
    others.length > 0 ? `${cluster}/${group}` : `${group}`;
  const merged = (lines: (message: Labelled) => readonly string[]): Map<string, string[]> =>
    namesByLine(messages, lines, nameOf);
  const worst = messages.find(({ page }) => page.kind !== 'closed')?.page;
  const ofWorst = (text: string): string => `${clipMiddle(nameOf(worst ?? {}), MAX_NAME)}: ${text}`;
  const headlines = merged(({ labels }) => [labels.headline]);
  const endings = (Object.keys(ENDINGS) as Ending[]).filter((ending) => outage.endings[ending]);
  const tally = endings.map((ending) => `${count(outage.endings[ending] ?? 0)} ${ENDINGS[ending]}`).join(', ');
  const commands = new Commands(context.deployment, worst?.cluster ?? open[0]?.cluster ?? '');
  const silenced = commands.nameable(open);

  const page = pageOf(
    {
      kind,
      urgency,
      cluster: others.length > 0 ? undefined : cluster,
      ending: kind === 'closed' ? endings[0] : undefined,
      outage: { id: outage.id, groups: groupsOf(messages), total: outage.total, open: outage.open.length },
      figures: worst?.figures,
      headline:
        kind === 'closed'
          ? `outage of ${plural(outage.total, 'group')} ${outage.endings.closed ? 'closed' : 'over'}, ${tally}`
          : worst
            ? headlineOf(headlines, messages, outage)
            : `${count(open.length)} of ${plural(outage.total, 'group')} still in trouble`,
      impact: [
        ...(kind === 'closed' ? listLines('It took in', outage.names, outage.total) : []),
        ...capped(
          [...headlines].flatMap(([headline, names]) =>
            listLines(`${plural(names.length, 'group')}, ${headline}`, names),
          ),
          MAX_LIST_LINES,
        ),
        ...(worst ? worst.impact.slice(0, 1).map(ofWorst) : listLines('Still open', open.map(nameOf)).slice(0, 2)),
        `Outage ${outage.id} began ${moment(outage.began[0])}. Of its ${plural(outage.total, 'incident')}, ${count(open.length)} open${tally && `, ${tally}`}.`,
      ],
      data: dataLines(
        outage,
        kind,
        merged(({ page }) => page.data),
      ),
      cause: worst
        ? [...shared(outage), ...worst.cause.slice(0, MAX_LINES).map(ofWorst)]
        : attributed(merged(({ page }) => page.cause)),
      actions: attributed(merged(({ page }) => page.actions)),
      next: [
        ...(worst?.next.slice(0, MAX_LINES).map((step) => ({ ...step, text: ofWorst(step.text) })) ?? []),
        ...commandSteps(
          messages.filter(({ page }) => page !== worst),
          nameOf,
        ),
        { text: 'To see every group:', command: commands.overview() },
        ...(silenced.length < open.length
          ? [
              {
                text: `The command to silence pages names ${count(silenced.length)} of the ${count(open.length)} groups. For all, give it a glob.`,
              },
            ]
          : []),
      ],
      silence: silenced.length > 0 ? commands.silence(silenced) : undefined,
      pause: worst?.pause,
    },
    context,
    (worst ?? messages[0]?.page)?.links,
  );
  return { ...page, thread: outage.id };
}

/** For the first page, when other groups' incidents are open and their alarms have yet to fire. */
export function alsoOpen(names: readonly string[]): string[] {
  const [line = ''] = listLines(
    `${plural(names.length, 'other group')} went wrong too, with no alarm yet`,
    names,
    names.length,
    1,
  );
  return [printable(line)];
}

function worstFirst({ page: a }: Labelled, { page: b }: Labelled): number {
  const rank = ({ ending, data, figures }: Page): number =>
    ending === 'lost' || data.some((line) => line.startsWith('LOST'))
      ? 3
      : ending === 'skipped'
        ? 2
        : (figures?.severity ?? 0);
  return (
    rank(b) - rank(a) ||
    (b.figures?.timeLagSeconds ?? 0) - (a.figures?.timeLagSeconds ?? 0) ||
    (a.group ?? '').localeCompare(b.group ?? '', 'en', { numeric: true })
  );
}

function headlineOf(
  headlines: ReadonlyMap<string, readonly string[]>,
  messages: readonly Labelled[],
  { total }: Outage,
): string {
  const groups = new Set(messages.map(({ page }) => page.thread)).size;
  const joining = messages.every(({ labels }) => labels.first);
  const all =
    groups === total
      ? plural(total, 'group')
      : joining
        ? `${plural(groups, 'more group')}, ${count(total)} in all`
        : `${count(groups)} of ${plural(total, 'group')}`;
  const [[headline = '', names = []] = []] = headlines;
  return names.length === groups ? `${all}: ${headline}` : `${all}, ${count(names.length)} of them: ${headline}`;
}

function shared({ traits, total, began: [first, last] }: Outage): string[] {
  const says: Readonly<Record<Trait[0], (name: string) => string>> = {
    cause: (name) => `were first seen as: ${HEADLINES[name as Diagnosis]}`,
    topic: (name) => `are behind on the topic ${name}`,
    target: (name) => `run on ${name}`,
    cluster: (name) => `are on the cluster ${name}`,
  };
  const common = traits.filter(([, groups]) => groups > total * GROUPING.openShare).slice(0, MAX_LINES);
  return [
    ...common.map(
      ([[trait, name], groups]) =>
        `${groups === total ? 'All' : `${count(groups)} of`} ${count(total)} ${says[trait](name)}.`,
    ),
    last - first < MINUTE
      ? `All began in the same minute, at ${clock(first)}.`
      : `They began between ${clock(first)} and ${clock(last)}.`,
  ];
}

/** A close speaks for groups that ended earlier too, so the last ones' good news must not be all that it says. */
function dataLines(
  { endings: { lost = 0, skipped = 0 } }: Outage,
  kind: Page['kind'],
  lines: Map<string, string[]>,
): string[] {
  const earlier = kind === 'closed' && lost + skipped > 0;
  return [
    ...(earlier ? [`Records of ${plural(lost + skipped, 'group')} were lost or skipped in this outage.`] : []),
    ...attributed(lines),
  ];
}

/** Approvals, undos and repairs differ from group to group, and only their own pages held them. */
function commandSteps(messages: readonly Labelled[], nameOf: (page: Page) => string): PageStep[] {
  const steps = messages.flatMap(({ page }) =>
    page.next
      .filter(({ command }) => command?.some((word) => REPAIRS.includes(word)))
      .map((step) => ({ ...step, text: `${clipMiddle(nameOf(page), MAX_NAME)}: ${step.text}` })),
  );
  const more = steps.length - MAX_LINES;
  return [
    ...steps.slice(0, MAX_LINES),
    ...(more > 0
      ? [
          {
            text: `${plural(more, 'more step')} left out. For a group's plan, run lagwarden remediate --group with its id.`,
          },
        ]
      : []),
  ];
}

function namesByLine(
  messages: readonly Labelled[],
  linesOf: (message: Labelled) => readonly string[],
  nameOf: (page: Page) => string,
): Map<string, string[]> {
  const names = new Map<string, Set<string>>();
  for (const message of messages)
    for (const line of linesOf(message))
      names.set(line, (names.get(line) ?? new Set<string>()).add(nameOf(message.page)));
  return new Map([...names].map(([line, each]) => [line, [...each]]));
}

function attributed(lines: ReadonlyMap<string, readonly string[]>): string[] {
  const short = (name: string): string => clipMiddle(name, MAX_NAME);
  return capped(
    [...lines].map(([line, names]) => `${listed(names.map(short), 2)}: ${line}`),
    MAX_LINES,
  );
}

function capped(lines: readonly string[], limit: number): string[] {
  return lines.length > limit
    ? [...lines.slice(0, limit), `${plural(lines.length - limit, 'more line')} left out.`]
    : [...lines];
}

/** As many names as fit in so many lines. */
function listLines(heading: string, names: readonly string[], total = names.length, limit = MAX_LIST_LINES): string[] {
  const rows: string[][] = [];
  for (const name of names.map((each) => clipMiddle(printable(each), MAX_NAME))) {
    const row = rows.at(-1);
    if (row && [...row, name].join(', ').length <= MAX_NAMES_IN_LINE) row.push(name);
    else if (rows.length < limit) rows.push([name]);
    else break;
  }
  const unnamed = total - rows.flat().length;
  return rows.map(
    (row, index) =>
      `${index === 0 ? heading : 'Also'}: ${listed(row, row.length, row.length + (row === rows.at(-1) ? unnamed : 0))}.`,
  );
}

function groupsOf(messages: readonly Labelled[]): NonNullable<Page['outage']>['groups'] {
  const byIncident = new Map(messages.map(({ page }) => [page.thread, page]));
  let bytes = 0;
  return [...byIncident]
    .map(([incident, { cluster = '', group = '' }]) => ({ cluster, group, incident }))
    .filter((each) => {
      bytes += Buffer.byteLength(JSON.stringify(each));
      return bytes <= MAX_GROUPS_BYTES;
    });
}
