// A key of the configuration with its meaning and its default, from which the JSON Schema and the docs' tables are made.

import { type Field, mapping, switchable } from './readers';

/** What a derived default may follow, besides the keys beside it. */
export interface Context {
  readonly windowMs: number;
  readonly sampleEveryMs: number;
  /** Those of the default channel. */
  readonly defaultEmails: readonly string[];
}

export interface Setting<Value, Section = unknown> {
  readonly field: Field<Value | false | undefined>;
  /** Until `withDerived`, a derived default stands in the configuration as its function. */
  readonly fallback?: Value | ((known: Section & Context) => Value);
  readonly typed?: string | number | boolean;
}

/** By the keys of the result. People write `windowMs` as `window`. */
export type Spec<Section> = { readonly [Key in keyof Required<Section>]: Setting<Section[Key], Section> };

export function required<Value>(field: Field<Value>, doc: string): Setting<Value> {
  return { field: field.describe(doc) };
}

/** It is absent unless it is written. `otherwise` says what holds then. */
export function optional<Value>(
  field: Field<Value | false>,
  doc: string,
  otherwise = 'none',
): Setting<Value | undefined> {
  return { field: field.optional().describe(`${doc} Default: ${otherwise}.`) };
}

/** `typed` is the default as a person would write it. */
export function setting<Value>(field: Field<Value>, doc: string, typed: string | number | boolean): Setting<Value> {
  return { field: optional(field, doc, `\`${typed}\``).field, fallback: field.parse(typed), typed };
}

/** `words` say what `derive` does. */
export function derived<Value, Section>(
  field: Field<NoInfer<Value> | false>,
  doc: string,
  words: string,
  derive: (known: Section & Context) => Value,
): Setting<Value, Section> {
  return { field: optional(field, doc, words).field, fallback: derive };
}

export function section<Section>(spec: Spec<Section>, fix?: string): Field<Section> {
  return mapping(shapeOf(spec), fix).transform((given) => filled(spec, given));
}

/** A section that may also be written as `true`, for its defaults, or as `false`, which leaves it out. */
export function switchableSection<Section>(spec: Spec<Section>): Field<Section | false> {
  return switchable(shapeOf(spec)).transform((given) => (given ? filled(spec, given) : (OFF as false)));
}

/** Unlike a flag's `false` it is dropped, and unlike a missing key it takes no default. */
const OFF: unknown = () => undefined;

function shapeOf<Section>(spec: Spec<Section>): Record<string, Field<unknown>> {
  return Object.fromEntries(entriesOf(spec).map(([key, { field }]) => [key.replace(/Ms$/, ''), field]));
}

function filled<Section>(spec: Spec<Section>, given: Record<string, unknown>): Section {
  const values = entriesOf(spec).map(([key, { fallback }]) => [key, given[key.replace(/Ms$/, '')] ?? fallback]);
  return Object.fromEntries(values);
}

function entriesOf(spec: object): [string, Setting<unknown>][] {
  return Object.entries(spec);
}

/** Works out the derived defaults in `value`, at any depth. */
export function withDerived<Value>(value: Value, context: Partial<Context>): Value {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  const entries = Object.entries(value).map(([key, item]) => [
    key,
    typeof item === 'function' ? item({ ...value, ...context }) : withDerived(item, context),
  ]);
  return Object.fromEntries(entries);
}
