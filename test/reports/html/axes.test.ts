import fc from 'fast-check';
import { countTicks, secondsTicks, timeTicks } from '../../../functions/reports/html/axes';
import { DAY, START } from '../examples';

test('an axis of any height has two to five whole labels, from zero to the highest value or above', () => {
  fc.assert(
    fc.property(
      fc.double({ min: 0, max: 1e15, noNaN: true }),
      fc.constantFrom(countTicks, secondsTicks),
      (max, ticksOf) => {
        const ticks = ticksOf(max);
        expect(ticks[0]).toBe(0);
        expect(ticks.at(-1)).toBeGreaterThanOrEqual(max);
        expect([2, 3, 4, 5]).toContain(ticks.length);
        expect(ticks.every(Number.isInteger)).toBe(true);
      },
    ),
    { seed: 1 },
  );
});

test.each([
  [100_000, ['03:00:00', '03:00:15', '03:00:30', '03:00:45', '03:01:00', '03:01:15', '03:01:30']],
  [DAY / 48, ['03:00', '03:05', '03:10', '03:15', '03:20', '03:25', '03:30']],
  [1.5 * DAY, ['06:00', '12:00', '18:00', '03-03', '06:00', '12:00']],
  [6 * DAY, ['03-03', '03-04', '03-05', '03-06', '03-07', '03-08']],
])('a period of %i ms is labelled %j', (length, labels) => {
  expect(timeTicks(START, START + length).map(({ label }) => label)).toEqual(labels);
});
