// The last messages before a deploy removes a channel or the whole stack. Afterwards nothing could close an incident
// there, and a paging tool would keep it open for ever.

import type { Config } from '../model/config';
import { ruleFor } from '../model/matching';
import { MINUTE } from '../model/time';
import {
  type Memory,
  type NotificationLog,
  readNotificationLogs,
  type StoredNotificationLog,
  updateNotificationLog,
  writePage,
} from '../store/notification-log';
import { mapAtOnce } from './at-once';
import { ChannelQueues } from './channel-queue';
import { Outbox, type PagerDependencies } from './outbox';
import type { Draft } from './page';
import { resolving, wakesOf } from './stages/dedup-keys';
import { pageOf } from './stages/render';
import { deliveryOf } from './stages/route';

/** By then CloudFormation has deleted the schedules and the alarms, or the delete has failed. */
const DELETE_MS = 15 * MINUTE;

/** The names of the channels that a deploy removes. Undefined when the whole stack goes. */
export type Leaving = readonly string[] | undefined;

/** Whether a channel that is leaving has an open incident, or a message still to get. */
export function owesMessage(log: NotificationLog, leaving: Leaving): boolean {
  const queued = log.outbox.some(({ channel }) => isLeaving(channel, leaving));
  return queued || openOn(log, leaving).length > 0;
}

/** Sends what is queued, and then a close. It gives what went wrong, in sentences. Asking again is safe. */
export async function closeBeforeRemoval(
  deps: PagerDependencies,
  leaving: Leaving,
  deadline: number,
): Promise<string[]> {
  const outbox = new Outbox(deps, deadline);
  const { table, now } = deps;
  const queueClose = async (before: NotificationLog): Promise<NotificationLog | undefined> => {
    const channels = openOn(before, leaving);
    if (channels.length === 0) return undefined;
    const draft = closeOf(before, leaving);
    const page = resolving(pageOf(draft, { ...deps, now: now() }), wakesOf(before));
    await writePage(table, page, now(), { headline: draft.headline });
    const queued = [...before.outbox, ...channels.map((channel) => deliveryOf(page, channel, before.grouping))];
    const staying = before.channels.filter((channel) => !channels.includes(channel));
    const after = { ...before, channels: staying, outbox: queued };
    const closedEarly = { incident: before.memory.open, channels: [...closedEarlyOn(before), ...channels] };
    if (leaving) return { ...after, closedEarly };
    // The pager takes only newer samples. So it is silent while the stack goes, and pages again if the stack stays.
    return { ...after, memory: { ...unpaged(before), open: undefined }, asOf: now() + DELETE_MS };
  };
  const close = async (stored: StoredNotificationLog): Promise<void> => {
    const latest = now() < deadline ? await updateNotificationLog(table, stored, queueClose, now) : undefined;
    if (latest) await outbox.send(latest);
  };

  const logs = await readNotificationLogs(table);
  const owing = logs.filter(({ log }) => owesMessage(log, leaving));
  const note = (error: unknown): void => void outbox.failures.push(`A close could not be sent: ${error}`);
  await mapAtOnce(owing, (stored) => close(stored).catch(note));
  await new ChannelQueues(deps, outbox, deadline).send(logs, note).catch(note);
  return outbox.failures;
}

/** The incident was closed early, and a channel in force lacks it: a successor, or the same one after a rollback. */
export function owesNewPage(log: NotificationLog, config: Config): boolean {
  const { memory, channels, closedEarly } = log;
  if (!closedEarly || closedEarly.incident !== memory.open) return false;
  if (unpaged(log).told.length === memory.told.length) return false;
  return channelsFor(log, config).some((name) => closedEarly.channels.includes(name) || !channels.includes(name));
}

/** The pager's next run pages those incidents as it would new ones, under the same ids. */
export async function reopenAfterRemoval(deps: PagerDependencies): Promise<void> {
  const [{ config }, { table }] = [deps.deployment, deps];
  const forget = async (before: NotificationLog): Promise<NotificationLog | undefined> => {
    if (!owesNewPage(before, config)) return undefined;
    const channels = closedEarlyOn(before).filter((name) => !channelsFor(before, config).includes(name));
    return { ...before, memory: unpaged(before), closedEarly: { incident: before.memory.open, channels } };
  };
  const logs = await readNotificationLogs(table);
  await mapAtOnce(logs, (stored) => updateNotificationLog(table, stored, forget, deps.now));
}

function channelsFor({ cluster, group }: NotificationLog, config: Config): readonly string[] {
  return group === undefined ? ['default'] : (ruleFor(config, cluster, group)?.notify ?? []);
}

function closedEarlyOn({ closedEarly, memory }: NotificationLog): readonly string[] {
  return closedEarly && closedEarly.incident === memory.open ? closedEarly.channels : [];
}

function isLeaving(channel: string, leaving: Leaving): boolean {
  return leaving?.includes(channel) ?? true;
}

function openOn({ memory, channels }: NotificationLog, leaving: Leaving): string[] {
  return memory.open === undefined ? [] : channels.filter((channel) => isLeaving(channel, leaving));
}

/** All that was told of a cluster is about its open incident. */
function unpaged({ group, memory }: NotificationLog): Memory {
  const told = group === undefined ? [] : memory.told.filter(([key]) => !key.startsWith(`${memory.open}:`));
  return { ...memory, told };
}

function closeOf({ cluster, group, memory }: NotificationLog, leaving: Leaving): Draft {
  const [headline, cause, text] = leaving
    ? [
        'channel removed',
        'A deploy is removing this channel, or changing its topic or format.',
        'If a rule still watches this, the channels that it names will hear how it ends.',
      ]
    : [
        'Lagwarden removed',
        "Lagwarden's stack is being deleted.",
        `Check the ${group === undefined ? 'cluster' : 'group'} by other means. Lagwarden no longer watches it.`,
      ];
  return {
    kind: 'closed',
    urgency: 'notice',
    cluster,
    group,
    incident: memory.open,
    ending: group === undefined ? undefined : 'closed',
    headline: `${headline}, problem not seen to end`,
    impact: [`This closes incident ${memory.open} here. It is no all-clear: the problem may go on.`],
    data: [],
    cause: [cause],
    actions: [],
    next: [{ text }],
  };
}
