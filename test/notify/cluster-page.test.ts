import { MINUTE, START, shard } from '../reports/examples';
import { Desk } from './desk';

const gaps = [{ what: 'partition', error: 'LEADER_NOT_AVAILABLE', count: 1, examples: ['scratch-0'] }];

test('while an offline topic keeps the alarm on, each lasting outage is told once', async () => {
  const desk = new Desk();
  const outages = [
    [10, 30],
    [40, 42],
    [50, 70],
  ];
  for (let minute = 0; minute < 80; minute++) {
    const [from] = outages.find(([from, to]) => minute >= from && minute < to) ?? [];
    const time = START + minute * MINUTE;
    const outageSince = from && START + from * MINUTE;
    await desk.run([], { clusters: [shard([], { time, alarm: true, gaps, outageSince })] });
  }
  expect(desk.subjects()).toEqual([
    '[PAGE] main: cannot be read in full',
    '[UPDATE] main: brokers are failing or out of reach',
    '[UPDATE] main: brokers are failing or out of reach',
  ]);
  expect(desk.received[0].body).toContain('The other groups are paged and acted on as usual.');
});
