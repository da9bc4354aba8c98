// Made-up traffic, laid over a real snapshot. An idle estate's history would compress to nothing, and real traffic at
// this rate would leave the machine no time to be measured.

import { hash } from '../../functions/model/hash';
import type { Group, LogOffsets, Snapshot } from '../../functions/model/snapshot';
import { mannerOf } from './habits';

/** Kafka's default time between commits. */
const COMMIT_EVERY_S = 5;
/** Enough for the longest batch or delay. */
const KEPT_SAMPLES = 15;

interface Flow {
  /** Records a second, from 1 to 1,000. */
  readonly rate: number;
  end: number;
  /** At each of the kept samples, oldest first. */
  ends: number[];
}

export class Traffic {
  private readonly flows = new Map<string, Flow[]>();
  private times: number[] = [];
  private seed = 1;

  /** Moves every end on to `time`, and every commit to where its group's manner leaves it. */
  layOver(snapshot: Snapshot, time: number): Snapshot {
    const seconds = (time - (this.times.at(-1) ?? time - 3_600_000)) / 1000;
    this.times = [...this.times, time].slice(-KEPT_SAMPLES);
    const topics = new Map(snapshot.topics);
    for (const [name, topic] of snapshot.topics) {
      const flows =
        this.flows.get(name) ?? topic.partitions.map(() => ({ rate: 1000 ** this.random(), end: 0, ends: [] }));
      this.flows.set(name, flows);
      const partitions = flows.map((flow): LogOffsets => {
        flow.end += this.records(flow.rate, seconds);
        flow.ends = [...flow.ends, flow.end].slice(-KEPT_SAMPLES);
        return { start: 0n, stable: BigInt(flow.end), end: BigInt(flow.end) };
      });
      topics.set(name, { ...topic, partitions });
    }
    const groups = new Map([...snapshot.groups].map(([id, group]) => [id, this.keepingUp(id, group, time)]));
    return { ...snapshot, time, topics, groups };
  }

  /** A member commits all its partitions at once, and each has had its own luck since. */
  private keepingUp(id: string, group: Group, time: number): Group {
    const { batchMs, delayMs } = mannerOf(id);
    const since = COMMIT_EVERY_S * this.random();
    const commitOn = ({ rate, end }: Flow): bigint => BigInt(end - this.records(rate, since));
    const committed = [...group.committed.keys()].map((topic, index): [string, bigint[]] => {
      const flows = this.flows.get(topic);
      if (batchMs) return [topic, this.endsAt(flows, time - ((time + hash(id)) % batchMs))];
      return [topic, delayMs && index === 0 ? this.endsAt(flows, time - delayMs - 1000 * since) : flows.map(commitOn)];
    });
    return { ...group, committed: new Map(committed) };
  }

  private endsAt(flows: readonly Flow[], time: number): bigint[] {
    const after = Math.max(
      1,
      this.times.findIndex((sample) => sample >= time),
    );
    const share = (time - this.times[after - 1]) / (this.times[after] - this.times[after - 1]);
    return flows.map(({ ends }) => BigInt(Math.round(ends[after - 1] + share * (ends[after] - ends[after - 1]))));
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
