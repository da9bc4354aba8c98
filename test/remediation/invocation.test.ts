import { MINUTE, SECOND } from '../simulator/clock';
import { Estate } from '../simulator/estate';
import { PARAMETERS } from '../simulator/setup';

/** As SNS delivers a CloudWatch alarm. */
function alarmEvent(AlarmName: string, NewStateValue = 'ALARM') {
  const Message = JSON.stringify({
    AlarmName,
    AlarmDescription: null,
    AWSAccountId: '123456789012',
    NewStateValue,
    NewStateReason: 'Threshold Crossed: 1 datapoint [50000.0] was greater than the threshold (10000.0).',
    StateChangeTime: '2026-03-02T03:00:00.123+0000',
    Region: 'EU (Ireland)',
    AlarmArn: `arn:aws:cloudwatch:eu-west-1:123456789012:alarm:${AlarmName}`,
    OldStateValue: 'OK',
    Trigger: {
      MetricName: 'LagGrowth',
      Namespace: 'Lagwarden',
      StatisticType: 'Statistic',
      Statistic: 'MAXIMUM',
      Dimensions: [
        { value: 'main', name: 'Cluster' },
        { value: 'billing', name: 'Group' },
      ],
      Period: 60,
    },
  });
  return { Records: [{ EventSource: 'aws:sns', EventVersion: '1.0', Sns: { Type: 'Notification', Message } }] };
}
const ALARM = alarmEvent('lagwarden/main/billing/LagGrowth');

describe('an alarm', () => {
  test('starts the action, once for a message that comes twice, and the record says who asked and why', async () => {
    const estate = await Estate.with({ actions: ['scale'] });
    await estate.sample();
    await estate.outcomeOf(Promise.all([estate.start(ALARM), estate.start(ALARM)]));
    expect(estate.actions).toMatchObject([
      { requestedBy: 'alarm', incident: 'incident-billing', finished: { outcome: 'done' } },
    ]);
    // The invocation that lost the race pages with the winner's action, not with its own wait.
    for (const { decisionFor, clusters, ledgers } of estate.told.slice(0, 2)) {
      expect(decisionFor(clusters[0].groups[0])?.verdict).not.toBe('wait');
      expect(ledgers.get('ecs/apps/billing').actions).toHaveLength(1);
    }
    const steps = (await estate.journal()).filter(({ action }) => action);
    expect(steps[0]).toMatchObject({ kind: 'decision', verdict: 'act', requestedBy: 'alarm', plan: { type: 'scale' } });
    expect(steps.at(-1)).toMatchObject({
      kind: 'outcome',
      before: { tasks: 4 },
      after: { tasks: estate.workloads.billing.desired },
    });
  });

  test.each([
    ['the alarm is no longer on', { alarmsFiring: false }],
    ['the group has no incident', { troubled: [] }],
  ])('is only a hint: nothing starts when %s', async (_, facts) => {
    const estate = Object.assign(await Estate.with({ actions: ['scale'] }), facts);
    await estate.invoke(ALARM);
    expect(estate.actions).toEqual([]);
  });

  test('that CloudWatch will not describe starts nothing, but its incident is still paged', async () => {
    const estate = Object.assign(await Estate.with({ actions: ['scale'] }), { alarmsReadable: false });
    await expect(estate.invoke(ALARM)).rejects.toThrow('Rate exceeded');
    expect(estate.actions).toEqual([]);
    expect([...estate.told[0].alarmed]).toEqual(['main/billing']);
  });

  test('attends to its own rule, and leaves the others to theirs and to the schedule', async () => {
    const estate = await Estate.with({ actions: ['scale'] });
    estate.troubled = ['billing', 'search'];
    const touched = new Set();
    estate.intercept = ({ workload }) => void (workload && touched.add(workload.name));
    await estate.invoke(ALARM);
    expect([[...touched], [...estate.told[0].alarmed]]).toEqual([['billing'], ['main/billing']]);
    await estate.invoke();
    expect(touched).toContain('search');
  });

  test('whose message cannot be read still wakes the remediator', async () => {
    const estate = await Estate.with({ actions: ['scale'] });
    await estate.invoke({ Records: [{ Sns: { Message: 'not JSON' } }, {}] });
    expect(estate.actions).toMatchObject([{ requestedBy: 'schedule' }]);
  });
});

describe('the schedule', () => {
  test.each([
    ['observe', 'observe-mode'],
    ['manual', 'awaiting-approval'],
  ] as const)('in %s mode only proposes, and records that once', async (mode, reason) => {
    const estate = await Estate.with({ actions: ['scale'], mode });
    await estate.tickFor(3);
    expect(await estate.journal()).toMatchObject([{ verdict: 'propose', reason }]);
    const { decisionFor, clusters } = estate.told.at(-1);
    expect(decisionFor(clusters[0].groups[0])).toMatchObject({ reason, plan: { type: 'scale' } });
    expect(estate.actions).toEqual([]);
  });

  test("never invokes a user's function for a rule that observes", async () => {
    const estate = await Estate.with({ actions: ['scale'], mode: 'observe', kind: 'function' });
    const invoked = jest.fn();
    estate.intercept = ({ workload }) => void (workload && invoked());
    await estate.invoke();
    await estate.invoke({ group: 'billing', action: 'scale' });
    expect(invoked).not.toHaveBeenCalled();
  });

  test('goes on to the next action when only a fresh look shows that the gentler cannot work', async () => {
    const estate = await Estate.with({ actions: ['boost', 'skip'] });
    estate.parameters.delete(PARAMETERS.boost);
    await estate.invoke();
    expect(estate.actions).toMatchObject([{ plan: { type: 'skip' }, finished: { outcome: 'done' } }]);
    expect((await estate.journal())[0].passedOver).toMatchObject([{ action: 'boost', reason: 'parameter-missing' }]);
  });

  test('does not go on to a harsher action over a passing fault', async () => {
    const estate = await Estate.with({ actions: ['scale', 'degrade'] });
    estate.kafka.downUntil = Infinity;
    await estate.invoke();
    expect(await estate.journal()).toMatchObject([{ verdict: 'wait', reason: 'unreadable' }]);
  });

  test('keeps to the daily budget and the cooldown', async () => {
    const estate = await Estate.with({ actions: ['skip'], limits: { perDay: 2, cooldown: '5m' } });
    estate.billing.keepsOwnPosition = true;
    await estate.tickFor(20);
    const [first, second, ...more] = estate.actions;
    expect([second.startedAt - first.startedAt >= 5 * MINUTE, more]).toEqual([true, []]);
  });

  test('pages while an action is under way, and again as soon as it ends', async () => {
    const estate = await Estate.with({ actions: ['skip'] });
    await estate.invoke();
    const { startedAt, finished } = estate.actions[0];
    expect(estate.told[0].now).toBe(startedAt);
    const told = estate.told.find(({ ledgers }) => ledgers.get('ecs/apps/billing')?.actions[0].finished);
    expect(told.now - finished.at).toBeLessThan(SECOND);
  });

  test('starts a held service again though the statuses cannot be read, and then fails for the watchdog', async () => {
    const estate = await Estate.with({ actions: ['skip'] });
    estate.intercept = ({ name }) => (name === 'count' ? 'crash-after' : undefined);
    await estate.invoke();
    estate.intercept = () => undefined;
    await estate.clock.pass(3 * MINUTE);
    await estate.table.delete({ pk: 'deployment', sk: 'current' });
    await expect(estate.invoke()).rejects.toThrow('The table holds no configuration');
    expect(estate.workloads.billing.desired).toBe(4);
  });

  test('fails while a service cannot be started again, and keeps trying', async () => {
    const estate = await Estate.with({ actions: ['skip'] });
    estate.intercept = ({ name, workload }) => (name === 'count' && workload.desired === 0 ? 'throttle' : undefined);
    await expect(estate.invoke()).rejects.toThrow('An action could not go on: count: throttle');
    estate.intercept = () => undefined;
    await estate.invoke();
    expect(estate.workloads.billing.desired).toBe(4);
  });

  test('a journal that cannot be written holds up nothing, and gets every entry later', async () => {
    const estate = await Estate.with({ actions: ['skip'] });
    estate.intercept = ({ name }) => (name === 'journal' ? 'throttle' : undefined);
    expect(await estate.invoke({ group: 'billing', action: 'skip', execute: true })).toMatchObject({ status: 'done' });
    estate.intercept = () => undefined;
    await estate.invoke();
    const steps = (await estate.journal()).filter(({ kind }) => kind === 'step').map(({ reason }) => reason);
    expect(steps).toEqual(['admit', 'hold', 'stop', 'drain', 'commit', 'read-back', 'release', 'resume']);
  });
});

describe('a manual invoke', () => {
  test('without execute returns the plan with its ranges, and writes nothing', async () => {
    const estate = await Estate.with({ actions: ['skip'] });
    const calls = new Set();
    estate.intercept = ({ name }) => void calls.add(name);
    expect(await estate.invoke({ cluster: 'main', group: 'billing' })).toMatchObject({
      status: 'planned',
      plan: { type: 'skip', topics: ['clicks'] },
      ranges: [{ topic: 'clicks', partition: 0, from: '80000', to: '100000' }],
    });
    expect(calls).toEqual(new Set(['table', 'describe', 'kafka']));
  });

  test('passes the alarm gate, the cooldown and the budget', async () => {
    const estate = await Estate.with({ actions: ['scale'], limits: { perDay: 1 } });
    estate.alarmsFiring = false;
    for (const tasks of [6, 8]) {
      expect((await estate.invoke({ group: 'billing', action: 'scale', tasks, execute: true })).status).toBe('done');
      await estate.clock.pass(5 * SECOND);
    }
  });

  test.each([
    ['observe-mode', { mode: 'observe' }, { action: 'scale' }],
    ['max-tasks', {}, { action: 'scale', tasks: 13 }],
    ['not-drop-tolerant', {}, { action: 'skip' }],
  ] as const)('does not pass %s, and the refusal is on record', async (reason, setup, request) => {
    const estate = await Estate.with({ actions: ['scale'], ...setup });
    const reply = await estate.invoke({ group: 'billing', execute: true, requestedBy: 'on-call', ...request });
    expect(reply).toMatchObject({ status: 'refused', reason });
    expect(await estate.journal()).toMatchObject([{ reason, requestedBy: 'on-call' }]);
  });

  test.each([
    [null, 'The payload is empty. Write a JSON object'],
    ['billing', 'The payload is "billing". Write a JSON object'],
    [{}, 'group is missing. Write the id of a consumer group.'],
    [{ group: 'biling' }, 'group is "biling", which no rule of main matches.'],
    [{ group: 'x'.repeat(1001) }, 'is longer than 1000 characters'],
    [{ group: 'billing', cluster: '__proto__' }, 'cluster is "__proto__". Write main.'],
    [{ group: 'billing', action: 'scal' }, 'action is "scal", which is not known (the nearest is scale)'],
    [{ group: 'billing', action: 'scale', tasks: 0 }, 'tasks is 0, which is out of range. Write a whole number from 1'],
    [{ group: 'billing', tasks: 8 }, 'tasks is 8, which only scale takes.'],
    [{ group: 'billing', execute: 'maybe' }, 'execute is "maybe", which is neither. Write true or false.'],
    [{ group: 'billing', action: 'skip', topics: ['payments'], execute: true }, 'topics is not a known key.'],
    [{ group: 'billing', action: 'skip', undo: 'id' }, 'action is "skip", beside undo.'],
    [{ group: 'billing', approval: { incident: 'a' } }, 'approval is given without an action.'],
    [{ group: 'billing', action: 'scale', approval: { topics: ['clicks'] } }, 'has topics, which scale does not take.'],
    [
      { group: 'billing', action: 'skip', approval: { before: '03:00' } },
      'approval.before is "03:00", which is not a time',
    ],
    [{ restore: { targets: 'all' } }, 'restore.targets is "all". Write a list of target keys.'],
  ])('%j is answered with the key, the value and the fix, and changes nothing', async (payload, complaint) => {
    const estate = await Estate.with({ actions: ['scale', 'skip'] });
    expect(await estate.invoke(payload)).toMatchObject({
      status: 'invalid',
      sentence: expect.stringContaining(complaint),
    });
    expect([estate.actions, await estate.journal()]).toEqual([[], []]);
  });
});
