import { hasFinding, overviewOf } from '../../functions/reports/overview';
import { remarks, verdict } from '../../functions/reports/remarks';
import { action, deploymentWith, healthy, ledgersWith, MINUTE, overloaded, SKIP, START, shard } from './examples';

const { config } = deploymentWith();
const view = (shards, more = {}, now = START, scope = {}) =>
  overviewOf(config, { shards, ledgers: new Map(), pauses: [], ...more }, now, scope);
const texts = (overview) => remarks(overview).map(({ text }) => text);

test('groups come worst first: data at risk, incidents by age, the unknown, the recovering, the healthy, the inactive', () => {
  const groups = [
    overloaded({ group: 'at-risk', severity: 2, timeLagSeconds: 5 }),
    overloaded({ group: 'old-and-small', timeLagSeconds: 900, lag: 10n }),
    overloaded({ group: 'young-and-large', timeLagSeconds: 60 }),
    healthy({ group: 'unreadable', diagnosis: 'unknown', lag: null, timeLagSeconds: null }),
    healthy({ group: 'draining', diagnosis: 'catching-up', timeLagSeconds: 5000 }),
    healthy({ group: 'a' }),
    healthy({ group: 'b' }),
    healthy({ group: 'abandoned', diagnosis: 'inactive', timeLagSeconds: 900_000 }),
  ];
  const overview = view([shard(groups.toReversed())]);
  expect(overview.groups.map(({ status }) => status.group)).toEqual(groups.map(({ group }) => group));
  expect(verdict(overview)).toBe('3 open incidents in 8 groups, 1 with data at risk');
});

test('a pause and an override are shown, and are no finding', () => {
  const loans = [
    {
      kind: 'tasks',
      since: START - 5 * MINUTE,
      original: 6,
      ours: 12,
      borrowers: [{ cluster: 'main', group: 'billing' }],
    },
  ];
  const readings = {
    ledgers: ledgersWith({ loans }),
    pauses: [{ cluster: 'main', group: 'billing', until: START + MINUTE, reason: 'move', by: 'ops' }],
  };
  const shards = [shard([healthy(), healthy({ group: 'other' })])];
  const overview = view(shards, readings);

  expect(texts(overview)).toEqual([
    'Override on ecs/apps/billing for 5 min: 12 tasks in place of 6.',
    'Paused: main/billing, until 2026-03-02 03:01 UTC, by ops: move',
  ]);
  expect(overview.groups.map(({ paused }) => paused)).toEqual([true, false]);
  expect([verdict(overview), hasFinding(overview)]).toEqual(['No open incident in 2 groups', false]);
  expect(texts(view(shards, readings, START, { group: 'other' }))).toEqual([]);
});

test('a service held at zero is a finding', () => {
  const actions = [action({ plan: SKIP, finished: undefined, heldSince: START - 2 * MINUTE })];
  const overview = view([shard([healthy()])], { ledgers: ledgersWith({ actions }) });
  expect(texts(overview)).toEqual([
    expect.stringContaining('ecs/apps/billing has been held at zero for 2 min to skip'),
  ]);
  expect(hasFinding(overview)).toBe(true);
});

test.each([
  ['no sample yet', [], START, 'not every shard has reported'],
  ['a shard missing', [shard([healthy()], { shards: 2 })], START, 'not every shard has reported'],
  ['a stale sample', [shard([healthy()])], START + 4 * MINUTE, 'the last sample is 4 min old'],
  [
    'a gap',
    [
      shard([healthy()], {
        gaps: [{ what: 'partition', error: 'LEADER_NOT_AVAILABLE', count: 9, examples: ['orders/1'] }],
      }),
    ],
    START,
    '9 partitions could not be read: LEADER_NOT_AVAILABLE (orders/1 and 8 more)',
  ],
])('%s is a finding, and never an all-clear', (_, shards, now, text) => {
  const overview = view(shards, {}, now);
  expect(texts(overview)).toEqual([expect.stringContaining(text)]);
  expect(verdict(overview)).toMatch(/^No known incident.*not everything can be seen$/);
  expect(hasFinding(overview)).toBe(true);
});

test('a healthy group counts as unknown once its sample is stale, but not for one late sample', () => {
  const tone = (minutes: number) => view([shard([healthy()])], {}, START + minutes * MINUTE).groups[0].tone;
  expect([tone(2), tone(4)]).toEqual(['fine', 'unknown']);
});
