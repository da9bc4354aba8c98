// The alarms that a stack with a PagerDuty or Slack channel also has.

import { hasNotifier } from '../../functions/model/channels';
import type { Config } from '../../functions/model/config';
import { functionName } from '../../functions/model/deployment';
import { NOTIFIER_FAILING, watchdogAlarmName } from '../../functions/notify/watchdog';
import type { AlarmPlan } from './alarms';

/** `where` is the options by which the CLI finds the stack. */
export function notifierAlarmPlans(config: Config, where: string): AlarmPlan[] {
  if (!hasNotifier(config)) return [];
  const notifier = {
    namespace: 'AWS/Lambda',
    dimensions: { FunctionName: functionName(config.name, 'notifier') },
    statistic: 'Sum',
    periodSeconds: 60,
  } as const;
  return [
    {
      ...notifier,
      name: watchdogAlarmName(config.name, NOTIFIER_FAILING),
      description: `PagerDuty or Slack has refused a page, or is not getting them. For the channel, the page and the cause, run: lagwarden doctor ${where}`,
      metric: 'Errors',
      firesOn: { above: 0 },
      periods: { breaching: 2, of: 3 },
    },
    {
      ...notifier,
      name: watchdogAlarmName(config.name, 'NotifierSilent'),
      description: `The notifier is not being run, so pages may not reach PagerDuty or Slack. Run: lagwarden doctor ${where}`,
      metric: 'Invocations',
      firesOn: 'silence',
      periods: { breaching: 10, of: 10 },
    },
  ];
}
