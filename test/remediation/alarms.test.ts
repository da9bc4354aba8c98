import { parseConfig } from '../../functions/config/parse';
import { cloudWatchAlarms } from '../../functions/remediation/alarms';

test('a rule is alarmed by either alarm in ALARM with its actions enabled, however many rules are asked about', async () => {
  const groups = Array.from({ length: 120 }, (_, index) => ({ match: `g${index}` }));
  const config = parseConfig({ clusters: { main: { bootstrap: 'b-1.example.com:9092' } }, groups });
  const alarms = [
    { AlarmName: 'lagwarden/main/g0/LagGrowth', StateValue: 'ALARM', ActionsEnabled: true },
    { AlarmName: 'lagwarden/main/g1/LagGrowth', StateValue: 'ALARM', ActionsEnabled: false },
    { AlarmName: 'lagwarden/main/g2/LagGrowth', StateValue: 'INSUFFICIENT_DATA', ActionsEnabled: true },
    { AlarmName: 'lagwarden/main/g3/Severity', StateValue: 'OK', ActionsEnabled: false },
    { AlarmName: 'lagwarden/main/g119/Severity', StateValue: 'ALARM', ActionsEnabled: true },
  ];
  const send = async ({ input: { AlarmNames, MaxRecords = 50 } }) => {
    if (AlarmNames.length === 0 || AlarmNames.length > MaxRecords || MaxRecords > 100)
      throw new Error('ValidationError');
    return { MetricAlarms: alarms.filter(({ AlarmName }) => AlarmNames.includes(AlarmName)) };
  };
  const read = cloudWatchAlarms({ send } as never);
  expect(await read(config, config.groups)).toEqual({
    alarmed: new Set(['main/g0', 'main/g119']),
    disabled: new Set(['main/g1', 'main/g3']),
    firing: new Set(['lagwarden/main/g0/LagGrowth', 'lagwarden/main/g119/Severity']),
  });
  expect(await read(config, [])).toEqual({ alarmed: new Set(), disabled: new Set(), firing: new Set() });
});
