// The kinds of value that a configuration holds. Each reads what people really type, says in one voice what it
// cannot read, and describes itself for the JSON Schema.

import * as z from 'zod';
import { DAY } from '../model/time';
import { splitList } from './brokers';
import { alternatives, nearest, show, spelling } from './problems';
import { formatDuration, ParseError, parseCount, parseDuration } from './quantities';

export type Field<T> = z.ZodType<T, unknown>;

/** `fix` is a whole sentence. `read` gets the value as text, whatever type JSON gave it. */
export function scalar<T>(fix: string, jsonSchema: object, read: (text: string) => T): Field<T> {
  return z
    .unknown()
    .meta({ ...jsonSchema })
    .transform((value, context) => {
      const refuse = (message: string): never => {
        context.issues.push({ code: 'custom', input: value, message });
        return z.NEVER;
      };
      if (value === '' || !['string', 'number', 'boolean'].includes(typeof value)) return refuse(wrong(value, fix));
      if (String(value).includes('\uFFFD'))
        return refuse(`is ${show(value)}, which is not UTF-8. Save the file as UTF-8.`);
      try {
        return read(String(value));
      } catch (error) {
        if (error instanceof ParseError) return refuse(`is ${show(value)}, which ${error.message}. ${fix}`);
        throw error;
      }
    });
}

function wrong(value: unknown, fix: string): string {
  return `is ${value === undefined ? 'missing' : show(value)}. ${fix}`;
}

export function duration(min = 0, max = 30 * DAY): Field<number> {
  return scalar('Write a duration such as 30s, 10m or 2h.', { type: 'string', examples: ['10m'] }, (text) => {
    const ms = Math.round(parseDuration(text));
    if (ms < min) throw new ParseError(`is below the minimum of ${formatDuration(min)}`);
    if (ms > max) throw new ParseError(`is above the maximum of ${formatDuration(max)}`);
    return ms;
  });
}

export function count(minimum: number, maximum = Number.MAX_SAFE_INTEGER): Field<number> {
  const range = maximum === Number.MAX_SAFE_INTEGER ? `of at least ${minimum}` : `from ${minimum} to ${maximum}`;
  const jsonSchema = { type: ['integer', 'string'], minimum, maximum, pattern: '^\\d' };
  return scalar(`Write a whole number ${range}, in plain digits.`, jsonSchema, (text) => {
    const value = parseCount(text);
    if (value < minimum || value > maximum) throw new ParseError('is out of range');
    return value;
  });
}

function readFlag(value: unknown): boolean | undefined {
  if (typeof value !== 'string') return typeof value === 'boolean' ? value : undefined;
  if (/^(true|yes|on)$/i.test(value.trim())) return true;
  return /^(false|no|off)$/i.test(value.trim()) ? false : undefined;
}

export function flag(): Field<boolean> {
  return scalar('Write true or false.', { type: 'boolean' }, (text) => {
    const value = readFlag(text);
    if (value === undefined) throw new ParseError('is neither');
    return value;
  });
}

/** `prefix` may be typed or left out: Kafka says SCRAM-SHA-512 where we say sha-512. */
export function choice<const T extends string>(words: readonly T[], prefix = ''): Field<T> {
  return scalar(`Write ${alternatives(words)}.`, { enum: words }, (text) => {
    const word = words.find((known) => [spelling(known), spelling(prefix + known)].includes(spelling(text)));
    if (word !== undefined) return word;
    const near = nearest(text, words);
    throw new ParseError(near ? `is not known (the nearest is ${near})` : 'is not known');
  });
}

/** In a list of topics, brokers or addresses, and among the clusters or the channels. */
const MAX_ENTRIES = 500;

/** Stops before the entries are read, of which there may be a great many. */
function limit(entries: number, max: number, context: z.core.$RefinementCtx): void {
  if (entries <= max) return;
  context.issues.push({ code: 'custom', input: entries, message: `has ${entries} entries, and the limit is ${max}.` });
}

/** A list, or its items in one comma-separated string. Repeats are dropped. */
export function listOf<T>(item: Field<T>, fix: string, min = 0): Field<T[]> {
  const items = (value: unknown, context: z.core.$RefinementCtx): unknown => {
    const list = typeof value === 'string' || typeof value === 'number' ? splitList(String(value)) : value;
    if (!Array.isArray(list)) return list;
    const entries = list.flatMap((entry) => (typeof entry === 'string' && entry.trim() ? splitList(entry) : [entry]));
    limit(entries.length, MAX_ENTRIES, context);
    return entries;
  };
  const error = (issue: { input?: unknown }): string => wrong(issue.input, fix);
  const list = z.array(item, { error }).min(min, { error });
  return z.preprocess(items, list.meta({ type: ['array', 'string'] })).transform((values) => [...new Set(values)]);
}

/** For values that may hold commas and spaces, and so are never split. */
export function oneOrList(item: Field<string>, fix: string, min = 0): Field<string | string[]> {
  const list = sequence(item, fix, MAX_ENTRIES).refine(({ length }) => length >= min, wrong([], fix));
  return z
    .unknown()
    .meta({ type: ['string', 'number', 'array'], items: { type: ['string', 'number'] }, minItems: min })
    .transform((value, context) => {
      const { data, error } = Array.isArray(value) ? list.safeParse(value) : item.safeParse(value);
      for (const { path, message } of error?.issues ?? [])
        context.issues.push({ code: 'custom', input: value, path, message });
      return data ?? z.NEVER;
    });
}

export function sequence<T>(item: Field<T>, fix: string, max: number): Field<T[]> {
  const limited = (value: unknown, context: z.core.$RefinementCtx): unknown => {
    if (Array.isArray(value)) limit(value.length, max, context);
    return value;
  };
  return z.preprocess(limited, z.array(item, { error: (issue) => wrong(issue.input, fix) }));
}

export function isMapping(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** An empty switch could mean on or off, so it is refused. Any other empty key counts as left out. */
function isSwitch(field: z.core.$ZodType | undefined): boolean {
  if (field instanceof z.ZodOptional) return isSwitch(field.unwrap());
  return field instanceof z.ZodPipe ? isSwitch(field.in) || isSwitch(field.out) : field instanceof z.ZodUnion;
}

/** Several unknown keys are one issue to zod. Its message here has a line for each. */
export function mapping<Shape extends z.ZodRawShape>(
  shape: Shape,
  fix = `Write a mapping with ${alternatives(Object.keys(shape))}.`,
): Field<z.output<z.ZodObject<Shape>>> {
  const known = Object.keys(shape);
  const hint = (near: string | undefined): string => (near ? `The nearest is ${near}; the` : 'The');
  const unknownKey = (key: string): string =>
    /^\d{3}$/.test(key)
      ? 'is not a known key. Between braces a comma ends a value: write the number before it without one.'
      : `is not a known key. ${hint(nearest(key, known))} keys here are ${known.join(', ')}.`;
  const filled = (value: unknown): unknown => {
    if (!isMapping(value)) return value;
    const entries = Object.entries(value);
    return Object.fromEntries(
      entries.filter(([key, item]) => item !== null || isSwitch(shape[key]) || !known.includes(key)),
    );
  };
  return z.preprocess(
    filled,
    z.strictObject(shape, {
      error: (issue) =>
        issue.code === 'unrecognized_keys' ? issue.keys.map(unknownKey).join('\n') : wrong(issue.input, fix),
    }),
  ) as Field<z.output<z.ZodObject<Shape>>>;
}

/** A mapping for which `true` means "with the defaults" and `false` means "off". */
export function switchable<Shape extends z.ZodRawShape>(shape: Shape): Field<z.output<z.ZodObject<Shape>> | false> {
  const on = mapping(shape, `Write true, false, or a mapping with ${alternatives(Object.keys(shape))}.`);
  return z.preprocess(
    (value) => (readFlag(value) ? {} : (readFlag(value) ?? value)),
    z.union([z.boolean() as z.ZodType<false>, on]),
  );
}

/** A mapping with exactly one key, which says what kind of thing it is. */
export function oneOf<Shape extends Record<string, Field<object>>>(
  shape: Shape,
  example: string,
): Field<{ [Kind in keyof Shape]: { type: Kind } & z.output<Shape[Kind]> }[keyof Shape]> {
  const fix = `Write exactly one of ${alternatives(Object.keys(shape))}, as in ${example}.`;
  const optional = Object.fromEntries(Object.entries(shape).map(([kind, field]) => [kind, field.optional()]));
  return mapping(optional, fix).transform((given, context) => {
    // zod carries on past an unknown key, whose own message says enough.
    if (context.issues.length > 0) return z.NEVER;
    const [first, ...others] = Object.entries(given).filter(([, value]) => value !== undefined);
    if (first && others.length === 0) return { type: first[0], ...first[1] } as never;
    const found = first ? `has ${[first, ...others].map(([kind]) => kind).join(' and ')}` : 'is empty';
    context.issues.push({ code: 'custom', input: given, message: `${found}. ${fix}` });
    return z.NEVER;
  });
}

/** Of a cluster or a channel. */
export const NAME = /^[A-Za-z\d][\w.-]{0,63}$/;
export const NAME_FIX = 'Start with a letter or digit, and use up to 64 of those, ".", "_" and "-".';

/** A mapping whose keys are names of the user's choosing. */
export function named<T>(item: Field<T>, fix: string): Field<Record<string, T>> {
  const checkNames = (value: unknown, context: z.core.$RefinementCtx): unknown => {
    const names = isMapping(value) ? Object.keys(value) : [];
    limit(names.length, MAX_ENTRIES, context);
    for (const name of names.filter((key) => !NAME.test(key))) {
      const message = `is not a usable name. ${NAME_FIX}`;
      context.issues.push({ code: 'custom', input: name, path: [name], message });
    }
    return value;
  };
  return z.preprocess(checkNames, z.record(z.string(), item, { error: (issue) => wrong(issue.input, fix) }));
}

/** A mapping, not empty, whose keys are the names of things outside Lagwarden. */
export function keyed<T>(key: Field<string>, item: Field<T>, fix: string): Field<Record<string, T>> {
  const checkKeys = (value: unknown, context: z.core.$RefinementCtx): unknown => {
    if (!isMapping(value)) return value;
    const names = Object.keys(value);
    limit(names.length, MAX_ENTRIES, context);
    const messages = names.flatMap((name) => key.safeParse(name).error?.issues.map(({ message }) => message) ?? []);
    for (const message of names.length > 0 ? messages.map((each) => `has a key that ${each}`) : [`is empty. ${fix}`])
      context.issues.push({ code: 'custom', input: value, message });
    return value;
  };
  return z.preprocess(checkKeys, z.record(z.string(), item, { error: (issue) => wrong(issue.input, fix) }));
}
