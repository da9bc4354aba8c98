// Finds rules by what they match or run. Checking a configuration asks this for every rule, and there may be thousands.

import { ConfigError } from '../fields/problems';
import { type Rule, standbyOf } from '../model/config';
import { globMatches } from '../model/matching';
import { targetKey } from '../targets';

/** 512 bits. */
const WORDS = 16;
/** A few seconds' worth. Only globs and names of hundreds of characters, made from the same pieces, come near it. */
const MAX_STEPS = 3e9;
/** What a star costs, in comparisons of one character. */
const STEPS_FOR_STAR = 60;

interface Pattern {
  readonly rule: Rule;
  readonly index: number;
  readonly needs: Int32Array;
  /** The plain text after each star, which is searched for. */
  readonly pieces: number;
  readonly longestPiece: number;
}

export class RuleIndex {
  private readonly patterns: Pattern[] = [];
  private readonly named = new Map<string, number>();
  private readonly byTarget = new Map<string, Rule>();
  private readonly byStandby = new Map<string, Rule[]>();
  private steps = 0;

  constructor(private readonly rules: readonly Rule[]) {
    for (const [index, rule] of rules.entries()) {
      const { id, cluster, pattern, target } = rule;
      if (pattern) this.patterns.push(patternOf(rule, index));
      else if (!this.named.has(id)) this.named.set(id, index);
      if (target && !this.byTarget.has(targetKey(target))) this.byTarget.set(targetKey(target), rule);
      const standby = standbyOf(rule) && `${cluster}/${standbyOf(rule)?.group}`;
      if (standby) this.byStandby.set(standby, [...(this.byStandby.get(standby) ?? []), rule].slice(0, 2));
    }
  }

  /** The first pattern above the rule at `before` that matches all that `match` does. `among` can rule some out. */
  covering(cluster: string, match: string, before: number, among = (_index: number) => true): Rule | undefined {
    const [has, starred] = [bloomFilter([match]), match.includes('*')];
    for (const { rule, index, needs, pieces, longestPiece } of this.patterns) {
      if (index >= before) break;
      if (!isSubset(needs, has) || rule.cluster !== cluster || !among(index)) continue;
      // A `?` would match the character `*`, but not all that it stands for.
      if (starred && rule.match.includes('?')) continue;
      this.steps += match.length * longestPiece + pieces * STEPS_FOR_STAR;
      if (this.steps > MAX_STEPS) {
        const message = `has globs and names so long and so alike that comparing them passes the limit of ${MAX_STEPS / 1e9} billion steps. Use fewer, or shorter ones.`;
        throw new ConfigError([{ path: ['groups'], message }]);
      }
      if (globMatches(rule.match, match)) return rule;
    }
    return undefined;
  }

  /** As `ruleFor` finds it. */
  forGroup(cluster: string, group: string): Rule | undefined {
    const index = this.named.get(`${cluster}/${group}`) ?? this.rules.length;
    return this.covering(cluster, group, index) ?? this.rules[index];
  }

  /** The first whose target has this key. */
  runBy(key: string): Rule | undefined {
    return this.byTarget.get(key);
  }

  /** The first other rule with the same standby group. */
  sharingStandby(rule: Rule, group: string): Rule | undefined {
    return this.byStandby.get(`${rule.cluster}/${group}`)?.find((other) => other !== rule);
  }
}

function patternOf(rule: Rule, index: number): Pattern {
  const lengths = rule.match
    .split(/\*+/)
    .slice(1)
    .map((piece) => piece.length);
  const needs = bloomFilter(rule.match.split(/[*?]+/));
  return { rule, index, needs, pieces: lengths.length, longestPiece: Math.max(0, ...lengths) };
}

/** Of every run of one to four characters. A glob can match only a text that has all the runs of its plain pieces. */
function bloomFilter(pieces: readonly string[]): Int32Array {
  const filter = new Int32Array(WORDS);
  for (const piece of pieces) {
    for (let start = 0; start < piece.length; start++) {
      for (let end = start, hash = 0; end < Math.min(start + 4, piece.length); end++) {
        hash = Math.imul(hash + piece.charCodeAt(end), 0x9e3779b1);
        filter[hash >>> 28] = (filter[hash >>> 28] ?? 0) | (1 << (hash >>> 23));
      }
    }
  }
  return filter;
}

function isSubset(some: Int32Array, all: Int32Array): boolean {
  for (let word = 0; word < WORDS; word++) if ((some[word] ?? 0) & ~(all[word] ?? 0)) return false;
  return true;
}
