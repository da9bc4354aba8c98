// One page, in the format of each kind of topic.

import type { Channel } from '../../model/config';
import { clip } from '../../wording/clipping';
import { dedupKeyOf, keysResolvedBy, type Message, type Page } from '../page';
import { chatNotification } from './chat';
import { label, plainLines, sections } from './layout';

/** SNS takes fewer than 100 characters. */
const MAX_SUBJECT = 99;

/** What a topic is sent. PagerDuty needs a close for each alert that an incident has opened. */
export function messagesOf(page: Page, as: Channel['format']): Message[] {
  if (as !== 'pagerduty' || page.kind !== 'closed') return [format(page, as)];
  return keysResolvedBy(page).map((dedupKey) => format({ ...page, dedupKey }, as));
}

export function format(page: Page, as: Channel['format']): Message {
  const subject = subjectOf(`[${label(page)}] ${page.title}`);
  switch (as) {
    case 'text':
      return { subject, body: plainText(page) };
    case 'json':
      return { subject, body: JSON.stringify(page) };
    case 'chat':
      return { subject, body: JSON.stringify(chatNotification(page)) };
    case 'pagerduty':
      return pagerDutyAlarm(page);
  }
}

function plainText(page: Page): string {
  const blocks = sections(page).map(({ heading, items }) =>
    [heading.toUpperCase(), ...items.flatMap(plainLines)].join('\n  '),
  );
  return `${[`[${label(page)}] ${page.title}`, ...blocks].join('\n\n')}\n`;
}

/**
 * PagerDuty's CloudWatch integration drops a message unless its subject starts with the `NewStateValue` of its body.
 * It opens and resolves by `AlarmName`, which is therefore the dedup key.
 */
function pagerDutyAlarm(page: Page): Message {
  const state = page.kind === 'closed' ? 'OK' : 'ALARM';
  const body = {
    AlarmName: dedupKeyOf(page),
    AlarmDescription: page.title,
    NewStateValue: state,
    NewStateReason: plainText(page),
    OldStateValue: page.kind === 'opened' || page.kind === 'event' ? 'OK' : 'ALARM',
    StateChangeTime: page.time.replace('Z', '+0000'),
  };
  return { subject: subjectOf(`${state}: ${page.title}`), body: JSON.stringify(body) };
}

/** SNS has documented a subject both as ASCII and as UTF-8, and one that it refuses fails the whole publish. */
function subjectOf(text: string): string {
  return clip(text.replace(/[^ -~]/gu, '?'), MAX_SUBJECT);
}
