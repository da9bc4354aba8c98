// Models of what people use today, written from their published rules. They are not the programs themselves.

const mapValues = (object, value) =>
  Object.fromEntries(Object.entries(object).map(([key, item]) => [key, value(item, key)]));

function totalLag(sample, group) {
  let lag = 0;
  for (const [topic, offsets] of Object.entries(group.committed)) {
    for (const [partition, committed] of Object.entries(offsets)) {
      lag += Math.max(0, (sample.topics[topic][partition].end ?? committed) - committed);
    }
  }
  return lag;
}

/** The usual alert: total lag grew by more than 10,000 in ten minutes, twice in a row. */
function growthRule() {
  const histories = {};
  const judge = (sample) => (group, id) => {
    histories[id] ??= [];
    const history = histories[id];
    const [time, lag] = [Date.parse(sample.time), totalLag(sample, group)];
    const before = history.find((point) => point.time >= time - 630_000);
    history.push({ time, lag, grew: before !== undefined && lag - before.lag > 10_000 });
    return { alarm: history.length > 1 && history.slice(-2).every((point) => point.grew) };
  };
  return { decide: (sample) => ({ groups: mapValues(sample.groups, judge(sample)) }) };
}

/** Burrow 1.9's verdict on one partition, from its last ten commits and last ten end offsets. */
function burrowStatus(commits, ends, lag, nowMs) {
  if (lag <= 0) return 'OK';
  const [first, last] = [commits[0], commits.at(-1)];
  const wasCaughtUp = ends.some((end) => end <= last.offset);
  if (nowMs - last.time > last.time - first.time && !wasCaughtUp) return 'STOP';
  const rewind = commits.findIndex((commit, i) => i > 0 && commit.offset < commits[i - 1].offset);
  if (rewind > 0 && commits.slice(rewind).every((commit) => commit.offset < commits[rewind - 1].offset))
    return 'REWIND';
  const lags = commits.map((commit) => commit.lag).filter((value) => value !== undefined);
  if (lags.includes(0)) return 'OK';
  if (commits.every((commit) => commit.offset === first.offset)) return 'STALL';
  return lags.every((value, i) => i === 0 || value >= lags[i - 1]) ? 'WARN' : 'OK';
}

/** Burrow with its defaults (end offsets every 10 s); pages when a group is not OK twice in a row. */
function burrow(_config, world) {
  const poll = (ago = 0) => world.now - (world.now % 10) - ago * 10;
  const [rings, wasBad] = [new Map(), {}];
  for (const group of world.groups.values()) {
    group.onCommit = (partition, offset) => {
      const commit = { offset, time: world.now * 1000, lag: Math.max(0, partition.endAt(poll()) - offset) };
      rings.set(partition, [...(rings.get(partition) ?? []).slice(-9), commit]);
    };
  }
  const judge = (_group, id) => {
    const bad = [...world.groups.get(id).cursors.keys()].some((partition) => {
      const commits = rings.get(partition);
      const ends = Array.from({ length: 10 }, (_, ago) => partition.endAt(poll(ago)));
      return commits && burrowStatus(commits, ends, ends[0] - commits.at(-1).offset, world.now * 1000) !== 'OK';
    });
    const alarm = bad && wasBad[id];
    wasBad[id] = bad;
    return { alarm };
  };
  return { decide: (sample) => ({ groups: mapValues(sample.groups, judge) }) };
}

/** KEDA under a default autoscaler, every 15 s, with a tuned threshold: 30 s of one task's work. */
function keda(_config, world) {
  const wishes = {};
  const floors = new Map([...world.groups].map(([id, group]) => [id, group.desired]));
  const judge = (sample) => (group, id) => {
    const { capacity, perTask, partitions } = world.groups.get(id);
    const { desired } = sample.services[id];
    const need = Math.min(partitions.length, totalLag(sample, group) / (capacity * perTask * 30));
    const wish = Math.abs(need / desired - 1) <= 0.1 ? desired : Math.max(floors.get(id), Math.ceil(need));
    wishes[id] = [...(wishes[id] ?? []).slice(-19), wish];
    const tasks =
      wish > desired ? Math.min(wish, Math.max(2 * desired, desired + 4)) : Math.min(desired, Math.max(...wishes[id]));
    return desired === 0 || tasks === desired ? {} : { action: { type: 'scale', tasks } };
  };
  return { every: 15, decide: (sample) => ({ groups: mapValues(sample.groups, judge(sample)) }) };
}

/** An alert on time lag above ten minutes, twice in a row. It is given the true age, which no real exporter has. */
export function ageRule(_config, world) {
  const oldSamples = {};
  const judge = (_group, id) => {
    oldSamples[id] = world.groups.get(id).timeLag > 600 ? (oldSamples[id] ?? 0) + 1 : 0;
    return { alarm: oldSamples[id] > 1 };
  };
  return { decide: (sample) => ({ groups: mapValues(sample.groups, judge) }) };
}

/** Each rival is shown only on what it sets out to do. */
export const rivals = {
  'growth rule': { watcher: growthRule, does: ['page'] },
  Burrow: { watcher: burrow, does: ['page'] },
  KEDA: { watcher: keda, does: ['action'] },
};
