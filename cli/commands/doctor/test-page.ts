import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { CloudWatchClient, SetAlarmStateCommand } from '@aws-sdk/client-cloudwatch';
import { awsClient } from '../../../functions/aws/client';
import { type DoctorFinding, failed, ok } from '../../../functions/doctor/finding';
import { readTrialReceipt, trialReason } from '../../../functions/doctor/test-page';
import { alternatives, show } from '../../../functions/fields/problems';
import { doctorAlarmName } from '../../../functions/notify/watchdog';
import type { TrialResult } from '../../../functions/notify/wording/test-page';
import { duration } from '../../../functions/wording/figures';
import type { Stack } from '../../common/stack/stack';
import { UsageError } from '../../common/terminal/errors';

const POLL_MS = 500;

/** Throws unless this channel can be paged alone. */
export async function requireChannel(stack: Stack, channel: string): Promise<void> {
  const channels = Object.keys((await stack.deployment()).config.channels);
  if (!channels.includes(channel)) {
    throw new UsageError(`--channel is ${show(channel)}, which is not deployed. Give ${alternatives(channels)}.`);
  }
  if (!stack.locator.testsOneChannel) {
    throw new Error('The stack runs an earlier release, whose test page wakes every channel. Deploy this one first.');
  }
}

/** Without `channel`, every channel is paged. */
export async function testPage(stack: Stack, timeoutMs: number, channel?: string): Promise<DoctorFinding[]> {
  const AlarmName = doctorAlarmName(stack.locator.name);
  const StateReason = trialReason(randomUUID(), channel);
  const cloudWatch = awsClient(CloudWatchClient, stack.aws);
  try {
    // CloudWatch acts only on a change of state, and an earlier test may have left it on.
    for (const StateValue of ['OK', 'ALARM'] as const) {
      await cloudWatch.send(new SetAlarmStateCommand({ AlarmName, StateValue, StateReason }));
    }
  } catch (error) {
    const fix = `Your own credentials need cloudwatch:SetAlarmState on ${AlarmName}.`;
    return [failed('page', AlarmName, `The test alarm could not be set: ${(error as Error).message}`, fix)];
  }
  let receipt: TrialResult[] | undefined;
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await sleep(POLL_MS)) {
    receipt = await readTrialReceipt(stack.table, StateReason);
    if (receipt?.every(({ queued }) => !queued)) break;
  }
  const waited = duration(timeoutMs / 1000);
  if (receipt) return receipt.map((result) => findingOf(result, waited));
  const fix =
    "The alarm's history in CloudWatch shows whether the topic or its key refused it. If not, read the remediator's log.";
  return [failed('page', AlarmName, `The remediator did not answer the test alarm within ${waited}.`, fix)];
}

function findingOf({ channel, error, queued, service }: TrialResult, waited: string): DoctorFinding {
  const subject = `channel ${channel}`;
  if (queued) {
    const fix = "See that it is subscribed to the stack's Notifier topic, and read its log.";
    return failed('page', subject, `The notifier did not answer within ${waited}.`, fix);
  }
  if (!error) {
    const message = `The alarm reached the remediator and ${service ?? 'SNS'} took its page. See that it arrived.`;
    return ok('page', subject, message);
  }
  const fix = service
    ? `See that the channel's secret holds what ${service} shows for it now. A new value needs no deploy.`
    : "If the topic is your own, its policy and its key's must let the remediator publish.";
  return failed('page', subject, `The page could not be sent: ${error}`, fix);
}
