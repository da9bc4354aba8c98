// Chooses the channels of each message.

import type { Channel } from '../../model/config';
import type { Page } from '../page';
import { unpagedKey } from '../waking';
import type { Stage } from './stage';

export const route: Stage = ({ rule, log, pages }, { deployment }) => {
  // An incident that has outlived its rule ends where it was paged.
  const unruled = log.group !== undefined && log.memory.open !== undefined ? [] : ['default'];
  const channels = [...new Set([...(rule?.notify ?? unruled), ...log.channels])];
  const wasPaged = ({ incident = '' }: Page): boolean => !log.memory.told.some(([key]) => key === unpagedKey(incident));
  const deliveries = pages.flatMap((page) =>
    channels
      .filter((name) => takes(deployment.config.channels[name], page, wasPaged(page)))
      .map((channel) => ({ page: page.id, channel })),
  );
  return { channels, deliveries };
};

/** Whoever was paged hears the close. In PagerDuty any other notice would open an incident. */
function takes(channel: Channel | undefined, { urgency, kind }: Page, wasPaged: boolean): boolean {
  return (
    urgency === 'page' ||
    (kind === 'closed' && wasPaged) ||
    (channel?.notices === true && channel.format !== 'pagerduty')
  );
}
