// Plays one story, with its faults, in closed loop.

import { MINUTE } from '../cases';
import { carryOut } from '../judge';
import { random } from '../random';
import { range } from '../world';
import { DAY, dateOf, HOUR } from './calendar';
import { faults } from './faults';
import { judge, WAKE_WITHIN } from './judge';
import { sampleTimes } from './sampling';
import { longWorld } from './service';

/** How long after its onset, at the least, a person repairs a fault that is still there. */
const PERSON_COMES = 45 * MINUTE;

/** A story's faults, each with its own `when` and `within` or else the story's. */
export function faultsOf({ faults: listed, when = () => true, within = WAKE_WITHIN }) {
  return listed
    .map((entry) => (typeof entry === 'string' ? { name: entry } : entry))
    .map((entry) => ({ when, within, ...faults[entry.name], ...entry }));
}

/** Records on the fault when it `ended`, whether it was `curable`, and whether it `neededPerson`. */
function inflict(fault, { scene, mode }) {
  const { world } = scene;
  const { repair, cured } = fault.begin(scene);
  const lasts = Math.max(PERSON_COMES, fault.within + 15 * MINUTE);
  scene.faulty = true;
  fault.curable = mode === 'auto' && cured !== undefined;
  const look = () => {
    if (!cured?.() && world.now - fault.onset < lasts) return world.after(5, look);
    Object.assign(fault, { ended: world.now, neededPerson: !cured?.() });
    scene.faulty = false;
    if (fault.neededPerson) repair();
  };
  world.after(5, look);
}

/** One on each scored day that has a time for it, early enough to be over before the next. */
function planFaults(world, story, learns, rng) {
  const kinds = faultsOf(story);
  const first = rng.int(0, kinds.length - 1);
  return range(world.days - learns).flatMap((day) => {
    const kind = kinds[(first + day) % kinds.length];
    const times = range((20 * HOUR) / 20).map((step) => (learns + day) * DAY + HOUR + step * 20);
    const fault = { ...kind, onset: rng.pick(times.filter(kind.when)) };
    if (fault.onset === undefined) return [];
    world.after(fault.onset, () => inflict(fault, story));
    return [fault];
  });
}

/**
 * watchersOf(story, world) gives { name: { decide(sample), every? } }, which share one world. One with `every` only
 * acts, and more often than once a minute. Each of the others gets a result.
 */
export function play(name, { build, learns = 2, ...span }, seed, watchersOf, onRow = () => {}) {
  const world = longWorld(`${name}/${seed}`, span);
  const story = build(world);
  const { scene, usual = () => 0, blind } = story;
  const { group } = scene;
  const planned = planFaults(world, story, learns, random(`faults/${name}/${seed}`));
  const watchers = Object.entries(watchersOf(story, world));
  const [firstTasks, rows, actions] = [group.desired, [], []];

  const ask = ({ decide }, sample) => {
    const said = decide(sample).groups[group.id] ?? {};
    if (!said.action) return said;
    actions.push({ ...said.action, at: world.now, from: group.desired, overloaded: scene.overloaded() });
    carryOut(group, said.action);
    return said;
  };
  for (const at of sampleTimes(world, random(`clock/${name}/${seed}`), { until: world.days * DAY, blind })) {
    const sample = world.sample();
    const said = Object.fromEntries(watchers.map(([id, watcher]) => [id, ask(watcher, sample)]));
    rows.push({ at, said, age: group.timeLag, usual: usual(at), extraTasks: group.desired - firstTasks });
    onRow(rows.at(-1), world);
    for (const [, watcher] of watchers) {
      for (let later = watcher.every; later < MINUTE; later += watcher.every) {
        world.advanceTo(at + later);
        ask(watcher, world.sample());
      }
    }
  }

  const run = {
    ...{ rows, actions, planned, firstTasks, usefulTasks: group.usefulTasks, measured: story.measured },
    scoredFrom: learns * DAY,
    dateOf: (second) => dateOf(world, second),
  };
  return Object.fromEntries(watchers.filter(([, { every }]) => !every).map(([id]) => [id, judge(run, id)]));
}
