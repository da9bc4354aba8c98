// What is said of a group: its diagnosis, and the sentence that goes with it.

import { count, duration, plural } from '../wording/figures';
import type { OpenIncident, Verdict } from './history';
import { type Finding, KEEPING_UP, NOT_ILL, naming } from './rules/finding';
import type { Loss } from './rules/retention';
import { EVIDENCE } from './thresholds';
import type { View } from './view';

type Statement = Pick<Verdict, 'diagnosis' | 'cause' | 'summary'>;

export interface Conclusions {
  readonly finding: Finding | undefined;
  readonly others: readonly Finding[];
  readonly last: Verdict | undefined;
  readonly incident: OpenIncident | undefined;
  /** Records were lost a short while ago, or are being lost. */
  readonly losing: boolean;
  readonly risk: Loss | undefined;
  readonly awaitsStandby: boolean;
}

/** Data at risk comes first, then its cause. */
export function statementOf(view: View, conclusions: Conclusions): Statement {
  const { finding, last, incident, losing, risk } = conclusions;
  if (incident?.closed) {
    const { ending } = incident.closed;
    const now = view.group.members.length === 0 ? withoutMembers(view) : 'Keeping up again.';
    return { diagnosis: 'healthy', summary: ending === 'closed' ? ENDINGS.closed : `${now} ${ENDINGS[ending]}` };
  }
  const beneath = finding
    ? told(view, withOthers(finding, conclusions.others), incident !== undefined, conclusions.awaitsStandby)
    : carried(view, last);
  if (beneath.summary === KEEPING_UP && view.group.members.length === 0)
    return { diagnosis: 'healthy', summary: withoutMembers(view) };
  if (!incident) return beneath;

  const danger = losing ? dataLoss(incident) : risk && retentionRisk(risk);
  if (!danger) return !finding && last?.diagnosis === 'retention-risk' ? last : beneath;
  return {
    diagnosis: danger.diagnosis,
    cause: beneath.diagnosis,
    summary: finding ? `${danger.summary} ${beneath.summary}` : danger.summary,
  };
}

/** Nobody is there to keep up, unless the consumers assign partitions themselves, which only their commits show. */
function withoutMembers({ lag, rates, service }: View): string {
  if (rates.output) return 'Kafka shows no members, and its commits keep pace with its topics.';
  const who =
    service?.autoscaler === 'KEDA' && service.desired === 0 ? 'KEDA has scaled it to zero' : 'It has no members';
  return `${who}, and ${lag === 0n ? 'nothing waits' : `it is ${plural(lag, 'record')} behind`}.`;
}

function withOthers(finding: Finding, others: readonly Finding[]): Finding {
  const also = others.map(
    ({ diagnosis, summary }) => ` Other partitions have a second trouble, ${diagnosis}. ${summary}`,
  );
  return also.length > 0 ? { ...finding, summary: finding.summary + also.join('') } : finding;
}

const ENDINGS = {
  drained: 'The backlog was read.',
  skipped: 'Part of the backlog was skipped.',
  lost: 'Part of the backlog was lost.',
  closed: 'Its incident was closed by hand.',
} as const;

/** A group in an incident is never called healthy, and one a little behind with no incident is not called ill. */
function told(view: View, finding: Finding, open: boolean, standby: boolean): Statement {
  const { rule, present, lateMs, timing, lag } = view;
  if (!open) {
    const ill = !NOT_ILL.includes(finding.diagnosis) && !finding.serious && lateMs <= timing.stallTimeout;
    return ill || (finding.diagnosis === 'catching-up' && lateMs <= EVIDENCE.slightlyLateWindows * timing.window)
      ? slightlyBehind(lateMs)
      : finding;
  }
  const over =
    rule.ceiling && present.overCeilingSince !== undefined
      ? `Lag is ${count(lag)}, above the rule's ceiling of ${count(rule.ceiling.lag)}.`
      : '';
  if (finding.diagnosis !== 'healthy') return { ...finding, summary: `${finding.summary} ${over}`.trim() };
  if (over) return { diagnosis: 'behind', summary: over };
  return {
    diagnosis: 'catching-up',
    summary: standby ? 'The group is at the head, and its standby is reading the backlog.' : 'The group has caught up.',
  };
}

function carried({ lateMs, timing, past, inIncident }: View, last: Verdict | undefined): Statement {
  const unjudged = !last || last.diagnosis === 'unknown';
  if (last?.diagnosis === 'healthy' || (unjudged && past && !inIncident && lateMs <= timing.stallTimeout)) {
    return lateMs > EVIDENCE.slightlyLateWindows * timing.window
      ? slightlyBehind(lateMs)
      : { diagnosis: 'healthy', summary: KEEPING_UP };
  }
  if (unjudged) return { diagnosis: 'unknown', summary: 'It can be read, but too little has been seen to say more.' };
  return { diagnosis: last.cause ?? last.diagnosis, summary: last.summary };
}

function slightlyBehind(lateMs: number): Statement {
  return { diagnosis: 'healthy', summary: `${duration(lateMs / 1000)} behind, which is not an incident.` };
}

function dataLoss({ lost }: OpenIncident): Statement {
  const records = lost.reduce((sum, { from, to }) => sum + (to - from), 0n);
  const partitions = new Set(lost.map(({ topic, partition }) => `${partition} ${topic}`)).size;
  return {
    diagnosis: 'data-loss',
    summary: `Up to ${plural(records, 'record')} on ${plural(partitions, 'partition')} can no longer be read, and never were.`,
  };
}

function retentionRisk({ row, seconds }: Loss): Statement {
  const when = seconds < 1 ? 'at any moment' : `in about ${duration(seconds)}`;
  return { diagnosis: 'retention-risk', summary: `Retention will reach unread records on ${naming([row])} ${when}.` };
}
