import { sendTrialPage } from '../../functions/notify/wording/test-page';
import { deploymentWith, START } from '../reports/examples';
import { Desk } from './desk';

test('a test page goes to every channel in its format, and says which would not take it', async () => {
  const desk = new Desk(deploymentWith({}, { channels: { default: {}, duty: { format: 'pagerduty' }, team: {} } }));
  desk.failing.add('team');

  expect(await sendTrialPage(desk.deployment, desk.publish, START)).toEqual([
    { channel: 'default' },
    { channel: 'duty' },
    { channel: 'team', error: 'Error: Throttled' },
  ]);
  expect(desk.received.map(({ subject }) => subject)).toEqual([
    '[PAGE] lagwarden: test page, nothing is wrong',
    'ALARM: lagwarden: test page, nothing is wrong',
  ]);
});
