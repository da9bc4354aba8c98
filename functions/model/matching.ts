// Which rule, shard and target a group belongs to.

import { createHash } from 'node:crypto';
import type { Config, Rule } from './config';

const compiled = new Map<string, readonly RegExp[]>();

/** `*` is any run of characters and `?` any one. */
export function globMatches(glob: string, text: string): boolean {
  const pieces = compiled.get(glob) ?? piecesOf(glob);
  compiled.set(glob, pieces);
  let from = 0;
  // Each piece is taken where it first fits. One RegExp for the whole glob could blow up in backtracking.
  for (const piece of pieces) {
    piece.lastIndex = from;
    if (!piece.test(text)) return false;
    from = piece.lastIndex;
  }
  return true;
}

/** What stands between the stars. The first piece must start the text, and the last end it. */
function piecesOf(glob: string): RegExp[] {
  return `^${glob.replace(/[$()+.[\\\]^{|}]/g, '\\$&').replaceAll('?', '.')}$`
    .split('*')
    .filter((piece) => !['', '^', '$'].includes(piece))
    .map((piece) => new RegExp(piece, 'gsu'));
}

/** An ignored group has none, just as one that no rule matches. */
export function ruleFor(config: Config, cluster: string, group: string): Rule | undefined {
  const rule = firstMatch(config, cluster, group);
  return rule?.ignore ? undefined : rule;
}

/** The rule that has this group ignored, if that is what it is. */
export function ignoredBy(config: Config, cluster: string, group: string): Rule | undefined {
  const rule = firstMatch(config, cluster, group);
  return rule?.ignore ? rule : undefined;
}

/** Those of one cluster, or of all. A rule that ignores only keeps its groups from the rules after it. */
export function watchingRules({ groups }: Config, cluster?: string): Rule[] {
  return groups.filter((rule) => !rule.ignore && (cluster === undefined || rule.cluster === cluster));
}

function firstMatch(config: Config, cluster: string, group: string): Rule | undefined {
  return config.groups.find(
    (rule) => rule.cluster === cluster && (rule.pattern ? globMatches(rule.match, group) : rule.match === group),
  );
}

export function shardOf(group: string, shards: number): number {
  return shards === 1 ? 0 : createHash('sha256').update(group).digest().readUInt32BE() % shards;
}
