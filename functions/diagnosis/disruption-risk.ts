// What a stop or a rebalance would cost a group, as far as the samples show.

import type { GroupStatus, ResetRisk } from '../model/status';
import { DAY } from '../model/time';
import { blocks, isDropTolerant, quietIfEmpty, unusable } from './offset-reset';
import type { Row } from './row';
import { retentionOf } from './rules/retention';
import { RETENTION } from './thresholds';
import type { View } from './view';

/** Retention that is further away than this is not worth storing with every sample. */
const WORTH_NOTING_MS = DAY;

export function disruptionRiskOf(view: View): Pick<GroupStatus, 'unanchored' | 'resetRisk' | 'expiry'> {
  const { rule } = view;
  const risks = view.rows.flatMap((row) => riskOf(view, row) ?? []).filter((risk) => blocks(risk, rule, 'stop'));
  const blocking = risks.filter((risk) => blocks(risk, rule, 'rebalance'));
  // Only the policy needs the rest.
  if (!rule.target) return { unanchored: blocking.length };
  return { unanchored: blocking.length, resetRisk: blocking[0] ?? risks[0], expiry: firstExpiry(view) };
}

/** Partitions that would stop blocking a rebalance if a search by timestamp showed them idle. */
export function quietnessProbes(view: View): Row[] {
  if (!view.rule.target) return [];
  const probeAt = view.now - RETENTION.idleMs;
  return view.rows.flatMap((row) => {
    const risk = row.committed === undefined ? riskOf(view, row) : undefined;
    const open = risk && !risk.empty && blocks(risk, view.rule, 'rebalance') && !row.log.hasRecordSince(probeAt);
    return open ? [{ ...row, probeAt }] : [];
  });
}

function riskOf({ sample, now, share }: View, { topic, partition, committed, log }: Row): ResetRisk | undefined {
  // The broker keeps a share group's place, whichever members come and go.
  if (share) return undefined;
  const { offsets } = log;
  const commit = unusable(committed, offsets);
  if (!commit) return undefined;
  const { since, afterRecord } = log.quiet();
  // Someone may have emptied the log since the record that we saw arrive.
  const shown = afterRecord ? 0 : quietIfEmpty(offsets, sample.snapshot.topics.get(topic)?.retentionMs);
  return { topic, partition, commit, empty: offsets.end === offsets.start, quietMs: Math.max(now - since, shown) };
}

function firstExpiry(view: View): GroupStatus['expiry'] {
  let first: GroupStatus['expiry'];
  for (const row of view.rows) {
    const { topic, partition } = row;
    const keptMs = isDropTolerant(view.rule, topic) ? undefined : retentionOf(view, row);
    const inMs = Math.max(0, (keptMs ?? Number.POSITIVE_INFINITY) - row.sureAgeMs);
    if (inMs < (first?.inMs ?? WORTH_NOTING_MS)) first = { topic, partition, inMs: Math.round(inMs) };
  }
  return first;
}
