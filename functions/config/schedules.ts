// Reads a rule's schedules: days, times and zones as people type them.

import * as z from 'zod';
import { choice, type Field, listOf, optional, required, scalar, section, sequence, setting } from '../fields';
import { ParseError } from '../fields/quantities';
import { type Held, type Hours, type Schedule, WEEKDAYS, type Weekday, wallClock } from '../model/schedule';

const MAX_SCHEDULES = 20;
const MAX_HOURS = 20;

const DAY_NAMES = ['monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday', 'sunday'];
const DAY_RANGES = new Map([
  ['weekdays', 'mon-fri'],
  ['weekend', 'sat-sun'],
  ['weekends', 'sat-sun'],
  ['daily', 'mon-sun'],
]);

export function schedulesField(): Field<Schedule[]> {
  const hours = oneOrMore(hoursField(), 'Write hours, as in { days: mon-fri, from: 09:00, to: 17:00 }.', MAX_HOURS);
  const held = listOf(choice<Held>(['pages', 'actions']), 'Write pages, actions or [pages, actions].', 1);
  const schedule = section<Schedule>({
    timeZone: required(timeZoneField(), 'An IANA zone, such as `Europe/Berlin` or `UTC`.'),
    during: optional(hours, 'The hours in which it holds back, such as a maintenance window.'),
    outside: optional(hours, 'The only hours in which it does not, such as office hours.'),
    hold: setting(held, '`pages`, `actions` or both. Data at risk still pages.', 'pages'),
  }).refine(
    ({ during, outside }) => (during === undefined) !== (outside === undefined),
    'needs exactly one of during and outside, as in during: { days: sat, from: 22:00, to: 02:00 }.',
  );
  return oneOrMore(schedule, 'List schedules, each with timeZone, and during or outside.', MAX_SCHEDULES, 0);
}

function oneOrMore<T>(item: Field<T>, fix: string, max: number, min = 1): Field<T[]> {
  const listed = (value: unknown): unknown => (typeof value === 'object' && value !== null ? [value].flat() : value);
  return z
    .preprocess(listed, sequence(item, fix, max).meta({ type: ['array', 'object'] }))
    .refine((items) => items.length >= min, `is empty. ${fix}`);
}

function hoursField(): Field<Hours> {
  return section<Hours>({
    days: setting(daysField(), 'The days on which the hours start, such as `mon-fri` or `[sat, sun]`.', 'daily'),
    from: setting(timeField(), 'A time of day.', '00:00'),
    to: setting(timeField(), 'When they end. A time before `from` is on the next day.', '24:00'),
  })
    .refine(({ from }) => from !== '24:00', { path: ['from'], error: 'is 24:00. Write 00:00, and name the next day.' })
    .refine(({ from, to }) => from !== to, {
      path: ['to'],
      error: 'is the same time as from. For whole days, leave both out.',
    });
}

function daysField(): Field<Weekday[]> {
  const fix = 'Write days such as sat, mon-fri or [mon, wed].';
  const days = scalar(fix, { type: ['string', 'array'], examples: ['mon-fri'] }, (text) => {
    // Alertmanager writes a range as monday:friday.
    const items = text
      .toLowerCase()
      .replace(/\s+/g, ' ')
      .replace(/ ?[-–—:] ?| to /g, '-');
    const named = new Set(items.match(/[^ ,;]+/g)?.flatMap((item) => daysIn(DAY_RANGES.get(item) ?? item)));
    if (named.size === 0) throw new ParseError('names no day');
    return WEEKDAYS.filter((_, index) => named.has(index));
  });
  const isWords = (value: unknown): value is string[] =>
    Array.isArray(value) && value.every((item) => typeof item === 'string');
  return z.preprocess((value) => (isWords(value) ? value.join() : value), days);
}

/** Monday is 0. A range may pass the end of the week, as fri-mon does. */
function daysIn(range: string): number[] {
  const ends = range
    .split('-')
    .map((word) => DAY_NAMES.findIndex((name) => word.length > 2 && `${name}s`.startsWith(word)));
  const [first = -1, last = first] = ends;
  if (ends.length > 2 || ends.includes(-1)) throw new ParseError('is not a day of the week or a range of them');
  const week = WEEKDAYS.length;
  return Array.from({ length: ((last - first + week) % week) + 1 }, (_, index) => (first + index) % week);
}

function timeField(): Field<string> {
  const fix = 'Write a time of day such as 09:00, 17:30 or 24:00.';
  return scalar(fix, { type: 'string', examples: ['22:00'] }, (text) => {
    const [, digits, minutes, half] =
      /^(\d\d?)(?::([0-5]\d)(?::00)?)?\s?(?:([ap])m)?$/.exec(text.trim().toLowerCase()) ?? [];
    const hour = Number(digits);
    const clock = `${String(half ? (hour % 12) + (half === 'p' ? 12 : 0) : hour).padStart(2, '0')}:${minutes ?? '00'}`;
    // A bare 5 could be morning or afternoon.
    const valid = half ? hour >= 1 && hour <= 12 : minutes !== undefined && clock <= '24:00';
    if (!valid) throw new ParseError('is not a time of day');
    return clock;
  });
}

function timeZoneField(): Field<string> {
  const fix = 'Write an IANA zone such as Europe/Berlin, America/New_York or UTC.';
  return scalar(fix, { type: 'string', examples: ['Europe/Berlin'] }, (text) => {
    const zone = text.trim();
    // Node.js takes these, but its BST is Bangladesh's, and its EST has no summer time.
    if (!/\/|^(Etc\/)?UTC$/i.test(zone)) throw new ParseError('names no region and city');
    try {
      wallClock(zone, 0);
    } catch {
      throw new ParseError('is not a known time zone');
    }
    return zone;
  });
}
