// Finds the timestamps of the records at given offsets, with no permission to read them. ListOffsets maps only a time to an
// offset, so this searches: by interpolation, which settles a steady topic at once, and by halving, which settles any.

import type { Probe, ProbeRequest } from '../../../functions/model/snapshot';

/** Ages are shown in whole seconds. */
const PRECISION_MS = 1_000;

interface Bound {
  readonly offset: bigint;
  readonly time: number;
}

/** What is known of the record at one offset. */
export class RecordSearch {
  /** The latest record known to come before it. */
  private before?: Bound;
  /** It is stamped earlier than this time, at which the log had reached this offset. */
  private after: Bound;
  /** Its own timestamp, if a probe has landed on it. */
  private found?: number;

  constructor(
    private readonly offset: bigint,
    head: Bound,
  ) {
    this.after = head;
  }

  /** Undefined while nothing is known. */
  get time(): number | undefined {
    return this.found ?? this.before?.time;
  }

  /** Otherwise `time` is that of a record before it: one of the same moment, or one that compaction has spared. */
  get isExact(): boolean {
    return this.found !== undefined;
  }

  get isSettled(): boolean {
    return this.isExact || (this.before !== undefined && this.after.time - this.before.time <= PRECISION_MS);
  }

  /** The times worth asking about next. */
  questions(round: number): number[] {
    const { before, after, offset } = this;
    if (!before) return [0];
    const width = after.time - before.time;
    // A batch's records often share one timestamp, which asking just past it reveals.
    if (round % 2 === 0) return [before.time + 1, Math.round(before.time + width / 2)];
    const aim = before.time + (width * Number(offset - before.offset)) / Number(after.offset - before.offset);
    const around = [aim - 0.4 * PRECISION_MS, aim + 0.4 * PRECISION_MS];
    return around.map((at) => Math.round(Math.min(Math.max(at, before.time + 1), after.time - 1)));
  }

  /** Any probe of its partition may tell something, whoever asked for it. */
  learn({ at, found }: Probe): void {
    if (found && found.offset < this.offset) {
      // Whatever a broker says, the search must move on.
      const time = Math.max(found.timestamp, at);
      if (!this.before || time > this.before.time) this.before = { offset: found.offset, time };
    } else if (found && (found.offset === this.offset || at === 0)) {
      this.found = found.timestamp;
    } else if (at < this.after.time) {
      this.after = { offset: found?.offset ?? this.after.offset, time: at };
    }
  }
}

interface PartitionSearches {
  readonly topic: string;
  readonly partition: number;
  readonly byOffset: Map<bigint, RecordSearch>;
}

export class RecordTimes {
  private readonly partitions = new Map<string, PartitionSearches>();

  /** `head` is the partition's end offset, and when that was read. */
  want(topic: string, partition: number, offset: bigint, head: Bound): RecordSearch {
    const searches = this.partitions.get(keyOf(topic, partition)) ?? { topic, partition, byOffset: new Map() };
    this.partitions.set(keyOf(topic, partition), searches);
    const search = searches.byOffset.get(offset) ?? new RecordSearch(offset, head);
    searches.byOffset.set(offset, search);
    return search;
  }

  /** Probes until every search is settled, or its partition gives no more answers. */
  async settle(probe: (requests: ProbeRequest[]) => Promise<Probe[]>): Promise<void> {
    let open = [...this.partitions.values()];
    for (let round = 0; open.length > 0; round++) {
      const requests = open.flatMap((searches) => {
        const times = new Set(unsettled(searches).flatMap((search) => search.questions(round)));
        return [...times].map((at) => ({ topic: searches.topic, partition: searches.partition, at }));
      });
      const answered = new Set<PartitionSearches>();
      for (const answer of await probe(requests)) {
        const searches = this.partitions.get(keyOf(answer.topic, answer.partition));
        // A log that holds nothing but gaps has no first record, and nothing more to tell.
        if (!searches || (answer.at === 0 && !answer.found)) continue;
        answered.add(searches);
        for (const search of searches.byOffset.values()) search.learn(answer);
      }
      open = [...answered].filter((searches) => unsettled(searches).length > 0);
    }
  }
}

function unsettled({ byOffset }: PartitionSearches): RecordSearch[] {
  return [...byOffset.values()].filter(({ isSettled }) => !isSettled);
}

function keyOf(topic: string, partition: number): string {
  return `${partition}/${topic}`;
}
