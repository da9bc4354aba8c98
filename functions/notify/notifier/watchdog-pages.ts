// Passes the watchdog's alarms on to PagerDuty and Slack. An alarm gets there without the sampler or the remediator.

import { watchdogChannels } from '../../model/channels';
import { updateChannelQueue } from '../../store/channel-queue';
import { writePage } from '../../store/notification-log';
import type { Draft } from '../page';
import { pageOf } from '../stages/render';
import { watchdogAlarmName } from '../watchdog';
import type { NotifierDependencies } from './drain';

/** CloudWatch's notification. A topic of the user's own may carry anything else too. */
export interface AlarmMessage {
  readonly AlarmName?: unknown;
  readonly AlarmDescription?: string;
  readonly NewStateValue?: string;
  readonly StateChangeTime?: string;
}

/** The same each time that the alarm fires, so that its end needs no record of its start. */
export function watchdogThread(alarmName: string): string {
  return alarmName.slice(alarmName.indexOf('/') + 1);
}

/** Gives the channels that have a message to send. */
export async function queueWatchdogAlarm(deps: NotifierDependencies, alarm: AlarmMessage): Promise<readonly string[]> {
  const [{ table, deployment }, now] = [deps, deps.now()];
  const [name, prefix] = [String(alarm.AlarmName), watchdogAlarmName(deployment.config.name, '')];
  if (!name.startsWith(prefix) || !['ALARM', 'OK'].includes(alarm.NewStateValue ?? '')) return [];
  const page = pageOf(
    { ...draftOf(name.slice(prefix.length), alarm), incident: watchdogThread(name) },
    { ...deps, now },
  );
  await writePage(table, page, now);
  const changedAt = Date.parse(alarm.StateChangeTime ?? '') || now;
  // The default channel gets the cluster's own page, which says more. One outage is to wake it once.
  const blind = name.startsWith(`${prefix}Blind/`);
  const channels = watchdogChannels(deployment.config).filter((channel) => !blind || channel !== 'default');
  await Promise.all(
    channels.map((channel) =>
      updateChannelQueue(table, channel, now, (before) => {
        // SNS may deliver twice, or an alarm after its own end.
        if (changedAt <= (before.alarms?.[name] ?? 0)) return undefined;
        return { ...before, waiting: [...before.waiting, page.id], alarms: { ...before.alarms, [name]: changedAt } };
      }),
    ),
  );
  return channels;
}

function draftOf(what: string, { NewStateValue, AlarmDescription }: AlarmMessage): Draft {
  const empty = { impact: [], data: [], cause: [], actions: [], next: [] };
  if (NewStateValue === 'OK') {
    return { ...empty, kind: 'closed', urgency: 'notice', headline: `watchdog alarm ${what} has ended` };
  }
  const impact = AlarmDescription ? [AlarmDescription] : [];
  return { ...empty, kind: 'opened', urgency: 'page', headline: `watchdog alarm ${what} is on`, impact };
}
