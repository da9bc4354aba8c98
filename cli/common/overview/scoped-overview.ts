import { nearest, show } from '../../../functions/fields/problems';
import type { Config } from '../../../functions/model/config';
import { type Overview, overviewOf, type Readings, type Scope } from '../../../functions/reports/overview';
import { clusterIn } from '../stack/scope';
import { UsageError } from '../terminal/errors';

/** A name that matches nothing is an error: an empty list would read as "nothing is wrong". */
export function scopedOverview(config: Config, readings: Readings, now: number, { cluster, group }: Scope): Overview {
  const overview = overviewOf(config, readings, now, {
    cluster: cluster === undefined ? undefined : clusterIn(config, cluster),
    group,
  });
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
