// The hours of the week in which a rule holds back pages or actions.

export const WEEKDAYS = ['mon', 'tue', 'wed', 'thu', 'fri', 'sat', 'sun'] as const;
export type Weekday = (typeof WEEKDAYS)[number];

export type Held = 'pages' | 'actions';

/** Times are `HH:MM` on the wall clock, so they sort as text. */
export interface Hours {
  /** The days on which it starts. */
  readonly days: readonly Weekday[];
  readonly from: string;
  /** Not included. Before `from`, it is on the next day. */
  readonly to: string;
}

/** It has one of `during` and `outside`. */
export interface Schedule {
  readonly timeZone: string;
  readonly during?: readonly Hours[];
  readonly outside?: readonly Hours[];
  readonly hold: readonly Held[];
}

/** The first of the schedules that holds this back at `time`. */
export function holding(schedules: readonly Schedule[] | undefined, what: Held, time: number): Schedule | undefined {
  return schedules?.find(({ timeZone, during, outside, hold }) => {
    if (!hold.includes(what)) return false;
    const [day, clock] = wallClock(timeZone, time);
    const inside = (during ?? outside ?? []).some((hours) => includes(hours, day, clock));
    return during ? inside : !inside;
  });
}

/** "outside mon, tue 09:00 to 17:00 (Europe/Berlin)". */
export function describeSchedule({ timeZone, during, outside }: Schedule): string {
  const spans = (during ?? outside ?? []).map(
    ({ days, from, to }) => `${days.length === WEEKDAYS.length ? 'each day' : days.join(', ')} ${from} to ${to}`,
  );
  return `${during ? 'during' : 'outside'} ${spans.join(' and ')} (${timeZone})`;
}

function includes({ days, from, to }: Hours, day: Weekday, clock: string): boolean {
  if (from < to) return days.includes(day) && from <= clock && clock < to;
  const yesterday = WEEKDAYS.at(WEEKDAYS.indexOf(day) - 1) as Weekday;
  return (days.includes(day) && from <= clock) || (days.includes(yesterday) && clock < to);
}

/** A formatter takes far longer to make than to use. */
const formatters = new Map<string, Intl.DateTimeFormat>();

/** Throws a `RangeError` for a zone that Node.js does not know. */
export function wallClock(timeZone: string, time: number): [day: Weekday, clock: string] {
  const formatter =
    formatters.get(timeZone) ??
    new Intl.DateTimeFormat('en-US', {
      timeZone,
      weekday: 'short',
      hour: '2-digit',
      minute: '2-digit',
      hourCycle: 'h23',
    });
  formatters.set(timeZone, formatter);
  const { weekday, hour, minute } = Object.fromEntries(
    formatter.formatToParts(time).map(({ type, value }) => [type, value]),
  );
  return [weekday?.toLowerCase() as Weekday, `${hour}:${minute}`];
}
