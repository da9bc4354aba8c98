// Paging goes: collect, these stages, queue (pager.ts), send (outbox.ts).

import { ruleFor } from '../../model/matching';
import { deduplicate } from './deduplicate';
import { render } from './render';
import { route } from './route';
import type { Batch, Candidate, Stage, StageContext } from './stage';

export const STAGES: readonly Stage[] = [deduplicate, render, route];

/** The subject's log with the new messages in its outbox, and those messages. Undefined if the log stays as it is. */
export function runStages(
  stages: readonly Stage[],
  candidate: Candidate,
  context: StageContext,
): Pick<Batch, 'log' | 'pages'> | undefined {
  const { cluster, group } = candidate.subject;
  const log = candidate.stored?.log ?? { cluster, group, memory: { told: [] }, asOf: 0, channels: [], outbox: [] };
  const asOf = candidate.asOf ?? log.asOf;
  if (asOf < log.asOf) return undefined;
  const rule = group === undefined ? undefined : ruleFor(context.deployment.config, cluster, group);
  const { memory: before } = log;
  let batch: Batch = { candidate, rule, log, memory: before, drafts: [], pages: [], channels: [], deliveries: [] };
  for (const stage of stages) batch = { ...batch, ...stage(batch, context) };
  const { memory, pages, channels, deliveries } = batch;
  if (memory === before) return undefined;
  const outbox = [...log.outbox, ...deliveries];
  return { log: { ...log, memory, asOf, channels: memory.open ? channels : [], outbox }, pages };
}
