// Puts a simulated group in front of the product, and hands back what the product said at each sample.

import { MINUTE } from '../drill/cases';
import { carryOut, configFor } from '../drill/judge';
import { product } from '../drill/product';
import { random } from '../drill/random';
import { dateOf } from '../drill/weeks/calendar';
import { harderStories } from '../drill/weeks/harder-stories';
import { sampleTimes } from '../drill/weeks/sampling';
import { longWorld, service } from '../drill/weeks/service';
import { stories } from '../drill/weeks/stories';

/** `WORKLOAD_SEED=7 npx jest test/workloads` plays the same tests with other periods, sizes and noise. */
export const SEED = Number(process.env.WORKLOAD_SEED ?? 1);

/** Days are sampled as seldom as the default window allows, which halves their cost. */
export const SPARSELY = 2 * MINUTE;

const ALL_STORIES = { ...stories, ...harderStories };

/**
 * The rule is in `auto` mode with `scale` and `restart`, and its actions are carried out. A row is the group's part of
 * an answer, with `at`, the `messages` about it, its `habits`, and the `truth`. Rows pile up in `rows`.
 */
export function watch({ world, group }, rule = {}, { every = MINUTE, blind } = {}) {
  // A window must hold five samples.
  const window = every > SPARSELY ? { window: `${(5 * every) / MINUTE}m` } : {};
  const watcher = product({ ...configFor(world, { ...window, ...rule }), sampleEvery: `${every / MINUTE}m` });
  const clock = random(`clock/${SEED}`);
  const rows = [];
  const until = (second) => {
    const first = rows.length;
    for (const at of sampleTimes(world, clock, { until: second, every, blind, missed: 0 })) {
      const { groups, messages } = watcher.decide(world.sample());
      const { habits = [] } = watcher.statusOf(group.id) ?? {};
      const truth = { lag: group.lag, age: group.timeLag, tasks: group.desired };
      rows.push({ ...groups[group.id], at, date: dateOf(world, at), messages, habits, truth });
      if (rows.at(-1).action) carryOut(group, rows.at(-1).action);
    }
    return rows.slice(first);
  };
  return {
    rows,
    until,
    during: (seconds) => until(world.now + seconds),
    /** Stops at the first second for which `holds` is true. */
    untilIt(holds) {
      let second = world.now;
      while (!holds(second)) second += world.tick;
      until(second - every);
      world.advanceTo(second);
    },
  };
}

/** A story of the week drill, without its faults. */
export function told(name, seed = SEED) {
  const { build, ...span } = ALL_STORIES[name];
  return build(longWorld(`${name}/${seed}`, span));
}

/** Three tasks at half of their capacity, under level traffic. */
export function plain({ seed = SEED, days = 1, tick = days > 1 ? 10 : 5, ...options } = {}) {
  const shape = { swing: 0, weekend: 1, drift: 0.02 };
  return service(longWorld(`plain/${seed}`, { days, tick }), {
    load: 0.5,
    rate: 900,
    deploys: false,
    shape,
    ...options,
  });
}

/** Watches a scene while it is healthy for half an hour. */
export function settled(scene, rule = {}) {
  const watched = watch(scene, rule);
  expect(stirs(watched.until(30 * MINUTE))).toEqual([]);
  return watched;
}

const described = ({ date, diagnosis, summary }) => `${date} ${diagnosis}: ${summary}`;

export const pages = (rows) => rows.filter((row) => row.page).map(described);

export const actions = (rows) => rows.flatMap((row) => row.action?.type ?? []);

/** Where an alarm went on, a person was woken or an action was taken. */
export const stirs = (rows) =>
  rows.filter((row, i) => (row.alarm && !rows[i - 1]?.alarm) || row.page || row.action).map(described);

/** The diagnoses given while the alarm was on, with repeats left out. */
export const causes = (rows) =>
  rows
    .filter((row) => row.alarm)
    .map((row) => row.diagnosis)
    .filter((name, i, names) => name !== names[i - 1]);

export const endings = (rows) => rows.flatMap((row) => row.incident?.ending ?? []);

/** Whether the alarm went on, and was never off again. */
export function staysOpen(rows) {
  const first = rows.findIndex((row) => row.alarm);
  return first >= 0 && rows.slice(first).every((row) => row.alarm);
}
