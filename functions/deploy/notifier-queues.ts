import { logger } from '../aws/logger';
import { notifierChannels } from '../model/channels';
import type { Config } from '../model/config';
import type { Leaving } from '../notify/removal';
import { readChannelQueues } from '../store/channel-queue';
import type { GuardDependencies } from './dependencies';

const POLL_MS = 1_000;
/** A channel that has failed this often in a row is not waited for. The deploy may be what mends it. */
const MAX_ATTEMPTS = 4;

/** A close for PagerDuty or Slack has only been queued, and the notifier is about to lose the right to its secret. */
export async function waitForNotifier(
  config: Config,
  leaving: Leaving,
  deadline: number,
  { table, now, sleep }: GuardDependencies,
): Promise<void> {
  const channels = notifierChannels(config).filter((name) => leaving?.includes(name) ?? true);
  while (channels.length > 0) {
    const queues = await readChannelQueues(table);
    const owed = queues.filter(({ channel, waiting }) => channels.includes(channel) && waiting.length > 0);
    if (owed.length === 0) return;
    if (now() > deadline || owed.every(({ failing }) => (failing?.attempts ?? 0) >= MAX_ATTEMPTS)) {
      const left = owed.map(({ channel, waiting, failing }) => ({ channel, messages: waiting.length, ...failing }));
      return logger.error('Some messages could not be sent. Close the incidents of these channels by hand', { left });
    }
    await sleep(POLL_MS);
  }
}
