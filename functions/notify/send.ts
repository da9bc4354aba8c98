// Hands a page to its channel: to the topic, or to the notifier's queue for PagerDuty and Slack.

import { logger } from '../aws/logger';
import { secretOf } from '../model/channels';
import type { Channel } from '../model/config';
import type { Deployment } from '../model/deployment';
import { updateChannelQueue } from '../store/channel-queue';
import type { Table } from '../store/table';
import { messagesOf } from './formats';
import type { Page } from './page';
import type { Publish } from './publisher';

/** Keeps the queue's item near 40 KB. Further messages wait in the outboxes that they come from. */
export const MAX_WAITING = 1000;

/** On the notifier's topic, which needs no VPC endpoint but the one that pages already need. */
export interface NotifierMessage {
  readonly channel: string;
  /** A test page, which is sent at once. Without it, the channel's queue has messages. */
  readonly trial?: Page;
}

export interface SendDependencies {
  readonly deployment: Deployment;
  readonly table: Table;
  readonly publish: Publish;
  readonly now: () => number;
}

/** The page must be in the table already. */
export async function sendPage(deps: SendDependencies, channel: string, page: Page): Promise<void> {
  const { deployment, table, publish, now } = deps;
  if (!secretOf(deployment.config.channels[channel])) return publishPage(deployment, publish, channel, page);

  // A repeat is queued again. Were it dropped while its close waited, a repeated trigger could follow that close.
  const queue = await updateChannelQueue(table, channel, now(), (before) =>
    before.waiting.length < MAX_WAITING ? { ...before, waiting: [...before.waiting, page.id] } : undefined,
  );
  if (!queue) throw new Error(`${MAX_WAITING} messages are waiting for it already`);
  // The run that was woken for the first message sends the others too.
  if (queue.waiting.length > 1) return;
  await tellNotifier(deployment, publish, { channel }).catch((error: unknown) =>
    logger.warn('The notifier could not be woken, so its schedule will send the message', { channel, error }),
  );
}

export async function publishPage(
  deployment: Deployment,
  publish: Publish,
  channel: string,
  page: Page,
): Promise<void> {
  const settings = deployment.config.channels[channel] as Channel;
  for (const message of messagesOf(page, settings.format))
    await publish(deployment.channelTopicArns[channel] ?? '', message);
}

export function tellNotifier(deployment: Deployment, publish: Publish, message: NotifierMessage): Promise<void> {
  return publish(deployment.notifierTopicArn ?? '', { subject: 'Lagwarden', body: JSON.stringify(message) });
}
