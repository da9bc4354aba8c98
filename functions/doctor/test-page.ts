// The test page. The CLI sets an alarm, which reaches the remediator as any other would; the remediator pages the
// channels and leaves a receipt in the table, for which the CLI waits. For PagerDuty and Slack the notifier leaves another.

import type { SNSMessage } from 'aws-lambda';
import type { Deployment } from '../model/deployment';
import { DAY, SECOND } from '../model/time';
import { type NotifierDependencies, retryInMs } from '../notify/notifier/drain';
import { postPage } from '../notify/notifier/post';
import { serviceOf } from '../notify/notifier/services';
import type { Page } from '../notify/page';
import type { Publish } from '../notify/publisher';
import { doctorAlarmName } from '../notify/watchdog';
import { sendTrialPage, type TrialResult } from '../notify/wording/test-page';
import { decodeJson, encodeJson } from '../store/json';
import type { Key, Table } from '../store/table';

const RECEIPT_KEPT_MS = DAY;
/** Enough for a passing 429 or 500, and well within the minute that the CLI waits. */
const RETRYING_MS = 10 * SECOND;

/** Without `channel`, every channel is paged. */
export function trialReason(id: string, channel?: string): string {
  return `Test ${id} by lagwarden doctor${channel === undefined ? '' : ` of channel ${channel}`}`;
}

/** Does nothing for any other alarm. */
export async function answerTrial(
  { Message }: Pick<SNSMessage, 'Message'>,
  deployment: Deployment,
  table: Table,
  publish: Publish,
): Promise<void> {
  const { AlarmName, NewStateValue, NewStateReason } = JSON.parse(Message);
  if (AlarmName !== doctorAlarmName(deployment.config.name) || NewStateValue !== 'ALARM') return;
  const [, channel] = / of channel (.*)$/.exec(NewStateReason) ?? [];
  await once(table, NewStateReason, () => sendTrialPage(deployment, publish, Date.now(), channel));
}

/** In the notifier. The page passes the queue, so that the answer is about this page and comes now. */
export async function postTrial(deps: NotifierDependencies, channel: string, page: Page): Promise<void> {
  const service = serviceOf(deps.deployment.config.channels[channel]);
  if (!service) return;
  await once(deps.table, postedKey(channel, page.id), async () => {
    const until = deps.now() + RETRYING_MS;
    for (let failures = 0; ; failures++) {
      const outcome = await postPage(deps, service, page, deps.deadline);
      if (outcome.result === 'sent') return [{ channel, service: service.name }];
      const waitMs = outcome.result === 'failed' ? retryInMs(outcome, failures) : Number.POSITIVE_INFINITY;
      if (deps.now() + waitMs > until) return [{ channel, service: service.name, error: outcome.error }];
      await deps.sleep(waitMs);
    }
  });
}

/** A result has `queued` for as long as the notifier has not answered. */
export async function readTrialReceipt(table: Table, reason: string): Promise<TrialResult[] | undefined> {
  const read = async (key: string): Promise<TrialResult[] | undefined> => {
    const item = await table.get(receiptKey(key));
    return item && decodeJson<TrialResult[]>(item.body);
  };
  const latest = async (result: TrialResult): Promise<TrialResult> =>
    (result.queued ? await read(postedKey(result.channel, result.queued)) : undefined)?.[0] ?? result;
  const results = await read(reason);
  return results && Promise.all(results.map(latest));
}

/** SNS can deliver twice. */
async function once(table: Table, key: string, send: () => Promise<TrialResult[]>): Promise<void> {
  if (await table.get(receiptKey(key))) return;
  const body = encodeJson(await send());
  await table.put({ ...receiptKey(key), body, expiresAt: Date.now() + RECEIPT_KEPT_MS });
}

function postedKey(channel: string, page: string): string {
  return `${page}/${channel}`;
}

function receiptKey(sk: string): Key {
  return { pk: 'pages#trial', sk };
}
