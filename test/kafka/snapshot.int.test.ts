// Offsets, probes and commits on a real broker of each major version, at each version of each request.

import { inspectCluster } from '../../functions/kafka/inspect';
import { isUnreadable } from '../../functions/model/snapshot';
import { type LocalKafka, startKafka } from '../harness/kafka/broker';
import { startConsumer } from '../harness/kafka/consumer';
import { KAFKA_3, KAFKA_4 } from '../harness/kafka/distribution';
import { startProducer } from '../harness/kafka/producer';
import { waitFor } from '../harness/wait';
import {
  append,
  commit,
  deleteRecords,
  EVERYTHING,
  groupWhen,
  isStable,
  snapshotOf,
  throughProxy,
  withCluster,
} from './reading';

const NONE_OF_THE_NEW = { ConsumerGroupDescribe: -1, ShareGroupDescribe: -1, StreamsGroupDescribe: -1 };
/** The highest versions that each offers. The last two rows walk through the layouts that lie between. */
const OLDER_BROKERS = {
  'Kafka 2.8': {
    ListOffsets: 6,
    OffsetFetch: 7,
    OffsetCommit: 8,
    FindCoordinator: 3,
    ListGroups: 4,
    DescribeGroups: 5,
  },
  'an early Redpanda': {
    Metadata: 7,
    ListOffsets: 4,
    OffsetFetch: 7,
    OffsetCommit: 7,
    ListGroups: 2,
    DescribeGroups: 4,
  },
  'the oldest that we speak': {
    ...{ Metadata: 4, ListOffsets: 2, OffsetFetch: 3, OffsetCommit: 5 },
    ...{ FindCoordinator: 1, ListGroups: 1, DescribeGroups: 1, DescribeConfigs: 1 },
  },
  'versions between': { Metadata: 8, OffsetFetch: 5, OffsetCommit: 6, ListGroups: 3, DescribeGroups: 3 },
  'other versions between': { Metadata: 9, OffsetFetch: 6, FindCoordinator: 2, DescribeConfigs: 3 },
};

describe.each([KAFKA_4, KAFKA_3])('Kafka %s', (version) => {
  let kafka: LocalKafka;
  const running = [];
  const start = async (starting) => running[running.push(await starting) - 1];
  const partitionsOf = async (topic) => (await snapshotOf(kafka, { named: [], topics: [topic] })).topics.get(topic);

  beforeAll(async () => {
    kafka = await startKafka({ version, properties: { 'auto.create.topics.enable': true } });
  }, 600_000);
  afterEach(() => Promise.all(running.splice(0).map((process) => process.kill())));
  afterAll(() => kafka?.stop());

  test('on a new cluster, sampling and inspecting create no topic and no group, not even the offsets topic', async () => {
    const selection = { named: ['mistyped'], wants: () => true, topics: ['absent'] };
    const snapshot = await snapshotOf(kafka, selection);
    expect(snapshot).toMatchObject({ cluster: 'main', groups: new Map(), topics: new Map(), brokerErrors: [] });
    expect(await withCluster(kafka, (cluster) => cluster.probe([{ topic: 'absent', partition: 0, at: 0 }]))).toEqual(
      [],
    );
    const connection = { name: 'main', bootstrap: kafka.addresses() };
    const inspection = await inspectCluster(connection, Date.now() + 60_000, {
      groups: ['mistyped'],
      topics: ['absent'],
    });
    expect(inspection).toMatchObject({ listed: [], missingTopics: ['absent'] });

    await kafka.createTopic('first');
    expect(await kafka.withAdmin((admin) => admin.listTopics())).toEqual(['first']);
  });

  test('start, end and commits, with no commit left undefined', async () => {
    await kafka.createTopic('plain', { partitions: 3, config: { 'retention.ms': 3_600_000 } });
    await append(kafka, 'plain', [10, 20, 30]);
    await deleteRecords(kafka, 'plain', [0, 5]);
    await commit(kafka, 'plain', 'plain', [0, undefined, 25]);

    const { groups, topics } = await snapshotOf(kafka, 'plain');
    expect(groups.get('plain').committed).toEqual(new Map([['plain', [0n, undefined, 25n]]]));
    expect(topics.get('plain')).toEqual({
      id: expect.stringMatching(/^[\w-]{22}$/),
      retentionMs: 3_600_000,
      compacted: false,
      partitions: [
        { start: 0n, stable: 10n, end: 10n },
        { start: 5n, stable: 20n, end: 20n },
        { start: 0n, stable: 30n, end: 30n },
      ],
    });
  });

  test('an offset past 2^53 keeps every digit, and a -1 or -2 that some tool committed is no commit', async () => {
    await kafka.createTopic('odd', { partitions: 2 });
    await commit(kafka, 'huge', 'odd', [2n ** 53n + 1n, 2n ** 63n - 1n]);
    await commit(kafka, 'reset', 'odd', [0, 0]);
    const negative = ({ api, reply }) => {
      if (api !== 'OffsetFetch') return;
      const at = reply.indexOf('odd') + 'odd'.length + 1 + 4;
      reply.writeBigInt64BE(-2n, at);
    };
    const { groups } = await snapshotOf(kafka, 'huge');
    expect(groups.get('huge').committed.get('odd')).toEqual([2n ** 53n + 1n, 2n ** 63n - 1n]);
    const reset = await throughProxy(kafka.addresses(), { tamper: negative }, (proxy) => snapshotOf(proxy, 'reset'));
    expect(Object.values(reset.groups.get('reset').committed.get('odd'))).toEqual([0n]);
  });

  test('any group id is just a group', async () => {
    const ids = ['__proto__', 'constructor', 'a:b c', 'заказы-注文-🧾', 'x'.repeat(5_000)];
    for (const id of ids) await commit(kafka, id, 'first', [0]);
    const tooLong = 'y'.repeat(40_000);
    const { groups } = await snapshotOf(kafka, { named: [tooLong], wants: (id) => ids.includes(id) });
    for (const id of ids) expect(groups.get(id).committed).toEqual(new Map([['first', [0n]]]));
    expect(groups.get(tooLong).error).toBe('INVALID_GROUP_ID');
    expect(groups.size).toBe(ids.length + 1);
  });

  test('an open transaction holds the last stable offset below the high watermark', async () => {
    await kafka.createTopic('ledger');
    const producer = await start(startProducer({ bootstrap: kafka.bootstrap, topic: 'ledger' }));
    await producer.send(3);
    await producer.openTransaction(0);
    await producer.send(5);
    expect((await partitionsOf('ledger')).partitions).toEqual([{ start: 0n, stable: 3n, end: 9n }]);
    await producer.endTransaction('commit');
    await waitFor('the marker', async () => (await partitionsOf('ledger')).partitions[0].stable === 10n);
  });

  test('on a busy topic, commit <= stable <= end in every snapshot', async () => {
    await kafka.createTopic('busy', { partitions: 2 });
    const { bootstrap } = kafka;
    await start(startProducer({ bootstrap, topic: 'busy', rate: 2_000, everyMs: 5 }));
    await start(startConsumer({ bootstrap, group: 'busy', topics: ['busy'], commitEveryMs: 5 }));
    await groupWhen(kafka, 'busy', ({ committed }) => Object.keys(committed.get('busy') ?? []).length === 2);

    // Each reply is held until the group has committed further, so that any other order of reading would show.
    const total = async () => (await snapshotOf(kafka, 'busy')).groups.get('busy').committed.get('busy')[0];
    const afterMoreCommits = async ({ api }) => {
      if (api !== 'ListOffsets' && api !== 'OffsetFetch') return;
      const { end } = (await partitionsOf('busy')).partitions[0];
      await waitFor('a commit past the end', async () => (await total()) > end, { everyMs: 10 });
    };
    const check = ({ groups, topics }) => {
      for (const [partition, { start, stable, end }] of topics.get('busy').partitions.entries()) {
        const order = [start, groups.get('busy').committed.get('busy')[partition], stable, end];
        expect(order).toEqual(order.toSorted((a, b) => Number(a - b)));
      }
    };
    check(await throughProxy(kafka.addresses(), { tamper: afterMoreCommits }, (proxy) => snapshotOf(proxy, 'busy')));
    await withCluster(kafka, async (cluster) => {
      for (let sample = 0; sample < 100; sample++) check(await cluster.snapshot({ named: ['busy'] }));
    });
  });

  test('a deleted topic is absent and spoils nothing, and comes back with another id', async () => {
    await kafka.createTopic('reborn');
    const { id } = await partitionsOf('reborn');
    await withCluster(kafka, async (cluster) => {
      const selection = { named: [], topics: ['reborn', 'first'] };
      await cluster.snapshot(selection);
      await kafka.withAdmin((admin) => admin.deleteTopics({ topics: ['reborn'] }));
      await waitFor('the topic to go', async () => !(await cluster.snapshot(selection)).topics.has('reborn'));
      expect((await cluster.snapshot(selection)).topics.get('first').partitions.some(isUnreadable)).toBe(false);
    });
    await kafka.createTopic('reborn');
    expect((await partitionsOf('reborn')).id).not.toBe(id);
  });

  test.each([
    ['compact', 1_000_000, { compacted: true, retentionMs: Infinity }],
    ['compact,delete', 1_000_000, { compacted: true, retentionMs: 1_000_000 }],
    ['delete', -1, { compacted: false, retentionMs: Infinity }],
  ])('cleanup.policy=%s with retention.ms=%d', async (policy, retention, expected) => {
    const topic = policy.replace(',', '-');
    await kafka.createTopic(topic, { config: { 'cleanup.policy': policy, 'retention.ms': retention } });
    expect(await partitionsOf(topic)).toMatchObject(expected);
  });

  test('probes find the first record at or after a time, several on one partition', async () => {
    await kafka.createTopic('stamped', { partitions: 2 });
    const t = Date.now() - 60_000;
    await append(kafka, 'stamped', [[t, t + 1_000, t + 2_000]]);
    const at = (partition, time) => ({ topic: 'stamped', partition, at: time });
    const requests = [at(0, -5), at(0, t + 0.5), at(0, t + 2_000), at(0, t + 2_001), at(1, t), at(7, t)];
    const probes = await withCluster(kafka, (cluster) => cluster.probe(requests));
    expect(new Set(probes)).toEqual(
      new Set([
        { ...requests[0], found: { offset: 0n, timestamp: t } },
        { ...requests[1], found: { offset: 1n, timestamp: t + 1_000 } },
        { ...requests[2], found: { offset: 2n, timestamp: t + 2_000 } },
        requests[3],
        requests[4],
      ]),
    );
  });

  test('a commit answers for each partition, and refuses a negative offset before sending anything', async () => {
    await withCluster(kafka, async (cluster) => {
      const good = { topic: 'first', partition: 0, offset: 0n };
      await expect(cluster.commit('partly', [good, { ...good, offset: -2n }])).rejects.toThrow('-2 is no offset');
      expect(await cluster.commit('partly', [])).toEqual([]);
      expect((await cluster.snapshot({ named: ['partly'] })).groups.size).toBe(0);

      const unknown = { ...good, partition: 5 };
      const results = await cluster.commit('partly', [good, unknown]);
      expect(results).toEqual([good, { ...unknown, error: 'UNKNOWN_TOPIC_OR_PARTITION' }]);
    });
  });

  test('600 groups take a dozen requests, all of them reads', async () => {
    const ids = Array.from({ length: 600 }, (_, index) => `many-${index}`);
    const offsets = [{ topic: 'first', partition: 0, offset: 0n }];
    await withCluster(kafka, (cluster) => Promise.all(ids.map((id) => cluster.commit(id, offsets))));
    await throughProxy(kafka.addresses(), {}, async (proxy) => {
      const { groups } = await snapshotOf(proxy, { named: [], wants: (id) => id.startsWith('many-') });
      expect([...groups.values()].filter(({ committed }) => committed.size === 1)).toHaveLength(600);
      expect(proxy.exchanges.map(({ api }) => api).sort()).toEqual([
        ...['ApiVersions', 'DescribeConfigs', 'DescribeGroups', 'DescribeGroups', 'DescribeGroups', 'ListGroups'],
        ...['ListOffsets', 'ListOffsets', 'ListOffsets', 'Metadata', 'Metadata'],
        ...['OffsetFetch', 'OffsetFetch', 'OffsetFetch'],
      ]);
    });
  });

  test('older request versions read and write the same', async () => {
    const settings = { bootstrap: kafka.bootstrap, topics: ['plain'], commitEveryMs: 'never' };
    await start(startConsumer({ ...settings, group: 'held' }));
    await groupWhen(kafka, 'held', isStable(1));
    const selection = { named: ['held', 'plain', 'huge', 'mistyped'] };
    const comparable = ({ groups, topics, brokerErrors }) => ({
      groups,
      topics: new Map([...topics].map(([name, topic]) => [name, { ...topic, id: undefined }])),
      brokerErrors,
    });
    const newest = comparable(await snapshotOf(kafka, selection));

    for (const [name, highest] of Object.entries(OLDER_BROKERS)) {
      await throughProxy(kafka.addresses(), { offer: { ...NONE_OF_THE_NEW, ...highest } }, async (proxy) => {
        expect(comparable(await snapshotOf(proxy, selection))).toEqual(newest);
        await commit(proxy, name, 'plain', [7]);
        expect((await snapshotOf(proxy, EVERYTHING)).groups.get(name).committed.get('plain')).toEqual([7n]);
        const used = proxy.exchanges.filter(({ api }) => api in highest).map(({ api, version }) => [api, version]);
        expect(Object.fromEntries(used)).toEqual(highest);
      });
    }
  });
});
