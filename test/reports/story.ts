// An invented incident with something of everything: a surge, a gap in the samples, a scale, a skip and a loss.

import { advanceRecord, openRecord, pointOf } from '../../functions/store/incident-record';
import type { JournalEntry } from '../../functions/store/journal';
import { incident, MINUTE, overloaded, SCALE, SKIP, START } from './examples';

export const at = (minutes: number) => START + minutes * MINUTE;

const PEAK = 3_600_000;
export const LOST = [{ topic: 'orders', partition: 7, from: 88_412n, to: 90_000n }];
export const DROPPED = Array.from({ length: 16 }, (_, partition) => ({
  topic: 'clicks',
  partition,
  from: 1000n,
  to: 51_000n,
}));

/** Lag rises from minute -10 to its peak at minute 5, and is gone at minute 30. Minutes 12 and 13 are unreadable. */
export function story(group = 'billing', id = incident().id) {
  const sample = (minute: number) => {
    const lag = minute <= 5 ? Math.max(0, minute + 10) * 240_000 : minute < 30 ? PEAK - (minute - 5) * 110_000 : 0;
    const blind = minute === 12 || minute === 13;
    const tasks = minute < 5 ? 6 : 12;
    const closed = minute === 32 ? ({ at: at(32), ending: 'lost' } as const) : undefined;
    return overloaded({
      group,
      time: at(minute),
      diagnosis: minute < -5 || minute >= 30 ? 'healthy' : minute < 8 ? 'overloaded' : 'catching-up',
      severity: minute < 0 || closed ? 0 : 1,
      lag: blind ? null : BigInt(lag),
      timeLagSeconds: blind ? null : lag / 10_000,
      input: blind ? null : minute <= -10 ? 4000 : 10_000,
      output: blind ? null : minute <= -10 ? 4000 : minute <= 5 ? 6000 : minute < 30 ? 11_830 : 10_000,
      members: tasks,
      service: { desired: tasks, running: tasks, deploying: false },
      incident: incident({ id, closed, lost: minute > 3 ? LOST : [] }),
    });
  };
  const minutes = (from: number, to: number) =>
    Array.from({ length: to - from + 1 }, (_, index) => sample(from + index));
  const record = minutes(1, 32).reduce(advanceRecord, openRecord(sample(0), minutes(-20, -1).map(pointOf)));

  const entry = (minute: number, more: Partial<JournalEntry>): JournalEntry => {
    const common = { cluster: 'main', group, incident: id, requestedBy: 'alarm', reason: 'why' };
    return { ...common, id: `entry-${minute}`, at: at(minute), kind: 'decision', sentence: 'A step.', ...more };
  };
  const returning = { type: 'return', loan: 'tasks', tasks: 6, helped: true } as const;
  const journal = [
    entry(0.5, { verdict: 'wait', sentence: 'A deployment is under way.' }),
    entry(4, { verdict: 'act', action: 'scale', plan: SCALE, sentence: '12 tasks drain it in 25 min.' }),
    entry(4.1, {
      kind: 'outcome',
      action: 'scale',
      plan: SCALE,
      outcome: 'done',
      sentence: 'The service wants 12 tasks.',
    }),
    entry(28, { verdict: 'act', action: 'skip', plan: SKIP, requestedBy: 'ops', sentence: 'clicks is drop-tolerant.' }),
    entry(29, { kind: 'step', action: 'skip', plan: SKIP, ranges: DROPPED }),
    entry(30, {
      kind: 'outcome',
      action: 'skip',
      plan: SKIP,
      outcome: 'done',
      ranges: DROPPED,
      sentence: 'The offsets were read back.',
    }),
    entry(90, {
      verdict: 'act',
      action: 'return',
      plan: returning,
      incident: undefined,
      sentence: 'Input has fallen.',
    }),
  ];
  return { record, journal, entry };
}
