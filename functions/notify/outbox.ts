// Gets queued messages out: in order on each channel, from one run at a time, and again later if they fail.

import type { Deployment } from '../model/deployment';
import {
  type Delivery,
  leading,
  type NotificationLog,
  readNotificationLog,
  readPage,
  replaceNotificationLog,
  type StoredNotificationLog,
} from '../store/notification-log';
import type { Table } from '../store/table';
import type { Page } from './page';
import type { Publish } from './publisher';
import { sendPage } from './send';

/** A turn at one outbox is short, because a run that dies in it holds the outbox up until its claim ends. */
const TURN_MS = 15_000;
/** No publish starts after the turn. This outlasts the SDK's attempts at one that had started. */
const CLAIM_MARGIN_MS = 45_000;

export interface PagerDependencies {
  readonly deployment: Deployment;
  readonly table: Table;
  readonly publish: Publish;
  readonly now: () => number;
  readonly newId: () => string;
}

/** One run's sending. */
export class Outbox {
  readonly sent = new Map<string, Page>();
  readonly failures: string[] = [];

  constructor(
    private readonly deps: PagerDependencies,
    private readonly deadline: number,
  ) {}

  async send(stored: StoredNotificationLog): Promise<void> {
    const { table, now } = this.deps;
    if (leading(stored.log.outbox, 'direct').length === 0 || (stored.log.sendingUntil ?? 0) > now()) return;
    const turnEnds = Math.min(this.deadline, now() + TURN_MS);
    let current = await this.rewrite(stored, { sendingUntil: turnEnds + CLAIM_MARGIN_MS });
    if (!current) {
      const latest = await readNotificationLog(table, stored.log);
      return latest && this.send(latest);
    }

    // Other runs may queue more meanwhile. They leave it to us, and make our last write fail so that we see it.
    const done = new Set<string>();
    const blocked = new Set<string>();
    const left = ({ log }: StoredNotificationLog) => log.outbox.filter((each) => !done.has(name(each)));
    while (current) {
      const waiting = leading(left(current), 'direct');
      const channels = new Set(waiting.map(({ channel }) => channel).filter((channel) => !blocked.has(channel)));
      await Promise.all(
        [...channels].map(async (channel) => {
          for (const delivery of waiting.filter((each) => each.channel === channel)) {
            if (now() >= turnEnds || !(await this.deliver(delivery))) return void blocked.add(channel);
            done.add(name(delivery));
          }
        }),
      );
      if (await this.rewrite(current, { outbox: left(current), sendingUntil: undefined })) return;
      current = await readNotificationLog(table, current.log);
    }
  }

  /** Whether there is nothing more to do about it. */
  private async deliver({ page: id, channel }: Delivery): Promise<boolean> {
    // A deploy has removed the channel.
    if (!Object.hasOwn(this.deps.deployment.config.channels, channel)) return true;
    try {
      const page = await readPage<Page>(this.deps.table, id);
      if (!page) {
        this.failures.push(`Message ${id} expired before channel ${channel} would take it.`);
        return true;
      }
      await sendPage(this.deps, channel, page);
      this.sent.set(id, page);
      return true;
    } catch (error) {
      this.failures.push(`Message ${id} did not reach channel ${channel}, and will be tried again: ${error}`);
      return false;
    }
  }

  private rewrite(
    { log, revision }: StoredNotificationLog,
    changes: Partial<NotificationLog>,
  ): Promise<StoredNotificationLog | undefined> {
    return replaceNotificationLog(this.deps.table, { ...log, ...changes }, revision, this.deps.now());
  }
}

function name({ page, channel }: Delivery): string {
  return `${page}/${channel}`;
}
