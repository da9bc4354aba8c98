import fc from 'fast-check';
import { STAGES } from '../../functions/notify/stages';
import { action, deploymentWith, healthy, incident, MINUTE, overloaded, START, shard } from '../reports/examples';
import { Desk } from './desk';
import { pagerOn } from './pager-on';

const channels = {
  default: {},
  team: { format: 'chat' },
  quiet: { notices: false },
  duty: { format: 'pagerduty' },
};
const routed = () => new Desk(deploymentWith({ notify: ['team', 'quiet', 'duty'] }, { channels }));
const closing = healthy({
  time: START + 9 * MINUTE,
  incident: incident({ closed: { at: START + 9 * MINUTE, ending: 'drained' } }),
});
const labels = (subjects: string[]) => subjects.map((subject) => subject.split(' ')[0]);

async function play(desk: Desk) {
  await desk.run(overloaded());
  await desk.run(overloaded({ time: START + MINUTE }), { actions: [action()] });
  return desk.run(closing, { actions: [action()] });
}

afterEach(() => jest.restoreAllMocks());

test("a rule's channels get its pages and closes, and only those that take notices get them", async () => {
  const desk = routed();
  await play(desk);
  await desk.run(overloaded({ group: 'other', incident: incident({ id: 'other' }) }));

  expect(labels(desk.subjects('team'))).toEqual(['[PAGE]', '[NOTICE]', '[CLOSED]']);
  expect(labels(desk.subjects('quiet'))).toEqual(['[PAGE]', '[CLOSED]']);
  expect(labels(desk.subjects('duty'))).toEqual(['ALARM:', 'OK:']);
  expect(desk.subjects('default')).toEqual(['[PAGE] main/other: overloaded']);
});

test('without grouping, PagerDuty opens and resolves each incident under a name of its own', async () => {
  const desk = new Desk(deploymentWith({}, { channels: { default: { format: 'pagerduty', grouping: false } } }));
  await desk.run([overloaded(), overloaded({ group: 'other', incident: incident({ id: 'other' }) })]);
  await desk.run(closing);
  await desk.run(overloaded({ time: START + 60 * MINUTE, incident: incident({ id: 'next' }) }));

  expect(
    desk.received.map(({ body }) => JSON.parse(body)).map((alarm) => [alarm.NewStateValue, alarm.AlarmName]),
  ).toEqual([
    ['ALARM', 'lagwarden/main/billing 7f3a9c1e'],
    ['ALARM', 'lagwarden/main/other other'],
    ['OK', 'lagwarden/main/billing 7f3a9c1e'],
    ['ALARM', 'lagwarden/main/billing next'],
  ]);
});

test('the close goes where the page went, though the rule now routes elsewhere', async () => {
  const desk = routed();
  await desk.run(overloaded());
  desk.deployment = deploymentWith({}, { channels });
  await desk.run(closing);
  expect(labels(desk.subjects('duty'))).toEqual(['ALARM:', 'OK:']);
});

test('a failing channel holds up no other, and later gets everything, in order and once', async () => {
  const desk = routed();
  desk.failing.add('team');
  const { failures } = await play(desk);
  expect(failures).toEqual([expect.stringMatching(/channel team.*Throttled/)]);
  expect(desk.subjects('team')).toEqual([]);

  desk.failing.clear();
  for (const minute of [10, 11]) await desk.run(healthy({ time: START + minute * MINUTE }));
  expect(labels(desk.subjects('team'))).toEqual(['[PAGE]', '[NOTICE]', '[CLOSED]']);
  expect(labels(desk.subjects('quiet'))).toEqual(['[PAGE]', '[CLOSED]']);
});

test('a channel that a deploy has removed is no longer tried', async () => {
  const desk = routed();
  desk.failing.add('team');
  await desk.run(overloaded());
  desk.deployment = deploymentWith();
  expect((await desk.run(overloaded())).failures).toEqual([]);
});

test('a publish that hangs does not keep the caller past its deadline', async () => {
  const desk = new Desk();
  const pager = pagerOn(desk.deployment, desk.table, () => new Promise(() => {}));
  const told = await pager.tell(desk.round(overloaded()), Date.now() + 200);
  expect(told).toEqual({ sent: [], failures: [expect.stringContaining('ran out of time')] });
});

test('when nothing is wrong with 1,000 groups, a run reads the table once and writes nothing', async () => {
  const desk = new Desk();
  const calls = (['get', 'query', 'put', 'replace'] as const).map((method) => jest.spyOn(desk.table, method));
  await desk.run(Array.from({ length: 1000 }, (_, index) => healthy({ group: `g${index}` })));
  expect(calls.map(({ mock }) => mock.calls.length)).toEqual([0, 1, 0, 0]);
});

test('runs that overlap in any order, some with older samples, send each message once and in order', async () => {
  await fc.assert(
    fc.asyncProperty(fc.scheduler(), async (scheduler) => {
      const desk = new Desk();
      const { table } = desk;
      const delayed =
        (call) =>
        async (...args) => {
          await scheduler.schedule(Promise.resolve());
          return call(...args);
        };
      for (const method of ['get', 'query', 'put', 'replace']) table[method] = delayed(table[method].bind(table));
      const sent = [];
      const pager = pagerOn(
        desk.deployment,
        table,
        delayed(async (_, { subject }) => sent.push(subject)),
      );
      const together = (rounds) =>
        scheduler.waitFor(Promise.all(rounds.map((round) => pager.tell(round, Date.now() + 60_000))));
      const [opening, acted] = [
        desk.round(overloaded()),
        desk.round(overloaded({ time: START + MINUTE }), { actions: [action()] }),
      ];
      const closed = desk.round(closing, { actions: [action()] });

      await together([opening, opening, opening]);
      await together([acted, opening, acted]);
      await together([closed, acted, closed, opening]);
      expect(labels(sent)).toEqual(['[PAGE]', '[NOTICE]', '[CLOSED]']);
    }),
    { seed: 1, numRuns: 60 },
  );
});

test.each([false, true])(
  'with grouping %s, whichever call to the table fails, nothing is thrown and the page arrives',
  async (grouping) => {
    const repeatedAt = [];
    for (let [failingCall, struck] = [1, true]; struck; failingCall++) {
      for (const tookEffect of [false, true]) {
        jest.restoreAllMocks();
        const desk = new Desk(deploymentWith({}, { channels: { default: { grouping } } }));
        let calls = 0;
        for (const method of ['get', 'query', 'put', 'replace']) {
          const call = desk.table[method].bind(desk.table);
          desk.table[method] = async (...args) => {
            if (++calls !== failingCall) return call(...args);
            if (tookEffect) await call(...args);
            throw new Error('DynamoDB did not answer');
          };
        }
        const { failures } = await desk.run(overloaded());
        struck = calls >= failingCall;
        expect(failures).toEqual(struck ? [expect.stringContaining('DynamoDB did not answer')] : []);
        calls = Number.POSITIVE_INFINITY;
        jest.spyOn(Date, 'now').mockReturnValue(Date.now() + MINUTE + 1000);
        await desk.run([], { clusters: [shard([overloaded({ time: START + MINUTE })])] });
        const [first, ...repeats] = labels(desk.subjects());
        expect(first).toBe('[PAGE]');
        repeatedAt.push(...repeats.map((label) => ({ label, tookEffect })));
      }
    }
    // One call records the publish. Only its loss can repeat a page.
    expect(repeatedAt).toEqual([{ label: '[PAGE]', tookEffect: false }]);
  },
);

test('the close of an incident whose rule is gone goes only where it was paged', async () => {
  const desk = new Desk(deploymentWith({ notify: ['team'] }, { channels: { team: {} } }));
  await desk.run(overloaded());
  desk.deployment = { ...desk.deployment, config: { ...desk.deployment.config, groups: [] } };
  const closed = { at: START + MINUTE, ending: 'closed' } as const;
  await desk.run(overloaded({ time: closed.at, incident: incident({ closed }) }));
  expect(desk.received.map(({ channel }) => channel)).toEqual(['team', 'team']);
});

test('one more stage mutes a group, which is paged once that stage lets it through', async () => {
  const desk = new Desk(deploymentWith({}, { channels: { default: { grouping: false } } }));
  const mute = ({ candidate, log }) => (candidate.subject.group === 'billing' ? { memory: log.memory } : {});
  const statuses = [overloaded(), overloaded({ group: 'other', incident: incident({ id: 'other' }) })];
  desk.stages = [...STAGES, mute];
  expect((await desk.run(statuses)).sent.map(({ group }) => group)).toEqual(['other']);
  desk.stages = STAGES;
  expect((await desk.run(statuses)).sent).toMatchObject([{ group: 'billing', kind: 'opened' }]);
});
