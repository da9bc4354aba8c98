// Moves messages from the groups' outboxes to those of the channels with grouping, each exactly once.
//
// No write spans two items. So a channel's log notes what it has taken in the write that queues the grouped message,
// and forgets that only once a later reading shows it gone from the group's log. A run reads the channel's log before
// the groups', and its write fails if another run has written in between.

import {
  channelLog,
  type Delivery,
  leading,
  type NotificationLog,
  readLabelledPage,
  readNotificationLog,
  readNotificationLogs,
  replaceNotificationLog,
  type StoredNotificationLog,
  updateNotificationLog,
  writePage,
} from '../store/notification-log';
import { mapAtOnce } from './at-once';
import type { Outbox, PagerDependencies } from './outbox';
import type { Page } from './page';
import { type GroupingInput, group, openIncidents } from './stages/group';
import { takesNotices } from './stages/route';

/** While a channel fails, the rest wait in the groups' logs, so that its own cannot outgrow an item. */
const MAX_QUEUED = 500;

export class ChannelQueues {
  constructor(
    private readonly deps: PagerDependencies,
    private readonly outbox: Outbox,
    private readonly deadline: number,
    private readonly comingOn: (channel: string) => GroupingInput['coming'] = () => [],
  ) {}

  /** `earlier` were read before this call. A channel that fails holds up no other. */
  async send(earlier: readonly StoredNotificationLog[], onError: (error: unknown) => void): Promise<void> {
    const logs = await readNotificationLogs(this.deps.table);
    const channels = new Set(
      logs.flatMap(({ log }) =>
        [log.channel ?? [], ...leading(log.outbox, 'grouped').map(({ channel }) => channel)].flat(),
      ),
    );
    const storedFor = (channel: string) => earlier.find(({ log }) => log.channel === channel);
    await Promise.all([...channels].map((channel) => this.sendOn(channel, storedFor(channel), logs).catch(onError)));
  }

  private async sendOn(
    channel: string,
    stored: StoredNotificationLog | undefined,
    logs: readonly StoredNotificationLog[],
  ): Promise<void> {
    const { table, now } = this.deps;
    const waiting = logs.flatMap(({ log }) =>
      leading(log.outbox, 'grouped').filter((each) => each.channel === channel),
    );
    const queued = await this.take(channel, stored, waiting, logs);
    const taken = new Set(queued?.log.taken);
    // The channel's own outbox may hold the same page, which is not `grouped` there.
    const isTaken = (delivery: Delivery): boolean =>
      !!delivery.grouped && delivery.channel === channel && taken.has(delivery.page);
    if (queued) {
      const without = async (log: NotificationLog) =>
        log.outbox.some(isTaken) ? { ...log, outbox: log.outbox.filter((each) => !isTaken(each)) } : undefined;
      await this.outbox.send(queued);
      await mapAtOnce(logs, (each) => updateNotificationLog(table, each, without, now));
      if (waiting.every(isTaken) || queued.log.outbox.length >= MAX_QUEUED) return;
    }
    if (now() >= this.deadline) return;
    const latest = await readNotificationLog(table, channelLog(channel));
    return this.sendOn(channel, latest, await readNotificationLogs(table));
  }

  /** Undefined when another run has written the channel's log. */
  private async take(
    channel: string,
    stored: StoredNotificationLog | undefined,
    waiting: readonly Delivery[],
    logs: readonly StoredNotificationLog[],
  ): Promise<StoredNotificationLog | undefined> {
    const { table, deployment, now } = this.deps;
    const log = stored?.log ?? channelLog(channel);
    const [ids, before] = [waiting.map(({ page }) => page), new Set(log.taken)];
    const fresh = ids.filter((id) => !before.has(id)).slice(0, Math.max(0, MAX_QUEUED - log.outbox.length));
    const read = await mapAtOnce(fresh, (id) => readLabelledPage<Page>(table, id));
    const { outages, sent } = group(
      {
        outages: log.outages ?? [],
        notices: takesNotices(deployment.config.channels[channel]),
        messages: read.filter((message) => message !== undefined),
        open: openIncidents(logs.map((each) => each.log)),
        coming: this.comingOn(channel),
      },
      { ...this.deps, now: now() },
    );
    if (stored && fresh.length === 0 && JSON.stringify(outages) === JSON.stringify(log.outages)) return stored;

    const worded = sent.filter(({ page, from }) => page !== from[0]?.page);
    await mapAtOnce(worded, ({ page }) => writePage(table, page, now()));
    // The outbox reports a message whose body has expired.
    const pages = [...fresh.filter((_, index) => !read[index]), ...sent.map(({ page }) => page.id)];
    const outbox = [...log.outbox, ...pages.map((page) => ({ page, channel }))];
    const taken = [...ids.filter((id) => before.has(id)), ...fresh];
    return replaceNotificationLog(table, { ...log, outages, taken, outbox }, stored?.revision, now());
  }
}
