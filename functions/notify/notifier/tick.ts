// The notifier's scheduled run. It sends what no other run has, and fails while people are missing pages.

import { notifierChannels } from '../../model/channels';
import { MINUTE } from '../../model/time';
import { type ChannelQueue, readChannelQueues } from '../../store/channel-queue';
import { NOTIFIER_FAILING, watchdogAlarmName } from '../watchdog';
import { drain, type NotifierDependencies } from './drain';
import { watchdogThread } from './watchdog-pages';

/** A service that fails for less than this has only delayed a page. */
const STUCK_AFTER_MS = 2 * MINUTE;
/** Long enough for the alarm to fire. It then ends, so that one team's revoked webhook hides no other's trouble. */
const REFUSAL_COUNTS_MS = 10 * MINUTE;

/** What is wrong, in sentences. The caller fails the invocation with it, so that the watchdog hears. */
export async function tick(deps: NotifierDependencies): Promise<string[]> {
  const { config } = deps.deployment;
  const channels = notifierChannels(config);
  const queues = (await readChannelQueues(deps.table)).filter(({ channel }) => channels.includes(channel));
  // A channel that refuses the news of a refusal would otherwise set the alarm again, for ever.
  const ownAlarm = watchdogThread(watchdogAlarmName(config.name, NOTIFIER_FAILING));
  const troubles = queues.flatMap((queue) => troublesOf(queue, ownAlarm, deps.now()));
  const busy = queues.filter(({ waiting }) => waiting.length > 0).map(({ channel }) => channel);
  return [...troubles, ...(await drainAll(deps, busy))];
}

/** Side by side, so that none waits for another. It gives what was thrown, in sentences. */
export async function drainAll(deps: NotifierDependencies, channels: readonly string[]): Promise<string[]> {
  const failures = channels.map((channel) =>
    drain(deps, channel).then(
      () => [],
      (error: unknown) => [`The messages of channel ${channel} will be tried again: ${error}`],
    ),
  );
  return (await Promise.all(failures)).flat();
}

function troublesOf({ channel, failing, refused }: ChannelQueue, ownAlarm: string, now: number): string[] {
  const stuck = failing && now - failing.since >= STUCK_AFTER_MS;
  const last = refused.findLast(({ at, thread }) => now - at < REFUSAL_COUNTS_MS && thread !== ownAlarm);
  return [
    ...(stuck ? [`Channel ${channel} takes no messages: ${failing.error}`] : []),
    ...(last ? [`Channel ${channel} did not get "${last.title}": ${last.error}`] : []),
  ];
}
