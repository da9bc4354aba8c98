// Partitions and offsets, as people copy them from a page or a consumer's log.

import type { Place } from '../model/offsets';
import { MAX_OFFSET } from '../model/snapshot';
import { ParseError } from './quantities';

export const PARTITION_FIX = 'Write the topic and the number of its partition, as in orders:7.';
export const OFFSET_FIX = "Write the offset that the consumer's log gives, such as 88549.";

/** Kafka's tools write `orders:7`, its clients log `orders-7`, and our pages print `orders/7`. */
export function parsePartition(text: string): Place {
  const [, topic, partition] = /^([\w.-]{1,249})[:/-](\d{1,9})$/.exec(text.trim()) ?? [];
  if (topic === undefined) throw new ParseError('is not a topic with a partition');
  return { topic, partition: Number(partition) };
}

export function writePartition({ topic, partition }: Place): string {
  return `${topic}:${partition}`;
}

export function parseOffset(text: string): bigint {
  const digits = /^(\d{1,19}|\d{1,3}(,\d{3}){1,6})$/.exec(text.trim())?.[0].replaceAll(',', '');
  if (digits === undefined || BigInt(digits) >= MAX_OFFSET) throw new ParseError('is not an offset');
  return BigInt(digits);
}
