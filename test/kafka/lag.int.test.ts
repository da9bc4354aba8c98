// From a real broker's state to a group's figures. Each case is a wrong number that users of other tools have reported.
// Except where real append times are the point, the clock is ours: a sample is a minute, under the default settings.

import { parseConfig } from '../../functions/config/parse';
import { assess } from '../../functions/diagnosis/assess';
import { emptyHistory, wantedProbes } from '../../functions/diagnosis/history';
import { type LocalKafka, startKafka } from '../harness/kafka/broker';
import { startConsumer } from '../harness/kafka/consumer';
import { startProducer } from '../harness/kafka/producer';
import { startTool } from '../harness/kafka/tools';
import { waitFor } from '../harness/wait';
import { append, commit, deleteRecords, groupWhen, isStable, snapshotOf, throughProxy, withCluster } from './reading';

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;

let kafka: LocalKafka;
const running = [];
const start = async (starting) => running[running.push(await starting) - 1];

beforeAll(async () => {
  kafka = await startKafka({ properties: { 'log.cleaner.backoff.ms': 200 } });
}, 600_000);

afterAll(async () => {
  await Promise.all(running.map((process) => process.kill()));
  await kafka?.stop();
});

class Watch {
  readonly statuses = [];
  time = Date.now() - HOUR;
  cluster;
  private history = emptyHistory();
  private readonly config;

  constructor(private readonly group: string) {
    this.config = parseConfig({ clusters: { main: { bootstrap: kafka.bootstrap } }, groups: [{ match: group }] });
  }

  /** Takes a sample after each minute, and gives the last. */
  async minutes(count, during?, place = kafka) {
    for (let minute = 1; minute <= count; minute++) {
      await during?.(minute);
      this.time += MINUTE;
      await this.sample(place, this.time);
    }
    return this.statuses.at(-1);
  }

  async sample(place, time?) {
    const snapshot = await withCluster(place, async (cluster) => {
      const read = await cluster.snapshot({ named: [this.group] });
      return { ...read, time: time ?? read.time, probes: await cluster.probe(wantedProbes(this.history, 10)) };
    });
    const { history, status } = assess(this.history, snapshot, { config: this.config });
    [this.history, this.cluster] = [history, status];
    this.statuses.push(status.groups[0]);
    return snapshot;
  }

  get everAlarmed() {
    return this.statuses.some(({ severity, growth }) => severity > 0 || growth > 10_000);
  }
}

/** A topic and a group of one name. */
async function watching(name, topic = {}) {
  await kafka.createTopic(name, topic);
  return new Watch(name);
}

async function member(group, settings = {}) {
  const consumer = await start(startConsumer({ bootstrap: kafka.bootstrap, group, topics: [group], ...settings }));
  await groupWhen(kafka, group, isStable(1));
  return consumer;
}

const logOf = async (topic) =>
  (await snapshotOf(kafka, { named: [], topics: [topic] })).topics.get(topic).partitions[0];

test.concurrent('an idle group that has caught up is 0 records and 0 seconds behind', async () => {
  const watch = await watching('idle');
  await append(kafka, 'idle', [[watch.time - 24 * HOUR]]);
  await commit(kafka, 'idle', 'idle', [1]);
  await member('idle');
  await watch.minutes(15);
  expect(new Set(watch.statuses.map(({ lag, timeLagSeconds }) => `${lag} ${timeLagSeconds}`))).toEqual(
    new Set(['0 0']),
  );
  expect(watch.statuses.at(-1).diagnosis).toBe('healthy');
});

test.concurrent('old records with no commit are waiting, not lag, and only new ones raise an alarm', async () => {
  const watch = await watching('uncommitted', { partitions: 2 });
  await append(kafka, 'uncommitted', [20_000, 5]);
  await commit(kafka, 'uncommitted', 'uncommitted', [undefined, 5]);
  expect(await watch.minutes(1)).toMatchObject({ lag: 0n, waiting: 0n });

  await member('uncommitted', { commitEveryMs: 'never', autoOffsetReset: 'latest' });
  expect(await watch.minutes(15)).toMatchObject({ lag: 0n, waiting: 20_000n });
  expect(watch.everAlarmed).toBe(false);
  const arriving = await watch.minutes(15, () => append(kafka, 'uncommitted', [100]));
  expect(arriving).toMatchObject({ lag: 0n, waiting: 21_500n, severity: 1 });
});

test.concurrent('records that were deleted unread are lost, not lag, even when none is left', async () => {
  const watch = await watching('emptied');
  await append(kafka, 'emptied', [1_000]);
  await commit(kafka, 'emptied', 'emptied', [100]);
  expect(await watch.minutes(2)).toMatchObject({ lag: 900n });
  await deleteRecords(kafka, 'emptied', [400]);
  const status = await watch.minutes(2);
  expect(status).toMatchObject({ lag: 600n, diagnosis: 'data-loss', severity: 2 });
  expect(status.incident.lost).toEqual([{ topic: 'emptied', partition: 0, from: 100n, to: 400n }]);
  await deleteRecords(kafka, 'emptied', [1_000]);
  expect(await watch.minutes(1)).toMatchObject({ lag: 0n, timeLagSeconds: 0, incident: { lost: [{ to: 1_000n }] } });
});

test.concurrent('a transaction marker is a lag of 1 with no age, and raises no alarm', async () => {
  const watch = await watching('marked');
  const producer = await start(startProducer({ bootstrap: kafka.bootstrap, topic: 'marked', transactional: true }));
  await producer.send(10);
  await waitFor('the marker', async () => (await logOf('marked')).stable === 11n);
  await commit(kafka, 'marked', 'marked', [10]);
  await member('marked', { commitEveryMs: 'never' });
  expect(await watch.minutes(30)).toMatchObject({ lag: 1n, timeLagSeconds: 0, diagnosis: 'healthy' });
  expect(watch.everAlarmed).toBe(false);
});

test.concurrent('lag that an open transaction holds is put down to it', async () => {
  const watch = await watching('held');
  const producer = await start(startProducer({ bootstrap: kafka.bootstrap, topic: 'held' }));
  await member('held');
  await producer.send(5);
  await producer.openTransaction(0);
  await groupWhen(kafka, 'held', ({ committed }) => committed.get('held')?.[0] === 5n);
  expect(await watch.minutes(12, () => producer.send(100))).toMatchObject({
    lag: 1_201n,
    diagnosis: 'open-transaction',
  });
});

test.concurrent('offsets left on a topic that the group no longer reads count towards nothing', async () => {
  const watch = await watching('moved-on');
  await kafka.createTopic('abandoned');
  await commit(kafka, 'moved-on', 'abandoned', [0]);
  await commit(kafka, 'moved-on', 'moved-on', [0]);
  await member('moved-on');
  const status = await watch.minutes(12, () => append(kafka, 'abandoned', [2_000]));
  expect(status).toMatchObject({ lag: 0n, topics: [{ topic: 'moved-on' }, { lag: 24_000n, leftover: true }] });
  expect(watch.everAlarmed).toBe(false);
});

test.concurrent('a slow consumer that commits all the time still shows growth', async () => {
  const watch = await watching('slow');
  const status = await watch.minutes(12, async (minute) => {
    await append(kafka, 'slow', [3_000]);
    await commit(kafka, 'slow', 'slow', [minute * 1_500]);
  });
  expect(status).toMatchObject({ lag: 18_000n, severity: 1 });
  expect(status.growth).toBeGreaterThan(10_000);
});

test.concurrent('lag goes on being reported after the last member has left', async () => {
  const watch = await watching('deserted');
  await append(kafka, 'deserted', [10]);
  await commit(kafka, 'deserted', 'deserted', [10]);
  const consumer = await member('deserted');
  await watch.minutes(3);
  await consumer.stop();
  const status = await watch.minutes(10, () => append(kafka, 'deserted', [50]));
  expect(status).toMatchObject({ state: 'Empty', lag: 500n, diagnosis: 'no-consumers', severity: 1 });
});

/** A minute of a consumer that keeps up, on so many partitions that end at `end`. */
async function keepUp(name, end, partitions = 1) {
  await append(kafka, name, Array(partitions).fill(100));
  await commit(kafka, name, name, Array(partitions).fill(end));
}

test.concurrent('a topic that is deleted and made again starts afresh', async () => {
  const watch = await watching('reborn');
  await watch.minutes(6, (minute) => keepUp('reborn', minute * 100));
  await kafka.withAdmin((admin) => admin.deleteTopics({ topics: ['reborn'] }));
  await waitFor(
    'the commits to go',
    async () => !(await snapshotOf(kafka, 'reborn')).groups.get('reborn')?.committed.size,
  );
  await kafka.createTopic('reborn');
  await watch.minutes(12, (minute) => keepUp('reborn', minute * 100));
  expect(new Set(watch.statuses.map(({ lag }) => lag))).toEqual(new Set([0n]));
  expect(watch.statuses.filter(({ input, diagnosis }) => input < 0 || diagnosis === 'rewound')).toEqual([]);
  expect(watch.everAlarmed).toBe(false);
});

test.concurrent('a partition that is added is no lag until it is read', async () => {
  const watch = await watching('grown');
  await watch.minutes(5, (minute) => keepUp('grown', minute * 100));
  await kafka.withAdmin((admin) => admin.createPartitions({ topicPartitions: [{ topic: 'grown', count: 2 }] }));
  // kafkajs silently drops a record for a partition that its metadata does not show yet.
  await waitFor(
    'the new partition',
    async () => (await kafka.withAdmin((admin) => admin.fetchTopicOffsets('grown'))).length === 2,
  );
  await append(kafka, 'grown', [0, 500]);
  expect(await watch.minutes(1)).toMatchObject({ lag: 0n, topics: [{ partitions: 2 }] });
  expect(await watch.minutes(10, (minute) => keepUp('grown', 500 + minute * 100, 2))).toMatchObject({ lag: 0n });
  expect(watch.everAlarmed).toBe(false);
});

test.concurrent('what compaction removes is not lost, and the topic is marked', async () => {
  const config = { 'cleanup.policy': 'compact', 'segment.ms': 100, 'min.cleanable.dirty.ratio': 0 };
  const watch = await watching('compacted', { config });
  await append(kafka, 'compacted', [Array(1_000).fill(watch.time - HOUR)], 'key');
  await append(kafka, 'compacted', [[watch.time - 10 * MINUTE]], 'key');
  await append(kafka, 'compacted', [[watch.time - MINUTE]], 'other key');
  const oldest = () => withCluster(kafka, (cluster) => cluster.probe([{ topic: 'compacted', partition: 0, at: 0 }]));
  await waitFor('the cleaner', async () => (await oldest())[0].found.offset === 1_000n);
  await commit(kafka, 'compacted', 'compacted', [500]);

  const status = await watch.minutes(4);
  expect(status).toMatchObject({ lag: 502n, secondsToLoss: null, topics: [{ compacted: true }] });
  expect(status.severity).toBeLessThan(2);
  // The oldest record that is left to read, not one of those that are gone.
  expect(status.timeLagSeconds).toBeLessThanOrEqual(14 * 60);
});

test.concurrent('a backlog older than our history is an estimate, until probes bring it within 2%', async () => {
  const watch = await watching('old');
  // A busy hour, a quiet night, and a steady trickle since.
  const stamps = [
    ...Array.from({ length: 3_600 }, (_, second) => watch.time - 12 * HOUR + second * 1_000),
    ...Array.from({ length: 120 }, (_, minute) => watch.time - 2 * HOUR + minute * MINUTE),
  ];
  await append(kafka, 'old', [stamps]);
  await commit(kafka, 'old', 'old', [1_800]);
  const trickle = () => append(kafka, 'old', [[watch.time + 1]]);
  expect(await watch.minutes(2, trickle)).toMatchObject({ timeLagEstimated: true });

  const status = await watch.minutes(10, trickle);
  expect(status.timeLagEstimated).toBe(false);
  expect(Math.abs((status.timeLagSeconds * 1000) / (watch.time - stamps[1_800]) - 1)).toBeLessThan(0.02);
});

test.concurrent('time to drain, and time until retention reaches unread records', async () => {
  const draining = await watching('draining');
  await append(kafka, 'draining', [Array(10_000).fill(draining.time - HOUR)]);
  const status = await draining.minutes(8, async (minute) => {
    await append(kafka, 'draining', [[draining.time + 1]]);
    await commit(kafka, 'draining', 'draining', [minute * 501]);
  });
  expect(status.lag).toBe(6_000n);
  expect(status.secondsToDrain / 60).toBeCloseTo(12, 0);

  const expiring = await watching('expiring', { config: { 'retention.ms': 2 * HOUR } });
  await commit(kafka, 'expiring', 'expiring', [0]);
  await expiring.minutes(1);
  const { secondsToLoss } = await expiring.minutes(20, () =>
    append(kafka, 'expiring', [Array(10).fill(expiring.time + 1)]),
  );
  expect(Math.abs(secondsToLoss / 60 - 100)).toBeLessThanOrEqual(1);
});

test.concurrent('an outage is unknown lag, never zero, and the cluster raises the alarm with its cause', async () => {
  const watch = await watching('blinded');
  await append(kafka, 'blinded', [700]);
  await commit(kafka, 'blinded', 'blinded', [100]);
  await watch.minutes(2);
  const tamper = ({ api }) => (api === 'ListOffsets' ? 'hang up' : undefined);
  await throughProxy(kafka.addresses(), { tamper }, (proxy) => watch.minutes(6, undefined, proxy));
  expect(watch.statuses.map(({ lag }) => lag)).toEqual([600n, 600n, ...Array(6).fill(null)]);
  const error = expect.stringContaining('NETWORK_EXCEPTION');
  expect(watch.cluster).toMatchObject({
    alarm: true,
    gaps: [
      { what: 'broker', error },
      { what: 'partition', count: 1 },
    ],
  });
});

test.concurrent('a share group has no lag before its first acknowledgement', async () => {
  const watch = await watching('shared');
  await start(
    startTool('ConsoleShareConsumer', [
      '--bootstrap-server',
      kafka.bootstrap,
      '--group',
      'shared',
      '--topic',
      'shared',
    ]),
  );
  await groupWhen(kafka, 'shared', isStable(1));
  const status = await watch.minutes(2);
  expect(status).toMatchObject({
    type: 'share',
    members: 1,
    lag: null,
    summary: expect.stringContaining('first acknowledgement'),
  });
});

test.concurrent.each([
  ['steady', () => 20],
  ['bursty', (sample) => (sample % 5 === 1 ? 300 : 0)],
  ['then-idle', (sample) => (sample < 4 ? 50 : 0)],
])("by the real clock, time lag is within one interval of the broker's append time: %s", async (name, arrivals) => {
  const watch = await watching(name, { config: { 'message.timestamp.type': 'LogAppendTime' } });
  await commit(kafka, name, name, [0]);
  /** For each offset, when the broker appended it and the times of the samples on either side. */
  const records = [];
  let { time: before } = await watch.sample(kafka);
  for (let sample = 1, committed = 0; sample <= 12; sample++) {
    const count = arrivals(sample);
    if (count > 0) await append(kafka, name, [count]);
    committed = Math.min(committed + 7, records.length + count);
    await commit(kafka, name, name, [committed]);
    await waitFor('the next sample', () => Date.now() >= before + 1_000, { everyMs: 50 });
    const [{ found }] = await withCluster(kafka, (cluster) =>
      cluster.probe([{ topic: name, partition: 0, at: before }]),
    );
    const { time } = await watch.sample(kafka);
    records.push(...Array(count).fill({ appendedAt: found?.timestamp, interval: time - before }));
    before = time;

    const { appendedAt, interval } = records[committed];
    // The figure is rounded to a second.
    expect(Math.abs(watch.statuses.at(-1).timeLagSeconds * 1000 - (time - appendedAt))).toBeLessThanOrEqual(
      interval + 500,
    );
  }
});
