// A rule whose `match` is a list stands for one rule for each entry. So each has an id and alarms of its own, and
// adding an entry renames nothing.

import type { KeyPath } from '../fields/problems';
import { globMatches } from '../model/matching';

export interface Entry {
  readonly match: string;
  /** The index of the rule as it was written. */
  readonly rule: number;
  /** Of this entry, within that rule. */
  readonly path: KeyPath;
}

/** One for each rule of `Config.groups`, in that order. `groups` must have passed the schema. */
export function entriesOf(groups: readonly unknown[]): Entry[] {
  return groups.flatMap((written, rule) => {
    const { match } = written as { match: unknown };
    if (!Array.isArray(match)) return [{ match: String(match), rule, path: ['match'] }];
    const typed = match.map(String);
    const inOrder = [...new Set(typed)].sort(narrowestFirst);
    return inOrder.map((each) => ({ match: each, rule, path: ['match', typed.indexOf(each)] }));
  });
}

export function isPattern(match: string): boolean {
  return /[*?]/.test(match);
}

/** Whether `glob` matches all that `match` does. A `?` would match the character `*`, but not all that it stands for. */
export function covers(glob: string, match: string): boolean {
  return !(match.includes('*') && glob.includes('?')) && globMatches(glob, match);
}

/** The entries of a list share their settings, so their order is free. In this one, none hides another. */
function narrowestFirst(a: string, b: string): number {
  if (!isPattern(a) || !isPattern(b)) return Number(isPattern(a)) - Number(isPattern(b));
  const longer = (without: RegExp): number => b.replace(without, '').length - a.replace(without, '').length;
  return longer(/[*?]/g) || longer(/\*/g) || a.length - b.length;
}
