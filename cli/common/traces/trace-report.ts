// A report's contents from a trace: the sampler's records and the remediator's journal, kept by a dry run.

import { basename } from 'node:path';
import { show } from '../../../functions/fields/problems';
import type { Config } from '../../../functions/model/config';
import type { Decision } from '../../../functions/model/decision';
import type { GroupStatus } from '../../../functions/model/status';
import { DryRun, type DryRunStep } from '../../../functions/remediation/dry-run';
import type { Report } from '../../../functions/reports/html/report';
import { isOpen } from '../../../functions/reports/overview';
import { type PostMortem, postMortem } from '../../../functions/reports/post-mortem';
import { droppedBy } from '../../../functions/reports/sentences';
import {
  advanceRecord,
  hasIncident,
  type IncidentRecord,
  openRecord,
  pointOf,
  type TimelinePoint,
} from '../../../functions/store/incident-record';
import { readJournal, record, recordIfNew } from '../../../functions/store/journal';
import { MemoryTable } from '../../../functions/store/memory-table';
import type { ShardStatus } from '../../../functions/store/statuses';
import { moment, plural } from '../../../functions/wording/figures';
import { listed } from '../../../functions/wording/lists';
import { filteredOverview, type ReportSelection } from '../overview/filters';
import { UsageError } from '../terminal/errors';
import { readTrace } from './read';

/** Samples kept of each group, to show what came before an incident. */
const LEAD_UP = 40;

export async function traceReport(path: string, config: Config, selection: ReportSelection): Promise<Report> {
  const chronicle = new Chronicle(config);
  const times: number[] = [];
  for await (const { snapshot, services } of readTrace(path, config)) {
    times.push(snapshot.time);
    await chronicle.add(chronicle.run.step(snapshot, services));
  }
  const [from, time] = [times[0], times.at(-1)];
  if (from === undefined || time === undefined) throw new UsageError(`${path} holds no samples.`);

  const name = path === '-' ? 'a trace' : basename(path);
  const source = `From ${name}: ${plural(times.length, 'sample')} since ${moment(from)}. Actions are those that the policy would take.`;
  const heading = { name: config.name, time, source };

  if (selection.incident !== undefined) {
    const found = chronicle.records.get(selection.incident);
    if (found) return { ...heading, incidents: [await chronicle.story(found)] };
    const ids = listed([...chronicle.records.keys()], 10) || 'none';
    throw new UsageError(`There is no incident ${show(selection.incident)} in the trace. It has ${ids}.`);
  }

  const traced = Object.entries(config.clusters).filter(([cluster]) => chronicle.shards.has(cluster));
  const readings = { shards: [...chronicle.shards.values()], ledgers: chronicle.run.ledgers, pauses: [] };
  const tracedConfig = { ...config, clusters: Object.fromEntries(traced) };
  const { overview, selects } = filteredOverview(tracedConfig, readings, time, selection);
  const records = [...chronicle.records.values()]
    .filter(({ latest }) => selects(latest) && (!selection.open || isOpen(latest)))
    .slice(-selection.limit)
    .reverse();
  return { ...heading, overview, incidents: await Promise.all(records.map((each) => chronicle.story(each))) };
}

class Chronicle {
  readonly run: DryRun;
  readonly shards = new Map<string, ShardStatus>();
  /** By incident, in the order of their opening. */
  readonly records = new Map<string, IncidentRecord>();
  private readonly leadUps = new Map<string, TimelinePoint[]>();
  private readonly journal = new MemoryTable();

  constructor(private readonly config: Config) {
    this.run = new DryRun(config);
  }

  async add({ status, decisions }: DryRunStep): Promise<void> {
    const { sampleEveryMs = 0 } = this.config.clusters[status.cluster] ?? {};
    this.shards.set(status.cluster, { ...status, shard: 0, shards: 1, sampleEveryMs, recentlyClosed: [] });
    for (const group of status.groups) {
      const key = `${group.cluster}/${group.group}`;
      const leadUp = this.leadUps.get(key) ?? [];
      if (hasIncident(group)) {
        const earlier = this.records.get(group.incident.id);
        this.records.set(group.incident.id, earlier ? advanceRecord(earlier, group) : openRecord(group, leadUp));
      }
      this.leadUps.set(key, [...leadUp.slice(1 - LEAD_UP), pointOf(group)]);
      const decision = decisions.get(group.group);
      if (decision && decision.verdict !== 'none') await this.note(group, decision);
    }
  }

  async story(incident: IncidentRecord): Promise<PostMortem> {
    const { latest } = incident;
    const actions = [...this.run.ledgers.values()].flatMap((ledger) => ledger.actions);
    return {
      ...postMortem(incident, await readJournal(this.journal, { of: latest })),
      dropped: droppedBy(actions.filter((action) => action.incident === latest.incident.id)),
      pretended: true,
    };
  }

  private note({ cluster, group, time, incident }: GroupStatus, decision: Decision): Promise<void> {
    const about = { id: String(time), at: time, cluster, group, incident: incident?.id, requestedBy: 'schedule' };
    const entry = { ...decision, ...about, kind: 'decision' } as const;
    return decision.verdict === 'act'
      ? record(this.journal, { ...entry, action: entry.id })
      : recordIfNew(this.journal, entry);
  }
}
