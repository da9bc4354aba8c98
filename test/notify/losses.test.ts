import { replaceNotificationLog } from '../../functions/store/notification-log';
import { line, watch } from '../diagnosis/script';
import { incident, MINUTE, overloaded, START } from '../reports/examples';
import { Desk } from './desk';

describe('retention passes the commit of payments while the service is at zero, and the consumers start at the end', () => {
  const script = (minute: number) => {
    const [read, back] = [Math.min(minute, 39), minute >= 42];
    const topic = (rate: number, start = 0) => {
      const end = 100_000 + rate * minute;
      return [{ start, end, committed: back ? end - 10 : 100_000 + (rate / 2) * read }];
    };
    const topics = { clicks: topic(60_000), payments: topic(6000, minute >= 40 ? 218_000 : 0) };
    return line(minute, topics, { members: minute >= 40 && !back ? 0 : 1 });
  };
  async function pages() {
    const desk = new Desk();
    for (const status of watch(43, script)) await desk.run(status);
    return desk.received.map(({ body }) => body).join('\n');
  }

  test('people hear of the whole range at once', async () => {
    const ranges = (await pages()).match(/payments\/0 offsets [\d-]+/g);
    expect([...new Set(ranges)]).toEqual(['payments/0 offsets 217000-217999', 'payments/0 offsets 217000-351989']);
  });

  test('the advice names the topic that lost records, not the one furthest behind', async () => {
    expect(new Set((await pages()).match(/Raise the retention of \w+/g))).toEqual(
      new Set(['Raise the retention of payments']),
    );
  });
});

const losing = (minute: number, records: Record<string, number>) => {
  const lost = Object.entries(records).map(([topic, to]) => ({ topic, partition: 0, from: 0n, to: BigInt(to) }));
  return overloaded({
    time: START + minute * MINUTE,
    diagnosis: 'data-loss',
    severity: 2,
    incident: incident({ lost }),
  });
};

test('a loss that grows steadily is paged only once it has doubled', async () => {
  const [desk, minutes] = [new Desk(), []];
  for (let minute = 1; minute <= 60; minute++) {
    const { text } = await desk.run(losing(minute, { payments: 1000 * minute }));
    if (/^\[(PAGE|UPDATE)\] .*(lost|taken)/.test(text)) minutes.push(minute);
  }
  expect(minutes).toEqual([1, 6, 16, 32]);
});

test('a loss on another topic is paged at once, on a line of its own', async () => {
  const desk = new Desk();
  await desk.run(losing(1, { clicks: 900_000 }));
  const { text } = await desk.run(losing(2, { clicks: 900_000, payments: 5 }));
  expect(text).toContain('read: up to 5 records on 1 partition (payments/0 offsets 0-4).');
});

test('a loss that the first release paged is paged again only when it grows', async () => {
  const desk = new Desk();
  const { id } = incident();
  const told = ['opened', 'lost', 'at-risk', 'data-loss'].map((key) => [`${id}:${key}`, START] as const);
  const log = {
    cluster: 'main',
    group: 'billing',
    memory: { open: id, told },
    asOf: 0,
    channels: [],
    outbox: [],
  };
  await replaceNotificationLog(desk.table, log, undefined, START);
  for (const minute of [1, 9]) expect((await desk.run(losing(minute, { payments: 1000 }))).subjects).toEqual([]);
  expect((await desk.run(losing(10, { payments: 2000 }))).subjects).toHaveLength(1);
});
