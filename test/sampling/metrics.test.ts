import { shardOf } from '../../functions/model/matching';
import { writeLedgerItem } from '../../functions/store/ledgers';
import { Estate, MINUTE, values } from './estate';

const BILLING = { Cluster: 'main', Group: 'billing' };
const PATTERN = { Cluster: 'main', Rule: '*' };
const DEPLOYMENT = { Deployment: 'lagwarden' };
const CLUSTER = { ...DEPLOYMENT, Cluster: 'main' };
const SHARD = { ...CLUSTER, Shard: '0' };
const MANY = Array.from({ length: 14 }, (_, n) => `group-${n}`);

const groupsIn = (metrics) => [...new Set(metrics.flatMap(({ dimensions }) => dimensions.Group ?? []))].sort();

/** Calm for a window, and then reading 1,000 of every 6,000 records for another. */
async function fallBehind(estate: Estate, groups: string[]) {
  await estate.run(12);
  for (const [index, group] of groups.entries()) estate.capacity.set(group, 1_000 + 100 * index);
  return estate.run(12);
}

test('a named group has the four metrics, at standard resolution and the time of the sample', async () => {
  const estate = new Estate(['billing', 'unwatched'], [{ match: 'billing' }]);
  const metrics = await fallBehind(estate, ['billing']);
  expect(values(metrics, 'Lag', BILLING)).toEqual([2 * 12 * 5_000]);
  expect(values(metrics, 'TimeLag', BILLING)[0]).toBeCloseTo(600, -1);
  expect(values(metrics, 'LagGrowth', BILLING)[0]).toBeGreaterThan(10_000);
  expect(values(metrics, 'Severity', BILLING)).toEqual([1]);
  expect([values(metrics, 'Heartbeat', SHARD), values(metrics, 'Blind', CLUSTER), groupsIn(metrics)]).toEqual([
    [1],
    [0],
    ['billing'],
  ]);
  expect(estate.published.at(-1)).toMatchObject({ namespace: 'Lagwarden', time: estate.time, highResolution: false });
});

test('sampling more often than once a minute publishes at high resolution', async () => {
  const estate = new Estate(['billing'], [{ match: 'billing' }], { sampleEvery: '10s' });
  await estate.run(1);
  expect(estate.published[0].highResolution).toBe(true);
});

test('an unreadable group has no totals, keeps the severity of its incident, and is never given an all-clear', async () => {
  const estate = new Estate(['billing', 'calm'], [{ match: 'billing' }, { match: 'calm' }]);
  await fallBehind(estate, ['billing']);
  estate.unreadable.add('billing').add('calm');
  const metrics = await estate.run(15);
  expect(metrics.filter(({ dimensions }) => dimensions.Group)).toEqual([
    { name: 'Severity', dimensions: BILLING, value: 1 },
  ]);
  expect([values(metrics, 'Unreadable', SHARD), values(metrics, 'Blind', CLUSTER)]).toEqual([[2], [1]]);
});

test('with no way into Kafka the heartbeat goes on, the blindness says why, and no lag is published', async () => {
  const estate = new Estate(['billing'], [{ match: 'billing' }, { match: '*' }]);
  estate.kafkaFailure = new Error('The secret kafka could not be read');
  const metrics = await estate.run(10);
  expect([values(metrics, 'Heartbeat', SHARD), values(metrics, 'Blind', CLUSTER)]).toEqual([[1], [1]]);
  const ever = estate.published.flatMap((batch) => batch.metrics);
  expect(ever.filter(({ dimensions }) => !dimensions.Deployment)).toEqual([]);
  expect((await estate.round()).gaps).toMatchObject([{ error: 'The secret kafka could not be read' }]);
});

describe('a pattern rule', () => {
  test('costs four series while all is well', async () => {
    const metrics = await new Estate(MANY, [{ match: '*' }]).run(12);
    expect(metrics.filter(({ dimensions }) => !dimensions.Deployment)).toEqual(
      ['Lag', 'LagGrowth', 'TimeLag', 'Severity'].map((name) => ({ name, dimensions: PATTERN, value: 0 })),
    );
  });

  test.each([1, 3])('publishes its worst values and its ten worst incidents, over %i shards', async (shards) => {
    const metrics = await fallBehind(new Estate(MANY, [{ match: '*' }], { shards }), MANY);
    expect(Math.max(...values(metrics, 'Lag', PATTERN))).toBe(2 * 12 * 5_000);
    expect(groupsIn(metrics)).toEqual(expect.arrayContaining(MANY.slice(0, 9)));
    expect(groupsIn(metrics).length).toBeLessThanOrEqual(10 + shards - 1);
  });

  test('gives the all-clear only when no shard has an open incident, even a silent shard', async () => {
    const estate = new Estate(MANY, [{ match: '*' }], { shards: 2 });
    const sick = MANY.find((group) => shardOf(group, 2) === 1);
    await fallBehind(estate, [sick]);
    const alone = await estate.run(20, [0]);
    expect([values(alone, 'Severity', PATTERN), values(alone, 'LagGrowth', PATTERN)]).toEqual([[], []]);
    estate.capacity.clear();
    const recovered = await estate.run(25);
    expect([values(recovered, 'Severity', PATTERN), values(recovered, 'LagGrowth', PATTERN)]).toEqual([
      [0, 0],
      [0, 0],
    ]);
  });

  test('gives none while a shard has never reported, nor for growth that can no longer be seen', async () => {
    const fresh = new Estate(MANY, [{ match: '*' }], { shards: 2 });
    expect(values(await fresh.run(12, [0]), 'Severity', PATTERN)).toEqual([]);

    const estate = new Estate(MANY, [{ match: '*' }]);
    await fallBehind(estate, ['group-0']);
    estate.unreadable.add('group-0');
    const metrics = await estate.run(1);
    expect([values(metrics, 'Severity', PATTERN), values(metrics, 'LagGrowth', PATTERN)]).toEqual([[1], []]);
  });

  test('that has no group left ends its alarms', async () => {
    const metrics = await new Estate([], [{ match: '*' }]).run(1);
    expect(['Severity', 'LagGrowth', 'Lag'].map((name) => values(metrics, name, PATTERN))).toEqual([[0], [0], []]);
  });
});

test('groups and partitions get series of their own on request', async () => {
  const rules = [{ match: 'b*', metrics: 'partitions' }, { match: 'g*', metrics: 'groups' }, { match: '*' }];
  const metrics = await fallBehind(new Estate(['billing', 'größe', 'other'], rules), ['billing']);
  expect(groupsIn(metrics)).toEqual(['billing', 'gr%C3%B6%C3%9Fe']);
  expect(metrics.filter(({ dimensions }) => dimensions.Partition)).toEqual(
    ['0', '1'].map((Partition) => ({
      name: 'Lag',
      dimensions: { ...BILLING, Topic: 'billing', Partition },
      value: 60_000,
    })),
  );
});

describe('holds', () => {
  async function hold(estate: Estate, group: string, heldSince: number) {
    const target = { type: 'ecs', cluster: 'apps', service: group, autoScaling: false };
    const action = { id: group, cluster: 'main', group, plan: { type: 'skip' }, startedAt: heldSince, heldSince };
    await writeLedgerItem(
      estate.table,
      { ledger: { target, actions: [action], loans: [] }, unrecorded: [] },
      undefined,
    );
  }
  const holdsIn = (metrics) => ['HoldAge', 'HoldsOverdue'].flatMap((name) => values(metrics, name, DEPLOYMENT));

  test("are aged while Kafka is unreachable, each against its rule's limit, also when no rule is left", async () => {
    const estate = new Estate(['billing'], [{ match: 'billing', timeouts: { hold: '20m' } }]);
    expect(holdsIn(await estate.run(1))).toEqual([0, 0]);
    await hold(estate, 'billing', estate.time + 1);
    await hold(estate, 'forgotten', estate.time);
    expect(values(await estate.run(1), 'Actions', CLUSTER)).toEqual([1]);
    estate.kafkaFailure = new Error('unreachable');
    expect(holdsIn(await estate.run(9))).toEqual([600, 1]);
    expect(holdsIn(await estate.run(11))).toEqual([1260, 2]);
  });

  test('are published, with no heartbeat, when the round cannot be stored', async () => {
    const estate = new Estate(['billing'], [{ match: 'billing' }]);
    await hold(estate, 'billing', estate.time - MINUTE);
    jest.spyOn(estate.table, 'replace').mockRejectedValue(new Error('throttled'));
    await expect(estate.round()).rejects.toThrow('throttled');
    expect(estate.published.flatMap(({ metrics }) => metrics).map(({ name, value }) => [name, value])).toEqual([
      ['HoldAge', 60],
      ['HoldsOverdue', 0],
    ]);
  });
});
