// What the groups under each pattern cost. Only the cluster knows how many there are, so no count is made up.

import type { Config, Rule } from '../../../functions/model/config';
import { watchingRules } from '../../../functions/model/matching';
import { plural } from '../../../functions/wording/figures';
import { printable } from '../../../functions/wording/quoting';
import type { Blueprint } from '../../../infra/blueprint/blueprint';
import { type Estate, estimateUsage } from './estimate';
import { type Cost, monthlyCost } from './prices';

/** Costs are rounded to cents, and one group can cost less. */
const GROUPS_PRICED = 100;

export interface PatternCost {
  readonly rule: string;
  /** Null when nobody has said, and then its groups are not in the total. */
  readonly groups: number | null;
  readonly dollarsPerGroup: number;
}

export interface Estimate extends Cost {
  /** `groupsPerPattern` is the mean, of which a pattern with no count adds nothing. */
  readonly assuming: Estate;
  readonly patterns: readonly PatternCost[];
}

/** `groups` is for every pattern, whatever its rule expects. */
export function estimate(config: Config, plan: Blueprint, partitionsPerGroup: number, groups?: number): Estimate {
  const costOf = (rules: readonly Rule[]): Cost =>
    monthlyCost(estimateUsage({ ...config, groups: rules }, plan, { groupsPerPattern: 0, partitionsPerGroup }));
  const rules = watchingRules(config).map((rule) => ({ ...rule, expectedGroups: groups ?? rule.expectedGroups }));
  const patterns = rules
    .filter(({ pattern }) => pattern)
    .map((rule): PatternCost => {
      const dollars = (expectedGroups: number): number => costOf([{ ...rule, expectedGroups }]).dollars;
      const dollarsPerGroup = Number(((dollars(GROUPS_PRICED) - dollars(0)) / GROUPS_PRICED).toFixed(4));
      return { rule: rule.id, groups: rule.expectedGroups ?? null, dollarsPerGroup };
    });
  const counted = patterns.reduce((sum, pattern) => sum + (pattern.groups ?? 0), 0);
  const groupsPerPattern = groups ?? Math.round(counted / Math.max(1, patterns.length));
  return { ...costOf(rules), assuming: { groupsPerPattern, partitionsPerGroup }, patterns };
}

export function isUncounted({ groups }: PatternCost): boolean {
  return groups === null;
}

export function patternLines(patterns: readonly PatternCost[]): string[] {
  const lines = patterns.map(({ rule, groups, dollarsPerGroup }) => {
    const each = `$${dollarsPerGroup.toFixed(dollarsPerGroup < 0.1 ? 3 : 2)}`;
    return groups === null
      ? `${printable(rule)} has no count of groups, so they are not in the total. Add ${each} for each group.`
      : `${printable(rule)} is priced for ${plural(groups, 'group')}, at ${each} for each group.`;
  });
  return patterns.some(isUncounted)
    ? [...lines, 'To count them, write expectedGroups in the rule, or give --groups.']
    : lines;
}
