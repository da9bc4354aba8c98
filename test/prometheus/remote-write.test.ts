// The sampler's rounds, in time that the test moves, against a receiver that keeps Prometheus's rule of order.

import { estimate } from '../../cli/commands/check/patterns';
import { estimateSeries } from '../../cli/commands/check/series';
import { parseConfig } from '../../functions/config/parse';
import { shardOf } from '../../functions/model/matching';
import { hasFinding, overviewOf, readReadings } from '../../functions/reports/overview';
import { remarks } from '../../functions/reports/remarks';
import { blueprint } from '../../infra/blueprint/blueprint';
import { Estate } from '../sampling/estate';
import { decode, Head, nameOf } from './receiver';

const GROUPS = [...'abcdefgh'];

class Sending extends Estate {
  readonly head = new Head();
  /** The series of each round, in turn. */
  readonly rounds: string[][] = [];
  readonly complaints: string[] = [];
  readonly gone = new Set<string>();
  /** What every group also reads. */
  sharedTopic?: string;
  outage?: () => Promise<object>;

  constructor(groups = GROUPS, cluster = {}) {
    super(groups, [{ match: '*' }]);
    this.deploy(cluster);
  }

  deploy(cluster = {}, prometheus = {}, names = ['main']) {
    this.config = parseConfig({
      clusters: Object.fromEntries(names.map((name) => [name, { bootstrap: 'kafka:9092', ...cluster }])),
      groups: names.map((name) => ({ cluster: name, match: '*' })),
      prometheus: { url: 'https://prometheus.invalid/api/v1/write', ...prometheus },
    });
  }

  openReceiver = () => {
    const names = [];
    this.rounds.push(names);
    return async (bodies) => {
      if (this.outage) return this.outage();
      const requests = [...bodies].map(decode);
      names.push(...requests.flat().map(({ labels }) => nameOf(labels)));
      const [error] = requests.flatMap((samples) => this.head.append(samples) ?? []);
      if (error) this.complaints.push(error);
      return error && { error, rejected: true };
    };
  };

  /** Every shard of every cluster at once, each with a cold start and its own reading of the clock. */
  async minute() {
    this.advance();
    this.rounds.length = 0;
    const shards = Object.values(this.config.clusters).flatMap((cluster) =>
      [...Array(cluster.shards).keys()].map((shard) => ({ cluster, shard })),
    );
    await Promise.all(
      shards.map((each) => this.newSampler().round({ config: this.config, ...each, deadline: this.time + 60_000 })),
    );
    expect(this.complaints).toEqual([]);
  }

  snapshot(cluster, selection) {
    const snapshot = super.snapshot(cluster, selection);
    for (const id of this.gone) for (const map of [snapshot.groups, snapshot.topics]) map.delete(id);
    for (const [id, { committed }] of this.sharedTopic ? snapshot.groups : []) {
      committed.set(this.sharedTopic, committed.get(id));
      snapshot.topics.set(this.sharedTopic, snapshot.topics.get(id));
    }
    return { ...snapshot, time: this.time - ((this.selections.length * 7919) % 1000) };
  }

  /** Nothing lingers, and no series came from two rounds. */
  expectOnlyTheLastMinute() {
    const sent = this.rounds.flat();
    expect(new Set(sent).size).toBe(sent.length);
    expect(Object.keys(this.head.live()).filter((name) => !sent.includes(name))).toEqual([]);
  }

  async overview() {
    return overviewOf(this.config, await readReadings(this.table, this.time), this.time);
  }
}

test("sends Lagwarden's own figures, and ends a diagnosis that has changed", async () => {
  const estate = new Sending(['billing']);
  await estate.run(5);
  const labels = 'instance="main",job="lagwarden"';
  expect(estate.head.live('lagwarden_diagnosis')).toEqual({
    [`lagwarden_diagnosis{consumergroup="billing",diagnosis="healthy",${labels}}`]: 1,
  });
  estate.capacity.set('billing', 0);
  await estate.run(15);
  const { diagnosis, growth, timeLagSeconds, severity } = await estate.status('billing');
  expect([diagnosis, severity]).toEqual(['stalled', 1]);
  expect(estate.head.live('lagwarden_', 'billing')).toEqual({
    [`lagwarden_diagnosis{consumergroup="billing",diagnosis="stalled",${labels}}`]: 1,
    [`lagwarden_time_lag_seconds{consumergroup="billing",${labels}}`]: timeLagSeconds,
    [`lagwarden_lag_growth{consumergroup="billing",${labels}}`]: growth,
    [`lagwarden_severity{consumergroup="billing",${labels}}`]: 1,
  });
});

test.each(['partitions', 'totals'])('check counts the series that are sent for %s', async (series) => {
  const estate = new Sending();
  estate.deploy({ shards: 3 }, { series });
  await estate.run(3);
  const { config } = estate;
  const counted = estimateSeries(config, estimate(config, blueprint(config), 2, GROUPS.length));
  expect(Object.keys(estate.head.live())).toHaveLength(counted.series);
});

test('a group that goes, or cannot be read, is marked stale after a cold start', async () => {
  const estate = new Sending();
  await estate.minute();
  estate.gone.add('a');
  estate.unreadable.add('b');
  await estate.minute();
  for (const left of ['="a"', 'consumergroup="b"'])
    expect(Object.keys(estate.head.live(left))).toEqual([expect.stringContaining('diagnosis="unknown"')]);
  estate.expectOnlyTheLastMinute();
});

test('writes to the table only when the series change', async () => {
  const estate = new Sending(GROUPS, { shards: 2 });
  await estate.run(3);
  const spies = ['put', 'replace', 'delete'].map((method) => jest.spyOn(estate.table, method));
  const written = () =>
    spies.flatMap(({ mock }) => mock.calls.map(([{ sk }]) => sk)).filter((sk) => sk.startsWith('prometheus'));
  await estate.run(3);
  expect(written()).toEqual([]);
  estate.unreadable.add('a');
  await estate.run(1);
  expect(written()).toEqual(['prometheus-series']);
});

test('a topic that all shards read has one writer, and passes to another when that one stops reading it', async () => {
  const estate = new Sending(GROUPS, { shards: 3 });
  estate.sharedTopic = '__proto__';
  const writer = () => {
    const round = estate.rounds.find((names) => names.some((name) => /^kafka_topic_partitions.*__proto__/.test(name)));
    return Number(/shard="(\d)"/.exec(round.join())[1]);
  };
  for (let shards = 3; shards > 0; shards--) {
    await estate.minute();
    estate.expectOnlyTheLastMinute();
    expect(Object.keys(estate.head.live('kafka_topic_', '__proto__'))).toHaveLength(5);
    const leaving = writer();
    for (const group of GROUPS) if (shardOf(group, 3) === leaving) estate.gone.add(group);
    await estate.minute();
  }
  expect(estate.head.live('kafka_')).toEqual({});
});

test.each([
  [1, 4],
  [4, 2],
  [3, 1],
])('from %d shards to %d, what goes on is never marked stale, and what ends is', async (from, to) => {
  const estate = new Sending(GROUPS, { shards: from });
  estate.sharedTopic = 'orders';
  for (let minute = 0; minute < 3; minute++) await estate.minute();
  estate.deploy({ shards: to });
  estate.unreadable.add('a');
  await estate.minute();
  estate.expectOnlyTheLastMinute();
  estate.sharedTopic = undefined;
  for (let minute = 0; minute < 3; minute++) {
    await estate.minute();
    expect(Object.keys(estate.head.live('kafka_consumergroup_lag{'))).toHaveLength(2 * (GROUPS.length - 1));
    expect(Object.keys(estate.head.live('lagwarden_shards'))).toHaveLength(to);
    expect(estate.head.live('topic="orders"')).toEqual({});
    estate.expectOnlyTheLastMinute();
  }
  expect(await estate.table.query(`shard/main/0-of-${from}`)).toEqual([]);
});

test('clusters with the same groups keep apart, and a removed one is marked stale', async () => {
  const estate = new Sending();
  estate.deploy({ shards: 2 }, {}, ['main', 'eu', 'us']);
  await estate.minute();
  estate.expectOnlyTheLastMinute();
  expect(Object.keys(estate.head.live('kafka_consumergroup_members', '"a"'))).toHaveLength(3);
  estate.deploy({ shards: 2 }, {}, ['main', 'eu']);
  await estate.minute();
  expect(estate.head.live('instance="us"')).toEqual({});
});

test('new labels or totals end the old series, and labels in another order end none', async () => {
  const estate = new Sending();
  for (const prometheus of [{}, { labels: { job: 'kafka', env: 'a' } }, { labels: { env: 'a', job: 'kafka' } }]) {
    estate.deploy({}, prometheus);
    await estate.minute();
  }
  expect(estate.head.live('env="a"', 'job="kafka"')).toEqual(estate.head.live());
  estate.deploy({}, { series: 'totals' });
  await estate.minute();
  expect([estate.head.live('partition='), estate.head.live('env=')]).toEqual([{}, {}]);
});

test('a failure is shown from when it began until it ends, and the markers that it held up follow', async () => {
  const estate = new Sending();
  await estate.minute();
  estate.gone.add('a');
  estate.outage = async () => ({ error: 'host answered HTTP 503: ingester down' });
  await estate.minute();
  await estate.minute();
  expect(hasFinding(await estate.overview())).toBe(true);
  expect(remarks(await estate.overview()).map(({ text }) => text)).toEqual([
    'Cluster main: not every series has reached Prometheus since 2026-03-02 09:01 UTC: host answered HTTP 503: ingester down',
  ]);
  estate.outage = undefined;
  await estate.minute();
  expect([estate.head.live('="a"'), hasFinding(await estate.overview())]).toEqual([{}, false]);
});

test('the status is stored and CloudWatch told before the receiver is tried, and no fault of that fails the round', async () => {
  const estate = new Sending();
  let before: number[];
  estate.outage = async () => {
    before = [estate.published.length, (await estate.statuses()).length];
    throw new Error('unforeseen');
  };
  await estate.minute();
  expect(before).toEqual([1, GROUPS.length]);
});
