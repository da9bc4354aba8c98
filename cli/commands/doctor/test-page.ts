import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { CloudWatchClient, SetAlarmStateCommand } from '@aws-sdk/client-cloudwatch';
import { awsClient } from '../../../functions/aws/client';
import { type DoctorFinding, failed, ok } from '../../../functions/doctor/finding';
import { readTrialReceipt, trialReason } from '../../../functions/doctor/test-page';
import { doctorAlarmName } from '../../../functions/notify/watchdog';
import type { TrialResult } from '../../../functions/notify/wording/test-page';
import { duration } from '../../../functions/wording/figures';
import type { Stack } from '../../common/stack/stack';

const POLL_MS = 500;

export async function testPage(stack: Stack, timeoutMs: number): Promise<DoctorFinding[]> {
  const AlarmName = doctorAlarmName(stack.locator.name);
  const id = randomUUID();
  const cloudWatch = awsClient(CloudWatchClient, stack.aws);
  try {
    // CloudWatch acts only on a change of state, and an earlier test may have left it on.
    for (const StateValue of ['OK', 'ALARM'] as const) {
      await cloudWatch.send(new SetAlarmStateCommand({ AlarmName, StateValue, StateReason: trialReason(id) }));
    }
  } catch (error) {
    const fix = `Your own credentials need cloudwatch:SetAlarmState on ${AlarmName}.`;
    return [failed('page', AlarmName, `The test alarm could not be set: ${(error as Error).message}`, fix)];
  }
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await sleep(POLL_MS)) {
    const receipt = await readTrialReceipt(stack.table, id);
    if (receipt) return receipt.map(findingOf);
  }
  const message = `The remediator did not answer the test alarm within ${duration(timeoutMs / 1000)}.`;
  const fix =
    "The alarm's history in CloudWatch shows whether the topic or its key refused it. If not, read the remediator's log.";
  return [failed('page', AlarmName, message, fix)];
}

function findingOf({ channel, error }: TrialResult): DoctorFinding {
  const subject = `channel ${channel}`;
  if (!error)
    return ok('page', subject, 'The alarm reached the remediator and SNS took its page. See that it arrived.');
  const fix = "If the topic is your own, its policy and its key's must let the remediator publish.";
  return failed('page', subject, `The page could not be sent: ${error}`, fix);
}
