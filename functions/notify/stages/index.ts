// Paging goes: collect, these stages, queue (pager.ts), group (group.ts, for each channel), send (outbox.ts).

import { ruleFor } from '../../model/matching';
import { emptyLog } from '../../store/notification-log';
import { dedupKeys } from './dedup-keys';
import { deduplicate } from './deduplicate';
import { render } from './render';
import { route } from './route';
import type { Batch, Candidate, Stage, StageContext } from './stage';

export const STAGES: readonly Stage[] = [deduplicate, render, dedupKeys, route];

/** The subject's log with the new messages in its outbox, and those messages. Undefined if the log stays as it is. */
export function runStages(
  stages: readonly Stage[],
  candidate: Candidate,
  context: StageContext,
): Pick<Batch, 'log' | 'pages' | 'labels'> | undefined {
  const { cluster, group } = candidate.subject;
  const log = candidate.stored?.log ?? emptyLog(candidate.subject);
  const asOf = candidate.asOf ?? log.asOf;
  if (asOf < log.asOf) return undefined;
  const rule = group === undefined ? undefined : ruleFor(context.deployment.config, cluster, group);
  const { memory: before } = log;
  let batch: Batch = {
    candidate,
    rule,
    log,
    memory: before,
    drafts: [],
    pages: [],
    labels: [],
    channels: [],
    deliveries: [],
  };
  for (const stage of stages) batch = { ...batch, ...stage(batch, context) };
  const { memory, pages, labels, wakes, channels, grouping, deliveries } = batch;
  if (memory === before) return undefined;
  const outbox = [...log.outbox, ...deliveries];
  const open = memory.open ? { channels, grouping } : { channels: [], grouping: undefined };
  return { log: { ...log, memory, asOf, wakes, ...open, outbox }, pages, labels };
}
