import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { advise } from '../../cli/commands/advise/advice';
import { readConsumers } from '../../cli/commands/advise/consumers';
import { findings, WORKLOADS } from '../../cli/commands/advise/rules';
import { KAFKA_DEFAULTS } from '../../cli/commands/advise/settings';
import { scratchFolder } from '../harness/cleanup';
import { lagwarden, lagwardenJson } from './lagwarden';

const folder = scratchFolder('advise');
const LOOPING = 'group.id=billing\nmax.poll.records=400\nmax.poll.interval.ms=30000\nsession.timeout.ms=10000\n';

function saved(content) {
  const file = join(folder, 'consumer.properties');
  writeFileSync(file, content);
  return file;
}

const read = (content) => readConsumers(saved(content))[0];

describe('findings', () => {
  const short = { 'max.poll.interval.ms': 30_000, 'session.timeout.ms': 10_000 };

  test.each([
    ["Kafka's defaults", {}, 70, []],
    ['500 x 70 ms against 30 s', short, 70, ['error poll-overrun']],
    ['200 x 80 ms against 30 s', { ...short, 'max.poll.records': 200 }, 80, []],
    ['a batch that fits exactly', short, 40, []],
    ['a batch that fits only without headroom', short, 40.01, ['error poll-overrun']],
    ['a heartbeat at a third of the session', { 'heartbeat.interval.ms': 15_000 }, 1, []],
    ['a heartbeat above that', { 'heartbeat.interval.ms': 15_001 }, 1, ['warning heartbeat-too-rare']],
    ['a session as long as the interval', { 'max.poll.interval.ms': 45_000 }, 1, ['warning session-too-long']],
    [
      'both under the consumer protocol',
      { 'group.protocol': 'consumer', 'max.poll.interval.ms': 30_000, 'heartbeat.interval.ms': 40_000 },
      70,
      ['error poll-overrun'],
    ],
  ])('%s', (_, settings, perRecordMs, expected) => {
    const found = findings({ ...KAFKA_DEFAULTS, ...settings }, perRecordMs);
    expect(found.map(({ level, reason }) => `${level} ${reason}`)).toEqual(expected);
  });
});

describe('corrected settings', () => {
  test('have no finding, alone or added to the file, and leave sound settings as they are', () => {
    const ms = fc.oneof(fc.integer({ min: 1, max: 60_000 }), fc.integer({ min: 1, max: 2 ** 31 - 1 }));
    const given = fc.record(
      {
        'group.protocol': fc.constantFrom('classic', 'consumer'),
        'max.poll.records': fc.integer({ min: 1, max: 100_000 }),
        'max.poll.interval.ms': ms,
        'session.timeout.ms': ms,
        'heartbeat.interval.ms': ms,
      },
      { requiredKeys: [] },
    );
    const perRecord = fc.oneof(
      fc.integer({ min: 1, max: 20_000 }).map((n) => n / 100),
      fc.integer({ min: 1, max: 10 ** 7 }),
    );
    const workload = fc.constantFrom(undefined, ...Object.keys(WORKLOADS));
    const plain = read('group.id=billing');
    const property = fc.property(given, perRecord, workload, (values, perRecordMs, name) => {
      const settings = { ...KAFKA_DEFAULTS, ...values };
      const advice = advise({ ...plain, settings, sources: values }, perRecordMs, name);
      expect(findings({ ...KAFKA_DEFAULTS, ...advice.corrected }, perRecordMs)).toEqual([]);
      expect(findings({ ...settings, ...advice.corrected }, perRecordMs)).toEqual([]);
      expect(Object.values(advice.corrected).filter((value) => value < 1 || value >= 2 ** 31)).toEqual([]);
      if (!name && advice.findings.length === 0) expect(advice.corrected).toEqual(advice.settings);
    });
    fc.assert(property, { seed: 1, numRuns: 2000 });
  });

  test.each([
    ['low-latency', 100, 1, 100, 30_000, { 'session.timeout.ms': 10_000 }],
    ['standard', 500, 4096, 500, 300_000, {}],
    ['catch-up', 2000, 1_048_576, 1000, 600_000, { 'max.partition.fetch.bytes': 10_485_760 }],
    ['heavy', 20, 1, 100, 1_800_000, {}],
  ])('start from the %s profile', (workload, records, bytes, wait, interval, more) => {
    expect(advise(read(LOOPING), 1, workload).corrected).toMatchObject({
      'max.poll.records': records,
      'fetch.min.bytes': bytes,
      'fetch.max.wait.ms': wait,
      'max.poll.interval.ms': interval,
      ...more,
    });
  });

  test("take fewer records when they are slow, and say so once that leaves the profile's range", () => {
    expect(advise(undefined, 300, 'low-latency')).toMatchObject({ corrected: { 'max.poll.records': 66 }, notes: [] });
    expect(advise(undefined, 1000, 'low-latency').notes).toEqual([expect.stringContaining('Another workload')]);
  });

  test('leave the session and the heartbeat to the broker under the consumer protocol', () => {
    const advice = advise(read('group.protocol=CONSUMER\nsession.timeout.ms=10000'), 1, 'low-latency');
    expect(Object.keys(advice.corrected).join()).not.toMatch(/session|heartbeat/);
    expect(advice.notes).toContainEqual(expect.stringContaining('Take them out of the file'));
  });
});

describe('a properties file', () => {
  test.each([
    ['colons', LOOPING.replaceAll('=', ': ')],
    ['spaces', LOOPING.replaceAll('=', ' ').replaceAll('\n', '  \n  ')],
    ['CRLF and a byte order mark', `\ufeff${LOOPING.replace('group.id=billing\n', '').replaceAll('\n', '\r\n')}`],
    ['UTF-16 from PowerShell', Buffer.from(`\ufeff${LOOPING.replaceAll('\n', '\r\n')}`, 'utf16le')],
    ['comments and a continued line', `# a\n! max.poll.records=1\n${LOOPING.replace('=400', '=\\\n  400')}`],
    ['a key that is given again', `max.poll.records=1\n${LOOPING}`],
    ['separators and units', LOOPING.replace('30000', '30,000').replace('10000', '10 s').replace('400', '0.4k')],
    ["Connect's prefix", LOOPING.replace(/^(?=.)/gm, 'consumer.')],
    [
      "Spring's keys",
      'spring.kafka.consumer.max-poll-records=400\nspring.kafka.consumer.properties.max.poll.interval.ms=30000\nspring.kafka.properties[session.timeout.ms]=10000',
    ],
    ['keys that only look like ours', `${LOOPING}fetch.max.bytes=1\nzookeeper.session.timeout.ms=1\n__proto__=1\n`],
  ])('with %s reads like a clean one', (_, content) => {
    expect(read(content).settings).toEqual({
      ...KAFKA_DEFAULTS,
      'max.poll.records': 400,
      'max.poll.interval.ms': 30_000,
      'session.timeout.ms': 10_000,
    });
  });

  test.each([
    [
      LOOPING.replace('records', 'record'),
      'line 2: "max.poll.record" is not a key that Kafka knows. The nearest is max.poll.records.',
    ],
    ['MAX_POLL_RECORDS=5', 'The nearest is max.poll.records.'],
    [
      LOOPING.replace('400', 'many'),
      'line 2: max.poll.records is "many", which is not a number. Write a whole number of records',
    ],
    [LOOPING.replace('400', '0'), 'max.poll.records is "0", which is out of range.'],
    [LOOPING.replace('30000', '30.000'), 'could have a decimal point or a thousands separator'],
    [LOOPING.replace('400', '400 # batch'), 'A comment needs a line of its own'],
    [
      `${LOOPING}consumer.max.poll.records=5`,
      'line 5: consumer.max.poll.records and max.poll.records (line 2) disagree.',
    ],
    [LOOPING.replace('400', '"400"'), 'Kafka takes quotes for part of the value'],
    ['group.protocol=new', 'Write classic or consumer.'],
    ['#'.repeat(2 ** 20 + 1), 'is larger than the limit of 1 MB'],
  ])('case %# is refused with its cause', (content, message) => expect(() => read(content)).toThrow(message));
});

describe('the command', () => {
  test('exits with 1 on an error, and prints a properties file that passes cleanly and holds no secret', async () => {
    const first = await lagwarden(['advise', saved(`${LOOPING}sasl.password=hunter2\n`), '--per-record', '70ms']);
    expect(first).toMatchObject({ code: 1, stdout: expect.stringContaining('400 x 70ms x 1.5 is 42s, against 30s') });
    expect(first.stdout).not.toContain('hunter2');
    const second = await lagwardenJson(['advise', saved(first.stdout), '--per-record', '70ms']);
    expect(second).toMatchObject({ code: 0, json: { findings: [], settings: { 'max.poll.records': 285 } } });
  });

  test('takes a profile and a client, and exits with 2 for a file that is no consumer', async () => {
    const quarkus = saved('%dev.mp.messaging.incoming.a.max.poll.records=7');
    const { json } = await lagwardenJson(['advise', quarkus, '--profile', 'dev']);
    expect(json).toMatchObject({ framework: 'Quarkus', settings: { 'max.poll.records': 7 } });
    const result = await lagwarden(['advise', saved('server.port=8080'), '--client', 'java']);
    expect(result).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining('nothing was checked') });
  });

  test('exits with 0 on a warning', async () => {
    const result = await lagwardenJson(['advise', saved('max.poll.interval.ms=30000'), '--per-record', '1ms']);
    expect(result).toMatchObject({
      code: 0,
      json: { findings: [{ level: 'warning' }], corrected: { 'session.timeout.ms': 10_000 } },
    });
  });

  test('prints a profile without a file', async () => {
    const { code, stdout } = await lagwarden(['advise', '--workload', 'Heavy']);
    expect([code, stdout]).toEqual([0, expect.stringMatching(/Give --per-record[\s\S]*max.poll.interval.ms=1800000/)]);
  });

  test('exits with 2 when the time has no unit', async () => {
    const result = await lagwarden(['advise', saved(LOOPING), '--per-record', '70']);
    expect(result).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining('has no unit') });
  });
});
