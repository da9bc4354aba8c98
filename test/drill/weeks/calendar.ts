// Times of day and of the week, as the seconds of a world.

import { MINUTE } from '../cases';

export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;
export const WEEKDAYS = [1, 2, 3, 4, 5];

/** 1 January 1970 was a Thursday. */
const FIRST_WEEKDAY = 4;

/** Gives a function from a second of the world to the hours since the last Sunday began, on a zone's wall clock. */
export function wallClock(world, zone = 'UTC') {
  const format = new Intl.DateTimeFormat('en', { timeZone: zone, timeZoneName: 'longOffset' });
  const offsets = new Map();
  const offsetAt = (hour) => {
    const [, sign = '+', hours = 0, minutes = 0] = /([+-])(\d\d):(\d\d)$/.exec(format.format(hour * HOUR * 1000)) ?? [];
    return Number(`${sign}1`) * (Number(hours) + Number(minutes) / 60);
  };
  return (second) => {
    const utc = (world.epoch / 1000 + second) / HOUR;
    const hour = Math.floor(utc);
    if (!offsets.has(hour)) offsets.set(hour, offsetAt(hour));
    return (utc + offsets.get(hour) + FIRST_WEEKDAY * 24) % (7 * 24);
  };
}

/** Whether a second lies in these hours. They may run past midnight, and `days` (0 is Sunday) is when they begin. */
export function hours(world, from, to, { zone, days } = {}) {
  const clock = wallClock(world, zone);
  return (second) => {
    const since = (clock(second) - from + 7 * 24) % (7 * 24);
    return since % 24 < to - from && (days?.includes(Math.floor(since / 24)) ?? true);
  };
}

export function every(world, seconds, event) {
  world.after(seconds, () => {
    event();
    every(world, seconds, event);
  });
}

/** Up to `jitter` seconds after the hour, on each day or on those in `days`. */
export function daily(world, hour, { jitter = 0, ...calendar }, event) {
  const due = hours(world, hour, hour + 0.5, calendar);
  every(world, MINUTE, () => {
    if (due(world.now) && !due(world.now - MINUTE)) world.after(world.rng.int(0, jitter), event);
  });
}

export function dateOf(world, second) {
  return new Date(world.epoch + second * 1000).toISOString().slice(5, 16).replace('T', ' ');
}
