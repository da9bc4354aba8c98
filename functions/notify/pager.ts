// Tells people what has changed. It may be called at any time, from any number of runs at once.

import { setTimeout } from 'node:timers/promises';
import pLimit from 'p-limit';
import type { Rule } from '../model/config';
import type { Decision, RevertCheck } from '../model/decision';
import type { Deployment } from '../model/deployment';
import type { Ledger, Pause } from '../model/ledger';
import { ruleFor } from '../model/matching';
import type { GroupStatus } from '../model/status';
import { pauseFor } from '../store/controls';
import { readIncident } from '../store/incidents';
import {
  type Memory,
  type NotificationLog,
  readNotificationLog,
  readNotificationLogs,
  replaceNotificationLog,
  type StoredNotificationLog,
  writePage,
} from '../store/notification-log';
import type { ShardStatus } from '../store/statuses';
import type { Table } from '../store/table';
import { type Candidate, collect } from './collect';
import { finish } from './finish';
import { groupNotifications } from './notifications';
import { Outbox } from './outbox';
import type { Draft, Page } from './page';
import type { Publish } from './publisher';
import { clusterNotifications } from './wording/cluster-page';
import { Commands } from './wording/commands';
import { groupPage } from './wording/group-page';

const AT_ONCE = 8;

/** What one run of the remediator knows. */
export interface PagerInput {
  readonly now: number;
  /** The latest of every shard. */
  readonly clusters: readonly ShardStatus[];
  readonly ledgers: ReadonlyMap<string, Ledger>;
  /** The ids of the rules with an alarm in ALARM and its actions enabled. An incident's first page waits for that. */
  readonly alarmed: ReadonlySet<string>;
  readonly pauses: readonly Pause[];
  readonly revertChecks?: readonly RevertCheck[];
  decisionFor(status: GroupStatus): Decision | undefined;
}

export interface Told {
  readonly sent: readonly Page[];
  /** What went wrong, in sentences. A later run tries again. */
  readonly failures: readonly string[];
}

export class Pager {
  constructor(
    private readonly deployment: Deployment,
    private readonly table: Table,
    private readonly publish: Publish,
  ) {}

  /** Never throws. What is not done by `deadline` is left for the next run. */
  async tell(round: PagerInput, deadline: number): Promise<Told> {
    const outbox = new Outbox(this.deployment, this.table, this.publish, deadline);
    const note = (error: unknown) => void outbox.failures.push(`Paging failed, and will be tried again: ${error}`);
    const limit = pLimit(AT_ONCE);
    const attend = async (matter: Candidate) => {
      if (Date.now() >= deadline) return;
      const stored = await this.queue(matter, matter.stored, round);
      if (stored) await outbox.drain(stored);
    };
    const attendAll = async () => {
      const matters = collect(round.clusters, round.ledgers, await readNotificationLogs(this.table));
      await Promise.all(matters.map((matter) => limit(attend, matter).catch(note)));
    };

    const timer = new AbortController();
    const late = setTimeout(Math.max(0, deadline - Date.now()), true, { signal: timer.signal });
    const cutShort = await Promise.race([attendAll().catch(note), late]);
    timer.abort();
    if (cutShort || Date.now() >= deadline) note('it ran out of time');
    return { sent: [...outbox.sent.values()], failures: [...outbox.failures] };
  }

  /** Of the runs that see the same news, the one whose write succeeds has queued it. The others look again. */
  private async queue(
    matter: Candidate,
    stored: StoredNotificationLog | undefined,
    round: PagerInput,
  ): Promise<StoredNotificationLog | undefined> {
    const { subject } = matter;
    const before: NotificationLog = stored?.conversation ?? {
      ...subject,
      memory: { told: [] },
      asOf: 0,
      channels: [],
      outbox: [],
    };
    const asOf = matter.asOf ?? before.asOf;
    if (asOf < before.asOf) return stored;

    const rule =
      subject.group === undefined ? undefined : ruleFor(this.deployment.config, subject.cluster, subject.group);
    const { memory, drafts } = await this.draft(matter, before.memory, rule, round);
    if (memory === before.memory) return stored;

    // An incident that has outlived its rule ends where it was paged.
    const unruled = subject.group !== undefined && before.memory.open !== undefined ? [] : ['default'];
    const channels = [...new Set([...(rule?.notify ?? unruled), ...before.channels])];
    const pages = drafts.map((draft) => finish(draft, this.deployment, rule, round.now));
    await Promise.all(pages.map((page) => writePage(this.table, page, round.now)));
    const deliveries = pages.flatMap((page) =>
      channels.filter((channel) => this.takes(channel, page)).map((channel) => ({ page: page.id, channel })),
    );
    const after = {
      ...before,
      memory,
      asOf,
      channels: memory.open ? channels : [],
      outbox: [...before.outbox, ...deliveries],
    };
    return (
      (await replaceNotificationLog(this.table, after, stored?.revision, round.now)) ??
      this.queue(matter, await readNotificationLog(this.table, subject), round)
    );
  }

  private async draft(
    matter: Candidate,
    before: Memory,
    rule: Rule | undefined,
    round: PagerInput,
  ): Promise<{ memory: Memory; drafts: Draft[] }> {
    const { cluster, group } = matter.subject;
    const commands = new Commands(this.deployment, cluster, group);
    if (group === undefined) {
      return clusterNotifications(
        before,
        round.clusters.filter((shard) => shard.cluster === cluster),
        cluster,
        round.now,
        commands,
      );
    }
    const { status, actions, costly, loans } = matter;
    const checks = round.revertChecks?.filter((check) => check.cluster === cluster && check.group === group);
    const view = {
      now: round.now,
      cluster,
      group,
      rule,
      status,
      actions,
      costly,
      loans,
      revertCheck: checks?.find(({ obstacle }) => obstacle) ?? checks?.[0],
      decision: status && round.decisionFor(status),
      alarmed: rule !== undefined && round.alarmed.has(rule.id),
      pause: pauseFor(round.pauses, cluster, group),
      ended: await this.ending(matter, before.open),
    };
    const { memory, news } = groupNotifications(before, view);
    return { memory, drafts: news.map((each) => groupPage(each, view, commands)) };
  }

  /** The end of the incident that people were paged for, or else of one that lost records before they could be. */
  private async ending({ status, closed }: Candidate, open: string | undefined): Promise<GroupStatus | undefined> {
    const lost = closed.findLast(({ incident }) => incident?.closed?.ending === 'lost');
    if (open === undefined) return lost;
    if (status?.incident?.id === open && !status.incident.closed) return undefined;
    return closed.find(({ incident }) => incident?.id === open) ?? (await readIncident(this.table, open))?.latest;
  }

  /** Whoever was paged hears the close. In PagerDuty any other notice would open an incident. */
  private takes(name: string, { urgency, kind }: Page): boolean {
    const channel = this.deployment.config.channels[name];
    return urgency === 'page' || kind === 'closed' || (channel?.notices === true && channel.format !== 'pagerduty');
  }
}
