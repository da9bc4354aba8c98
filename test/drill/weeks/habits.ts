// What healthy groups do that looks like trouble to a watcher with a short memory. Each lays its habit over a scene,
// and returns `usual`: the age of backlog that the habit explains at a given second.

import { MINUTE } from '../cases';
import { DAY, daily, every, HOUR, hours } from './calendar';

const IMPORT_JITTER = 6 * MINUTE;
const IMPORT_SPREAD = 0.12;

/** A job writes `times` what the group can read. The scene's `nextImport` stretches one import's length or rate. */
export function imports(scene, { hour, minutes, times, ...calendar }) {
  const { world, load } = scene;
  daily(world, hour, { jitter: IMPORT_JITTER, ...calendar }, () => {
    const { longer = 1, faster = 1 } = scene.nextImport ?? {};
    scene.nextImport = undefined;
    scene.extra = faster * times * world.rng.between(1 - IMPORT_SPREAD, 1 + IMPORT_SPREAD);
    world.after(longer * minutes * MINUTE, () => (scene.extra = 0));
  });
  const oldest = minutes * MINUTE * (times * (1 + IMPORT_SPREAD) + load - 1);
  const lasts = IMPORT_JITTER + minutes * MINUTE + oldest / (1 - load);
  const part = (from, to) => hours(world, hour + from / HOUR, hour + to / HOUR, calendar);
  const [running, near] = [part(0, lasts), part(-2 * HOUR, lasts + HOUR)];
  return {
    lasts,
    usual: (second) => (running(second) ? oldest : 0),
    justBefore: part(-MINUTE, 0),
    inside: part(IMPORT_JITTER + 3 * MINUTE, 2 * minutes * MINUTE),
    apart: (second) => !near(second),
  };
}

/** Runs the tasks only while wanted() holds. They join the group `warmUp` seconds after they are seen to run. */
function onlyWhile({ world, group }, wanted, warmUp = 0) {
  const tasks = group.desired;
  every(world, 15, () => {
    const count = wanted() ? tasks : 0;
    if (count === group.desired) return;
    group.desired = count;
    const launch = count ? world.rng.int(15, 45) : 5;
    if (count && warmUp) world.after(launch, () => (group.running = group.cannotStart ? 0 : group.desired));
    world.after(launch + (count && warmUp * world.rng.between(0.8, 1.2)), () => group.setTasks(group.desired));
  });
}

/** Switched off outside these hours. */
export function openHours(scene, from, to, calendar = {}) {
  const { world } = scene;
  const part = (start, end) => hours(world, start, end, calendar);
  const [open, settled] = [part(from, to), part(from + 2, to)];
  onlyWhile(scene, () => open(world.now) && !scene.missesRuns);
  return {
    usual: (second) => (settled(second) ? 0 : 3 * DAY),
    opening: part(from - 1 / 60, from),
    busy: part(from + 3, to - 2),
  };
}

/** Starts on a schedule, reads what has piled up, and exits after up to `linger` seconds more. */
export function job(scene, { period, jitter = MINUTE, linger = 2 * MINUTE, only = () => true }) {
  const { world, group } = scene;
  let stopsAt = 0;
  scene.startRun = () => (stopsAt = Infinity);
  every(world, period, () => {
    if (only(world.now)) world.after(world.rng.int(0, jitter), () => scene.missesRuns || scene.startRun());
  });
  onlyWhile(scene, () => {
    if (stopsAt === Infinity && group.running > 0 && group.timeLag < 30) stopsAt = world.now + world.rng.int(0, linger);
    return world.now < stopsAt;
  });
  return { usual: () => period + jitter + 2 * MINUTE, due: (second) => second % period >= period - MINUTE };
}

/** Records come in clumps at odd times. An autoscaler starts the tasks for each, and stops them when all is read. */
export function scaledToZero(scene, { warmUp, coolDown = 5 * MINUTE }) {
  const { world, group } = scene;
  const clumps = [];
  for (let at = 10 * MINUTE; at < world.days * DAY; at += world.rng.int(25, 110) * MINUTE) clumps.push(at);
  const inClump = (second, from, to) => clumps.some((at) => second >= at + from && second < at + to);
  const { level } = scene;
  scene.level = (second) => (inClump(second, 0, 2 * MINUTE) ? level(second) : 0);
  let busyAt = 0;
  const wanted = () => {
    if (group.lag > 0) busyAt = world.now;
    return world.now - busyAt < coolDown && !scene.missesRuns;
  };
  onlyWhile(scene, wanted, warmUp);
  return { usual: () => 1.2 * warmUp + 2 * MINUTE, due: (second) => inClump(second, -MINUTE, 0) };
}

/** Each partition is committed on a timer of its own, as by a sink that rotates one file for each. */
export function ownTimers({ world, group }, minutes) {
  const periodOf = ({ id }) => minutes[id % minutes.length] * MINUTE;
  group.commitsWhen = (partition) => (world.now + partition.id * 97) % periodOf(partition) < world.tick;
  return { usual: () => Math.max(...minutes) * MINUTE };
}

/** Each partition is committed when its file is full, which takes longer at night and on quiet partitions. */
export function fullFiles({ world, group, topic }, { records, rotateAfter }) {
  const rotated = new Map();
  for (const partition of topic.partitions) partition.weight *= partition.id % 3 === 0 ? 0.4 : 1.3;
  group.commitsWhen = (partition, { position, committed }) => {
    const closes = position - committed >= records || world.now - (rotated.get(partition) ?? 0) >= rotateAfter;
    if (closes) rotated.set(partition, world.now);
    return closes;
  };
  return { usual: () => rotateAfter };
}

/** The producer commits a transaction once a period, and nothing can be read in between. */
export function upstreamTransactions(scene, period) {
  const commit = () => {
    for (const partition of scene.transactionHangs ? [] : scene.topic.partitions) partition.heldAt = partition.end;
  };
  commit();
  every(scene.world, period, commit);
  return { usual: () => period + MINUTE };
}

/** The group also reads a topic on which a few records an hour wait out a back-off. */
export function retryTopic({ world, group }, { backOff, perHour }) {
  const retries = world.topic('orders-retry', { partitions: 3, rate: perHour / HOUR });
  retries.delay = backOff;
  group.topics.push(retries);
  group.rebalance(0);
  return { usual: () => backOff };
}
