// Wakes the remediator for a surge, which would otherwise wait up to a minute for the schedule.
// It goes by the alarms' topic, as an alarm does. A role that could invoke the remediator could also ask for a skip.

import { PublishCommand, type SNSClient } from '@aws-sdk/client-sns';
import { logger } from '../aws/logger';
import { type Config, scalesEarly } from '../model/config';
import { ruleFor } from '../model/matching';
import { SURGE_MESSAGE } from '../model/payloads';
import type { ClusterStatus } from '../model/status';
import { readDeployment } from '../store/deployment';
import type { Table } from '../store/table';

export type SignalSurge = () => Promise<void>;

export function snsSurgeSignal(sns: Pick<SNSClient, 'send'>, table: Table): SignalSurge {
  return async () => {
    const { alarmTopicArn } = await readDeployment(table);
    await sns.send(new PublishCommand({ TopicArn: alarmTopicArn, Message: JSON.stringify(SURGE_MESSAGE) }));
  };
}

/** The status must be stored already. It never throws, since the schedule will find the surge too. */
export async function signalIfSurging(signal: SignalSurge, config: Config, status: ClusterStatus): Promise<void> {
  const due = status.groups.some(({ surge, cluster, group }) => {
    const rule = surge && ruleFor(config, cluster, group);
    return rule && scalesEarly(rule);
  });
  if (!due) return;
  try {
    await signal();
  } catch (error) {
    logger.warn('The remediator could not be told of a surge, which waits for its schedule', { error });
  }
}
