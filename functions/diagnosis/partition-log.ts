// Questions about one partition's past: when a record arrived, and how fast records were arriving.

import type { LogOffsets } from '../model/snapshot';
import type { OffsetColumn, OffsetFrame } from './end-offsets';
import { EVIDENCE, PROBE } from './thresholds';

/** The log's end, as a distance from its column's base, at a time. */
interface Fix {
  readonly time: number;
  readonly end: number;
}

export interface Arrival {
  /** Undefined while nothing at all is known of the log's past. */
  readonly time: number | undefined;
  /** Where a ListOffsets probe would narrow the answer most. Set only when `time` is an estimate. */
  readonly probeAt?: number;
}

export class PartitionLog {
  private readonly first: number;
  private readonly now: number;
  private readonly newest: Fix;
  private readonly previous: Fix | undefined;
  /** Many groups read one partition, and ask about the same span. */
  private lastRate?: { from: number; to: number; rate: number | null };

  /** The last of `frames` is the sample that gave `offsets`. */
  constructor(
    readonly offsets: LogOffsets,
    readonly column: OffsetColumn,
    private readonly frames: readonly OffsetFrame[],
    private readonly sampleEveryMs: number,
  ) {
    this.first = frames.findIndex((frame) => frame.time >= column.since);
    this.now = frames.at(-1)?.time ?? column.since;
    this.newest = { time: this.now, end: Number(offsets.end - column.base) };
    this.previous = this.readingUpTo(frames.length - 2);
  }

  /** The end offset at a past time, or at our first sight of the log if that was later. */
  endAt(time: number): bigint {
    return this.column.base + BigInt(Math.round(this.fixAt(time).end));
  }

  arrivedSince(time: number): number {
    return time >= this.now ? 0 : this.newest.end - Math.round(this.fixAt(time).end);
  }

  /** Records a second between two times, over as much of that span as we saw. */
  input(from: number, to: number = this.now): number | null {
    if (this.lastRate?.from !== from || this.lastRate.to !== to) {
      const [a, b] = [this.fixAt(from), this.fixAt(to)];
      this.lastRate = { from, to, rate: b.time > a.time ? ((b.end - a.end) * 1000) / (b.time - a.time) : null };
    }
    return this.lastRate.rate;
  }

  /** The age of the oldest of the last so many records, if they all arrived since the sample before, as most do. */
  recentAge(records: number): number | undefined {
    const { previous, newest } = this;
    if (!previous || newest.end - records < previous.end) return undefined;
    if (newest.time - previous.time > EVIDENCE.adjacentSamples * this.sampleEveryMs) return undefined;
    return newest.time - between(previous, newest, newest.end - records);
  }

  /** Since when the log is known to have had no record, and whether we saw the last one arrive. */
  quiet(): { since: number; afterRecord: boolean } {
    const [low, high] = this.bracket((fix) => fix.end >= this.newest.end);
    const probed = this.column.marks.filter(({ offset }) => offset === this.offsets.end).map(({ at }) => at);
    return { since: Math.min(high.time, ...(low ? [] : probed)), afterRecord: low !== undefined };
  }

  /** Whether a sample or a probe has shown a record from that time or later. */
  hasRecordSince(time: number): boolean {
    const stamped = this.column.marks.some(({ offset, timestamp }) => offset < this.offsets.end && timestamp >= time);
    return stamped || this.arrivedSince(time) > 0;
  }

  /** When the record at an offset below the end was appended. */
  arrival(offset: bigint): Arrival {
    const position = Number(offset - this.column.base);
    let [low, high] = this.bracket((fix) => fix.end > position);
    const adjacent = this.tolerance(high, EVIDENCE.adjacentSamples);
    if (low && high.time - low.time <= adjacent) return { time: between(low, high, position) };

    for (const mark of this.column.marks) {
      const end = Number(mark.offset - this.column.base);
      // Old producers stamp nothing. And a commit can lie in a gap that compaction left before the oldest record.
      if (mark.timestamp <= 0) continue;
      if (end === position || (end > position && mark.at === 0)) return { time: Math.min(mark.timestamp, high.time) };
      if (end > position && mark.at < high.time) high = { time: mark.at, end };
      if (end < position && mark.timestamp > (low?.time ?? 0)) low = { time: mark.timestamp, end };
    }
    // A probe at time 0 finds the oldest record, which bounds every other.
    if (!low) return { time: this.extrapolated(high, position), probeAt: 0 };
    // Producers' clocks can stamp records out of order, or in the future.
    if (low.time >= high.time) return { time: high.time };

    const time = between(low, high, position);
    const [width, tolerance] = [high.time - low.time, this.tolerance(high, 1)];
    if (width <= tolerance) return { time };
    const aim = time + (time - low.time > high.time - time ? -tolerance : tolerance) * PROBE.pastShare;
    const margin = PROBE.marginShare * width;
    return { time, probeAt: Math.round(Math.min(Math.max(aim, low.time + margin), high.time - margin)) };
  }

  private tolerance(high: Fix, samples: number): number {
    return Math.max(samples * this.sampleEveryMs, PROBE.toleranceShare * (this.now - high.time));
  }

  /** As if input had always been what it has been since. On an idle log that leaves only "at least this old". */
  private extrapolated(earliest: Fix, position: number): number | undefined {
    if (earliest.time >= this.now) return undefined;
    const arrived = this.newest.end - earliest.end;
    if (arrived <= 0) return earliest.time;
    return Math.max(0, earliest.time - ((earliest.end - position) * (this.now - earliest.time)) / arrived);
  }

  private fixAt(time: number): Fix {
    const [low, high] = this.bracket((fix) => fix.time >= time);
    if (!low || high.time <= time) return high;
    return { time, end: low.end + ((high.end - low.end) * (time - low.time)) / (high.time - low.time) };
  }

  /** The last reading that is not yet `past`, and the first that is (or else the newest). */
  private bracket(past: (fix: Fix) => boolean): [Fix | undefined, Fix] {
    let [low, high] = [this.first - 1, this.frames.length - 1];
    // Most questions are about the newest interval, so look there first.
    for (let middle = high - 1; high - low > 1; middle = (low + high) >> 1) {
      const fix = this.readingUpTo(middle);
      if (fix && past(fix)) high = middle;
      else low = middle;
    }
    return [this.readingUpTo(low), this.readingUpTo(high) ?? this.newest];
  }

  /** The newest reading at or before a frame: the partition may have been unreadable in that one. */
  private readingUpTo(index: number): Fix | undefined {
    for (let i = index; i >= this.first; i--) {
      const frame = this.frames[i];
      const end = frame?.ends[this.column.slot] ?? Number.NaN;
      if (frame && !Number.isNaN(end)) return { time: frame.time, end };
    }
    return undefined;
  }
}

function between(low: Fix, high: Fix, position: number): number {
  return low.time + ((high.time - low.time) * (position + 0.5 - low.end)) / Math.max(1, high.end - low.end);
}
