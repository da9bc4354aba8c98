// Which groups exist. That a pattern rule matches an id proves nothing: `*` matches a misspelt one too.

import { nearest, show } from '../../../functions/fields/problems';
import type { Config } from '../../../functions/model/config';
import type { Requester } from '../../../functions/model/ledger';
import { ruleFor, watchingRules } from '../../../functions/model/matching';
import { listIncidents } from '../../../functions/store/incidents';
import { readJournal } from '../../../functions/store/journal';
import { readNotificationLog } from '../../../functions/store/notification-log';
import { readStatuses } from '../../../functions/store/statuses';
import type { Table } from '../../../functions/store/table';
import { UsageError } from '../terminal/errors';
import { refuseIgnored } from './ignored';
import { clusterIn, type GroupOptions, groupIn, isGlob } from './scope';

const RECENT_ENTRIES = 50;

/** Those that a rule names, and those that the sampler sees. */
export async function watchedGroups(table: Table, config: Config, cluster: string): Promise<string[]> {
  const named = watchingRules(config, cluster)
    .filter((rule) => !rule.pattern)
    .map(({ match }) => match);
  const seen = (await readStatuses(table, cluster)).flatMap(({ groups }) => groups.map(({ group }) => group));
  return [...new Set([...named, ...seen])].sort();
}

/** A group stays known after it has gone, so that a command from its last page still means that group. */
export async function isKnown(table: Table, config: Config, who: Requester): Promise<boolean> {
  return (
    ruleFor(config, who.cluster, who.group)?.pattern === false ||
    (await readNotificationLog(table, who)) !== undefined ||
    // The journal also records a refused request for a group that never was.
    (await readJournal(table, { of: who, limit: RECENT_ENTRIES })).some(({ action }) => action !== undefined) ||
    (await listIncidents(table, { ...who, limit: 1 })).length > 0 ||
    (await watchedGroups(table, config, who.cluster)).includes(who.group)
  );
}

/** For a command that acts on one group. */
export async function oneGroup(table: Table, config: Config, options: GroupOptions): Promise<Requester> {
  const who = { cluster: clusterIn(config, options.cluster), group: options.group };
  return groupIn(config, options, isGlob(who.group) && (await isKnown(table, config, who)));
}

/** For a command that found nothing: of a mistyped group, that would read as "all is well". */
export async function requireKnown(table: Table, config: Config, who: Requester): Promise<void> {
  refuseIgnored(config, who);
  if (await isKnown(table, config, who)) return;
  const watched = await watchedGroups(table, config, clusterIn(config, who.cluster));
  throw new UsageError(notKnown(who, watched));
}

export function notKnown({ cluster, group }: Requester, watched: readonly string[]): string {
  const similar = nearest(group, watched);
  const hint = similar === undefined ? '' : ` The nearest is ${show(similar)}.`;
  return `Lagwarden has not seen a group named ${show(group)} in the cluster ${cluster}.${hint}`;
}
