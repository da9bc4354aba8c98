// Where a framework looks for the settings of each of its consumers.

import type { Entry, Path, Section } from '../formats/section';
import type { Client, Setting } from '../settings';
import type { Keys } from './keys';

/** The key of a setting at one level of precedence, if it can be given there. */
export type Layer = (setting: Setting) => Path | undefined;

/** Both lists go from the weakest layer to the strongest. */
export interface Layout {
  /** The channel or binding, where there can be several. */
  readonly name?: string;
  readonly client: Client;
  /** Other clients read these too, or not every version does, so advice is never written to them. */
  readonly inherited?: readonly Layer[];
  readonly own: readonly Layer[];
}

export interface Reading {
  /** As in "Spring ignores this key". */
  readonly framework: string;
  readonly keys: Keys;
  readonly layouts: readonly Layout[];
  /** The prefixes under which only the framework reads keys, so one that it does not look for has no effect. */
  readonly namespace?: RegExp;
  /** The names are the application's own, so only those that the file has are known to be read. */
  readonly guessed?: boolean;
  readonly notes?: readonly string[];
}

/** What the user says, where a file cannot. */
export interface Choices {
  readonly profile?: readonly string[];
  readonly client?: Client;
}

/** Undefined when the section is not of this framework. */
export type Framework = (section: Section, choices: Choices) => Reading | undefined;

/** Kafka's own keys, nested under `prefix` and then `names`, which may have dots of their own. */
export function under(prefix: string, ...names: readonly string[]): Layer {
  return (setting) => [...prefix.split('.'), ...names, setting];
}

/** Kafka's own keys with `prefix` as part of them, for a framework that takes no nesting. */
export function prefixed(prefix: string, parents: Path = []): Layer {
  return (setting) => [...parents, `${prefix}${setting}`];
}

/** Kafka's own keys in the place of `entry`, whose key ends in `name`. */
export function beside({ key, path }: Entry, name: string, prefix = ''): Layer {
  const last = path.at(-1) ?? '';
  if (last.length >= name.length) return prefixed(`${last.slice(0, -name.length)}${prefix}`, path.slice(0, -1));
  return prefixed(prefix, key.slice(0, -name.length).split('.').filter(Boolean));
}
