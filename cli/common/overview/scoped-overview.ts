import { nearest, show } from '../../../functions/fields/problems';
import type { Config } from '../../../functions/model/config';
import { ruleFor } from '../../../functions/model/matching';
import { type Overview, overviewOf, type Readings, type Scope } from '../../../functions/reports/overview';
import { refuseIgnored } from '../stack/ignored';
import { clusterIn } from '../stack/scope';
import { UsageError } from '../terminal/errors';

/** A name that matches nothing is an error: an empty list would read as "nothing is wrong". */
export function scopedOverview(config: Config, readings: Readings, now: number, { cluster, group }: Scope): Overview {
  const overview = overviewOf(config, readings, now, {
    cluster: cluster === undefined ? undefined : clusterIn(config, cluster),
    group,
  });
  // Another cluster may have a group of this name that is watched.
  if (group !== undefined && !overview.clusters.some((each) => ruleFor(config, each.cluster, group))) {
    for (const each of overview.clusters) refuseIgnored(config, { cluster: each.cluster, group });
  }
  // While a cluster cannot be seen, the group may well be there.
  if (group === undefined || overview.groups.length > 0 || overview.clusters.some(({ stale, alarm }) => stale || alarm))
    return overview;

  const similar = nearest(
    group,
    readings.shards.flatMap(({ groups }) => groups.map((status) => status.group)),
  );
  const hint = similar === undefined ? 'It does not exist, or no rule matches it.' : `The nearest is ${show(similar)}.`;
  throw new UsageError(`No group ${show(group)} is being watched. ${hint}`);
}
