// A refusal that will pass means wait. Only a lasting one lets the policy try a harsher action.

import type { Reason } from '../model/decision';

const NO_COMMIT: readonly string[] = ['would-reset-offsets', 'side-door'];

/** Any reason that is not listed is waited for, so that a new one can never lead to a harsher action by oversight. */
const LASTING: ReadonlySet<string> = new Set([
  ...NO_COMMIT,
  'already-applied',
  'already-restarted',
  'already-set',
  'already-tried',
  'backfill',
  'budget-spent',
  'count-changed',
  'draining',
  'gentler-first',
  'max-tasks',
  'no-backlog',
  'no-even-split',
  'no-members',
  'not-drop-tolerant',
  'not-enabled',
  'not-more-tasks',
  'not-old-enough',
  'not-reorder-tolerant',
  'nothing-to-skip',
  'parameter-missing',
  'parameter-secret',
  'partition-limit',
  'retention-first',
  'scaling-did-not-help',
  'stop-timed-out',
  'target-cannot',
  'target-missing',
  'too-many-partitions',
]);

/** These end at a known time, are someone's own doing, or have a page or a watchdog alarm of their own. */
const EXPECTED_WAITS: ReadonlySet<string> = new Set([
  'action-under-way',
  'alarm-not-on',
  'cluster-outage',
  'cooldown',
  'draining',
  'just-tried',
  'measuring',
  'not-old-enough',
  'paused',
  'settling',
  'stale-data',
  'tasks-starting',
]);

export function isLasting({ reason }: Reason): boolean {
  return LASTING.has(reason);
}

/** One commit, or one line of the rule, ends it. */
export function lacksCommit({ reason }: Reason): boolean {
  return NO_COMMIT.includes(reason);
}

/** Any other wait is paged once it has outlasted `timeouts.start`. */
export function isExpectedWait({ reason }: Reason): boolean {
  return EXPECTED_WAITS.has(reason);
}
