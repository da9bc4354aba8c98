// A report's contents, from a deployed stack.

import { show } from '../../../functions/fields/problems';
import type { Report } from '../../../functions/reports/html/report';
import { readReadings, type Scope } from '../../../functions/reports/overview';
import { type PostMortem, postMortem } from '../../../functions/reports/post-mortem';
import type { IncidentRecord } from '../../../functions/store/incident-record';
import { listIncidents, readIncident } from '../../../functions/store/incidents';
import { readJournal } from '../../../functions/store/journal';
import type { Table } from '../../../functions/store/table';
import { scopedOverview } from '../../common/overview/scoped-overview';
import type { Stack } from '../../common/stack/stack';
import { UsageError } from '../../common/terminal/errors';

export interface ReportSelection extends Scope {
  readonly incident?: string;
  /** The most incidents to include. */
  readonly limit: number;
}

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

  const { group, limit } = selection;
  const overview = scopedOverview(config, await readReadings(table, time, selection.cluster), time, selection);
  const lists = await Promise.all(
    overview.clusters.map(({ cluster }) => listIncidents(table, { cluster, group, limit })),
  );
  const records = lists.flat().sort((a, b) => b.latest.incident.openedAt - a.latest.incident.openedAt);
  return { ...heading, overview, incidents: await stories(table, records.slice(0, limit)) };
}

function stories(table: Table, records: readonly IncidentRecord[]): Promise<PostMortem[]> {
  return Promise.all(
    records.map(async (record) => postMortem(record, await readJournal(table, { of: record.latest }))),
  );
}
