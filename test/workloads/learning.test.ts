// What must never be learned, over seeded variations. The expectations are model-labelled.

import fc from 'fast-check';
import { MINUTE } from '../drill/cases';
import { DAY, daily, HOUR } from '../drill/weeks/calendar';
import { faults } from '../drill/weeks/faults';
import { faultsOf } from '../drill/weeks/play';
import { actions, pages, plain, SEED, SPARSELY, told, watch } from './watcher';

const OBSERVE = { mode: 'observe' };

/** A run takes up to seconds, so a failure is reported as it was found, without shrinking. */
function holds(numRuns, shape, check) {
  const cases = fc.record({ seed: fc.nat(1e6), ...shape });
  fc.assert(fc.property(fc.noBias(cases), check), { seed: SEED, numRuns, endOnFailure: true });
}

// The hours are those in which the habit is learned.
test.each([
  ['checkpointing-sink', 2, 3],
  ['a-timer-for-each-partition', 2, 3],
  ['commits-by-size', 3, 2],
  ['upstream-transactions', 1, 3],
  ['job-every-20-minutes', 2, 2],
  ['job-of-varying-length', 7, 2],
  ['delay-topic', 7, 2],
  ['sparse-retry-topic', 7, 2],
  ['scaled-to-zero', 7, 2],
  ['long-jobs', 12, 1],
  ['stall-inside-the-import', 48, 1],
])('a fault laid over %s is still paged', (name, learns, runs) => {
  holds(runs, { choice: fc.nat(11), wait: fc.nat(HOUR) }, ({ seed, choice, wait }) => {
    const story = told(name, seed);
    const kinds = faultsOf(story);
    const { when, within, begin } = kinds[choice % kinds.length];
    const watched = watch(story.scene, OBSERVE, { every: SPARSELY });
    watched.until(learns * HOUR + wait);
    watched.untilIt(when);
    begin(story.scene);
    expect(pages(watched.during(within + SPARSELY))).not.toEqual([]);
  });
});

test('a load that worsens a little each day is paged in the end', () => {
  const shape = { hour: fc.integer({ min: 0, max: 5 }), percent: fc.integer({ min: 8, max: 14 }) };
  holds(2, shape, ({ seed, hour, percent }) => {
    const days = 12;
    const scene = plain({ seed, days, tick: 60, load: 0.3 });
    const { world } = scene;
    daily(world, hour, {}, () => {
      scene.extra = 2.5;
      world.after(40 * MINUTE * (1 + percent / 100) ** Math.floor(world.now / DAY), () => (scene.extra = 0));
    });
    const watched = watch(scene, OBSERVE, { every: 10 * MINUTE });
    // The first two are paged for want of history, and by the last the backlog has more than doubled.
    watched.until(2 * DAY);
    while (world.now < days * DAY) if (pages(watched.during(DAY)).length > 0) return true;
    return false;
  });
});

test('a stall that came on two earlier days and needed a restart has not become a habit', () => {
  const shape = { hour: fc.integer({ min: 13, max: 16 }), fault: fc.constantFrom('hung-member', 'all-hung') };
  holds(2, shape, ({ seed, hour, fault }) => {
    const scene = plain({ seed, days: 3 });
    const watched = watch(scene, {}, { every: 4 * MINUTE });
    for (const day of [0, 1, 2]) {
      watched.until(day * DAY + (hour - 12) * HOUR);
      faults[fault].begin(scene);
      const rows = watched.during(20 * MINUTE);
      expect([day, actions(rows)[0], pages(rows).length]).toEqual([day, 'restart', 1]);
    }
  });
});

test('outages at odd times, however many, are no habit', () => {
  // Each gap differs from the others by a fifth or more, so that no three outages have a steady period.
  const gaps = fc.shuffledSubarray([70, 85, 105, 130, 160, 195, 240, 295], { minLength: 8 });
  const shape = { gaps, fault: fc.constantFrom('service-down', 'bad-record', 'slow-database') };
  holds(2, shape, ({ seed, gaps, fault }) => {
    const scene = plain({ seed, days: 2, load: 0.3 });
    const watched = watch(scene, OBSERVE, { every: SPARSELY });
    const paged = gaps.map((gap) => {
      watched.during((gap - 24) * MINUTE);
      const { repair } = faults[fault].begin(scene);
      const rows = watched.during(24 * MINUTE);
      repair();
      return pages(rows.slice(0, 8)).length;
    });
    expect(paged).toEqual(gaps.map(() => 1));
  });
});
