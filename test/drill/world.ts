// A Kafka cluster and the services that consume from it, advanced a second at a time unless told otherwise.

const EPOCH = Date.UTC(2026, 2, 2, 9);
const RETENTION_CHECK_SECONDS = 300;
export const range = (length) => Array.from({ length }, (_, i) => i);

class Partition {
  /** Where an open transaction holds the last stable offset. */
  heldAt;
  /** A Kafka error name while the partition can be neither read nor written. */
  error;
  /** Records that producers buffer while the partition is down. */
  buffered = 0;

  constructor(topic, id, weight, firstEnd) {
    Object.assign(this, { topic, id, weight, end: firstEnd, born: topic.world.now, ends: [firstEnd] });
    this.pastRate = topic.rate * weight;
    this.trim();
  }

  get stable() {
    return this.heldAt ?? (this.topic.markers ? this.endAt(this.topic.world.now - 1) : this.end);
  }

  /** The end offset at a past second; before the run began, input is taken as steady. */
  endAt(second) {
    const age = Math.floor(second - this.born);
    if (age < 0) return Math.max(0, Math.round(this.ends[0] + this.pastRate * age));
    return this.ends[Math.floor(age / this.topic.world.tick)];
  }

  trim() {
    this.start = this.endAt(this.topic.world.now - this.topic.retention);
  }

  /** Seconds since the record at this offset arrived. */
  ageOf(offset) {
    const { now } = this.topic.world;
    let [low, high] = [now - this.topic.retention, now];
    while (high - low > 1) {
      const middle = Math.floor((low + high) / 2);
      if (this.endAt(middle) > offset) high = middle;
      else low = middle;
    }
    return now - high;
  }
}

class Topic {
  drift = 0;
  /** Seconds for which its consumers let each record wait, on purpose. */
  delay = 0;

  constructor(world, name, { partitions, rate, retention = 7 * 86400, markers = false, noise = 0.04 }) {
    Object.assign(this, { world, name, rate, retention, markers, noise });
    const weights = range(partitions).map(() => world.rng.between(0.95, 1.05));
    const total = weights.reduce((a, b) => a + b);
    this.partitions = weights.map((weight, id) => {
      const firstEnd = Math.round(((rate * weight) / total) * retention * 1.5) + world.rng.int(1000, 90000);
      return new Partition(this, id, weight / total, firstEnd);
    });
  }

  /** New partitions start at offset 0, and input spreads evenly over all of them. */
  grow(count) {
    for (let id = this.partitions.length; id < count; id++) this.partitions.push(new Partition(this, id, 0, 0));
    for (const partition of this.partitions) partition.weight = 1 / count;
  }

  step() {
    const { rng, now, tick } = this.world;
    this.drift = 0.98 ** tick * this.drift + 0.2 * Math.sqrt(tick) * this.noise * rng.normal();
    for (const partition of this.partitions) {
      const records = rng.poisson(Math.max(0, this.rate * tick * partition.weight * (1 + this.drift)));
      partition.buffered += records + (this.markers && records > 0 ? 1 : 0);
      if (!partition.error) [partition.end, partition.buffered] = [partition.end + partition.buffered, 0];
      partition.ends.push(partition.end);
      if (now % RETENTION_CHECK_SECONDS === 0) partition.trim();
    }
  }
}

class Group {
  members = [];
  /** Per partition: { position, committed, blockedAt }. */
  cursors = new Map();
  pausedUntil = 0;
  running = 0;
  deploying = false;
  /** Faults that a case may switch on. */
  commits = true;
  vanished = false;
  ceiling = () => Infinity;
  onRestart = () => {};
  onCommit = () => {};
  onLoss = () => {};
  /** (partition, cursor) => whether to commit it now, for consumers that do not commit on one timer. */
  commitsWhen;
  /** Deals all the topics' partitions out in turn, where the default is a range of each topic. */
  roundRobin = false;

  constructor(
    world,
    id,
    { topics, tasks, capacity, commitEvery = 5, perTask = 1, checkpoint = false, assigns = false },
  ) {
    Object.assign(this, { world, id, topics, desired: tasks, capacity, commitEvery, perTask, checkpoint, assigns });
    this.setTasks(tasks);
    this.pausedUntil = 0;
  }

  get partitions() {
    return this.topics.flatMap((topic) => topic.partitions);
  }

  /** The most tasks that can all be given a partition. */
  get usefulTasks() {
    return Math.ceil(Math.max(...this.topics.map((topic) => topic.partitions.length)) / this.perTask);
  }

  /** What a watcher must report as lag: null while a partition is unreadable, undefined where more than one answer is fair. */
  get lag() {
    const { partitions } = this;
    if (partitions.some((partition) => partition.error)) return null;
    const commits = partitions.map((partition) => this.cursors.get(partition)?.committed);
    if (this.vanished || commits.includes(undefined) || this.cursors.size !== partitions.length) return undefined;
    return partitions.reduce((sum, { start, end }, i) => sum + Math.max(0, end - Math.max(commits[i], start)), 0);
  }

  /** Age of the oldest record that the group has not committed. */
  get timeLag() {
    const ages = this.partitions.map((partition) => {
      const cursor = this.cursors.get(partition);
      const offset = cursor?.committed ?? cursor?.position ?? partition.start;
      return partition.end - offset > (partition.topic.markers ? 1 : 0) ? partition.ageOf(offset) : 0;
    });
    return Math.max(...ages);
  }

  newMember(task) {
    const { rng } = this.world;
    const phase = this.checkpoint ? 0 : rng.int(0, this.commitEvery - 1);
    return { id: `${this.id}-${rng.int(1e7, 9e7).toString(16)}`, host: `192.0.2.${task + 1}`, phase, hung: false };
  }

  setTasks(count) {
    this.running = count;
    this.members = range(count * this.perTask).map(
      (i) => this.members[i] ?? this.newMember(Math.floor(i / this.perTask)),
    );
    this.rebalance();
  }

  /** Consumption pauses meanwhile. A member with `topics` reads only those. */
  rebalance(pause = this.world.rng.between(8, 25)) {
    this.pausedUntil = this.world.now + pause;
    for (const member of this.members) member.owned = [];
    let turn = 0;
    for (const topic of this.topics) {
      const readers = this.members.filter((member) => member.topics?.includes(topic) ?? true);
      for (const partition of topic.partitions) {
        if (!this.cursors.has(partition)) {
          const caughtUp = this.world.now === 0;
          const position = caughtUp ? partition.end : partition.start;
          this.cursors.set(partition, {
            position,
            committed: caughtUp ? position - (topic.markers ? 1 : 0) : undefined,
          });
        }
        const cursor = this.cursors.get(partition);
        cursor.position = cursor.committed ?? cursor.position;
        const takers = Math.min(readers.length, topic.partitions.length);
        const inRange = Math.floor((partition.id * takers) / topic.partitions.length);
        readers[this.roundRobin ? turn++ % readers.length : inRange]?.owned.push(partition);
      }
    }
  }

  /** Moves every offset to where the log ended so many seconds ago. */
  seek(secondsAgo, partitions = this.partitions) {
    for (const partition of partitions) {
      const offset = partition.endAt(this.world.now - secondsAgo);
      Object.assign(this.cursors.get(partition), { position: offset, committed: offset });
    }
  }

  scale(tasks) {
    this.desired = tasks;
    const delay = tasks > this.running ? this.world.rng.int(40, 80) : this.world.rng.int(10, 30);
    this.world.after(delay, () => this.running !== this.desired && this.setTasks(this.desired));
  }

  /** A rolling replacement of every task, in two waves. */
  restart() {
    this.deploying = true;
    const replace = (parity) => {
      this.members = this.members.map((m, i) => (i % 2 === parity ? this.newMember(Math.floor(i / this.perTask)) : m));
      this.rebalance();
    };
    this.world.after(this.world.rng.int(50, 70), () => replace(0));
    this.world.after(this.world.rng.int(120, 150), () => {
      replace(1);
      this.deploying = false;
      this.onRestart();
    });
  }

  /** Stop, move the named topics' offsets forward, start again. */
  skip(topics, keepSeconds = 0) {
    this.deploying = true;
    this.world.after(20, () => this.setTasks(0));
    this.world.after(45, () => {
      const tooOld = (p) =>
        topics.includes(p.topic.name) && this.cursors.get(p).committed < p.endAt(this.world.now - keepSeconds);
      this.seek(keepSeconds, this.partitions.filter(tooOld));
    });
    this.world.after(this.world.rng.int(90, 120), () => {
      this.setTasks(this.desired);
      this.deploying = false;
    });
  }

  step() {
    const { now, rng, tick } = this.world;
    if (now < this.pausedUntil) return;
    const working = this.members.filter((member) => !member.hung && member.owned.length > 0);
    const speed = Math.min(this.capacity, this.ceiling(working.length) / working.length);
    for (const member of working) {
      this.consume(member, speed * (member.pace ?? 1) * tick * (1 + 0.1 * rng.normal()));
      if (this.commits && (this.commitsWhen || (now + member.phase) % this.commitEvery < tick)) this.commit(member);
    }
  }

  /** A member shares its budget evenly between those of its partitions that have records waiting. */
  consume(member, budget) {
    const queues = member.owned
      .filter((partition) => !partition.error)
      .map((partition) => {
        const cursor = this.cursors.get(partition);
        if (cursor.position < partition.start) {
          cursor.position = partition.end; // auto.offset.reset=latest
          this.onLoss();
        }
        const { delay } = partition.topic;
        const readable = delay ? partition.endAt(this.world.now - delay) : partition.stable;
        return { cursor, waiting: Math.max(0, Math.min(readable, cursor.blockedAt ?? Infinity) - cursor.position) };
      });
    queues
      .sort((a, b) => a.waiting - b.waiting)
      .forEach(({ cursor, waiting }, i) => {
        const taken = Math.min(waiting, budget / (queues.length - i));
        cursor.position += taken;
        budget -= taken;
      });
  }

  commit(member) {
    for (const partition of member.owned.filter((p) => !p.error)) {
      const cursor = this.cursors.get(partition);
      if (this.commitsWhen?.(partition, cursor) === false) continue;
      const behindMarker = partition.topic.markers && cursor.position >= partition.stable;
      cursor.committed = behindMarker ? partition.stable - 1 : Math.floor(cursor.position + 1e-6);
      this.onCommit(partition, cursor.committed);
    }
  }

  sample() {
    const rebalancing = this.world.now < this.pausedUntil;
    const members = (this.assigns ? [] : this.members).map(({ id, host, owned }) => {
      const assigned = {};
      for (const { topic, id } of rebalancing ? [] : owned)
        assigned[topic.name] = [...(assigned[topic.name] ?? []), id];
      return { id, host, assigned };
    });
    const committed = {};
    for (const [partition, cursor] of this.cursors) {
      if (cursor.committed === undefined) continue;
      committed[partition.topic.name] ??= {};
      committed[partition.topic.name][partition.id] = cursor.committed;
    }
    return {
      state: members.length === 0 ? 'Empty' : rebalancing ? 'PreparingRebalance' : 'Stable',
      members,
      committed,
    };
  }
}

export class World {
  now = 0;
  topics = new Map();
  groups = new Map();
  #timers = new Map();

  /** `tick` is the seconds in one step. A longer one makes days cheap to play. */
  constructor(rng, { epoch = EPOCH, tick = 1 } = {}) {
    Object.assign(this, { rng, epoch, tick });
  }

  topic(name, options) {
    return this.topics.set(name, new Topic(this, name, options)).get(name);
  }

  group(id, options) {
    return this.groups.set(id, new Group(this, id, options)).get(id);
  }

  after(seconds, event) {
    const due = this.now + this.tick * Math.max(1, Math.round(seconds / this.tick));
    this.#timers.set(due, [...(this.#timers.get(due) ?? []), event]);
  }

  advanceTo(second) {
    while (this.now < second) {
      this.now += this.tick;
      for (const topic of this.topics.values()) topic.step();
      for (const event of this.#timers.get(this.now) ?? []) event();
      this.#timers.delete(this.now);
      for (const group of this.groups.values()) group.step();
    }
  }

  /** One line of a trace: all that a watcher can know at this moment. */
  sample() {
    const table = (items, value) => Object.fromEntries(items.map((item) => [item.name ?? item.id, value(item)]));
    const groups = [...this.groups.values()];
    const offsets = ({ id, error, start, end, stable }) =>
      error ? { partition: id, error } : { partition: id, start, end, stable };
    return {
      time: new Date(this.epoch + this.now * 1000).toISOString(),
      cluster: 'main',
      topics: table([...this.topics.values()], (topic) => topic.partitions.map(offsets)),
      groups: table(
        groups.filter((group) => !group.vanished),
        (group) => group.sample(),
      ),
      services: table(groups, ({ desired, running, deploying }) => ({ desired, running, deploying })),
    };
  }
}
