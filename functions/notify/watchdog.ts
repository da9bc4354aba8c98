// The alarms that watch Lagwarden itself. CloudWatch tells people directly when one fires.

import type { SNSMessage } from 'aws-lambda';
import type { Deployment } from '../model/deployment';

/** No cluster's name holds a colon, so no rule's alarm starts like this. */
export function watchdogAlarmName(name: string, what: string): string {
  return `${name}/watchdog:${what}`;
}

export const NOTIFIER_FAILING = 'NotifierFailing';

/** The alarm that `lagwarden doctor` sets to test the way from CloudWatch to a page. */
export function doctorAlarmName(name: string): string {
  return `${name}/doctor`;
}

/**
 * Passes on a watchdog alarm's all-clear. CloudWatch cannot be left to send it, since it would also announce each new
 * alarm's first OK to people who were never called.
 */
export async function relayRecovery(
  { Subject, Message }: Pick<SNSMessage, 'Subject' | 'Message'>,
  { config, watchdogTopicArn }: Deployment,
  publish: (topicArn: string, message: { subject: string; body: string }) => Promise<void>,
): Promise<void> {
  const { AlarmName, NewStateValue, OldStateValue } = JSON.parse(Message);
  const watchdog = String(AlarmName).startsWith(watchdogAlarmName(config.name, ''));
  if (!watchdog || NewStateValue !== 'OK' || OldStateValue !== 'ALARM') return;
  // CloudWatch's own subjects can be 100 characters long, which is one more than SNS takes from others.
  await publish(watchdogTopicArn, { subject: (Subject ?? `OK: "${AlarmName}"`).slice(0, 99), body: Message });
}
