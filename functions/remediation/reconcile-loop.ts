// An invocation by the schedule, an alarm or a surge: passes, for as long as there is something to follow.

import { messageOf } from '../model/refusal';
import { type Launch, type PassResult, type ReconcileDependencies, reconcilePass } from './reconcile-pass';
import type { Hints } from './requests';
import { RESERVE_MS } from './runner/runner';

/** The schedule's period. With no action of its own under way, an invocation leaves the rest to the next. */
const TICK_MS = 60_000;
const MIN_PAUSE_MS = 5_000;
const WORKING_PAUSE_MS = 10_000;

/** What failed and was not made good. The caller fails the invocation with it, so that the watchdog hears. */
export async function reconcile(reconciler: ReconcileDependencies, hints: Hints): Promise<string[]> {
  const { deps } = reconciler;
  const until = deps.now() + TICK_MS;
  const stuck: string[] = [];
  const working = new Set<Promise<void>>();
  let changed = false;
  const launch: Launch = (work) => {
    const watched: Promise<void> = work
      .catch((error) => ({ action: undefined, error: messageOf(error) }))
      .then((stopped) => {
        if (stopped?.error) stuck.push(`An action could not go on: ${stopped.error}`);
        changed ||= stopped?.action?.finished !== undefined;
        working.delete(watched);
      });
    working.add(watched);
  };

  let last: PassResult;
  do {
    changed = false;
    last = await reconcilePass(reconciler, launch, hints).catch((error) => ({ failures: [messageOf(error)] }));
    // An action's end is told at once.
    if (changed) continue;
    const pauseMs = Math.max(last.againInMs ?? Infinity, MIN_PAUSE_MS);
    if (working.size > 0) await Promise.race([deps.sleep(WORKING_PAUSE_MS), ...working]);
    // The sampler tells of a surge in every round, and invocations that stayed to follow it would pile up.
    else if (!hints.surge && pauseMs < TICK_MS / 2 && deps.now() + pauseMs < until) await deps.sleep(pauseMs);
    else break;
  } while (deps.deadline - deps.now() > RESERVE_MS);
  await Promise.all(working);
  return [...stuck, ...last.failures];
}
