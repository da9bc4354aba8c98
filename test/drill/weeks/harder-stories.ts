// Further kinds of week, which a rule fitted to stories.ts would get wrong. The fields are explained there, and the
// expectations are model-labelled.

import { MINUTE } from '../cases';
import { range } from '../world';
import { DAY, HOUR, hours, WEEKDAYS } from './calendar';
import { fullFiles, ownTimers, retryTopic, scaledToZero, upstreamTransactions } from './habits';
import { service } from './service';
import { batched, importing, OUTAGES, officeHours, STANDSTILLS, scheduled } from './stories';

/** A weekly habit has come and gone twice only after a fortnight. */
const THREE_WEEKS = { days: 21, learns: 14 };

/** Each starts on the Wednesday before a Sunday on which the zone's clocks change. */
const CLOCK_CHANGES = {
  'forward-in-new-york': { starts: '2026-03-04', zone: 'America/New_York' },
  'back-in-new-york': { starts: '2026-10-28', zone: 'America/New_York' },
  'forward-in-berlin': { starts: '2027-03-24', zone: 'Europe/Berlin' },
  'back-in-berlin': { starts: '2026-10-21', zone: 'Europe/Berlin' },
};

const acrossClockChanges = (kind, build) =>
  Object.fromEntries(
    Object.entries(CLOCK_CHANGES).map(([name, { starts, zone }]) => [
      `${kind}-${name}`,
      { starts, build: (world) => build(world, zone) },
    ]),
  );

/** The sampler is down once on each scored day, for up to three hours. Faults keep clear of those hours. */
function withOutages(world, story) {
  const outages = range(world.days - 2).map((day) => {
    const from = (day + 2) * DAY + world.rng.int(0, 20 * HOUR);
    return { from, to: from + world.rng.pick([10, 25, 70, 180]) * MINUTE };
  });
  const near = (second, margin) => outages.some(({ from, to }) => second >= from - margin && second < to + margin / 4);
  return {
    ...story,
    blind: (second) => near(second, 0),
    when: (second) => story.when(second) && !near(second, 2 * HOUR),
  };
}

export const harderStories = {
  'weekly-import': {
    ...THREE_WEEKS,
    build: (world) => importing(world, { days: [world.rng.pick([0, 3, 6])], minutes: 35 }),
  },

  'weekends-off': {
    ...THREE_WEEKS,
    build(world) {
      const story = officeHours(world, 6, 20, { days: WEEKDAYS });
      // Monday begins with 58 hours to read.
      story.scene.group.capacity *= 3;
      return story;
    },
  },

  ...acrossClockChanges('import', (world, zone) => importing(world, { hour: 0.5, zone })),
  ...acrossClockChanges('office', (world, zone) => officeHours(world, 5, 19, { zone })),

  'job-every-20-minutes': { build: (world) => scheduled(world, { period: 20 * MINUTE, jitter: 20 }) },

  'job-every-90-minutes': { build: (world) => scheduled(world, { period: 90 * MINUTE }) },

  'job-every-6-hours': { build: (world) => scheduled(world, { period: 6 * HOUR, jitter: 4 * MINUTE }) },

  'job-of-varying-length': {
    build: (world) => scheduled(world, { period: 2 * HOUR, load: 0.25, linger: 30 * MINUTE }),
  },

  'job-in-office-hours': {
    build(world) {
      const story = scheduled(world, { period: HOUR, only: hours(world, 7, 19.5) });
      const [settled, busy] = [hours(world, 8.5, 20), hours(world, 9, 18)];
      const usual = (second) => (settled(second) ? story.usual() : DAY);
      return { ...story, usual, when: (second) => story.when(second) && busy(second) };
    },
  },

  // Its first gap is cut short by the start of the week, so it takes a day longer to come twice.
  'daily-job': {
    learns: 3,
    build(world) {
      const story = scheduled(world, { period: HOUR, only: hours(world, 3, 3.5), load: 0.04 });
      return { ...story, usual: () => DAY + 5 * MINUTE, when: hours(world, 3 - 1 / 60, 3) };
    },
  },

  'import-beyond-scaling': { build: (world) => ({ ...importing(world, { minutes: 35, times: 4 }), mode: 'auto' }) },

  'missed-morning-start': {
    build(world) {
      const story = officeHours(world, 7, 19);
      const missed = (name) => ({ name, when: story.opening, within: 35 * MINUTE });
      return { ...story, faults: [missed('missed-run'), 'all-hung', missed('service-down')] };
    },
  },

  'stall-inside-the-import': {
    build(world) {
      const story = importing(world);
      return { ...story, faults: STANDSTILLS, when: story.inside };
    },
  },

  'import-three-times-the-size': {
    build(world) {
      const story = importing(world);
      // By then it has outlasted any usual import, and its records are older too.
      const tripled = { name: 'triple-import', when: story.justBefore, within: story.lasts + 20 * MINUTE };
      return { ...story, faults: [tripled, 'bad-record', tripled, 'all-hung', 'slow-database'] };
    },
  },

  'scaled-to-zero': {
    build(world) {
      const scene = service(world, { load: 0.5, rate: 20, deploys: false });
      const { usual, due } = scaledToZero(scene, { warmUp: world.rng.pick([3, 7]) * MINUTE });
      return { mode: 'auto', scene, usual, when: due, faults: ['missed-run', 'service-down'], within: 30 * MINUTE };
    },
  },

  'a-timer-for-each-partition': {
    build(world) {
      const scene = service(world, { load: 0.3, deploys: false });
      const { usual } = ownTimers(scene, [1, 4, 9, 17, 2, world.rng.pick([13, 30])]);
      return batched(scene, usual(), STANDSTILLS);
    },
  },

  'commits-by-size': {
    build(world) {
      const scene = service(world, { load: 0.3, rate: 600, deploys: false });
      const { usual } = fullFiles(scene, { records: world.rng.pick([15_000, 30_000]), rotateAfter: 30 * MINUTE });
      return batched(scene, usual(), STANDSTILLS);
    },
  },

  'upstream-transactions': {
    build(world) {
      const scene = service(world, { load: 0.25, topic: { markers: true } });
      const { usual } = upstreamTransactions(scene, world.rng.pick([8, 14]) * MINUTE);
      return batched(scene, usual(), [...OUTAGES, 'hung-transaction']);
    },
  },

  'sparse-retry-topic': {
    build(world) {
      const { rng } = world;
      const scene = service(world, { load: 0.5 });
      const habit = retryTopic(scene, { backOff: rng.pick([10, 20]) * MINUTE, perHour: rng.pick([6, 40]) });
      return { mode: 'auto', scene, ...habit, faults: STANDSTILLS };
    },
  },

  'import-and-sampler-outages': { build: (world) => withOutages(world, importing(world)) },

  'job-and-sampler-outages': { build: (world) => withOutages(world, scheduled(world, { period: 45 * MINUTE })) },

  'second-trouble': {
    build: (world) => ({
      mode: 'auto',
      scene: service(world, { load: 0.5, partitions: 18 }),
      faults: ['bad-record-then-surge', 'hot-key-then-hang', 'crash-loop'],
    }),
  },
};
