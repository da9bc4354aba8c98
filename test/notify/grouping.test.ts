// One page for one outage, also while runs crash and overlap and topics fail.

import Ajv from 'ajv';
import fc from 'fast-check';
import schema from '../../docs/page.schema.json';
import { action, deploymentWith, healthy, incident, MINUTE, overloaded, START } from '../reports/examples';
import { Desk } from './desk';
import { pagerOn } from './pager-on';

const channels = {
  default: {},
  duty: { format: 'pagerduty' },
  feed: { format: 'json' },
  grouped: { format: 'json', grouping: true },
};
const newDesk = () =>
  new Desk(deploymentWith({}, { channels, groups: [{ match: '*', notify: Object.keys(channels) }] }));
const at = (minute: number) => START + minute * MINUTE;
const range = (from: number, to: number) => Array.from({ length: to - from }, (_, index) => from + index);
const identity = (n: number, minute: number) => ({ group: `g${n}`, rule: 'main/*', time: at(minute) });
const stalled = (n: number, minute: number, more = {}) =>
  overloaded({ ...identity(n, minute), diagnosis: 'stalled', incident: incident({ id: `i${n}` }), ...more });
const over = (n: number, minute: number) =>
  healthy({
    ...identity(n, minute),
    incident: incident({ id: `i${n}`, closed: { at: at(minute), ending: 'drained' } }),
  });
const atRisk = { severity: 2, diagnosis: 'retention-risk', cause: 'stalled', secondsToLoss: 600 };

const labels = (desk: Desk, channel = 'default') => desk.subjects(channel).map((subject) => subject.split(' ')[0]);
const bodies = (desk: Desk, channel: string) =>
  desk.received.filter((message) => message.channel === channel).map(({ body }) => JSON.parse(body));

/** As PagerDuty keeps them: a trigger on an open key wakes nobody. */
function alertsOf(desk: Desk) {
  const [open, woke] = [new Set<string>(), []];
  for (const { NewStateValue, AlarmName } of bodies(desk, 'duty')) {
    if (NewStateValue === 'OK') open.delete(AlarmName);
    else if (!open.has(AlarmName)) woke.push(open.add(AlarmName) && AlarmName);
  }
  return { woke: woke.length, open: open.size };
}

afterEach(() => jest.restoreAllMocks());

test('forty groups get one page that lists them and says what they share, and one close', async () => {
  const desk = newDesk();
  await desk.run(range(0, 40).map((n) => stalled(n, 0)));
  const { body } = desk.received.find(({ channel }) => channel === 'default');
  for (const words of ['40 groups', 'g0, g1', 'g39', 'the topic orders', 'the same minute', 'lagwarden silence'])
    expect(body).toContain(words);
  await desk.run(range(0, 40).map((n) => over(n, 9)));
  expect([labels(desk), alertsOf(desk)]).toEqual([['[PAGE]', '[CLOSED]'], { woke: 1, open: 0 }]);
  expect(labels(desk, 'feed')).toHaveLength(80);
  const validate = new Ajv({ allowUnionTypes: true, validateFormats: false }).compile(schema);
  expect(bodies(desk, 'grouped').map((page) => validate(page) || validate.errors)).toEqual([true, true]);
});

test('the first group is not kept waiting, later ones wake nobody, and a turn for the worse does', async () => {
  const desk = newDesk();
  await desk.run(stalled(0, 0));
  expect(desk.subjects()).toEqual([expect.stringMatching(/^\[PAGE\] main\/g0: /)]);
  await desk.run(range(0, 5).map((n) => stalled(n, 1)));
  expect([labels(desk), alertsOf(desk)]).toEqual([['[PAGE]', '[NOTICE]'], { woke: 1, open: 1 }]);
  await desk.run(range(0, 5).map((n) => stalled(n, 2, n > 2 && atRisk)));
  expect([labels(desk).at(-1), alertsOf(desk)]).toEqual(['[UPDATE]', { woke: 2, open: 2 }]);
  await desk.run(range(0, 5).map((n) => (n === 4 ? stalled(n, 3, atRisk) : over(n, 3))));
  expect(alertsOf(desk).open).toBe(2);
  await desk.run(over(4, 4));
  expect([labels(desk).filter((label) => label === '[CLOSED]').length, alertsOf(desk)]).toEqual([
    1,
    { woke: 2, open: 0 },
  ]);
});

test('an incident that has nothing to do with an earlier one wakes someone', async () => {
  const desk = newDesk();
  await desk.run(range(0, 5).map((n) => stalled(n, 0)));
  const other = {
    diagnosis: 'overloaded',
    partitions: [],
    incident: incident({ id: 'late', beganAt: at(12), openedAt: at(20) }),
  };
  await desk.run([...range(0, 5).map((n) => stalled(n, 20)), stalled(9, 20, other)]);
  expect([desk.subjects().at(-1), alertsOf(desk).woke]).toEqual(['[PAGE] main/g9: overloaded', 2]);
});

test.each([
  ['is still open', (minute: number) => stalled(0, minute)],
  ['closes at that very moment', (minute: number) => over(0, minute)],
])('a stall that shares only its diagnosis with one that %s wakes someone', async (_, first) => {
  const desk = newDesk();
  await desk.run(stalled(0, 0));
  const later = { partitions: [], incident: incident({ id: 'later', beganAt: at(-6), openedAt: at(4) }) };
  await desk.run([stalled(1, 4, later), first(4)]);
  expect(alertsOf(desk).woke).toBe(2);
});

test('a group does not join an outage that ends in the same run', async () => {
  const desk = newDesk();
  await desk.run(stalled(0, 0));
  await desk.run([stalled(1, 1), over(0, 1)]);
  expect(alertsOf(desk)).toEqual({ woke: 2, open: 1 });
});

test("the close of an outage keeps each group's way back from a dead-letter topic", async () => {
  const desk = newDesk();
  await desk.run([stalled(0, 0), stalled(1, 0)]);
  const plan = { type: 'deadLetter', topic: 'orders', partition: 7, into: 'orders.dlq' } as const;
  const ranges = [{ topic: 'orders', partition: 7, from: 5n, to: 6n }];
  const actions = [0, 1].map((n) => action({ id: `a${n}`, group: `g${n}`, incident: `i${n}`, plan, ranges }));
  await desk.run([over(0, 3), over(1, 3)], { actions });
  expect(JSON.stringify(bodies(desk, 'grouped').at(-1).next)).toMatch(/"redrive".*"g0".*"redrive".*"g1"/);
});

test('a lone page outlasts a topic that fails again and again', async () => {
  const desk = newDesk();
  desk.failing.add('default');
  for (const minute of range(0, 4)) await desk.run(stalled(0, minute));
  desk.failing.clear();
  await desk.run(stalled(0, 4));
  expect(labels(desk)).toEqual(['[PAGE]']);
});

const MINUTES = 6;
const minute = fc.nat(MINUTES - 1);
const schedules = fc.record({
  groups: fc.array(
    fc.record({ opens: minute, silenced: fc.option(fc.tuple(minute, minute)), worsens: fc.option(minute) }),
    { minLength: 1, maxLength: 5 },
  ),
  /** In each minute, for each run that overlaps, the call at which it dies. */
  runs: fc.array(fc.array(fc.option(fc.nat(60), { freq: 3 }), { minLength: 1, maxLength: 3 }), {
    minLength: 2 * MINUTES,
    maxLength: 2 * MINUTES,
  }),
  failing: fc.uniqueArray(fc.nat(2 * MINUTES - 1), { maxLength: 5 }),
});

test('whatever crashes, overlaps or fails, every incident is told of when no silence holds it, and every alert is closed', async () => {
  let died = 0;
  const property = fc.asyncProperty(schedules, fc.scheduler(), async ({ groups, runs, failing }, scheduler) => {
    const desk = newDesk();
    const clock = jest.spyOn(Date, 'now');
    const isSilenced = ({ silenced }, now: number) => silenced !== null && now >= silenced[0] && now <= silenced[1];

    /** A run that dies makes no further call, and the one at which it dies may have taken effect. */
    const run = (round, diesAt: number | null) => {
      let calls = 0;
      const mortal =
        (call) =>
        async (...args) => {
          await scheduler.schedule(Promise.resolve());
          const index = calls++;
          if (diesAt === null || index < diesAt) return call(...args);
          if (index === diesAt && ++died && diesAt % 2) await call(...args);
          throw new Error('The run has died.');
        };
      const table = Object.fromEntries(
        ['get', 'query', 'put', 'replace'].map((name) => [name, mortal(desk.table[name].bind(desk.table))]),
      );
      const publish = async (topic: string, message) => {
        const channel = topic.split(':').at(-1);
        if (desk.failing.has(channel)) throw new Error('Throttled');
        desk.received.push({ ...message, channel });
      };
      return pagerOn(desk.deployment, table, mortal(publish)).tell(round, Date.now() + MINUTE);
    };
    const play = async (now: number, statuses, deaths: (number | null)[], silences = []) => {
      clock.mockReturnValue(at(now));
      const round = desk.round(statuses, { silences, now: at(now) });
      await scheduler.waitFor(Promise.all(deaths.map((diesAt) => run(round, diesAt))));
    };
    const openAt = (now: number) =>
      groups.flatMap(({ opens, worsens }, n) =>
        now >= opens ? stalled(n, now, worsens !== null && now >= worsens && atRisk) : [],
      );
    const told = (channel: string) =>
      new Set(
        bodies(desk, channel)
          .filter(({ kind }) => kind !== 'closed')
          .flatMap((page) => page.outage?.groups.map(({ group }) => group) ?? page.group),
      );
    const failIn = (index: number) => {
      desk.failing.clear();
      if (failing.includes(index)) for (const channel of ['duty', 'grouped']) desk.failing.add(channel);
    };

    for (const now of range(0, MINUTES)) {
      failIn(now);
      const silences = groups.flatMap((group, n) =>
        isSilenced(group, now) ? { group: `g${n}`, until: at(now + 1), dataAtRisk: true } : [],
      );
      await play(now, openAt(now), runs[now], silences);
      const neverFree = groups.flatMap((group, n) =>
        range(group.opens, now + 1).every((each) => isSilenced(group, each)) ? `g${n}` : [],
      );
      expect(neverFree.filter((group) => told('feed').has(group) || told('grouped').has(group))).toEqual([]);
    }
    // A dead run's claim on an outbox lasts a minute.
    failIn(-1);
    for (const now of [MINUTES + 1, MINUTES + 2]) await play(now, openAt(now), [null]);
    for (const channel of ['feed', 'grouped']) expect(told(channel)).toEqual(new Set(groups.map((_, n) => `g${n}`)));
    expect(alertsOf(desk).open).toBeGreaterThan(0);

    for (const step of range(0, MINUTES + 3)) {
      const now = MINUTES + 3 + 2 * step;
      failIn(step < MINUTES ? MINUTES + step : -1);
      const statuses = groups.map(({ opens }, n) => (step >= opens ? over(n, now) : openAt(now)[n]));
      await play(now, statuses, runs[MINUTES + step] ?? [null]);
    }
    expect(alertsOf(desk).open).toBe(0);
    for (const channel of ['feed', 'grouped']) {
      const last = new Map(bodies(desk, channel).map(({ thread, kind }) => [thread, kind]));
      expect(new Set(last.values())).toEqual(new Set(['closed']));
    }
  });
  await fc.assert(property, { seed: 13, numRuns: Number(process.env.SCHEDULES ?? 60) });
  expect(died).toBeGreaterThan(100);
});
