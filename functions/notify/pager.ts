// Tells people what has changed. It may be called at any time, from any number of runs at once.

import { setTimeout } from 'node:timers/promises';
import pLimit from 'p-limit';
import { readIncident } from '../store/incidents';
import {
  readNotificationLog,
  readNotificationLogs,
  replaceNotificationLog,
  type StoredNotificationLog,
  writePage,
} from '../store/notification-log';
import { Outbox, type PagerDependencies } from './outbox';
import type { Page } from './page';
import { runStages, STAGES } from './stages';
import { collect } from './stages/collect';
import type { Candidate, PagerInput, Stage, StageContext } from './stages/stage';

const AT_ONCE = 8;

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
    const limit = pLimit(AT_ONCE);
    const notify = async (candidate: Candidate) => {
      const stored = now() < deadline && (await this.queue(candidate, { ...input, deployment, newId }));
      if (stored) await outbox.send(stored);
    };
    const notifyAll = async () => {
      const candidates = collect(input, await readNotificationLogs(table));
      await Promise.all(candidates.map((candidate) => limit(notify, candidate).catch(note)));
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
    await Promise.all(staged.pages.map((page) => writePage(table, page, context.now)));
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
