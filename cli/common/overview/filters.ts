// One team's part of an overview: the groups that match a glob, that notify a channel, or that have an open incident.

import { alternatives, show } from '../../../functions/fields/problems';
import type { Config } from '../../../functions/model/config';
import type { Requester } from '../../../functions/model/ledger';
import { globMatches, ruleFor, watchingRules } from '../../../functions/model/matching';
import { isOpen, type Overview, type Readings, type Scope } from '../../../functions/reports/overview';
import { covers } from '../../../functions/store/controls';
import { isGlob, withScopeOptions } from '../stack/scope';
import type { Command } from '../terminal/command';
import { UsageError } from '../terminal/errors';
import { scopedOverview } from './scoped-overview';

export interface Filters extends Scope {
  readonly channel?: string;
  readonly open?: boolean;
}

export interface ReportSelection extends Filters {
  readonly incident?: string;
  /** The most incidents to include. */
  readonly limit: number;
}

export interface Filtered {
  readonly overview: Overview;
  /** Set when `--group` is one group's id. */
  readonly group?: string;
  /** By all but `--open`. It also knows groups that have gone, and whose incidents remain. */
  selects(who: Requester): boolean;
}

export function withFilterOptions(command: Command): Command {
  return withScopeOptions(command, 'glob')
    .option('--channel <name>', 'only the groups whose rule notifies this channel')
    .option('--open', 'only the groups with an open incident');
}

/** A filter that matches nothing is an error: an empty list would read as "nothing is wrong". */
export function filteredOverview(config: Config, readings: Readings, now: number, filters: Filters): Filtered {
  const { cluster, channel, open } = filters;
  if (channel !== undefined && !Object.hasOwn(config.channels, channel)) {
    const known = alternatives(Object.keys(config.channels));
    throw new UsageError(`No channel is named ${show(channel)}. Write --channel ${known}.`);
  }
  // Kafka allows a * in an id, and a page's command for such a group must mean that group.
  const isSeen = readings.shards.some(({ groups }) => groups.some((status) => status.group === filters.group));
  const glob = filters.group !== undefined && isGlob(filters.group) && !isSeen ? filters.group : undefined;
  const group = glob === undefined ? filters.group : undefined;
  const selects = (who: Requester): boolean =>
    who.cluster === (cluster ?? who.cluster) &&
    (glob === undefined ? who.group === (group ?? who.group) : globMatches(glob, who.group)) &&
    (channel === undefined || !!ruleFor(config, who.cluster, who.group)?.notify.includes(channel));

  let overview = scopedOverview(config, readings, now, { cluster, group });
  if (channel !== undefined) overview = withClustersOf(channel, overview, config);
  if (glob !== undefined || channel !== undefined) {
    overview = narrowed(overview, selects);
    // While a cluster cannot be seen, such groups may well be there.
    if (overview.groups.length === 0 && !overview.clusters.some(({ stale, alarm }) => stale || alarm)) {
      const conditions = [
        ...(filters.group === undefined ? [] : [`matches ${show(filters.group)}`]),
        ...(channel === undefined ? [] : [`notifies the channel ${channel}`]),
      ];
      throw new UsageError(`No group that is being watched ${conditions.join(' and ')}.`);
    }
  }
  const groups = overview.groups.filter(({ status }) => !open || isOpen(status));
  return { overview: { ...overview, groups, leftOut: overview.groups.length - groups.length }, group, selects };
}

/** The outage of a cluster in which a team has no rule is not that team's finding. */
function withClustersOf(channel: string, overview: Overview, config: Config): Overview {
  const clusters = overview.clusters.filter(({ cluster }) =>
    watchingRules(config, cluster).some(({ notify }) => notify.includes(channel)),
  );
  return { ...overview, clusters };
}

function narrowed(overview: Overview, selects: Filtered['selects']): Overview {
  const groups = overview.groups.filter(({ status }) => selects(status));
  return {
    ...overview,
    groups,
    pauses: overview.pauses.filter((pause) => groups.some(({ status }) => covers(pause, status))),
    silences: overview.silences.filter((silence) => groups.some(({ status }) => covers(silence, status))),
    loans: overview.loans.filter(({ loan }) => loan.borrowers.length === 0 || loan.borrowers.some(selects)),
    underWay: overview.underWay.filter(({ action }) => selects(action)),
  };
}
