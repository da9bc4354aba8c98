// A replay for people: a line for each change, and none for the samples between.

import type { Decision } from '../../../functions/model/decision';
import type { GroupStatus } from '../../../functions/model/status';
import type { DryRunStep } from '../../../functions/remediation/dry-run';
import { describeAge, describeGap, ENDINGS } from '../../../functions/reports/sentences';
import { count, duration, plural } from '../../../functions/wording/figures';
import { printable } from '../../../functions/wording/quoting';
import { paint, type Style } from '../terminal/colour';

type Event = readonly [label: string, style: Style, text: string];

const CHANGED = ['now', 'dim'] as const;
const AT_RISK = ['DATA', 'red'] as const;

export class Timeline {
  private readonly told = new Map<string, { diagnosis: string; incident?: string; reason?: string }>();
  private readonly alarmed = new Set<string>();
  private readonly totals = { samples: 0, incidents: 0, actions: 0, pages: 0 };
  private span: [number, number] | undefined;
  private day: string | undefined;

  linesFor({ status, decisions, messages }: DryRunStep): string[] {
    this.totals.samples++;
    this.span = [this.span?.[0] ?? status.time, status.time];
    const events: [string, Event][] = [];
    if (status.alarm !== this.alarmed.has(status.cluster)) {
      if (!this.alarmed.delete(status.cluster)) this.alarmed.add(status.cluster);
      const gaps = status.gaps.map(describeGap).join('; ');
      events.push([
        `cluster ${status.cluster}`,
        status.alarm ? ['ALARM', 'red', gaps] : ['clear', 'green', 'Everything can be read again.'],
      ]);
    }
    for (const group of status.groups) {
      for (const event of this.eventsOf(group, decisions.get(group.group))) events.push([group.group, event]);
    }

    for (const page of new Set(messages.map((message) => message.page))) {
      const channels = messages.filter((message) => message.page === page).map(({ channel }) => channel);
      const wakes = page.urgency === 'page';
      if (wakes) this.totals.pages++;
      events.push([`to ${channels.join(', ')}`, wakes ? ['PAGE', 'red', page.title] : ['notice', 'dim', page.title]]);
    }

    const [day = '', clock = ''] = new Date(status.time).toISOString().split(/[T.]/);
    const lines = events.map(
      ([who, [label, style, text]]) =>
        `${clock}  ${paint(style, label.padEnd(8))} ${paint('bold', printable(who))}: ${printable(text)}`,
    );
    if (lines.length > 0 && day !== this.day) {
      lines.unshift(paint('dim', `${day}, UTC`));
      this.day = day;
    }
    return lines;
  }

  summary(): string {
    const { samples, incidents, actions, pages } = this.totals;
    const [from, to] = this.span ?? [0, 0];
    return `${plural(samples, 'sample')} over ${duration((to - from) / 1000)}: ${plural(incidents, 'incident')}, ${plural(actions, 'action')}. It would have sent ${plural(pages, 'page')}. Nothing was touched.`;
  }

  private eventsOf(group: GroupStatus, decision: Decision | undefined): Event[] {
    const key = `${group.cluster}/${group.group}`;
    const last = this.told.get(key);
    const { diagnosis, incident, summary } = group;
    const age = describeAge(group);
    const figures = group.lag === null ? '' : ` Lag ${count(group.lag)}${age ? `, ${age} old` : ''}.`;
    const events: Event[] = [];
    if (incident?.closed)
      events.push(['closed', 'green', `Incident ${incident.id}: ${ENDINGS[incident.closed.ending]}.`]);
    else if (incident && incident.id !== last?.incident) {
      this.totals.incidents++;
      events.push(['ALARM', 'red', `${diagnosis}. ${summary}${figures}`]);
    } else if (diagnosis !== (last?.diagnosis ?? 'unknown'))
      events.push([...(group.severity === 2 ? AT_RISK : CHANGED), `${diagnosis}. ${summary}${figures}`]);

    // A wait is not shown, and neither is a refusal that resumes after one.
    const telling = decision && ['act', 'propose', 'refuse'].includes(decision.verdict) ? decision : undefined;
    const reason = telling ? `${telling.reason} ${telling.plan?.type}` : incident && last?.reason;
    if (telling?.verdict === 'act') {
      this.totals.actions++;
      events.push(['ACTION', 'cyan', telling.sentence]);
    } else if (telling && reason !== last?.reason) {
      const why =
        telling.passedOver.length > 1
          ? telling.passedOver.map((other) => ` ${other.action}: ${other.sentence}`).join('')
          : '';
      events.push([telling.verdict === 'propose' ? 'would' : 'will not', 'yellow', `${telling.sentence}${why}`]);
    }
    this.told.set(key, { diagnosis, incident: incident?.id, reason });
    return events;
  }
}
