// Made-up traffic, laid over a real snapshot. An idle estate's history would compress to nothing, and real traffic at
// this rate would leave the machine no time to be measured.

import type { Group, LogOffsets, Snapshot } from '../../functions/model/snapshot';

/** Kafka's default time between commits. */
const COMMIT_EVERY_S = 5;

interface Flow {
  /** Records a second, from 1 to 1,000. */
  readonly rate: number;
  end: number;
}

export class Traffic {
  private readonly flows = new Map<string, Flow[]>();
  private time?: number;
  private seed = 1;

  /** Moves every end on to `time`, and every commit to just behind it. */
  layOver(snapshot: Snapshot, time: number): Snapshot {
    const seconds = (time - (this.time ?? time - 3_600_000)) / 1000;
    this.time = time;
    const topics = new Map(snapshot.topics);
    for (const [name, topic] of snapshot.topics) {
      const flows = this.flows.get(name) ?? topic.partitions.map(() => ({ rate: 1000 ** this.random(), end: 0 }));
      this.flows.set(name, flows);
      const partitions = flows.map((flow): LogOffsets => {
        flow.end += this.records(flow.rate, seconds);
        return { start: 0n, stable: BigInt(flow.end), end: BigInt(flow.end) };
      });
      topics.set(name, { ...topic, partitions });
    }
    const groups = new Map([...snapshot.groups].map(([id, group]) => [id, this.keepingUp(group)]));
    return { ...snapshot, time, topics, groups };
  }

  /** A member commits all its partitions at once, and each has had its own luck since. */
  private keepingUp(group: Group): Group {
    const since = COMMIT_EVERY_S * this.random();
    const commitOn = ({ rate, end }: Flow): bigint => BigInt(end - this.records(rate, since));
    const topics = [...group.committed.keys()];
    return { ...group, committed: new Map(topics.map((topic) => [topic, this.flows.get(topic).map(commitOn)])) };
  }

  private records(rate: number, seconds: number): number {
    return Math.round(rate * seconds * (0.7 + 0.6 * this.random()));
  }

  /** Park and Miller's generator, so that every run sees the same traffic. */
  private random(): number {
    this.seed = (this.seed * 48_271) % 2_147_483_647;
    return this.seed / 2_147_483_647;
  }
}
