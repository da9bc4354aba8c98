// Sends one channel's queue: in order, from one run at a time, at the service's rate, and again later if it fails.

import { logger } from '../../aws/logger';
import type { Deployment } from '../../model/deployment';
import { HOUR, MINUTE, SECOND } from '../../model/time';
import { type ChannelQueue, updateChannelQueue } from '../../store/channel-queue';
import { readPage } from '../../store/notification-log';
import type { Table } from '../../store/table';
import type { Page } from '../page';
import { type Outcome, POST_TIMEOUT_MS, type PostDependencies, postPage } from './post';
import { type Service, serviceOf } from './services';

/** A run that dies holds its channel up for this long. */
const CLAIM_MS = 45 * SECOND;
/** A longer wait is left to the schedule, so that a service that is down keeps no function running. */
const MAX_SLEEP_MS = 30 * SECOND;
const MAX_BACKOFF_MS = MINUTE;
/** One absurd header must not shut a channel for days. */
const MAX_RETRY_AFTER_MS = HOUR;
const REFUSALS_KEPT = 20;

export interface NotifierDependencies extends PostDependencies {
  readonly deployment: Deployment;
  readonly table: Table;
  /** No attempt starts after this. */
  readonly deadline: number;
  newId(): string;
  sleep(ms: number): Promise<unknown>;
}

export async function drain(deps: NotifierDependencies, channel: string): Promise<void> {
  const { deployment, table, now } = deps;
  const service = serviceOf(deployment.config.channels[channel]);
  if (!service) return;
  const me = deps.newId();
  const claimedIfDue = (queue: ChannelQueue): ChannelQueue => {
    const start = Math.max(now(), queue.notBefore);
    const due = queue.waiting.length > 0 && start <= Math.min(deps.deadline, now() + MAX_SLEEP_MS);
    return { ...queue, claim: due ? { by: me, until: start + CLAIM_MS } : undefined };
  };

  let queue = await updateChannelQueue(table, channel, now(), (before) => {
    const claimed = claimedIfDue(before);
    return claimed.claim && (before.claim?.until ?? 0) <= now() ? claimed : undefined;
  });
  while (queue?.claim) {
    const id = queue.waiting[0] as string;
    const page = await readPage<Page>(table, id);
    if (queue.notBefore > now()) await deps.sleep(queue.notBefore - now());
    // A request must end within the claim, or the next run could send a close before this trigger arrived.
    const outcome: Outcome = page
      ? await postPage(deps, service, page, queue.claim.until - POST_TIMEOUT_MS, queue.requestsDone)
      : { result: 'refused', error: `The message expired before ${service.name} would take it` };
    if (outcome.result === 'sent') logger.info('A message was sent', { channel, id });
    else if (outcome.result === 'failed') logger.warn('A message will be tried again', { channel, id, ...outcome });
    else logger.error('A message was refused, and will not be tried again', { channel, id, page, ...outcome });
    // One write ends this message and claims the next. So whoever queues into an empty queue knows to wake a run.
    queue = await updateChannelQueue(table, channel, now(), (before) =>
      before.claim?.by === me ? claimedIfDue(after(before, outcome, page ?? { title: id }, service, now())) : undefined,
    );
  }
}

function after(
  queue: ChannelQueue,
  outcome: Outcome,
  { title, thread }: { title: string; thread?: string },
  { gapMs }: Service,
  now: number,
): ChannelQueue {
  if (outcome.result === 'failed') {
    const { since = now, attempts = 0 } = queue.failing ?? {};
    const failing = { since, attempts: attempts + 1, error: outcome.error };
    return { ...queue, failing, notBefore: now + retryInMs(outcome, attempts) };
  }
  const paced = { ...queue, notBefore: now + gapMs, failing: undefined };
  if (outcome.result === 'sent' && outcome.more) return { ...paced, requestsDone: (queue.requestsDone ?? 0) + 1 };
  const refusal = outcome.result === 'refused' ? [{ at: now, title, thread, error: outcome.error }] : [];
  const refused = [...queue.refused, ...refusal].slice(-REFUSALS_KEPT);
  return { ...paced, waiting: queue.waiting.slice(1), requestsDone: undefined, refused };
}

export function retryInMs({ retryAfterMs = 0 }: { readonly retryAfterMs?: number }, earlierFailures: number): number {
  return Math.max(Math.min(retryAfterMs, MAX_RETRY_AFTER_MS), Math.min(SECOND * 2 ** earlierFailures, MAX_BACKOFF_MS));
}
