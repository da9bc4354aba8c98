// The alarm gate. An alarm's message may be late, repeated or forged, so the alarm itself is asked.

import { type CloudWatchClient, DescribeAlarmsCommand } from '@aws-sdk/client-cloudwatch';
import type { Config, Rule } from '../model/config';
import { alarmName, RULE_ALARMS } from '../model/names';

const NAMES_PER_CALL = 100;

/** The ids of those rules that have an alarm in ALARM with its actions enabled. */
export type ReadAlarms = (config: Config, rules: readonly Rule[]) => Promise<Set<string>>;

export function cloudWatchAlarms(cloudWatch: Pick<CloudWatchClient, 'send'>): ReadAlarms {
  return async (config, rules) => {
    const names = rules.flatMap((rule) => alarmNames(config, rule));
    const firing = new Set<string | undefined>();
    for (let first = 0; first < names.length; first += NAMES_PER_CALL) {
      const AlarmNames = names.slice(first, first + NAMES_PER_CALL);
      const reply = await cloudWatch.send(new DescribeAlarmsCommand({ AlarmNames, MaxRecords: NAMES_PER_CALL }));
      for (const alarm of reply.MetricAlarms ?? []) {
        if (alarm.StateValue === 'ALARM' && alarm.ActionsEnabled) firing.add(alarm.AlarmName);
      }
    }
    const alarmed = rules.filter((rule) => alarmNames(config, rule).some((name) => firing.has(name)));
    return new Set(alarmed.map(({ id }) => id));
  };
}

export function alarmNames(config: Config, rule: Rule): string[] {
  return RULE_ALARMS.map((metric) => alarmName(config, rule, metric));
}
