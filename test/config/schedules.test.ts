import { parseConfig } from '../../functions/config/parse';
import { holding } from '../../functions/model/schedule';
import { HOUR, MINUTE } from '../../functions/model/time';
import { Estate } from '../simulator/estate';

const schedulesOf = (schedules: unknown) =>
  parseConfig({ clusters: { main: { bootstrap: 'kafka:9092' } }, groups: [{ match: '*', schedules }] }).groups[0]
    .schedules;

/** The stretches of a day and a half from `from` in which pages are held, as UTC times. */
function held(timeZone: string, during: object, from: string) {
  const schedules = schedulesOf({ timeZone, during });
  const changes = [];
  for (let time = Date.parse(from), was = false; time < Date.parse(from) + 36 * HOUR; time += 15 * MINUTE) {
    if (!!holding(schedules, 'pages', time) === was) continue;
    was = !was;
    changes.push(new Date(time).toISOString().slice(8, 16));
  }
  return changes.join(' ');
}

describe('hours follow the wall clock', () => {
  const night = { days: 'sat', from: '22:00', to: '06:00' };
  const changing = { days: 'sun', from: '02:00', to: '02:30' };

  test.each([
    ['an ordinary night', 'Europe/Berlin', night, '2026-03-21T12:00Z', '21T21:00 22T05:00'],
    ['the short night', 'Europe/Berlin', night, '2026-03-28T12:00Z', '28T21:00 29T04:00'],
    ['the long night', 'Europe/Berlin', night, '2026-10-24T12:00Z', '24T20:00 25T05:00'],
    ['hours that do not happen', 'Europe/Berlin', changing, '2026-03-28T12:00Z', ''],
    ['hours that happen twice', 'Europe/Berlin', changing, '2026-10-24T12:00Z', '25T00:00 25T00:30 25T01:00 25T01:30'],
    ["New York's short night", 'America/New_York', night, '2026-03-07T12:00Z', '08T03:00 08T10:00'],
    ["Sydney's long night", 'Australia/Sydney', night, '2026-04-04T00:00Z', '04T11:00 04T20:00'],
    ['a whole day', 'Asia/Kolkata', { days: 'sun' }, '2026-03-21T12:00Z', '21T18:30 22T18:30'],
  ])('%s', (_, zone, hours, from, expected) => expect(held(zone, hours, from)).toBe(expected));
});

test.each([
  { days: 'Mon-Fri', from: '9:00', to: '5pm' },
  { days: 'weekdays', from: '09:00:00', to: '17:00' },
  { days: 'monday:friday', from: '9 AM', to: ' 17:00 ' },
  { days: ['Mon', 'tues', 'wed – fri'], from: '09:00', to: '5:00 pm' },
])('%j is office hours', (outside) => {
  expect(schedulesOf({ timeZone: 'UTC', outside })).toEqual([
    {
      timeZone: 'UTC',
      hold: ['pages'],
      outside: [{ days: ['mon', 'tue', 'wed', 'thu', 'fri'], from: '09:00', to: '17:00' }],
    },
  ]);
});

test.each([
  [{ during: { days: 'sat' } }, /timeZone is missing/],
  [{ timeZone: 'BST', during: { days: 'sat' } }, /names no region and city/],
  [{ timeZone: 'Europe/Berln', during: { days: 'sat' } }, /not a known time zone/],
  [{ timeZone: 'UTC' }, /exactly one of during and outside/],
  [{ timeZone: 'UTC', during: { days: 'caturday' } }, /days.*not a day of the week/],
  [{ timeZone: 'UTC', during: { from: '5', to: '25:00' } }, /from.*not a time of day.*to.*not a time of day/s],
  [{ timeZone: 'UTC', during: { from: '09:00', to: '9am' } }, /same time/],
])('%j is refused', (schedule, message) => expect(() => schedulesOf(schedule)).toThrow(message));

test('hours that hold actions start none, and neither stop a person nor keep an override', async () => {
  const schedules = [{ timeZone: 'UTC', during: { from: '03:00', to: '09:00' }, hold: 'actions' }];
  const estate = await Estate.with({ actions: ['scale'], schedules });
  await estate.tickFor(2);
  expect([estate.actions, (await estate.journal()).at(-1).reason]).toEqual([[], 'held-by-schedule']);
  expect(await estate.invoke({ group: 'billing', action: 'scale', tasks: 8, execute: true })).toMatchObject({
    status: 'done',
  });
  estate.troubled = [];
  await estate.tickFor(60, () => estate.loans.length === 0);
  expect(estate.workloads.billing.desired).toBe(4);
});
