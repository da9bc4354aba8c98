// The entry of the bundle that promises.test.ts runs, whole and with guards taken out.

import fc from 'fast-check';
import { play, type Schedule, schedules } from './schedules';

export interface Search {
  runs: number;
  seed: number;
  shrink?: boolean;
  /** Fixes part of every schedule, to come upon a known weakness sooner. */
  only?: Partial<Schedule>;
}

export interface Findings {
  played: number;
  /** How often each outcome and each fault came up. */
  seen: Record<string, number>;
  failure?: string;
}

export async function search({ runs: numRuns, seed, shrink, only }: Search): Promise<Findings> {
  const seen: Findings['seen'] = {};
  const property = fc.asyncProperty(
    schedules.map((schedule) => ({ ...schedule, ...only })),
    async (schedule) => {
      for (const each of await play(schedule)) seen[each] = (seen[each] ?? 0) + 1;
    },
  );
  const {
    numRuns: played,
    failed,
    errorInstance,
    counterexample,
  } = await fc.check(property, { numRuns, seed, endOnFailure: !shrink });
  return { played, seen, failure: failed ? `${errorInstance}\n${JSON.stringify(counterexample[0])}` : undefined };
}
