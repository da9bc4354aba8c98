// A group's habits in words. Each phrase reads on from the group's name.

import { DAY, MINUTE } from '../../model/time';
import { clock, duration, plural } from '../../wording/figures';
import { HABIT } from '../thresholds';
import type { View } from '../view';
import { isCurrent, longest } from './expectation';
import { type Schedule, schedulesOf } from './schedules';

const MAX_HABITS = 6;

const weekday = new Intl.DateTimeFormat('en-US', { weekday: 'long', timeZone: 'UTC' });
const described = new WeakMap<Schedule, string>();

export function describeHabits(view: View): string[] | undefined {
  const { present, now, rule, cursors } = view;
  if (rule.habits === false) return undefined;
  const habits = describeWaits(view);
  for (const [topic, { habits: own, leftover }] of cursors) {
    if (own?.delayMs && !leftover) habits.push(`usually reads ${topic} ${about(own.delayMs)} after records arrive`);
  }
  for (const schedule of schedulesOf(present.episodes))
    if (isCurrent(schedule, now)) habits.push(describeSchedule(schedule));
  return habits.length > 0 ? habits.slice(0, MAX_HABITS) : undefined;
}

export function describeSchedule(schedule: Schedule): string {
  const words = described.get(schedule) ?? wordsFor(schedule);
  described.set(schedule, words);
  return words;
}

function wordsFor(schedule: Schedule): string {
  const { kind, periodMs, usualMs } = schedule;
  if (periodMs === 0) return `usually starts from no consumers within ${about(usualMs)} of a record's arrival`;
  const { start, resumedAt } = schedule.typical;
  const backlog = kind === 'backlog' || kind === 'scaled';
  const lastsMs = backlog ? longest(schedule, (one) => one.end - one.start) : resumedAt - start;
  const stop = kind === 'paused' ? 'commits nothing' : 'has no consumers';
  const state = backlog ? `up to ${about(usualMs)} behind` : stop;
  if (periodMs % DAY !== 0) return `usually ${state} for ${about(lastsMs)}, every ${about(periodMs)}`;
  const end = start + lastsMs;
  const at = (time: number): string => (periodMs === HABIT.weekMs ? `${weekday.format(time)} ` : '') + clock(time);
  const every = periodMs === DAY || periodMs === HABIT.weekMs ? '' : `, every ${plural(periodMs / DAY, 'day')}`;
  if (!backlog && periodMs - lastsMs < HABIT.longRunMs) return `usually runs at ${at(end)}${every}`;
  return `usually ${state} from ${at(start).replace(' UTC', '')} to ${at(end)}${every}`;
}

function describeWaits({ rows, rule, timing, cursors }: View): string[] {
  const slow = rows.filter((row) => row.intervalMs > Math.max(timing.leastRateSpan, rule.commitEveryMs ?? 0));
  if (slow.length === 0) return [];
  const wait = about(slow.reduce((most, row) => Math.max(most, row.intervalMs), 0));
  const where = slow.length < rows.length ? ` on ${slow.length} of ${plural(rows.length, 'partition')}` : '';
  const singly = slow.every(({ topic }) => cursors.get(topic)?.habits?.singly);
  return [`usually takes up to ${wait} ${singly ? 'over one record' : 'between commits'}${where}`];
}

/** To the minute, which is all that samples show. */
function about(ms: number): string {
  return duration((ms < MINUTE ? ms : Math.round(ms / MINUTE) * MINUTE) / 1000);
}
