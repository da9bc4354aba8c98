import { setTimeout as sleep } from 'node:timers/promises';
import type { Behaviour, RecordAddress } from '../consumer';
import type { RecordBatch } from '../record-log';
import { report } from './messages';

/** Time lost to a fetch or to a busy machine is made up, this much at most, so that capacity is what was asked for. */
const MADE_UP_MS = 500;
const SHORTEST_SLEEP_MS = 50;
const RETRY_MS = 250;

/** What a consumer does with its records, whichever client fetches them. */
export class Application {
  private busyUntil = 0;

  constructor(readonly behaviour: Behaviour) {}

  get perRecordMs(): number {
    return this.behaviour.perRecordMs ?? 0;
  }

  /** Takes its time over the records, up to one that it cannot get past. Returns how many it processed. */
  async process({ topic, partition, records }: RecordBatch): Promise<number> {
    const { hung, stuckAt, crashAt } = this.behaviour;
    if (hung) return 0;
    const indexOf = (address?: RecordAddress | null) =>
      address?.topic === topic && address.partition === partition
        ? records.findIndex(([offset]) => offset === address.offset)
        : -1;
    const obstacles = [indexOf(stuckAt), indexOf(crashAt)].filter((index) => index >= 0);
    const count = Math.min(records.length, ...obstacles);

    if (count > 0) {
      this.busyUntil = Math.max(this.busyUntil, Date.now() - MADE_UP_MS) + count * this.perRecordMs;
      const ahead = this.busyUntil - Date.now();
      if (ahead >= SHORTEST_SLEEP_MS) await sleep(ahead);
      report({ batch: { topic, partition, records: records.slice(0, count) } });
    }
    // The whole process group, so that a JVM or Python dies too, with no chance to commit.
    if (count === indexOf(crashAt)) process.kill(0, 'SIGKILL');
    return count;
  }

  /** Returns once one record has been processed, as a handler does that keeps its client from polling meanwhile. */
  async blockOn(record: RecordBatch): Promise<void> {
    while ((await this.process(record)) === 0) await sleep(RETRY_MS);
  }

  /**
   * Clients work through all that they fetched from one partition before they turn to the next. Their default of
   * 1 MB is about a second's work at production rates; this is about that at the rate of a test.
   */
  get fetchBytesPerPartition(): number {
    const bytesPerRecord = 30;
    return Math.round(Math.min(1 << 20, Math.max(256, (bytesPerRecord * 1000) / this.perRecordMs)));
  }
}
