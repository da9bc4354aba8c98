import type { OffsetRange } from '../../../functions/model/snapshot';

/** Records of one partition, each as [offset, the number that its producer gave it]. */
export interface RecordBatch {
  topic: string;
  partition: number;
  records: [offset: number, number: number][];
}

export interface LoggedRecord {
  topic: string;
  partition: number;
  offset: bigint;
  number: number;
  /** How often it was logged: more than once for a record that was processed again. */
  times: number;
}

/** Exactly which records were sent, or processed. Several processes may share one log. */
export class RecordLog {
  private readonly records = new Map<string, LoggedRecord>();

  add({ topic, partition, records }: RecordBatch): void {
    for (const [offset, number] of records) {
      const record = { topic, partition, offset: BigInt(offset), number, times: 1 };
      const earlier = this.records.get(identity(record));
      if (earlier) earlier.times++;
      else this.records.set(identity(record), record);
    }
  }

  /** How many different records it holds. */
  get size(): number {
    return this.records.size;
  }

  /** In order of topic, partition and offset. */
  list(topic?: string): LoggedRecord[] {
    return [...this.records.values()]
      .filter((record) => topic === undefined || record.topic === topic)
      .sort((a, b) => a.topic.localeCompare(b.topic) || a.partition - b.partition || Number(a.offset - b.offset));
  }

  /** The records here that are in none of the other logs, as runs of offsets: `producer.sent.without(processed)`. */
  without(...others: RecordLog[]): OffsetRange[] {
    const ranges: { topic: string; partition: number; from: bigint; to: bigint }[] = [];
    for (const record of this.list()) {
      if (others.some((other) => other.records.has(identity(record)))) continue;
      const { topic, partition, offset } = record;
      const last = ranges.at(-1);
      if (last?.topic === topic && last.partition === partition && last.to === offset) last.to++;
      else ranges.push({ topic, partition, from: offset, to: offset + 1n });
    }
    return ranges;
  }
}

function identity({ topic, partition, offset, number }: LoggedRecord): string {
  return `${topic} ${partition} ${offset} ${number}`;
}
