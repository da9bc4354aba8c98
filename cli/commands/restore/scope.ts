// Whose holdings a restore is to touch. They outlive their group, rule and cluster, so none of those has to exist.

import { nearest, show } from '../../../functions/fields/problems';
import type { RestoreScope } from '../../../functions/remediation/restore';
import { readLedgers } from '../../../functions/store/ledgers';
import { targetKey } from '../../../functions/targets';
import { requireKnown } from '../../common/stack/known-groups';
import { clusterIn, type ScopeOptions } from '../../common/stack/scope';
import type { Stack } from '../../common/stack/stack';
import { UsageError } from '../../common/terminal/errors';

type Deployed = Pick<Stack, 'table' | 'deployment'>;

export interface RestoreScopeOptions extends ScopeOptions {
  readonly target?: readonly string[];
}

export async function restoreScopeIn(stack: Deployed, options: RestoreScopeOptions): Promise<RestoreScope> {
  const { cluster, group, target: targets } = options;
  if (targets) await requireTargets(stack, targets);
  if (group === undefined || cluster !== undefined) return { cluster, group, targets };
  return { cluster: clusterIn((await stack.deployment()).config, undefined), group, targets };
}

/** A restore that found nothing to revert may have been given a misspelt group or cluster. */
export async function requireMatch(stack: Deployed, { cluster, group }: RestoreScope): Promise<void> {
  if (cluster === undefined) return;
  const { config } = await stack.deployment();
  if (group === undefined) clusterIn(config, cluster);
  else await requireKnown(stack.table, config, { cluster, group });
}

async function requireTargets(stack: Deployed, targets: readonly string[]): Promise<void> {
  const [{ config }, ledgers] = await Promise.all([stack.deployment(), readLedgers(stack.table)]);
  const known = [...ledgers.keys(), ...config.groups.flatMap(({ target }) => (target ? [targetKey(target)] : []))];
  const unknown = targets.find((key) => !known.includes(key));
  if (unknown === undefined) return;
  const similar = nearest(unknown, known);
  const hint = similar === undefined ? '' : ` The nearest is ${show(similar)}.`;
  throw new UsageError(`--target is ${show(unknown)}, which no rule names and no action has changed.${hint}`);
}
