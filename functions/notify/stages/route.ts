// Chooses the channels of each message.

import type { Channel } from '../../model/config';
import type { Delivery } from '../../store/notification-log';
import type { Page } from '../page';
import { unpagedKey } from '../waking';
import type { Stage } from './stage';

export const route: Stage = ({ rule, log, pages }, { deployment }) => {
  // An incident that has outlived its rule ends where it was paged.
  const unruled = log.group !== undefined && log.memory.open !== undefined ? [] : ['default'];
  const channels = [...new Set([...(rule?.notify ?? unruled), ...log.channels])];
  const grouping = channels.filter(
    (name) => log.group !== undefined && (log.grouping?.includes(name) || groups(deployment.config.channels[name])),
  );
  const wasPaged = ({ incident = '' }: Page): boolean => !log.memory.told.some(([key]) => key === unpagedKey(incident));
  const deliveries = pages.flatMap((page) =>
    channels
      .filter((name) => takes(deployment.config.channels[name], page, wasPaged(page)))
      .map((channel) => deliveryOf(page, channel, grouping)),
  );
  return { channels, grouping, deliveries };
};

export function deliveryOf({ id, incident }: Page, channel: string, grouping: readonly string[] = []): Delivery {
  return { page: id, channel, grouped: grouping.includes(channel) ? { incident } : undefined };
}

function groups(channel: Channel | undefined): boolean {
  return channel !== undefined && (channel.grouping ?? channel.format !== 'json');
}

/** Whoever was paged hears the close. */
function takes(channel: Channel | undefined, { urgency, kind }: Page, wasPaged: boolean): boolean {
  return urgency === 'page' || (kind === 'closed' && wasPaged) || takesNotices(channel);
}

/** In PagerDuty a notice would open an incident. */
export function takesNotices(channel: Channel | undefined): boolean {
  return channel?.notices === true && channel.format !== 'pagerduty';
}
