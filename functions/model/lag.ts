// The arithmetic of one partition.

import type { LogOffsets } from './snapshot';

/** Records that can still be read and have not been. Never negative: a commit can lie past a truncated log's end. */
export function lagOf({ start, end }: LogOffsets, committed: bigint): bigint {
  const from = committed > start ? committed : start;
  return end > from ? end - from : 0n;
}

/** Records that retention took before they were read. */
export function lostOf({ start }: LogOffsets, committed: bigint): bigint {
  return start > committed ? start - committed : 0n;
}

/** With the permission only to describe, one transaction marker cannot be told from one record. */
export const MARKER = 1n;
