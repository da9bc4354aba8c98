// Real client libraries on a Kafka 4.4 broker, sampled every 30 seconds. Some stay healthy, and others are broken on
// purpose for 25 minutes. The recording does not react to actions. The expectations are model-labelled.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { product } from '../drill/product';
import { actions, causes } from './watcher';

const [BROKEN_FROM, BROKEN_UNTIL] = ['2026-12-25T17:27:00Z', '2026-12-25T17:52:00Z'].map(Date.parse);

const HEALTHY = {
  'rd-auto': 'librdkafka with auto-commit',
  'rd-coop': 'a rolling restart under the cooperative-sticky assignor',
  'rd-static': 'static members that are each away for 90 seconds',
  'rd-sparse': 'idle partitions with old records and no commit',
  'rd-txn-auto': 'a log that ends in an aborted transaction',
  'st-eos': 'Streams with exactly-once and a repartition topic',
  'st-eos-idle': 'Streams with markers at the end of idle logs',
  'flink-3m': 'Flink with a checkpoint every three minutes',
  'console-consumer-41027': 'a console consumer that tails a topic',
};

/** Nothing tells these from a fault until they have recurred. */
const HABITUAL = {
  'rd-txn-manual': 'a commit by hand that stops short of an aborted transaction',
  'rd-s3like-8m': 'partitions that are committed every one to eight minutes',
  'spring-retry-12m-retry': "Spring's retry topic with a back-off of twelve minutes",
  'cron-12m': 'a job that runs for 20 seconds every twelve minutes',
};

const BROKEN = [
  ['rd-hang-all', 'librdkafka consumers that hang and leave', 'stalled', { must: 'restart' }],
  ['spring-hang', 'Spring consumers that hang and leave', 'stalled', { must: 'restart' }],
  ['go-kafkago-hang', 'kafka-go consumers that hang and stay', 'stalled', { must: 'restart' }],
  ['go-franz-hang', 'one of two franz-go consumers that hangs', 'stuck-member', { must: 'restart' }],
  ['connect-paused', 'a paused Connect sink', 'stalled', { may: 'restart' }],
  ['rd-maxpoll-60', 'an overrun of a one-minute max.poll.interval.ms', 'rebalance-loop', { may: 'restart' }],
  ['rd-maxpoll-300', 'an overrun of the default max.poll.interval.ms', 'rebalance-loop', { may: 'restart' }],
  ['spring-poison', 'a bad record that Spring retries', 'stuck-partition', { may: 'restart' }],
  ['rd-poison-crash', 'a bad record that kills its consumer', 'crash-loop', { may: 'restart' }],
  ['rd-static-poison', 'a bad record that kills a static member', 'crash-loop|stuck-partition', { may: 'restart' }],
  ['compact-down', 'a stopped reader of a compacted topic', 'no-consumers', {}],
  ['rd-surge', 'a surge', 'overloaded', { must: 'scale' }],
  ['st-1071-surge', 'a surge on the Streams protocol', 'overloaded', { must: 'scale' }],
  ['go-franz-surge', 'a surge that spreads commits eight minutes apart', 'overloaded', { must: 'scale' }],
  ['rd-hot', 'one flooded partition', 'hot-partition', {}],
  ['rd-slowed', 'a handler that slows down', 'slowed', {}],
  ['st-fk-slow', 'a slow step after a join whose topics Streams purges', 'slowed', {}],
];

const samples = gunzipSync(readFileSync(join(__dirname, 'fixtures/clients.jsonl.gz')))
  .toString()
  .trim()
  .split('\n')
  .map((line) => ({ cluster: 'main', ...JSON.parse(line) }));

function replayed(phase) {
  const named = [...Object.keys({ ...HEALTHY, ...HABITUAL }), ...BROKEN.map(([id]) => id)];
  const acting = (id) => ({
    match: id,
    mode: 'auto',
    target: { ecs: { cluster: 'apps', service: id } },
    actions: { scale: { maxTasks: 8 }, restart: {} },
  });
  const rules = [...named.filter((id) => !id.startsWith('console-')).map(acting), { match: '*' }];
  const { decide } = product({
    clusters: { main: { bootstrap: 'localhost:9092', maxConcurrentActions: 50 } },
    // The recording's rates are tens of records a second.
    groups: rules.map((rule) => ({ ...rule, growth: 500 })),
  });
  return samples.filter((_, index) => index % 2 === phase).map(decide);
}

describe.each([0, 1])('sampled each minute, in phase %d', (phase) => {
  let answers = [];
  beforeAll(() => {
    answers = replayed(phase);
  });

  function seen(id) {
    const rows = answers.flatMap(({ time, groups }) => (groups[id] ? [{ at: Date.parse(time), ...groups[id] }] : []));
    expect(rows).not.toEqual([]);
    expect(rows.filter((row) => row.severity > 1).map((row) => row.summary)).toEqual([]);
    return { rows, alarms: rows.filter((row, i) => row.alarm && !rows[i - 1]?.alarm) };
  }

  test.each(Object.entries(HEALTHY))('%s is no incident: %s', (id) => {
    const { rows } = seen(id);
    expect([causes(rows), actions(rows)]).toEqual([[], []]);
  });

  test.each(Object.entries(HABITUAL))('%s alarms at most twice, and gets no action: %s', (id) => {
    const { rows, alarms } = seen(id);
    expect(alarms.length).toBeLessThanOrEqual(2);
    expect(actions(rows)).toEqual([]);
  });

  test.each(BROKEN)('%s is one incident: %s is %s', (id, _, cause, { must, may }) => {
    const { rows, alarms } = seen(id);
    const broken = rows.filter((row) => row.alarm && row.at < BROKEN_UNTIL);
    const right = broken.filter((row) => cause.split('|').includes(row.diagnosis));

    expect(alarms).toHaveLength(1);
    expect(alarms[0].at).toBeGreaterThanOrEqual(BROKEN_FROM);
    expect(alarms[0].at).toBeLessThanOrEqual(BROKEN_FROM + 15 * 60_000);
    expect(causes(broken).slice(3)).toEqual([]);
    expect(right.length).toBeGreaterThanOrEqual(broken.length / 2);
    expect([...new Set(actions(rows))].filter((type) => type !== may)).toEqual(must ? [must] : []);
  });
});
