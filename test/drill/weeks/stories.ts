// Each story is one consumer group's ordinary week, with a fault on each day after those in which a watcher may learn.
// The expectations are model-labelled.
//
//   starts, days, learns   its first date, its length (7) and the days that are not scored (2)
//   build(world)           gives the rest:
//
//   mode       of its rule
//   scene      its topic and group
//   faults     those that it can have, in turn: a name, or { name, when, within }
//   when       (second) => whether a fault may begin then
//   within     how soon after a fault's onset someone must be woken, if no action ends it
//   usual      (second) => the age of backlog that is this group's habit then
//   blind      (second) => whether the sampler is down
//   measured   its runs give the traffic figures, and KEDA scales it for the rivals

import { MINUTE } from '../cases';
import { HOUR } from './calendar';
import { imports, job, openHours } from './habits';
import { service } from './service';

export const STANDSTILLS = ['hung-member', 'all-hung', 'bad-record', 'service-down'];
export const OUTAGES = ['all-hung', 'service-down'];
export const ALL = [...STANDSTILLS, 'rebalance-loop', 'slow-database'];

const scaled = (world, options) => ({
  mode: 'auto',
  scene: service(world, { partitions: 24, ...options }),
  faults: ALL,
  measured: true,
});

const observed = (world, options) => ({ mode: 'observe', scene: service(world, options), faults: ALL });

/** An import at some hour of the night, which takes one to two hours to read. */
export function importing(world, options = {}) {
  const { rng } = world;
  const story = observed(world, { load: rng.between(0.3, 0.5) });
  const size = { minutes: rng.int(12, 20), times: rng.between(2.3, 3) };
  const habit = imports(story.scene, { hour: rng.pick([0.5, 1.25, 3, 23.5]), ...size, ...options });
  return { ...story, ...habit, when: habit.apart };
}

export function officeHours(world, from, to, calendar) {
  const story = observed(world, { load: 0.08, rate: 60, deploys: false });
  const habit = openHours(story.scene, from, to, calendar);
  return { ...story, ...habit, faults: STANDSTILLS, when: habit.busy };
}

export function scheduled(world, { load = 0.06, ...schedule }) {
  const story = observed(world, { load, deploys: false });
  const habit = job(story.scene, schedule);
  return { ...story, ...habit, faults: ['service-down', 'missed-run'], when: habit.due, within: 35 * MINUTE };
}

/** For a group whose commits are up to `seconds` apart. A stall can be told only once two are overdue. */
export const batched = (scene, seconds, faults = OUTAGES) => ({
  mode: 'auto',
  scene,
  faults,
  within: 2 * seconds + 5 * MINUTE,
  usual: () => seconds,
});

export const stories = {
  // Traffic that sometimes exceeds capacity.

  'daily-peak': { build: (world) => scaled(world, { load: 1.25, shape: { swing: 0.75 } }) },

  'flash-crowds': {
    build: (world) =>
      scaled(world, { load: 0.7, shape: { drift: 0.15, bursts: { perDay: 3, height: 2.5, minutes: 12 } } }),
  },

  'growing-business': {
    build: (world) => scaled(world, { load: 1.5, commitEvery: 30, shape: { swing: 0.4, weekend: 1, growth: 0.09 } }),
  },

  'short-bursts': {
    build: (world) =>
      observed(world, {
        load: 0.9,
        rate: 9000,
        shape: { swing: 0.3, bursts: { perDay: 20, height: 0.7, minutes: 2 } },
      }),
  },

  'tight-at-rush-hour': {
    build: (world) => observed(world, { load: 0.88, topic: { markers: true }, shape: { humps: 3, drift: 0.08 } }),
  },

  // Habits.

  'nightly-import': { build: (world) => importing(world) },

  'nightly-import-scaled': {
    build(world) {
      const story = scaled(world, { load: 0.45 });
      imports(story.scene, { hour: world.rng.pick([1, 4.5]), minutes: 25, times: 1.8 });
      return story;
    },
  },

  'hourly-job': { build: (world) => scheduled(world, { period: HOUR }) },

  // A lake sink that commits when it closes a file.
  'checkpointing-sink': {
    build(world) {
      const commitEvery = world.rng.pick([7, 12, 25]) * MINUTE;
      return batched(service(world, { load: 0.4, commitEvery, checkpoint: true, deploys: false }), commitEvery);
    },
  },

  // Its records are meant to wait.
  'delay-topic': {
    build(world) {
      const scene = service(world, { load: 0.3, rate: 150, shape: { drift: 0.12 } });
      scene.topic.delay = world.rng.pick([12, 25, 45]) * MINUTE;
      return { mode: 'auto', scene, faults: STANDSTILLS, usual: () => scene.topic.delay };
    },
  },

  // Switched off overnight to save money.
  'office-hours': { build: (world) => officeHours(world, world.rng.pick([6, 7.5]), world.rng.pick([18.5, 22])) },

  // Each record is minutes of work, such as a video to transcode.
  'long-jobs': {
    build(world) {
      const [tasks, load, work] = [8, 0.3, world.rng.pick([5, 9]) * MINUTE];
      // Records must keep coming at night: one alone on a partition cannot be told from a transaction marker.
      const input = { rate: (tasks * load) / work, shape: { swing: 0.25 } };
      const scene = service(world, { tasks, partitions: tasks, ...input, load, deploys: false });
      scene.maxPollInterval = 25 * MINUTE;
      return { mode: 'auto', scene, faults: OUTAGES, within: HOUR, usual: () => 6 * work };
    },
  },
};
