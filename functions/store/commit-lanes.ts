// Committed offsets are the bulk of what every round must write. Each is stored as its lag, less the lag to expect:
// a partition that is busy for one group is busy for the next, and a group that has just committed has done so on all.

import type { EndOffsets } from '../diagnosis/end-offsets';
import type { Cursors } from '../diagnosis/history';
import type { LanesReader, LanesWriter } from './lanes';
import type { VarintReader, VarintWriter } from './varints';

type Commits = Cursors['committed'];

/** A lag from here on says nothing of other groups'. */
const MAX_TELLING_LAG = 2 ** 31;

export class CommitsWriter {
  private readonly forecast: Forecast<VarintWriter>;
  private readonly counts: VarintWriter;

  constructor(lanes: LanesWriter, ends: EndOffsets) {
    this.forecast = new Forecast(ends, () => lanes.lane());
    this.counts = lanes.lane();
  }

  write(topic: string, committed: Commits): void {
    this.counts.unsigned(committed.length);
    this.forecast.through(topic, committed.length, (lane, expected, partition) => {
      lane.offset(committed[partition], expected);
      return committed[partition];
    });
  }
}

export class CommitsReader {
  private readonly forecast: Forecast<VarintReader>;
  private readonly counts: VarintReader;

  constructor(lanes: LanesReader, ends: EndOffsets) {
    this.forecast = new Forecast(ends, () => lanes.lane());
    this.counts = lanes.lane();
  }

  read(topic: string): Commits {
    const committed: (bigint | undefined)[] = [];
    this.forecast.through(topic, this.counts.unsigned(), (lane, expected, partition) => {
      committed[partition] = lane.offset(expected);
      return committed[partition];
    });
    return committed;
  }
}

/** It goes only by what has been stored so far, so the writer and the reader expect the same. */
class Forecast<Lane> {
  /** By topic and partition: the newest end offset, and the lags of its readers so far, added up. */
  private readonly logs: Map<string, { readonly end: bigint; lags: number }[]>;
  /** Errors are as large as what was expected, so each size has a lane. */
  private readonly bySize: Lane[] = [];

  constructor(
    { topics, frames }: EndOffsets,
    private readonly newLane: () => Lane,
  ) {
    const newest = frames.at(-1)?.ends ?? [];
    this.logs = new Map(
      [...topics].map(([name, { columns }]) => [
        name,
        Array.from(columns, (column) => ({
          end: column ? column.base + BigInt(newest[column.slot] || 0) : 0n,
          lags: 1,
        })),
      ]),
    );
  }

  through(
    topic: string,
    partitions: number,
    visit: (lane: Lane, expected: bigint, partition: number) => bigint | undefined,
  ): void {
    const logs = this.logs.get(topic);
    let [own, others] = [0, 1];
    for (let partition = 0; partition < partitions; partition++) {
      const log = logs?.[partition] ?? { end: 0n, lags: 1 };
      const expected = Math.min(MAX_TELLING_LAG, Math.round((log.lags * own) / others));
      const size = 32 - Math.clz32(expected);
      this.bySize[size] ??= this.newLane();
      const commit = visit(this.bySize[size], log.end - BigInt(expected), partition);
      const lag = commit === undefined ? -1 : Number(log.end - commit);
      if (lag < 0 || lag >= MAX_TELLING_LAG) continue;
      own += lag;
      others += log.lags;
      log.lags += lag;
    }
  }
}
