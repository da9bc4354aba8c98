// Tells people what has changed. It may be called at any time, from any number of runs at once.

import { setTimeout } from 'node:timers/promises';
import { readIncident } from '../store/incidents';
import {
  readNotificationLog,
  readNotificationLogs,
  replaceNotificationLog,
  type StoredNotificationLog,
  writePage,
} from '../store/notification-log';
import { mapAtOnce } from './at-once';
import { ChannelQueues } from './channel-queue';
import { Outbox, type PagerDependencies } from './outbox';
import type { Page } from './page';
import { runStages, STAGES } from './stages';
import { collect } from './stages/collect';
import { comingOn } from './stages/label';
import type { Candidate, PagerInput, Stage, StageContext } from './stages/stage';

export interface Told {
  readonly sent: readonly Page[];
  /** What went wrong, in sentences. A later run tries again. */
  readonly failures: readonly string[];
}

export class Pager {
  constructor(
    private readonly deps: PagerDependencies,
    private readonly stages: readonly Stage[] = STAGES,
  ) {}

  /** Never throws. What is not done by `deadline` is left for the next run. */
  async tell(input: PagerInput, deadline: number): Promise<Told> {
    const { deployment, table, now, newId } = this.deps;
    const outbox = new Outbox(this.deps, deadline);
    const note = (error: unknown) => void outbox.failures.push(`Paging failed, and will be tried again: ${error}`);
    const context = { ...input, deployment, newId };
    // Grouping needs every group's message before any is sent, and sending needs time too.
    const queueUntil = (now() + deadline) / 2;
    const notifyAll = async () => {
      const before = await readNotificationLogs(table);
      const candidates = collect(input, before);
      const queued = await mapAtOnce(candidates, async (candidate) =>
        now() < queueUntil ? this.queue(candidate, context).catch(note) : candidate.stored,
      );
      if (now() >= queueUntil) note('it ran out of time');
      const logs = [...queued.filter((stored) => stored !== undefined), ...before.filter(({ log }) => log.channel)];
      const grouping = logs.some(
        ({ log }) => log.outages?.length || log.outbox.some(({ grouped }) => grouped || log.channel),
      );
      const channels = new ChannelQueues(this.deps, outbox, deadline, (channel) =>
        comingOn(channel, candidates, context),
      );
      await Promise.all([
        grouping && channels.send(before, note).catch(note),
        mapAtOnce(logs, async (stored) => !stored.log.channel && now() < deadline && outbox.send(stored).catch(note)),
      ]);
    };

    const timer = new AbortController();
    const late = setTimeout(Math.max(0, deadline - now()), true, { signal: timer.signal });
    const cutShort = await Promise.race([notifyAll().catch(note), late]);
    timer.abort();
    if (cutShort || now() >= deadline) note('it ran out of time');
    return { sent: [...outbox.sent.values()], failures: [...outbox.failures] };
  }

  /** One conditional write both deduplicates and queues. A run whose write fails looks again. */
  private async queue(candidate: Candidate, context: StageContext): Promise<StoredNotificationLog | undefined> {
    const [{ table }, { stored, subject }] = [this.deps, candidate];
    const staged = runStages(this.stages, await this.withOldClose(candidate), context);
    if (!staged) return stored;
    await Promise.all(staged.pages.map((page, index) => writePage(table, page, context.now, staged.labels[index])));
    const written = await replaceNotificationLog(table, staged.log, stored?.revision, context.now);
    return written ?? this.queue({ ...candidate, stored: await readNotificationLog(table, subject) }, context);
  }

  /** The statuses keep a close for an hour. An incident that was paged and closed before that is in its record. */
  private async withOldClose(candidate: Candidate): Promise<Candidate> {
    const { subject, stored, status, closed } = candidate;
    const open = subject.group === undefined ? undefined : stored?.log.memory.open;
    if (open === undefined || [status, ...closed].some((each) => each?.incident?.id === open)) return candidate;
    const record = await readIncident(this.deps.table, open);
    return record ? { ...candidate, closed: [...closed, record.latest] } : candidate;
  }
}
