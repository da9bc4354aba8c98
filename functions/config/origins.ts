// Where each part of a configuration was written, once included files and lists of matches have been merged.

import { ConfigError, type KeyPath, keyName, type Place, type Problem, placeName } from '../fields/problems';
import type { Entry } from './match-lists';

/** A file, or the props of a construct. */
export interface Source {
  readonly file?: string;
  /** Its index in the order of reading. */
  readonly order: number;
  readonly includedBy?: Source;
  lineOf?(path: KeyPath): number;
}

export interface RuleOrigin {
  readonly source: Source;
  /** In the `groups` of that source. */
  readonly index: number;
  /** By `addGroup`, so it is on no line of that source. */
  readonly added?: boolean;
}

export class Origins {
  /** Whatever `rules` and `channels` leave out was written in `main`. */
  constructor(
    readonly main: Source = { order: 0 },
    readonly rules: readonly RuleOrigin[] = [],
    readonly channels: ReadonlyMap<string, Source> = new Map(),
    private readonly entries?: readonly Entry[],
  ) {}

  /** For paths into `Config`, whose `groups` has a rule for each of these. */
  expanded(entries: readonly Entry[]): Origins {
    return new Origins(this.main, this.rules, this.channels, entries);
  }

  sourceOf(path: KeyPath): Source {
    return this.written(path).source;
  }

  /** For a message that names a second place. */
  nameOf(path: KeyPath): string {
    const place = this.placeOf(path);
    const named = keyName(place.path.slice(0, 2));
    return place.file === undefined || this.rules.every(({ source }) => source === this.main)
      ? named
      : `${named} of ${placeName(place)}`;
  }

  /** The entries of a list share a rule, so what is wrong with it is told once. */
  locate(problems: readonly Problem[]): Problem[] {
    const located = problems.map((problem) => ({
      problem: { ...problem, ...this.placeOf(problem.path) },
      order: this.sourceOf(problem.path).order,
    }));
    located.sort((a, b) => a.order - b.order || (a.problem.line ?? 0) - (b.problem.line ?? 0));
    return [...new Map(located.map(({ problem }) => [JSON.stringify(problem), problem])).values()];
  }

  /** Runs a check that knows nothing of files, and gives its problems their places. */
  locating<T>(check: () => T): T {
    try {
      return check();
    } catch (error) {
      throw error instanceof ConfigError ? new ConfigError(this.locate(error.problems)) : error;
    }
  }

  private placeOf(merged: KeyPath): Place {
    const { source, path, added } = this.written(merged);
    return source.file === undefined || added ? { path } : { path, file: source.file, line: source.lineOf?.(path) };
  }

  private written(path: KeyPath): { source: Source; path: KeyPath; added?: boolean } {
    const [top, key, ...rest] = path;
    if (top === 'channels') return { source: this.channels.get(String(key)) ?? this.main, path };
    if (top !== 'groups' || typeof key !== 'number') return { source: this.main, path };
    const entry = this.entries?.[key];
    const rule = entry?.rule ?? key;
    const { source, index, added } = this.rules[rule] ?? { source: this.main, index: rule };
    return { source, added, path: ['groups', index, ...(entry && rest[0] === 'match' ? entry.path : rest)] };
  }
}

/** Directly or through other files. */
export function includes(outer: Source, { includedBy }: Source): boolean {
  return includedBy !== undefined && (includedBy === outer || includes(outer, includedBy));
}
