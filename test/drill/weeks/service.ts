// A consumer group's ordinary life, on which habits and faults are laid.

import { pipeline } from '../cases';
import { random } from '../random';
import { World } from '../world';
import { DAY, daily, every, HOUR } from './calendar';
import { traffic } from './traffic';

/** A Monday, months from any change of the clocks. */
const USUAL_START = '2026-06-08';
const TICK_SECONDS = 5;
/** Producers have limits too: as a multiple of what the group can read at first. */
const MOST_INPUT = 5;

/** It begins at noon UTC, so that two days hold two whole nights. */
export function longWorld(seed, { starts = USUAL_START, days = 7, tick = TICK_SECONDS } = {}) {
  return Object.assign(new World(random(seed), { epoch: Date.parse(`${starts}T12:00Z`), tick }), { days });
}

/** It is deployed twice on most days, and loses a task for a minute or two once a day. */
function churn(scene) {
  const { world, group } = scene;
  for (const hour of [9.5, 14])
    daily(world, hour, { jitter: 3 * HOUR }, () => world.rng.next() < 0.8 && !scene.faulty && group.restart());
  daily(world, 12.5, { jitter: DAY - HOUR }, () => {
    if (scene.faulty || group.running < 2) return;
    group.setTasks(group.running - 1);
    world.after(world.rng.int(60, 120), () => scene.faulty || group.setTasks(group.desired));
  });
}

/**
 * `load` is the share of its capacity that the traffic stays under for 95% of the time, and `shape` is that traffic's.
 * The scene's `extra` is input on top of it, as a multiple of the first capacity.
 */
export function service(world, { load, shape, rate = world.rng.pick([300, 2500]), deploys = true, ...options }) {
  // Commits come less often than the world's steps, so that a healthy group still shows some lag.
  const parts = pipeline(world, { tasks: 3, partitions: 6, commitEvery: 2 * world.tick, rate, load, ...options });
  const { topic, group, total } = parts;
  const scene = {
    ...{ world, load, ...parts, level: traffic(world, shape), extra: 0, faulty: false },
    overloaded: () => topic.rate > 0.85 * group.capacity * group.desired,
  };
  const flow = () => {
    topic.rate = Math.min(rate * scene.level(world.now), MOST_INPUT * total) + scene.extra * total;
  };
  flow();
  every(world, 20, flow);
  if (deploys) churn(scene);
  return scene;
}
