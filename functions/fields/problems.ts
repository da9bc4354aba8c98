// What is wrong with a configuration, in words that name the key, the value and the fix.

import { distance } from 'fastest-levenshtein';

export type KeyPath = readonly (string | number)[];

export interface Problem {
  readonly path: KeyPath;
  /** Reads on from the key: `is "10", which has no unit. ...` */
  readonly message: string;
  readonly line?: number;
}

export const MAX_PROBLEMS = 20;
const MAX_VALUE_SHOWN = 120;

export class ConfigError extends Error {
  override readonly name = 'ConfigError';

  /** The first few, which is as many as anyone reads. */
  readonly problems: readonly Problem[];

  constructor(problems: readonly Problem[], file?: string) {
    const lines = problems.slice(0, MAX_PROBLEMS).map((problem) => describeProblem(problem, file));
    super([...lines, ...(problems.length > MAX_PROBLEMS ? ['... and more.'] : [])].join('\n'));
    this.problems = problems.slice(0, MAX_PROBLEMS + 1);
  }
}

export function describeProblem({ path, message, line }: Problem, file?: string): string {
  const place = file === undefined ? '' : `${file}${line === undefined ? '' : `, line ${line}`}: `;
  return `${place}${keyName(path)} ${message}`;
}

/** As in `groups[0].actions.skip`. */
export function keyName(path: KeyPath): string {
  if (path.length === 0) return 'the configuration';
  const steps = path.map((key) =>
    typeof key === 'string' && /^[\w$-]{1,80}$/.test(key) ? `.${key}` : `[${show(key)}]`,
  );
  return steps.join('').replace(/^\./, '');
}

/** A user's value, on one line and short enough to read. */
export function show(value: unknown): string {
  if (value === null || value === undefined || value === '') return 'empty';
  if (Array.isArray(value)) return value.length === 0 ? 'an empty list' : 'a list';
  if (typeof value === 'object') return 'a mapping';
  if (typeof value !== 'string') return String(value);
  return JSON.stringify(value.length > MAX_VALUE_SHOWN ? `${value.slice(0, MAX_VALUE_SHOWN)}...` : value);
}

export function alternatives(words: readonly string[]): string {
  return words.length < 2 ? words.join('') : `${words.slice(0, -1).join(', ')} or ${words.at(-1)}`;
}

/** Letter case and word separators aside: `max_time_lag` and `MaxTimeLag` are both `maxtimelag`. */
export function spelling(word: string): string {
  return word.toLowerCase().replace(/[\s_-]/g, '');
}

export function nearest(word: string, known: readonly string[]): string | undefined {
  const typed = spelling(word.slice(0, MAX_VALUE_SHOWN));
  const gap = (candidate: string): number => {
    const meant = spelling(candidate);
    const edits = distance(typed, meant);
    // `bootstrapServers` is many edits from `bootstrap`, yet plainly means it.
    return typed.includes(meant) || meant.includes(typed) ? Math.min(edits, 1.5) : edits;
  };
  const gaps = known.map(gap);
  return known[gaps.indexOf(Math.min(...gaps))];
}
