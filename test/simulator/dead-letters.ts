// The dead-letter topic of `orders`, and the reading of the records that go there.

import type { Destination, Packed } from '../../functions/kafka/records/destination';
import type { ReadLimits } from '../../functions/kafka/records/logs';
import { type KafkaRecord, sized } from '../../functions/kafka/records/record';
import type { OffsetRange } from '../../functions/model/snapshot';
import type { Clock } from './clock';

export const DEAD_LETTER_TOPIC = 'orders.dlq';

export class DeadLetterTopic {
  /** For each copy, the offset that it was made from. */
  readonly copies: number[] = [];
  /** It acknowledges so many writes and then loses them, as after an unclean election. */
  losing = 0;
  /** Laid over its settings. */
  settings: Partial<Destination> = {};

  constructor(private readonly clock: Clock) {}

  get log() {
    const end = BigInt(this.copies.length);
    return { start: 0n, end, stable: end };
  }

  destination(): Destination {
    const unlimited = { retentionMs: Infinity, retentionBytes: Infinity, maxPastMs: Infinity, maxFutureMs: Infinity };
    const usual = { partitions: 1, compacted: false, maxBytes: 2 ** 20, uncompressed: true, logAppendTime: false };
    return { ...usual, ...unlimited, ...this.settings };
  }

  read({ from, to }: OffsetRange, { records }: ReadLimits): KafkaRecord[] {
    const keyAndValue = Buffer.concat([sized(Buffer.from('key')), sized(Buffer.from('card 4242'))]);
    const alike = { timestamp: BigInt(this.clock.now), timestampType: 'CreateTime', keyAndValue } as const;
    return Array.from({ length: Math.min(records, Number(to - from)) }, (_, index) => ({
      ...alike,
      offset: from + BigInt(index),
      headerCount: 0,
      headers: Buffer.alloc(0),
    }));
  }

  append(batches: readonly Packed[]): OffsetRange {
    const offsets = batches.flatMap(({ records }) => records.map(({ offset }) => Number(offset)));
    const from = BigInt(this.copies.length);
    if (this.losing > 0) this.losing--;
    else this.copies.push(...offsets);
    return { topic: DEAD_LETTER_TOPIC, partition: 0, from, to: from + BigInt(offsets.length) };
  }
}
