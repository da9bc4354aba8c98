// The test page. The CLI sets an alarm, which reaches the remediator as any other would; the remediator pages every
// channel and leaves a receipt in the table, for which the CLI waits.

import type { SNSMessage } from 'aws-lambda';
import type { Deployment } from '../model/deployment';
import { DAY } from '../model/time';
import type { Publish } from '../notify/publisher';
import { doctorAlarmName } from '../notify/watchdog';
import { sendTrialPage, type TrialResult } from '../notify/wording/test-page';
import { decodeJson, encodeJson } from '../store/json';
import type { Key, Table } from '../store/table';

const RECEIPT_KEPT_MS = DAY;

export function trialReason(id: string): string {
  return `Test ${id} by lagwarden doctor`;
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
  // SNS can deliver twice.
  const key = receiptKey(NewStateReason);
  if (await table.get(key)) return;
  const results = await sendTrialPage(deployment, publish, Date.now());
  await table.put({ ...key, body: encodeJson(results), expiresAt: Date.now() + RECEIPT_KEPT_MS });
}

export async function readTrialReceipt(table: Table, id: string): Promise<TrialResult[] | undefined> {
  const item = await table.get(receiptKey(trialReason(id)));
  return item && decodeJson<TrialResult[]>(item.body);
}

function receiptKey(reason: string): Key {
  return { pk: 'pages#trial', sk: reason };
}
