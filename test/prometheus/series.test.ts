import fc from 'fast-check';
import { parseConfig } from '../../functions/config/parse';
import { assess } from '../../functions/diagnosis/assess';
import { emptyHistory } from '../../functions/diagnosis/history';
import { exposition } from '../../functions/metrics/prometheus/exposition';
import { endedSince, inventoryOf } from '../../functions/metrics/prometheus/inventory';
import { seriesOf } from '../../functions/metrics/prometheus/series';
import { writeRequests } from '../../functions/metrics/prometheus/write-request';
import { decode, nameOf } from './receiver';

const TIME = Date.UTC(2026, 2, 2, 9);
const config = parseConfig({
  clusters: { main: { bootstrap: 'kafka:9092' } },
  groups: [{ match: 'test-*', ignore: true }, { match: 'absent' }, { match: '*' }],
});
const log = (start: number, end: number) => ({ start: BigInt(start), end: BigInt(end), stable: BigInt(end) });
const group = (offsets: (number | undefined)[], more = {}) => ({
  type: 'classic',
  state: 'Empty',
  members: [],
  committed: new Map([['orders', offsets.map((offset) => (offset === undefined ? offset : BigInt(offset)))]]),
  ...more,
});

function setsOf(groups: object, partitions: object[], choice = {}) {
  const topics = new Map([['orders', { partitions }]]);
  const snapshot = {
    time: TIME,
    cluster: 'main',
    topics,
    groups: new Map(Object.entries(groups)),
    brokerErrors: [],
    probes: [],
  };
  const { status } = assess(emptyHistory(), snapshot, { config });
  return seriesOf(
    { config, snapshot, status, shard: 0, topics: ['orders'] },
    { series: 'partitions', labels: {}, ...choice },
  );
}
const sent = (sets, kind = 'values') => [...writeRequests(sets, TIME, kind)].flatMap(decode);
function values(sets, part = '') {
  const named = sent(sets).map(({ labels, value }) => [nameOf(labels), value] as const);
  return Object.fromEntries(named.filter(([name]) => name.includes(part)));
}

test("has kafka_exporter's names and labels, and nothing for a partition with no commit", () => {
  expect(
    values(setsOf({ billing: group([70, undefined, 2]) }, [log(0, 100), log(0, 9), log(5, 20)]), 'kafka_'),
  ).toEqual({
    'kafka_consumergroup_members{consumergroup="billing"}': 0,
    'kafka_consumergroup_lag{consumergroup="billing",partition="0",topic="orders"}': 30,
    'kafka_consumergroup_lag{consumergroup="billing",partition="2",topic="orders"}': 15,
    'kafka_consumergroup_lag_sum{consumergroup="billing",topic="orders"}': 45,
    'kafka_consumergroup_current_offset{consumergroup="billing",partition="0",topic="orders"}': 70,
    'kafka_consumergroup_current_offset{consumergroup="billing",partition="2",topic="orders"}': 2,
    'kafka_consumergroup_current_offset_sum{consumergroup="billing",topic="orders"}': 72,
    'kafka_topic_partitions{topic="orders"}': 3,
    'kafka_topic_partition_current_offset{partition="0",topic="orders"}': 100,
    'kafka_topic_partition_current_offset{partition="1",topic="orders"}': 9,
    'kafka_topic_partition_current_offset{partition="2",topic="orders"}': 20,
    'kafka_topic_partition_oldest_offset{partition="0",topic="orders"}': 0,
    'kafka_topic_partition_oldest_offset{partition="1",topic="orders"}': 0,
    'kafka_topic_partition_oldest_offset{partition="2",topic="orders"}': 5,
  });
});

test('an unreadable partition takes its lag, the sum and the all-clear with it, and leaves the rest', () => {
  const found = values(
    setsOf({ billing: group([70, 3]) }, [log(0, 100), { error: 'LEADER_NOT_AVAILABLE' }]),
    'billing',
  );
  expect(found).toEqual({
    'lagwarden_diagnosis{consumergroup="billing",diagnosis="unknown"}': 1,
    'kafka_consumergroup_members{consumergroup="billing"}': 0,
    'kafka_consumergroup_lag{consumergroup="billing",partition="0",topic="orders"}': 30,
    'kafka_consumergroup_current_offset{consumergroup="billing",partition="0",topic="orders"}': 70,
    'kafka_consumergroup_current_offset{consumergroup="billing",partition="1",topic="orders"}': 3,
    'kafka_consumergroup_current_offset_sum{consumergroup="billing",topic="orders"}': 73,
  });
});

test('an unreadable or absent group is only unknown, and an ignored one has no series', () => {
  const groups = { billing: group([70], { error: 'NOT_COORDINATOR' }), 'test-1': group([1]) };
  expect(values(setsOf(groups, [{ error: 'TOPIC_AUTHORIZATION_FAILED' }]))).toEqual({
    'lagwarden_diagnosis{consumergroup="billing",diagnosis="unknown"}': 1,
    'lagwarden_diagnosis{consumergroup="absent",diagnosis="unknown"}': 1,
    'lagwarden_last_sample_timestamp_seconds{shard="0"}': TIME / 1000,
    'lagwarden_unreadable{shard="0"}': 2,
    'lagwarden_shards{shard="0"}': 1,
  });
});

test('totals are the same series, less those of partitions', () => {
  const [all, totals] = ['partitions', 'totals'].map((series) =>
    values(setsOf({ a: group([1]) }, [log(0, 5)], { series })),
  );
  expect(Object.entries(totals)).toEqual(Object.entries(all).filter(([name]) => !name.includes('partition=')));
  expect(Object.keys(all).length - Object.keys(totals).length).toBe(4);
});

test('labels are sorted and never empty, and any name arrives as it is', () => {
  const labels = { Zone: 'a', part: 'b', partitioner: 'c', zz: 'd' };
  const names = ['', 'a"b\\c\nd', 'заказы 🧾', 'x'.repeat(32_767)];
  const samples = sent(setsOf(Object.fromEntries(names.map((name) => [name, group([1])])), [log(0, 5)], { labels }));
  for (const sample of samples) {
    const keys = sample.labels.map(([name]) => name);
    expect([keys, sample.time]).toEqual([[...new Set(keys)].sort(), TIME]);
    expect(sample.labels.filter(([, value]) => value === '')).toEqual([]);
  }
  const lags = samples
    .map((each) => Object.fromEntries(each.labels))
    .filter((each) => each.__name__ === 'kafka_consumergroup_lag');
  expect(lags.map(({ consumergroup = '' }) => consumergroup)).toEqual(names);
  expect(lags[0]).toMatchObject(labels);
});

test('many series are split over requests, and none is lost', () => {
  const lags = [...Array(12_000).keys()];
  const bodies = [
    ...writeRequests([{ labels: [['topic', 'orders']], gauges: { kafka_consumergroup_lag: lags } }], TIME, 'values'),
  ];
  expect(bodies.length).toBeGreaterThan(1);
  expect(bodies.flatMap(decode).map(({ value }) => value)).toEqual(lags);
});

test('exactly the series that are gone get a stale marker', () => {
  const offsets = fc.array(fc.option(fc.nat(9), { nil: undefined }), { maxLength: 3 });
  const round = fc.record({
    groups: fc.dictionary(
      fc.constantFrom('a', 'b c=d'),
      offsets.map((each) => group(each)),
    ),
    logs: fc.array(fc.constantFrom(log(0, 9), { error: 'LEADER_NOT_AVAILABLE' }), { minLength: 1, maxLength: 3 }),
    choice: fc.constantFrom({}, { series: 'totals' }, { labels: { env: 'prod' } }),
  });
  const property = fc.property(round, round, (...rounds) => {
    const [before, now] = rounds.map(({ groups, logs, choice }) => setsOf(groups, logs, choice));
    const markers = sent(endedSince(inventoryOf(before), inventoryOf(now)), 'stale markers');
    const kept = values(now);
    const gone = Object.keys(values(before)).filter((name) => !(name in kept));
    expect(markers.map(({ labels, value }) => [nameOf(labels), value])).toEqual(gone.map((name) => [name, 'stale']));
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});

test('the text format escapes what would end a label', () => {
  expect(exposition(setsOf({ 'a"b\\c\nd é': group([1]) }, [log(0, 5)]))).toContain(
    '# TYPE kafka_consumergroup_lag gauge\nkafka_consumergroup_lag{consumergroup="a\\"b\\\\c\\nd é",topic="orders",partition="0"} 4\n',
  );
});
