// Rules that claim the same group. In one file the first wins. Between files nobody chose the order, so a glob may
// match what another file names only if it is in a file that includes that one.

import { type KeyPath, type Problem, show } from '../fields/problems';
import type { Rule } from '../model/config';
import { includes, type Origins } from './origins';
import type { RuleIndex } from './rule-index';

const matchAt = (index: number): KeyPath => ['groups', index, 'match'];

export function* rivalClaims(groups: readonly Rule[], rules: RuleIndex, origins: Origins): Generator<Problem> {
  const indexes = new Map(groups.map((rule, index) => [rule, index]));
  const firstById = new Map<string, number>();
  const sources = groups.map((_, index) => origins.sourceOf(matchAt(index)));
  const severalFiles = new Set(sources).size > 1;
  for (const [index, rule] of groups.entries()) {
    const [path, source] = [matchAt(index), origins.sourceOf(matchAt(index))];
    const twin = firstById.get(rule.id);
    if (twin !== undefined) {
      const fix =
        sources[twin] === source
          ? 'Only the first applies: merge the two rules.'
          : 'A group belongs to one file: remove it from the other.';
      yield { path, message: `is ${show(rule.match)}, as in ${origins.nameOf(matchAt(twin))}. ${fix}` };
      continue;
    }
    firstById.set(rule.id, index);
    const isRival = (other: number): boolean =>
      other < index ||
      (sources[other] !== source && groups[other]?.id !== rule.id && !includes(sources[other] ?? source, source));
    const wider = rules.covering(rule.cluster, rule.match, severalFiles ? groups.length : index, isRival);
    if (!wider) continue;
    const other = indexes.get(wider) as number;
    const glob = `${show(wider.match)} in ${origins.nameOf(matchAt(other))}`;
    const why =
      sources[other] === source
        ? 'matches first. Move this rule above that one.'
        : 'would take it. Narrow that glob, keep both rules in one file, or move the glob to the file that includes them.';
    yield { path, message: `is ${show(rule.match)}, but ${glob} ${why}` };
  }
}

/** Globs of two files that could both match a group which does not exist yet, such as `billing-*` and `*-sink`. */
export function* overlappingClaims(groups: readonly Rule[], origins: Origins): Generator<Problem> {
  const globs = groups.flatMap(({ cluster, match }, index) =>
    match.includes('*') ? [{ cluster, match, index, source: origins.sourceOf(matchAt(index)) }] : [],
  );
  for (const [position, { cluster, match, index, source }] of globs.entries()) {
    const first = globs
      .slice(0, position)
      .find(
        (it) =>
          it.cluster === cluster && it.source !== source && !includes(source, it.source) && overlap(it.match, match),
      );
    if (!first) continue;
    const message = `is ${show(match)}, but a group that also matches ${show(first.match)} goes to ${origins.nameOf(matchAt(first.index))}. Narrow one of the two.`;
    yield { path: matchAt(index), message };
  }
}

/** Of two globs with stars. Their middles can always be made to fit, so only their ends can rule it out. */
function overlap(a: string, b: string): boolean {
  const start = (glob: string): string[] => [...glob.slice(0, glob.indexOf('*'))];
  const end = (glob: string): string[] => [...glob.slice(glob.lastIndexOf('*') + 1)].reverse();
  const agree = (some: string[], others: string[]): boolean =>
    some.every((letter, at) => letter === '?' || [undefined, '?', letter].includes(others[at]));
  return agree(start(a), start(b)) && agree(end(a), end(b));
}
