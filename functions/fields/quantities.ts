// Durations and counts, as people type them.

import { DAY, HOUR, MINUTE, SECOND } from '../model/time';

/** Its message reads on from the value: `"10"` + ` has no unit`. */
export class ParseError extends Error {
  override readonly name = 'Unreadable';
}

const MAX_LENGTH = 64;

const UNITS: readonly (readonly [RegExp, number])[] = [
  [/^(ms|msecs?|millis|milliseconds?)$/, 1],
  [/^(s|secs?|seconds?)$/, SECOND],
  [/^(m|mins?|minutes?)$/, MINUTE],
  [/^(h|hrs?|hours?)$/, HOUR],
  [/^(d|days?)$/, DAY],
  [/^(w|weeks?)$/, 7 * DAY],
];

/** Milliseconds in `10m`, `10 min`, `10M`, `1h30m`, `1.5h` or `PT10M`. Throws `Unreadable`. */
export function parseDuration(text: string): number {
  const typed = text.normalize('NFKC').trim().toLowerCase();
  if (typed === '0') return 0;
  if (/^[\d.,]+$/.test(typed)) throw new ParseError('has no unit');
  // In ISO 8601 an M before the T is a month, so only days may come before it.
  const terms = typed.replace(/^p(\d+d)?(?:t|$)/, '$1');
  if (terms.length > MAX_LENGTH || !/^(\d[\d.,_]*\s*[a-z]+\s*)+$/.test(terms)) {
    throw new ParseError('is not a duration');
  }
  let total = 0;
  for (const [, amount = '', unit = ''] of terms.matchAll(/([\d.,_]+)\s*([a-z]+)/g)) {
    const size = UNITS.find(([names]) => names.test(unit))?.[1];
    if (size === undefined) throw new ParseError(`has the unknown unit "${unit}"`);
    total += parseDecimal(amount) * size;
  }
  // Fractions of a millisecond are real (the time a record takes), but 1.1s must not be 1100.0000000000002.
  return Number(total.toFixed(6));
}

/** Exact, and read back by `parseDuration`: `90000` is `1m30s`. */
export function formatDuration(ms: number): string {
  const parts: string[] = [];
  let rest = ms;
  for (const [unit, size] of Object.entries({ d: DAY, h: HOUR, m: MINUTE, s: SECOND })) {
    if (rest >= size) parts.push(`${Math.floor(rest / size)}${unit}`);
    rest %= size;
  }
  if (rest > 0) parts.push(`${Number(rest.toFixed(6))}ms`);
  return parts.join('') || '0s';
}

/** The whole number in `10000`, `10,000`, `10 000`, `10_000`, `10k`, `1.5M` or `1e4`. Throws `Unreadable`. */
export function parseCount(text: string): number {
  const typed = text.normalize('NFKC').trim();
  const parts = typed.length > MAX_LENGTH ? null : /^([+-]?)(\d[\d.,_'’ ]*?) ?([km]|e\+?\d{1,2})?$/i.exec(typed);
  if (!parts) throw new ParseError('is not a number');
  const [, sign, digits = '', suffix = ''] = parts;
  if (suffix === 'm') throw new ParseError('could be minutes or millions (for millions write a capital M)');
  const exponent = { '': 'e0', k: 'e3', m: 'e6' }[suffix.toLowerCase()] ?? suffix;
  const count = Number(`${sign}${parseDecimal(digits)}${exponent}`);
  if (!Number.isInteger(count)) throw new ParseError('is not a whole number');
  return count;
}

function parseDecimal(digits: string): number {
  if (/^[1-9]\d{0,2}\.\d{3}$/.test(digits)) throw new ParseError('could have a decimal point or a thousands separator');
  if (/^[1-9]\d{0,2}(\.\d{3}){2,}$/.test(digits)) return Number(digits.replaceAll('.', ''));
  const grouped = /^[1-9]\d{0,2}([,_'’ ]\d{2,3})*[,_'’ ]\d{3}(\.\d+)?$/.test(digits);
  if (grouped || /^\d+(\.\d+)?$/.test(digits)) return Number(digits.replace(/[^\d.]/g, ''));
  throw new ParseError(/^\d+,\d+$/.test(digits) ? 'has a decimal comma where a point is needed' : 'is not a number');
}
