// Has open incidents closed on the channels that a deploy takes away. Nothing here fails the deploy: a topic that
// refuses a message must not keep its stack from being mended or deleted.

import { logger } from '../aws/logger';
import { addressOf } from '../model/channels';
import type { Config } from '../model/config';
import type { Deployment } from '../model/deployment';
import { owesMessage, owesNewPage } from '../notify/removal';
import { readStoredDeployment } from '../store/deployment';
import { type NotificationLog, readNotificationLogs } from '../store/notification-log';
import type { GuardDependencies } from './dependencies';
import type { NotificationLogsInvoke } from './notification-logs-request';
import { waitForNotifier } from './notifier-queues';

/** Outlasts a dead run's claim on an outbox, and fits in what a restore leaves of the guard's time. */
const TIMEOUT_MS = 75_000;
const RETRY_MS = 3_000;
/** Of those that get nothing done while no other run is sending. */
const IDLE_ATTEMPTS = 3;

/** `next` is the configuration that is about to be in force. Without it the stack is being deleted. */
export async function settleNotificationLogs(next: Config | undefined, deps: GuardDependencies): Promise<void> {
  try {
    const current = (await readStoredDeployment(deps.table))?.deployment;
    if (!current) return;
    const channels = next && channelsLeaving(current.config, next);
    if (channels?.length === 0) {
      await insist(current, { conversations: 'reopen' }, (each) => owesNewPage(each, current.config), deps);
    } else {
      const deadline = deps.now() + TIMEOUT_MS;
      await insist(current, { conversations: 'close', channels }, (each) => owesMessage(each, channels), deps);
      await waitForNotifier(current.config, channels, deadline, deps);
    }
  } catch (error) {
    logger.error('Open incidents could not be attended to', { error });
  }
}

/** PagerDuty also loses a channel that stays, if its topic changes or its messages stop being alarms. */
function channelsLeaving(before: Config, after: Config): string[] {
  return Object.entries(before.channels)
    .filter(([name, channel]) => {
      const next = Object.hasOwn(after.channels, name) ? after.channels[name] : undefined;
      return (
        !next ||
        addressOf(next) !== addressOf(channel) ||
        (channel.format === 'pagerduty' && next.format !== channel.format)
      );
    })
    .map(([name]) => name);
}

/** The table decides, so the remediator is not invoked for nothing, and its schedule may do the sending. */
async function insist(
  deployment: Deployment,
  request: NotificationLogsInvoke,
  isOwed: (log: NotificationLog) => boolean,
  deps: GuardDependencies,
): Promise<void> {
  const read = async (): Promise<NotificationLog[]> =>
    (await readNotificationLogs(deps.table)).map(({ log }) => log).filter(isOwed);
  const deadline = deps.now() + TIMEOUT_MS;
  let owed = await read();
  for (let idle = 0; owed.length > 0; ) {
    const reply = await deps.askAboutNotificationLogs(deployment, request).catch(String);
    const left = await read();
    const sending = left.some(({ sendingUntil = 0 }) => sendingUntil > deps.now());
    idle = sending || left.length < owed.length ? 0 : idle + 1;
    owed = left;
    if (owed.length === 0) return;
    if (idle === IDLE_ATTEMPTS || deps.now() > deadline) {
      const incidents = owed.map(({ cluster, group, channel }) => (channel ? { channel } : { cluster, group }));
      return logger.error('Some messages could not be sent. See to these incidents by hand', { incidents, reply });
    }
    await deps.sleep(RETRY_MS);
  }
}
