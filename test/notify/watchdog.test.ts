import type { Deployment } from '../../functions/model/deployment';
import { relayRecovery } from '../../functions/notify/watchdog';

const deployment = { config: { name: 'shop' }, watchdogTopicArn: 'people' } as Deployment;

test.each([
  ['shop/watchdog:Blind/main', 'ALARM', 'OK', true],
  ['shop/watchdog:Blind/main', 'INSUFFICIENT_DATA', 'OK', false],
  ['shop/watchdog:Blind/main', 'OK', 'ALARM', false],
  ['shop/watchdog/billing/Severity', 'ALARM', 'OK', false],
])('%s going from %s to %s is passed on to people: %s', async (AlarmName, OldStateValue, NewStateValue, passed) => {
  const Message = JSON.stringify({ AlarmName, OldStateValue, NewStateValue });
  const Subject = `${NewStateValue}: "${AlarmName}" in `.padEnd(100, '.');
  const publish = jest.fn();
  await relayRecovery({ Subject, Message }, deployment, publish);
  expect(publish.mock.calls).toEqual(passed ? [['people', { subject: Subject.slice(0, 99), body: Message }]] : []);
});
