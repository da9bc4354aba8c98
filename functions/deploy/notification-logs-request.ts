// What the deploy guard asks of the remediator about open incidents. Only the remediator may publish and write pages.

import { randomUUID } from 'node:crypto';
import { problemsOf } from '../config/parse';
import { keyName } from '../fields/problems';
import { choice, mapping, scalar, sequence } from '../fields/readers';
import type { Publish } from '../notify/publisher';
import { closeBeforeRemoval, type Leaving, reopenAfterRemoval } from '../notify/removal';
import { readDeployment } from '../store/deployment';
import type { Table } from '../store/table';

/** Less than the guard waits for the answer. */
const SENDING_MS = 20_000;
const MAX_CHANNELS = 10_000;

export interface NotificationLogsInvoke {
  readonly conversations: 'close' | 'reopen';
  /** Where to close them. Without it, everywhere. */
  readonly channels?: Leaving;
}

export interface NotificationLogsResponse {
  readonly failures: readonly string[];
}

const channel = scalar('Write the name of a channel.', {}, (name) => name);
const request = mapping({
  conversations: choice(['close', 'reopen']),
  channels: sequence(channel, 'Write a list of channels.', MAX_CHANNELS).optional(),
});

export function asksAboutNotificationLogs(payload: unknown): boolean {
  return Object.hasOwn(Object(payload), 'conversations');
}

export async function answerAboutNotificationLogs(
  payload: unknown,
  table: Table,
  publish: Publish,
): Promise<NotificationLogsResponse> {
  const { data, error } = request.safeParse(payload);
  if (error) {
    const problems = error.issues.flatMap((issue) => problemsOf(issue, []));
    return { failures: problems.map(({ path, message }) => `${keyName(path)} ${message}`) };
  }
  const deps = { deployment: await readDeployment(table), table, publish, now: Date.now, newId: randomUUID };
  if (data.conversations === 'close') {
    return { failures: await closeBeforeRemoval(deps, data.channels, Date.now() + SENDING_MS) };
  }
  await reopenAfterRemoval(deps);
  return { failures: [] };
}
