// A cluster whose producers write at a steady rate, and whose consumers run as long as their workload does.

import type { Selection } from '../../functions/kafka/cluster';
import type { Commit, Group, ProbeRequest, Snapshot } from '../../functions/model/snapshot';
import { type Clock, SECOND, START } from './clock';
import { DEAD_LETTER_TOPIC, DeadLetterTopic } from './dead-letters';
import type { Workload } from './workload';

export const PARTITIONS = { clicks: 2, orders: 2, payments: 1, refunds: 1 };
/** The one partition that is written only when a test says so. */
export const IDLE = 'refunds/0';
/** The partition that may hold a bad record. */
export const BLOCKED = 'orders/0';
export const RATE = 10;
export const END_AT_START = 100_000;

export const placeName = ({ topic, partition }) => `${topic}/${partition}`;
const offsetAt = (time: number) => END_AT_START + Math.ceil(((time - START) / SECOND) * RATE);
const placesOf = (topics: string[]) =>
  topics.flatMap((topic) => Array.from({ length: PARTITIONS[topic] }, (_, partition) => ({ topic, partition })));

/** Records that were in the log, and that a consumer passed over by starting at the end. */
export interface Reset {
  group: string;
  place: string;
  from: number;
  to: number;
  /** It had a commit, and the log start had passed it. */
  overtaken: boolean;
}

export class ConsumerGroup {
  readonly commits = new Map<string, number>();
  /** What was processed, as [from, to) by partition. */
  readonly read = new Map<string, [number, number][]>();
  /** What was passed over by a reset, whoever caused it. */
  readonly passed: Omit<Reset, 'group' | 'overtaken'>[] = [];
  resetsToEarliest = false;
  /** Records a second on each partition. */
  speed = 5;
  hung = false;
  /** How long a member stays after its workload has stopped. */
  lingerMs = 0;
  /** A consumer that no workload runs is a member until then. */
  strayUntil = 0;
  /** A consumer that no workload runs assigns itself the partitions: it commits, and is no member. */
  selfAssigned = false;
  /** The consumers keep their position outside Kafka, as Flink does. */
  keepsOwnPosition = false;
  /** It reads this partition and never commits it. */
  uncommitted?: string;
  /** An offset of BLOCKED in the batch that it cannot finish, so that nothing of that batch is committed. */
  badRecord?: number;
  private readonly positions = new Map<string, number>();
  private consuming = false;
  private lastRan = 0;
  private advancedAt = START;
  private deployment = 1;
  private rebalances = 0;

  constructor(
    private readonly kafka: Kafka,
    readonly name: string,
    readonly workload: Workload,
    public topics: string[],
  ) {}

  get places() {
    return placesOf(this.topics);
  }

  get hasMembers() {
    const { now } = this.kafka.clock;
    if (this.selfAssigned) return false;
    return this.workload.running > 0 || now < this.lastRan + this.lingerMs || now < this.strayUntil;
  }

  get exists() {
    return this.hasMembers || this.commits.size > 0;
  }

  advance() {
    const { now } = this.kafka.clock;
    const seconds = Math.floor((now - this.advancedAt) / SECOND);
    this.advancedAt += seconds * SECOND;
    if (this.workload.running > 0) this.lastRan = now;
    if (this.workload.replacements !== this.deployment)
      [this.deployment, this.hung] = [this.workload.replacements, false];

    const wasConsuming = this.consuming;
    this.consuming = this.hasMembers || this.selfAssigned;
    if (this.consuming && !wasConsuming) this.join(this.places.map(placeName));
    if (this.consuming && this.rebalancing && this.workload.isSettled) {
      this.rebalances = this.workload.changes;
      this.join(this.places.map(placeName).filter((name) => !this.commits.has(name)));
    }
    if (this.consuming && wasConsuming && !this.hung && seconds > 0) this.consume(seconds);
  }

  describe(): Group {
    const assigned = new Map(this.topics.map((topic) => [topic, placesOf([topic]).map(({ partition }) => partition)]));
    const committed = new Map<string, bigint[]>();
    for (const [name, offset] of this.commits) {
      const [topic, partition] = name.split('/');
      committed.set(topic, Object.assign(committed.get(topic) ?? [], { [partition]: BigInt(offset) }));
    }
    const members = this.hasMembers ? [{ id: `member-${this.rebalances}`, host: '192.0.2.1', assigned }] : [];
    return { type: 'classic', state: members.length > 0 ? 'Stable' : 'Empty', members, committed };
  }

  /** Partitions with no commit have no owner meanwhile. The others lose nothing by it, so they are read on. */
  private get rebalancing() {
    return this.rebalances !== this.workload.changes;
  }

  private join(places: string[]) {
    if (this.keepsOwnPosition && this.positions.size > 0) return;
    for (const name of places) {
      const committed = this.commits.get(name) ?? -1;
      if (committed >= this.kafka.startOf(name)) this.positions.set(name, committed);
      else this.reset(name, (reset) => this.kafka.onReset({ ...reset, group: this.name, overtaken: committed >= 0 }));
    }
  }

  private reset(place: string, tell = (_passed) => undefined) {
    const [start, end] = [this.kafka.startOf(place), this.kafka.endOf(place)];
    const passed = { place, from: Math.max(start, this.positions.get(place) ?? end), to: end };
    this.positions.set(place, this.resetsToEarliest ? start : end);
    if (this.resetsToEarliest || passed.from >= end) return;
    this.passed.push(passed);
    tell(passed);
  }

  private consume(seconds: number) {
    for (const name of this.positions.keys()) {
      if (this.rebalancing && !this.commits.has(name)) continue;
      const deleted = this.kafka.deleted.get(name) ?? 0;
      const expired = this.kafka.expiredBelow(name, this.advancedAt - seconds * SECOND);
      if (this.positions.get(name) < Math.max(deleted, expired)) this.reset(name);
      const from = this.positions.get(name);
      if (name === BLOCKED && from <= this.badRecord) continue;
      const to = Math.min(from + this.speed * seconds, this.kafka.endOf(name));
      // As kafkajs and librdkafka do, it commits only what it has read.
      if (name === IDLE && to === from) continue;
      const stretches = this.read.get(name) ?? [];
      const last = stretches.at(-1);
      if (last?.[1] === from) last[1] = to;
      else this.read.set(name, [...stretches, [from, to]]);
      this.positions.set(name, to);
      if (name !== this.uncommitted) this.commits.set(name, to);
    }
  }

  recover() {
    this.uncommitted = undefined;
    this.hung = false;
    this.badRecord = undefined;
    for (const [name, position] of this.positions) if (!this.commits.has(name)) this.commits.set(name, position);
  }

  /** From now on it also reads the idle partition, where it starts at the end with no commit. */
  subscribeToIdle() {
    this.topics = [...this.topics, 'refunds'];
    this.positions.set(IDLE, this.kafka.endOf(IDLE));
  }
}

export class Kafka {
  readonly groups = new Map<string, ConsumerGroup>();
  /** The log start offset of every busy partition. */
  start = 0;
  /** What every topic's configuration says. It deletes nothing. */
  retentionMs?: number;
  /** By topic. These do delete records as they age. */
  readonly retention: Record<string, number> = {};
  /** By partition, the offset below which someone has deleted records. */
  readonly deleted = new Map<string, number>();
  /** When each record of the idle partition was written. */
  readonly idleRecords: number[] = [];
  onReset = (_reset: Reset): unknown => undefined;
  /** A broker that holds none of our groups and partitions is out of reach. */
  otherBrokerDown = false;
  downUntil = 0;
  /** A partition on which the remediator may not commit. */
  denied?: string;

  readonly deadLetters: DeadLetterTopic;

  constructor(readonly clock: Clock) {
    this.deadLetters = new DeadLetterTopic(clock);
  }

  get end() {
    return END_AT_START + Math.floor(((this.clock.now - START) / SECOND) * RATE);
  }

  endOf(place: string) {
    return place === IDLE ? this.idleRecords.length : this.end;
  }

  startOf(place: string) {
    if (place === IDLE) return 0;
    return Math.max(this.start, this.deleted.get(place) ?? 0, this.expiredBelow(place, this.clock.now));
  }

  expiredBelow(place: string, time: number) {
    const retentionMs = place === IDLE ? undefined : this.retention[place.slice(0, -2)];
    return retentionMs ? offsetAt(time - retentionMs) : 0;
  }

  wakeIdle(records = 5) {
    this.advance();
    this.idleRecords.push(...Array(records).fill(this.clock.now));
  }

  /** `lags` is by partition, such as `clicks/0`. A group with none has never committed. */
  addGroup(name: string, workload: Workload, topics: string[], lags?: Record<string, number>) {
    const group = new ConsumerGroup(this, name, workload, topics);
    for (const place of lags ? group.places.map(placeName) : [])
      group.commits.set(place, this.end - (lags[place] ?? 0));
    this.groups.set(name, group);
    return group;
  }

  advance() {
    for (const group of this.groups.values()) group.advance();
  }

  snapshot({ named, wants }: Selection): Snapshot {
    const log = (place) => {
      const [start, end] = [BigInt(this.startOf(placeName(place))), BigInt(this.endOf(placeName(place)))];
      return { start, end, stable: end };
    };
    const down = this.clock.now < this.downUntil;
    const groups = [...this.groups.values()].filter(
      ({ name, exists }) => exists && (named.includes(name) || wants?.(name)),
    );
    return {
      time: this.clock.now,
      cluster: 'main',
      topics: new Map([
        ...Object.keys(PARTITIONS).map((topic) => [
          topic,
          { partitions: placesOf([topic]).map(log), retentionMs: this.retention[topic] ?? this.retentionMs },
        ]),
        [DEAD_LETTER_TOPIC, { partitions: [this.deadLetters.log] }],
      ]),
      groups: new Map(down ? [] : groups.map((group) => [group.name, group.describe()])),
      brokerErrors: down || this.otherBrokerDown ? [{ broker: 'b-1.example.com:9092', error: 'ECONNREFUSED' }] : [],
      probes: [],
    };
  }

  probe(requests: readonly ProbeRequest[]) {
    if (this.clock.now < this.downUntil) return [];
    return requests.map((request) => {
      const place = placeName(request);
      const first = place === IDLE ? this.idleRecords.filter((time) => time < request.at).length : offsetAt(request.at);
      const offset = Math.max(this.startOf(place), first);
      const found = { offset: BigInt(offset), timestamp: request.at };
      return offset < this.endOf(place) ? { ...request, found } : request;
    });
  }

  /** Like the coordinator, it checks neither that the group exists nor that the offsets do. */
  commit(name: string, commits: readonly Commit[]) {
    if (this.clock.now < this.downUntil) throw new Error('ECONNREFUSED');
    const group = this.groups.get(name);
    return commits.map((commit) => {
      if (group.hasMembers) return { ...commit, error: 'UNKNOWN_MEMBER_ID' };
      if (placeName(commit) === this.denied) return { ...commit, error: 'TOPIC_AUTHORIZATION_FAILED' };
      group.commits.set(placeName(commit), Number(commit.offset));
      return commit;
    });
  }
}
