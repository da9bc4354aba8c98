// Says what a group's message has in common with others, for grouping.

import { GROUPING } from '../../diagnosis/thresholds';
import { ruleFor } from '../../model/matching';
import { causeOf } from '../../model/status';
import { MINUTE } from '../../model/time';
import type { Labels } from '../../store/notification-log';
import { targetKey } from '../../targets';
import type { GroupView, Notification } from '../group-view';
import { holdOn } from '../hold';
import { isBacklog } from '../waking';
import type { GroupingInput } from './group';
import type { Candidate, StageContext } from './stage';

const MAX_TOPICS = 5;

export function labelsOf(
  { headline, news, incident }: Pick<Notification, 'headline' | 'news' | 'incident'>,
  view: Pick<GroupView, 'status' | 'ended' | 'rule'>,
): Labels {
  const status = incident?.closed ? view.ended : view.status;
  if (!status || !incident) return { headline };
  const [cause, target] = [causeOf(status), view.rule?.target];
  const topics = status.partitions.filter(({ lag }) => lag > 0n).map(({ topic }) => topic);
  return {
    headline,
    // After a fault, a backlog is no turn for the worse.
    news: [...news, 'backlog', ...(isBacklog(cause) ? [] : (['fault'] as const))],
    beganAt: incident.beganAt,
    traits: [
      ['cluster', status.cluster],
      ['cause', cause],
      ...(target ? [['target', targetKey(target)] as const] : []),
      ...[...new Set(topics)].slice(0, MAX_TOPICS).map((topic) => ['topic', topic] as const),
    ],
  };
}

/** The new incidents that a channel will be paged for once this run, or the next, has seen their rule's alarm on. */
export function comingOn(
  channel: string,
  candidates: readonly Candidate[],
  context: StageContext,
): GroupingInput['coming'] {
  const { now, alarmed, deployment, silences = [] } = context;
  return candidates.flatMap(({ subject, status, stored }) => {
    const incident = status?.incident;
    if (!incident || incident.closed || stored?.log.memory.open === incident.id || alarmed.has(status.rule)) return [];
    if (now - incident.openedAt > GROUPING.sameStartMinutes * MINUTE) return [];
    const rule = ruleFor(deployment.config, status.cluster, status.group);
    if (!rule?.notify.includes(channel) || rule.wake === 'never' || holdOn(subject, rule, silences, now)) return [];
    return [{ ...subject, labels: labelsOf({ headline: '', news: [], incident }, { status, rule }) }];
  });
}
