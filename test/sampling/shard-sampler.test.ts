import { shardOf } from '../../functions/model/matching';
import { requestClose } from '../../functions/store/controls';
import { MAX_TIMELINE_POINTS } from '../../functions/store/incident-record';
import { listIncidents, readIncident } from '../../functions/store/incidents';
import { readShards, readStatuses } from '../../functions/store/statuses';
import { readServices } from '../../functions/targets/read-drivers';
import { Estate, MINUTE, values } from './estate';

const GROUPS = ['billing', 'audit', '__proto__', 'constructor', 'search', 'mail'];
const EVERY_GROUP = [{ match: '*' }];
const PATTERN = { Cluster: 'main', Rule: '*' };

async function withIncident(rules: object[] = EVERY_GROUP, cluster = {}) {
  const estate = new Estate(GROUPS, rules, cluster);
  await estate.run(25);
  estate.capacity.set('billing', 1_000);
  await estate.run(12);
  const { incident } = await estate.status('billing');
  return { estate, incident };
}

/** Every status of every minute, through an incident and its end. */
async function story(estate: Estate, beforeEachRound = () => {}) {
  const seen = [];
  for (let minute = 0; minute < 45; minute++) {
    if (minute === 12) estate.capacity.set('billing', 1_000).set('__proto__', 0);
    if (minute === 26) estate.capacity.clear();
    beforeEachRound();
    await estate.run(1);
    seen.push(await estate.statuses());
  }
  expect(seen.flat().filter(({ incident }) => incident?.closed)).toHaveLength(2);
  return seen;
}

describe('the same results', () => {
  test('come from four shards as from one', async () => {
    const sharded = await story(new Estate(GROUPS, EVERY_GROUP, { shards: 4 }));
    expect(sharded).toEqual(await story(new Estate(GROUPS, EVERY_GROUP)));
  });

  test('come from a function that starts cold each time as from a warm one', async () => {
    const cold = new Estate(GROUPS, EVERY_GROUP);
    expect(await story(cold, () => cold.coldStart())).toEqual(await story(new Estate(GROUPS, EVERY_GROUP)));
  });
});

describe('the stored state', () => {
  test('is not read back by a warm function, unless another has written since', async () => {
    const estate = new Estate(GROUPS, EVERY_GROUP);
    await estate.run(20);
    const getMany = jest.spyOn(estate.table, 'getMany');
    const framesRead = async () => {
      getMany.mockClear();
      await estate.run(1);
      return getMany.mock.calls.flatMap(([keys]) => keys).filter(({ sk }) => sk.startsWith('frame/')).length;
    };
    // The one is the spare slot that the new frame goes into.
    expect(await framesRead()).toBe(1);
    estate.advance();
    await estate.round(0, estate.newSampler());
    expect(await framesRead()).toBeGreaterThan(10);
  });

  test('takes one of two samplers that run together, and only that one reports', async () => {
    const { estate } = await withIncident();
    estate.advance();
    estate.published.length = 0;
    const rounds = await Promise.all([estate.round(0, estate.newSampler()), estate.round(0, estate.newSampler())]);
    expect(rounds.filter(Boolean)).toHaveLength(1);
    expect(estate.published.flatMap(({ metrics }) => metrics).filter(({ name }) => name === 'Heartbeat')).toHaveLength(
      1,
    );
  });

  test.each(['history/', 'frame/', 'status/', 'incidents/'])(
    'that has lost its %s items is replaced, with the incident still open',
    async (prefix) => {
      const { estate, incident } = await withIncident();
      for (const item of await estate.table.query('shard/main/0-of-1', { prefix })) await estate.table.delete(item);
      estate.coldStart();
      expect(values(await estate.run(1), 'Severity', PATTERN)).toEqual([1]);
      estate.coldStart();
      await estate.run(1);
      expect((await estate.status('billing')).incident.id).toBe(incident.id);
    },
  );

  test('stops growing with time', async () => {
    const estate = new Estate(['billing'], EVERY_GROUP);
    await estate.run(400);
    const leadUp = () => estate.table.query('shard/main/0-of-1', { prefix: 'lead-up/' });
    expect((await leadUp()).length).toBeLessThan(45);
  });

  test('names to Kafka what it saw last, so that a group whose permissions were revoked does not just vanish', async () => {
    const estate = new Estate(['billing'], EVERY_GROUP);
    await estate.run(1);
    estate.coldStart();
    await estate.run(1);
    expect(estate.selections.at(-1)).toMatchObject({ seen: ['billing'], topics: ['billing'] });
  });

  test('does not claim to have seen a named group that Kafka has never had', async () => {
    const estate = new Estate(['billing'], [{ match: 'billing' }, { match: 'mistyped' }]);
    await estate.run(2);
    expect(estate.selections.at(-1)).toMatchObject({ named: ['billing', 'mistyped'], seen: ['billing'] });
  });
});

describe('an incident', () => {
  test('is on record from before it began to its close, by id and by group', async () => {
    const { estate, incident } = await withIncident();
    expect((await readIncident(estate.table, incident.id)).latest.time).toBe(estate.time);
    estate.capacity.clear();
    await estate.run(20);

    const record = await readIncident(estate.table, incident.id);
    const { closed } = record.latest.incident;
    expect(closed.ending).toBe('drained');
    expect(record.timeline[0]).toMatchObject({ lag: 0, severity: 0, input: 200 });
    expect(record.timeline[0].time).toBeLessThan(incident.beganAt - 10 * MINUTE);
    expect(record.timeline.at(-1)).toMatchObject({ time: closed.at, lag: 0, severity: 0 });
    expect(record.worst).toMatchObject({ lag: 120_000n, partitions: [{ lag: 60_000n }, { lag: 60_000n }] });
    for (const scope of [{}, { cluster: 'main' }, { cluster: 'main', group: 'billing' }]) {
      expect(await listIncidents(estate.table, { ...scope, limit: 5 })).toEqual([record]);
    }
    expect(await listIncidents(estate.table, { cluster: 'main', group: 'audit', limit: 5 })).toEqual([]);

    expect((await readStatuses(estate.table))[0].recentlyClosed).toEqual([record.latest]);
    await estate.run(60);
    expect((await readStatuses(estate.table))[0].recentlyClosed).toEqual([]);
  });

  test('that lasts for hours keeps an even timeline of bounded length, with its peak and its opening', async () => {
    const { estate, incident } = await withIncident();
    await estate.run(100);
    const peak = Number((await estate.status('billing')).lag);
    estate.capacity.set('billing', 6_100);
    await estate.run(200);
    const { timeline } = await readIncident(estate.table, incident.id);
    expect(timeline).toHaveLength(MAX_TIMELINE_POINTS);
    expect(Math.max(...timeline.map(({ lag }) => lag))).toBe(peak);
    expect(timeline.find(({ severity }) => severity > 0).time).toBe(incident.openedAt);
    expect(Math.max(...timeline.slice(1).map(({ time }, index) => time - timeline[index].time))).toBeLessThanOrEqual(
      6 * MINUTE,
    );
  });

  test('is not lost while the archive cannot be written, and later ones are listed first', async () => {
    const { estate, incident } = await withIncident();
    const put = jest.spyOn(estate.table, 'put').mockRejectedValue(new Error('throttled'));
    estate.capacity.clear();
    await estate.run(20);
    put.mockRestore();
    estate.capacity.set('audit', 0);
    await estate.run(12);
    expect((await listIncidents(estate.table, { limit: 5 })).map(({ latest }) => latest.group)).toEqual([
      'audit',
      'billing',
    ]);
    expect((await estate.table.query('incidents')).map(({ body }) => String(body))).toEqual([incident.id]);
  });

  test('is closed on request', async () => {
    const { estate, incident } = await withIncident();
    await requestClose(estate.table, { incident: incident.id, at: estate.time, reason: 'retired', by: 'ops' });
    await estate.run(1);
    expect((await readIncident(estate.table, incident.id)).latest.incident.closed.ending).toBe('closed');
  });
});

describe('a change of configuration', () => {
  test.each([
    [1, 3],
    [3, 1],
    [2, 4],
  ])('from %i shards to %i keeps the incident, gives no all-clear and strands nothing', async (from, to) => {
    const { estate, incident } = await withIncident(EVERY_GROUP, { shards: from });
    estate.configure(EVERY_GROUP, { shards: to });
    estate.published.length = 0;
    const billingLast = [...Array(to).keys()].sort((shard) => (shard === shardOf('billing', to) ? 1 : -1));
    for (const shard of billingLast) {
      await estate.run(1, [shard]);
      expect((await estate.statuses()).map(({ group }) => group)).toEqual(GROUPS.toSorted());
      expect((await estate.status('billing')).incident.id).toBe(incident.id);
    }
    await estate.run(15);
    const metrics = estate.published.flatMap((batch) => batch.metrics);
    expect(new Set(values(metrics, 'Severity', PATTERN))).toEqual(new Set([1]));
    const growths = values(metrics, 'LagGrowth', PATTERN);
    expect(new Set(growths.map((growth) => growth > 10_000))).toEqual(new Set([true]));
    expect(await estate.table.query('shard')).toHaveLength(to);
    expect(await estate.table.query(`shard/main/0-of-${from}`)).toEqual([]);
    const [record, ...others] = await listIncidents(estate.table, { limit: 5 });
    expect([record.opening.time, record.latest.time, others]).toEqual([incident.openedAt, estate.time, []]);
  });

  test("that removes a rule closes its incident and drops its group's status", async () => {
    const { estate, incident } = await withIncident([{ match: 'billing' }, { match: 'audit' }]);
    estate.configure([{ match: 'audit' }]);
    await estate.run(1);
    const [{ groups, recentlyClosed }] = await readStatuses(estate.table);
    expect(groups.map(({ group }) => group)).toEqual(['audit']);
    expect(recentlyClosed).toMatchObject([{ incident: { id: incident.id, closed: { ending: 'closed' } } }]);
  });

  test('that removes a cluster archives its incident and removes its state', async () => {
    const { estate, incident } = await withIncident();
    estate.configure(EVERY_GROUP, {}, 'other');
    await estate.run(1);
    expect((await readShards(estate.table)).map(({ cluster }) => cluster)).toEqual(['other']);
    expect(await estate.table.query('shard/main/0-of-1')).toEqual([]);
    expect((await readIncident(estate.table, incident.id)).latest.summary).toMatch(/^No rule watches this group/);
  });
});

describe('targets', () => {
  const names = Array.from({ length: 25 }, (_, n) => `group-${n + 10}`);
  const rules = names.map((match) => ({ match, target: { ecs: { cluster: 'apps', service: match } } }));
  const described = ({ input }) => ({
    services: input.services.map((serviceName) => ({
      serviceName,
      status: 'ACTIVE',
      desiredCount: 3,
      runningCount: 2,
    })),
  });

  test.each([
    ['fails', () => Promise.reject(new Error('throttled'))],
    ['hangs', () => new Promise(() => {})],
  ])('are read ten to a call, and a call that %s costs only its own', async (_, fault) => {
    const estate = new Estate(names, rules);
    estate.ecs.send = jest.fn(async (command) => described(command)).mockImplementationOnce(fault);
    const { groups } = await estate.round(0, estate.newSampler(), 300);
    expect(estate.ecs.send).toHaveBeenCalledTimes(3);
    const service = { desired: 3, running: 2, deploying: false };
    expect(groups.map((group) => group.service)).toEqual([...Array(10), ...Array(15).fill(service)]);
  });

  test("that are the user's function are never invoked", async () => {
    const arn = 'arn:aws:lambda:eu-west-1:123456789012:function:consumers';
    expect(readServices([{ type: 'function', arn, workload: 'billing' }], {})).toEqual([]);
  });
});

describe('a rule that ignores', () => {
  test('keeps its groups from later rules, from Kafka and from the metrics, and leaves earlier rules theirs', async () => {
    const ignoring = ['billing', 'never-seen', '*a*'].map((match) => ({ match, ignore: true, topics: ['unread'] }));
    const estate = new Estate(GROUPS, [{ match: 'search' }, ...ignoring, { match: '*', metrics: 'groups' }]);
    estate.capacity.set('billing', 0);
    const metrics = await estate.run(15);

    const watched = ['__proto__', 'constructor', 'search'];
    expect((await estate.statuses()).map(({ group }) => group)).toEqual(watched);
    const { named, wants, topics } = estate.selections.at(-1);
    expect([named, GROUPS.filter(wants), topics.toSorted()]).toEqual([['search'], watched, watched]);
    const series = metrics.flatMap(({ dimensions }) => dimensions.Group ?? dimensions.Rule ?? []);
    expect(new Set(series)).toEqual(new Set([...watched, '*']));
  });

  test('closes an open incident as a removed rule does', async () => {
    const closedUnder = async (rules: object[]) => {
      const { estate, incident } = await withIncident();
      estate.configure(rules);
      await estate.run(2);
      return readIncident(estate.table, incident.id);
    };
    const ignored = await closedUnder([{ match: 'billing', ignore: true }, ...EVERY_GROUP]);
    expect(ignored.latest.incident.closed.ending).toBe('closed');
    expect(ignored).toEqual(await closedUnder([{ match: 'search' }]));
  });
});
