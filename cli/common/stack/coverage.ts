// What a pause or a silence is to cover.

import { show } from '../../../functions/fields/problems';
import type { Config } from '../../../functions/model/config';
import { globMatches } from '../../../functions/model/matching';
import type { PauseScope } from '../../../functions/store/controls';
import type { Table } from '../../../functions/store/table';
import { UsageError } from '../terminal/errors';
import { refuseIgnored } from './ignored';
import { isKnown, notKnown, watchedGroups } from './known-groups';
import { clusterIn, groupIn, isGlob, type ScopeOptions } from './scope';

export interface Coverage {
  readonly scope: PauseScope;
  /** For a glob, the groups that it matches now. */
  readonly groups?: readonly string[];
  /** Why it covers no group yet. */
  readonly unmatched?: string;
}

/** A group, a glob, a cluster, or with neither option everything. */
export async function coverageIn(
  table: Table,
  config: Config,
  options: ScopeOptions,
  done: 'paused' | 'silenced',
): Promise<Coverage> {
  const { group } = options;
  if (group === undefined) {
    return { scope: options.cluster === undefined ? {} : { cluster: clusterIn(config, options.cluster) } };
  }
  const cluster = clusterIn(config, options.cluster);
  // Kafka allows `*` and `?` in a group's id. The pause in such a group's page must not cover other groups.
  if (await isKnown(table, config, { cluster, group })) return { scope: groupIn(config, { cluster, group }, true) };

  const watched = await watchedGroups(table, config, cluster);
  if (!isGlob(group)) {
    // A group that is about to start can be paused ahead of time.
    const scope = groupIn(config, { cluster, group });
    return { scope, unmatched: notKnown(scope, watched) };
  }
  const groups = watched.filter((each) => globMatches(group, each));
  if (groups.length > 0) return { scope: { cluster, group, glob: true }, groups };
  refuseIgnored(config, { cluster, group });
  throw new UsageError(
    `--group is ${show(group)}, which matches no group in the cluster ${cluster}, so nothing was ${done}. See the groups with: lagwarden status`,
  );
}
