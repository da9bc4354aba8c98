// How long records usually wait for a partition's commit. A batch commit, a short scheduled job, a long record and an
// upstream transaction all look like this.

import { median } from '../growth';
import type { Cursors } from '../history';
import { HABIT, PATIENCE } from '../thresholds';

/** Whole seconds, newest first. */
export type Waits = readonly number[];

/** By length. Nearly every partition has the last of these, so they are shared. */
const PROMPT: readonly Waits[] = Array.from({ length: HABIT.waits + 1 }, (_, length) => new Array(length).fill(0));

/** The first release kept only whether a topic had been committed, and learned nothing longer than a short interval. */
export function waitsOf(cursors: Cursors | undefined, partition: number): Waits {
  const known = cursors?.waits ? cursors.waits[partition] : cursors?.seenMoving && PROMPT[PATIENCE.provenCommits];
  return known || (PROMPT[0] ?? []);
}

/** `waits` with a commit that was seen between two samples, after records had waited `waitedMs` for it. */
export function withCommit(waits: Waits, waitedMs: number, from: number, to: number, windowMs: number): Waits {
  const longestMs = longestWait(waits);
  if (waitedMs === 0 && longestMs === 0) return PROMPT[Math.min(HABIT.waits, waits.length + 1)] ?? waits;
  const run = Math.min(HABIT.runShare * longestMs, HABIT.runWindows * windowMs);
  if (waitedMs === 0 && waits[0] === 0 && Math.floor(from / run) === Math.floor(to / run)) return waits;
  return [Math.round(waitedMs / 1000), ...waits].slice(0, HABIT.waits);
}

export function longestWait(waits: Waits): number {
  return waits === PROMPT[HABIT.waits] ? 0 : Math.max(0, ...waits) * 1000;
}

/** The second longest: one long wait is an outage, and two close together are a habit. */
export function usualWait(waits: Waits): number {
  return longestWait(waits) === 0 ? 0 : (waits.toSorted((a, b) => b - a)[1] ?? 0) * 1000;
}

/** That of the middle partition, among those that have been committed. */
export function typicalWait(cursors: Iterable<Cursors>): number {
  const usual: number[] = [];
  for (const { waits = [], leftover } of cursors)
    for (const own of leftover ? [] : waits) if (own.length > 0) usual.push(usualWait(own));
  return usual.some(Boolean) ? median(usual) : 0;
}
