// The alarm gate. An alarm's message may be late, repeated or forged, so the alarm itself is asked.

import { type CloudWatchClient, DescribeAlarmsCommand } from '@aws-sdk/client-cloudwatch';
import type { Config, Rule } from '../model/config';
import { alarmName, RULE_ALARMS } from '../model/names';
import type { Reason } from '../model/reasons';

const NAMES_PER_CALL = 100;

/** Each holds ids of rules. */
export interface AlarmStates {
  /** With an alarm in ALARM whose actions are enabled. */
  readonly alarmed: ReadonlySet<string>;
  /** With an alarm whose actions are disabled, whatever its state. */
  readonly disabled: ReadonlySet<string>;
  /** Not rules: the names of the alarms behind `alarmed`. */
  readonly firing?: ReadonlySet<string | undefined>;
}

export type ReadAlarms = (config: Config, rules: readonly Rule[]) => Promise<AlarmStates>;

export function cloudWatchAlarms(cloudWatch: Pick<CloudWatchClient, 'send'>): ReadAlarms {
  return async (config, rules) => {
    const names = rules.flatMap((rule) => alarmNames(config, rule));
    const [firing, disabled] = [new Set<string | undefined>(), new Set<string | undefined>()];
    for (let first = 0; first < names.length; first += NAMES_PER_CALL) {
      const AlarmNames = names.slice(first, first + NAMES_PER_CALL);
      const reply = await cloudWatch.send(new DescribeAlarmsCommand({ AlarmNames, MaxRecords: NAMES_PER_CALL }));
      for (const alarm of reply.MetricAlarms ?? []) {
        if (!alarm.ActionsEnabled) disabled.add(alarm.AlarmName);
        else if (alarm.StateValue === 'ALARM') firing.add(alarm.AlarmName);
      }
    }
    const owners = (alarms: ReadonlySet<string | undefined>): Set<string> =>
      new Set(rules.filter((rule) => alarmNames(config, rule).some((name) => alarms.has(name))).map(({ id }) => id));
    return { alarmed: owners(firing), disabled: owners(disabled), firing };
  };
}

/**
 * People stop a rule's automation by disabling an alarm's actions, and that must also stop what waits for no alarm.
 * `states` is undefined when CloudWatch did not answer.
 */
export function whyNotBeforeAlarm(states: AlarmStates | undefined, { id }: Rule): Reason | undefined {
  if (states && !states.disabled.has(id)) return undefined;
  const why = states ? "The actions of one of the rule's alarms are disabled" : "The rule's alarms could not be read";
  return { reason: 'alarm-not-on', sentence: `${why}, so nothing starts before an alarm.` };
}

export function alarmNames(config: Config, rule: Rule): string[] {
  return RULE_ALARMS.map((metric) => alarmName(config, rule, metric));
}
