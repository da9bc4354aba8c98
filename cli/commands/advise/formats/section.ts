// The keys that one process is given, whatever the format of the file.

import { printable } from '../../../../functions/wording/quoting';
import { UsageError } from '../../../common/terminal/errors';

/** The steps of a key, where YAML or JSON would nest it. */
export type Path = readonly string[];

export interface Entry {
  /** As it was written, with a dot for each step of nesting. */
  readonly key: string;
  readonly path: Path;
  /** Undefined for a variable that takes its value from outside the file. */
  readonly value: string | undefined;
  /** Found when asked for, since that means a search in YAML. */
  readonly line: () => number;
  /** Spring keeps a document for each profile in one file. */
  readonly document?: number;
}

export interface Section {
  readonly file: string;
  /** The service, container or embedded file, where a file can hold several. */
  readonly name?: string;
  readonly format: 'properties' | 'env' | 'shell' | 'yaml' | 'json';
  /** For environment variables: a mapping, a list of `NAME=value`, or pairs of `name` and `value`. */
  readonly variables?: 'mapping' | 'list' | 'pairs';
  /** Where the entries are nested. */
  readonly root: Path;
  readonly entries: readonly Entry[];
}

/** Whether it is spelled like `SPRING_KAFKA_CONSUMER_GROUP_ID`. Containers also take names with dots. */
export function isVariable({ variables }: Section, key: string): boolean {
  return variables !== undefined && !key.includes('.');
}

/** Spring, Quarkus and the images of Connect all turn a key into a variable this way. */
export function variableName(key: string): string {
  return key.replace(/[^a-z\d]/gi, '_').toUpperCase();
}

/** `message` reads on from the key. It must not quote a value that may be a secret. */
export function entryError({ file }: Section, { key, line }: Entry, message: string): UsageError {
  return new UsageError(`${file}, line ${line()}: ${printable(key)} ${message}`);
}
