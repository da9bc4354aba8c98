// The guard, the remediator's answer to it and the pager, over one table in memory.

import { logger } from '../../functions/aws/logger';
import { runStep } from '../../functions/deploy/guard';
import { answerAboutNotificationLogs } from '../../functions/deploy/notification-logs-request';
import { writeDeployment } from '../../functions/store/deployment';
import { archiveIncident } from '../../functions/store/incidents';
import { blankLedger, writeLedgerItem } from '../../functions/store/ledgers';
import { readNotificationLogs, replaceNotificationLog } from '../../functions/store/notification-log';
import { Desk } from '../notify/desk';
import { action, deploymentWith, healthy, incident, MINUTE, overloaded, START, shard } from '../reports/examples';

const PAGERDUTY = { format: 'pagerduty' };
const BILLING = 'lagwarden/main/billing 7f3a9c1e';
const written = (channels: object, groups = [{ match: '*', notify: Object.keys(channels) }]) => ({
  clusters: { main: { bootstrap: 'b-1.example.com:9092' } },
  channels: { default: PAGERDUTY, ...channels },
  groups,
});
const FIRST = written({ duty: PAGERDUTY, team: {} });

let desk: Desk;
let now: number;
let remediatorWorks: boolean;
let errors: jest.SpyInstance;

async function step(request: 'Update' | 'Delete', Step: string, rules: object = FIRST) {
  const { config: _, ...Stack } = deploymentWith({}, rules);
  await runStep(request, { Step, RulesHash: '', Values: [], Stack } as never, {
    table: desk.table,
    rules: JSON.stringify(rules),
    restore: async () => ({ restored: [], held: [] }),
    async askAboutNotificationLogs(_, payload) {
      if (!remediatorWorks) throw new Error('Task timed out');
      return answerAboutNotificationLogs(JSON.parse(JSON.stringify(payload)), desk.table, desk.publish);
    },
    isRollingBack: async () => false,
    now: () => now,
    sleep: async (ms) => {
      now += ms;
    },
  });
  if (request === 'Update' && Step === 'Rules') desk.deployment = deploymentWith({}, rules);
}

async function deploy(rules: object) {
  for (const name of ['BeforeUpdate', 'Rules']) await step('Update', name, rules);
}

/** The remediator's next run, some minutes on, with the incident still open. */
function stillOpen(minutes = 1) {
  now += minutes * MINUTE;
  return desk.run(overloaded({ time: now }));
}

function drained() {
  now += MINUTE;
  return desk.run(healthy({ time: now, incident: incident({ closed: { at: now, ending: 'drained' } }) }));
}

const alarms = (channel: string) =>
  desk.received
    .filter((message) => message.channel === channel)
    .map(({ body }) => JSON.parse(body))
    .map(({ NewStateValue, AlarmName }) => `${NewStateValue} ${AlarmName}`);
const labels = (channel: string) => desk.subjects(channel).map((subject) => subject.split(' ')[0]);

beforeEach(async () => {
  [now, remediatorWorks] = [START, true];
  jest.spyOn(Date, 'now').mockImplementation(() => now);
  errors = jest.spyOn(logger, 'error').mockImplementation(() => undefined);
  desk = new Desk(deploymentWith({}, FIRST));
  await writeDeployment(desk.table, desk.deployment);
});

afterEach(() => jest.restoreAllMocks());

describe('a delete', () => {
  test.each([
    [false, 16, 'main/team-0: Lagwarden removed, problem not seen to end'],
    [true, 2, 'main: outage of 15 groups closed, 15 not seen to drain'],
  ])('with grouping %s closes each alert once, and gives no all-clear', async (grouping, alerts, close) => {
    desk.deployment = deploymentWith({}, written({ duty: { ...PAGERDUTY, grouping }, team: { grouping } }));
    await writeDeployment(desk.table, desk.deployment);
    const groups = [...Array(15).keys()].map((n) =>
      overloaded({ group: `team-${n}`, incident: incident({ id: `id${n}` }) }),
    );
    await desk.run([], { clusters: [shard(groups, { alarm: true })] });
    const opened = [...alarms('duty'), ...alarms('default')];
    expect(opened).toHaveLength(alerts);
    desk.received.length = 0;

    await step('Delete', 'BeforeDelete');
    const closes = opened.map((alarm) => alarm.replace('ALARM', 'OK')).sort();
    expect([...alarms('duty'), ...alarms('default')].sort()).toEqual(closes);
    expect(desk.subjects('team')).toContain(`[CLOSED] ${close}`);
    await step('Delete', 'Rules');
    expect([desk.received.length, errors.mock.calls]).toEqual([2 * alerts - 1, []]);
  });

  test('first sends what is queued, also of an incident that is over', async () => {
    desk.failing.add('duty');
    await stillOpen();
    await drained();
    await desk.run(overloaded({ time: now, incident: incident({ id: 'next' }) }));
    desk.failing.clear();
    await step('Delete', 'BeforeDelete');
    const next = 'lagwarden/main/billing next';
    expect(alarms('duty')).toEqual([`ALARM ${BILLING}`, `OK ${BILLING}`, `ALARM ${next}`, `OK ${next}`]);
  });

  test('waits out the claim of a run that died while it was sending', async () => {
    await stillOpen();
    const [{ log, revision }] = await readNotificationLogs(desk.table);
    await replaceNotificationLog(desk.table, { ...log, sendingUntil: now + MINUTE }, revision, now);
    await step('Delete', 'BeforeDelete');
    expect(labels('duty')).toEqual(['ALARM:', 'OK:']);
  });

  test('is not followed by a page while the stack goes, and closes an incident that opened meanwhile', async () => {
    await stillOpen();
    await step('Delete', 'BeforeDelete');
    expect((await stillOpen(2)).messages).toEqual([]);
    await desk.run(overloaded({ group: 'late', time: now, incident: incident({ id: 'late' }) }));
    await step('Delete', 'Rules');
    expect(alarms('duty').slice(2)).toEqual(['ALARM lagwarden/main/late late', 'OK lagwarden/main/late late']);
  });

  test('that fails further on leaves the incident to be paged and closed again', async () => {
    await stillOpen();
    await step('Delete', 'BeforeDelete');
    await stillOpen(20);
    await drained();
    expect(alarms('duty')).toEqual(['ALARM', 'OK', 'ALARM', 'OK'].map((state) => `${state} ${BILLING}`));
  });

  test('that the guard refuses closes nothing', async () => {
    await stillOpen();
    const item = blankLedger({ type: 'ecs', cluster: 'apps', service: 'billing', autoScaling: false });
    const loans = [{ kind: 'tasks', since: 0, original: 2, ours: 8, borrowers: [] } as const];
    await writeLedgerItem(desk.table, { ...item, ledger: { ...item.ledger, loans } });
    await expect(step('Delete', 'BeforeDelete')).rejects.toThrow('still holds');
    await stillOpen();
    expect(labels('duty')).toEqual(['ALARM:']);
    await drained();
    expect(labels('duty')).toEqual(['ALARM:', 'OK:']);
  });

  test.each([
    ['a topic', () => desk.failing.add('team'), ['ALARM:', 'OK:'], { channel: 'team' }],
    ['the remediator', () => (remediatorWorks = false), ['ALARM:'], { group: 'billing' }],
  ])('goes on when %s keeps failing, and logs the incident', async (_, fail, sent, owed) => {
    await stillOpen();
    fail();
    await step('Delete', 'BeforeDelete');
    expect(labels('duty')).toEqual(sent);
    expect(errors.mock.calls).toMatchObject([[expect.any(String), { incidents: [owed] }]]);
  });
});

describe('a deploy', () => {
  beforeEach(() => stillOpen());

  test('that keeps its channels sends nothing', async () => {
    await deploy(written({ duty: PAGERDUTY, team: { format: 'chat' }, added: {} }));
    await stillOpen();
    expect(desk.received).toHaveLength(2);
  });

  test('that removes a channel closes the incident there, and the others hear only of its real end', async () => {
    await deploy(written({ team: {} }));
    await stillOpen();
    expect([alarms('duty'), labels('team')]).toEqual([[`ALARM ${BILLING}`, `OK ${BILLING}`], ['[PAGE]']]);
    expect(desk.subjects('duty')[1]).toBe('OK: main/billing: channel removed, problem not seen to end');
    await drained();
    expect([labels('duty').length, labels('team')]).toEqual([2, ['[PAGE]', '[CLOSED]']]);
  });

  test('that replaces a channel pages its successor', async () => {
    await deploy(written({ night: PAGERDUTY }));
    await stillOpen();
    await drained();
    for (const channel of ['duty', 'night']) expect(alarms(channel)).toEqual([`ALARM ${BILLING}`, `OK ${BILLING}`]);
  });

  test.each([
    ['topic', { ...PAGERDUTY, topicArn: 'arn:aws:sns:eu-west-1:123456789012:another' }, 'ALARM:'],
    ['format', {}, '[PAGE]'],
  ])("that changes PagerDuty's %s closes the incident first, and pages it again afterwards", async (_, duty, label) => {
    await step('Update', 'BeforeUpdate', written({ duty, team: {} }));
    expect(labels('duty')).toEqual(['ALARM:', 'OK:']);
    await step('Update', 'Rules', written({ duty, team: {} }));
    await stillOpen();
    expect(labels('duty')).toEqual(['ALARM:', 'OK:', label]);
  });

  test.each(['before', 'after'])(
    'that is rolled back %s its rules were stored pages the channel again',
    async (when) => {
      await step('Update', 'BeforeUpdate', written({ team: {} }));
      if (when === 'after') await step('Update', 'Rules', written({ team: {} }));
      await step('Update', 'BeforeUpdate', FIRST);
      if (when === 'after') await step('Update', 'Rules', FIRST);
      await stillOpen();
      await drained();
      expect(labels('duty')).toEqual(['ALARM:', 'OK:', 'ALARM:', 'OK:']);
    },
  );

  test('that is rolled back pages the channel again, though a notice went out meanwhile', async () => {
    await step('Update', 'BeforeUpdate', written({ team: {} }));
    expect((await desk.run(overloaded({ time: now }), { actions: [action()] })).messages).toHaveLength(1);
    await step('Update', 'BeforeUpdate', FIRST);
    await stillOpen();
    await deploy(FIRST);
    await stillOpen();
    expect(labels('duty')).toEqual(['ALARM:', 'OK:', 'ALARM:']);
  });

  test('that removes a rule together with its channel closes the incident', async () => {
    await deploy(written({}, [{ match: 'other', notify: ['default'] }]));
    expect([labels('duty'), labels('team')]).toEqual([
      ['ALARM:', 'OK:'],
      ['[PAGE]', '[CLOSED]'],
    ]);
  });

  test('that removes a cluster leaves the closes to the pager, once the sampler has archived the incident', async () => {
    await desk.run([], { clusters: [shard([overloaded({ time: now })], { alarm: true })] });
    await deploy({ ...FIRST, clusters: { other: FIRST.clusters.main } });
    const latest = overloaded({ incident: incident({ closed: { at: now, ending: 'closed' } }) });
    await archiveIncident(desk.table, { latest } as never);
    await desk.run([], { clusters: [], now });
    expect(alarms('duty')).toEqual([`ALARM ${BILLING}`, `OK ${BILLING}`]);
    expect(alarms('default')).toContain(alarms('default')[0].replace('ALARM', 'OK'));
  });
});

test('a mistyped request closes nothing, and says what is wrong', async () => {
  await stillOpen();
  const answer = await answerAboutNotificationLogs({ conversations: 'close', chanels: [] }, desk.table, desk.publish);
  expect([answer.failures, labels('duty')]).toEqual([[expect.stringContaining('chanels')], ['ALARM:']]);
});
