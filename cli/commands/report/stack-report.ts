// A report's contents, from a deployed stack.

import { show } from '../../../functions/fields/problems';
import type { Report } from '../../../functions/reports/html/report';
import { isOpen, readReadings } from '../../../functions/reports/overview';
import { type PostMortem, postMortem } from '../../../functions/reports/post-mortem';
import type { IncidentRecord } from '../../../functions/store/incident-record';
import { listIncidents, readIncident } from '../../../functions/store/incidents';
import { readJournal } from '../../../functions/store/journal';
import type { Table } from '../../../functions/store/table';
import { type Filtered, filteredOverview, type ReportSelection } from '../../common/overview/filters';
import type { Stack } from '../../common/stack/stack';
import { UsageError } from '../../common/terminal/errors';

export async function stackReport(stack: Stack, selection: ReportSelection): Promise<Report> {
  const { table } = stack;
  const { config, stackName, region } = await stack.deployment();
  const time = Date.now();
  const heading = { name: config.name, time, source: `From stack ${stackName} in ${region}.` };

  if (selection.incident !== undefined) {
    const record = await readIncident(table, selection.incident);
    if (!record) {
      throw new UsageError(
        `There is no incident ${show(selection.incident)}. Pages and lagwarden status give the ids, and incidents are kept for 90 days.`,
      );
    }
    return { ...heading, incidents: await stories(table, [record]) };
  }

  const filtered = filteredOverview(config, await readReadings(table, time, selection.cluster), time, selection);
  const { overview } = filtered;
  const lists = await Promise.all(
    overview.clusters.map(({ cluster }) => latestOf(table, cluster, filtered, selection)),
  );
  const records = lists.flat().sort((a, b) => b.latest.incident.openedAt - a.latest.incident.openedAt);
  return { ...heading, overview, incidents: await stories(table, records.slice(0, selection.limit)) };
}

/** The archive has no index for a glob or a channel, so it is read further back until enough are found. */
async function latestOf(
  table: Table,
  cluster: string,
  { overview, group, selects }: Filtered,
  { limit, open }: ReportSelection,
): Promise<IncidentRecord[]> {
  const listed = overview.groups.filter(({ status }) => status.cluster === cluster);
  const enough = open ? Math.min(limit, listed.length) : limit;
  for (let depth = limit; ; depth *= 4) {
    const all = await listIncidents(table, { cluster, group, limit: depth });
    const found = all.filter(({ latest }) => selects(latest) && (!open || isOpen(latest)));
    if (found.length >= enough || all.length < depth) return found;
  }
}

function stories(table: Table, records: readonly IncidentRecord[]): Promise<PostMortem[]> {
  return Promise.all(
    records.map(async (record) => postMortem(record, await readJournal(table, { of: record.latest }))),
  );
}
