// One page, in the format of each kind of topic.

import type { Channel } from '../../model/config';
import { dimensionValue } from '../../model/names';
import { clip } from '../../wording/clipping';
import type { Message, Page } from '../page';
import { chatNotification } from './chat';
import { label, plainLines, sections } from './layout';

/** SNS takes fewer than 100 characters. */
const MAX_SUBJECT = 99;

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
 * It opens and resolves by `AlarmName`, so each thread has a name of its own.
 */
function pagerDutyAlarm(page: Page): Message {
  const state = page.kind === 'closed' ? 'OK' : 'ALARM';
  const name = [page.deployment, page.cluster, page.group].filter((part) => part !== undefined).join('/');
  const body = {
    AlarmName: `${dimensionValue(name, 160)} ${dimensionValue(page.thread, 80)}`,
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
