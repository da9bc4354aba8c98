// What is wrong with a configuration, in words that name the key, the value and the fix.

import { distance } from 'fastest-levenshtein';

export type KeyPath = readonly (string | number)[];

export interface Place {
  readonly path: KeyPath;
  readonly file?: string;
  readonly line?: number;
}

export interface Problem extends Place {
  /** Reads on from the key: `is "10", which has no unit. ...` */
  readonly message: string;
}

export const MAX_PROBLEMS = 20;
const MAX_VALUE_SHOWN = 120;

export class ConfigError extends Error {
  override readonly name = 'ConfigError';

  /** The first few, which is as many as anyone reads. */
  readonly problems: readonly Problem[];

  constructor(problems: readonly Problem[]) {
    const lines = problems.slice(0, MAX_PROBLEMS).map((problem) => describeProblem(problem));
    super([...lines, ...(problems.length > MAX_PROBLEMS ? ['... and more.'] : [])].join('\n'));
    this.problems = problems.slice(0, MAX_PROBLEMS + 1);
  }
}

export function describeProblem(problem: Problem): string {
  return `${problem.file === undefined ? '' : `${placeName(problem)}: `}${keyName(problem.path)} ${problem.message}`;
}

export function placeName({ file, line }: Place): string {
  return line === undefined ? `${file}` : `${file}, line ${line}`;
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

/** The one of `known` that `word` could be a slip for, if there is one. */
export function nearest(word: string, known: readonly string[]): string | undefined {
  const typed = spelling(word.slice(0, MAX_VALUE_SHOWN));
  const gaps = known.map((candidate) => gapBetween(typed, spelling(candidate)));
  const least = gaps.reduce((a, b) => Math.min(a, b), Infinity);
  return least === Infinity ? undefined : known[gaps.indexOf(least)];
}

/** Infinite unless they are near: no more than one letter in three differs. */
function gapBetween(typed: string, meant: string): number {
  const edits = distance(typed, meant);
  const [shorter, longer] = typed.length < meant.length ? [typed, meant] : [meant, typed];
  // `bootstrapServers` is many edits from `bootstrap`, yet plainly means it. But `platform` does not mean `for`.
  if (shorter.length > 3 ? longer.includes(shorter) : shorter.length === 3 && longer.startsWith(shorter))
    return Math.min(edits, 1.5);
  const swapped = edits === 2 && [...typed].sort().join('') === [...meant].sort().join('');
  return swapped || edits <= longer.length / 3 ? edits : Infinity;
}
