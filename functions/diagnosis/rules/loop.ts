// Why members keep being replaced while commits stand still.

import { duration, plural } from '../../wording/figures';
import { offsetOf } from '../row';
import { LOOP, STALL } from '../thresholds';
import type { View } from '../view';
import { committed, type DiagnosisRule, type Finding, firstFinding, naming } from './finding';
import { reachOf, since } from './stall';

const MAX_NAMED = 3;

/** The first two hold for as long as the commit stands still, whatever the group looks like in one sample. */
const RULES: readonly DiagnosisRule[] = [crashLoop, pollOverrun, rebalanceLoop];

export function loop(view: View): Finding | undefined {
  return view.still.length + view.behind.length > 0 ? firstFinding(RULES, view) : undefined;
}

/** Whoever takes over one offset dies, while the service's other tasks work on or are seen to stop. */
function crashLoop(view: View): Finding | undefined {
  const { stuck, present } = view;
  const [lifeMs, { replacements = 0, exits = 0 } = {}] = [lifetime(view), present.suspect];
  if (stuck.length === 0 || lifeMs === undefined) return undefined;
  const others = replacements >= LOOP.replacements && lifeMs < LOOP.pollIntervalMs && reachOf(view).alive.length > 0;
  if (!others && exits < LOOP.exits) return undefined;
  const rows = stuck.toSorted((a, b) => a.movedAt - b.movedAt);
  const places = rows.slice(0, MAX_NAMED).map((row) => `${naming([row])} at offset ${offsetOf(row)}`);
  const more = rows.length > MAX_NAMED ? ` and ${plural(rows.length - MAX_NAMED, 'other')}` : '';
  return {
    diagnosis: 'crash-loop',
    summary: `Consumers keep dying on ${places.join(', ')}${more}. The bad record is at or soon after such an offset. Nothing has been ${committed(view)} there since ${since(rows)}, and its member has been replaced ${plural(replacements, 'time')}.`,
    serious: true,
    rows,
  };
}

/** Members leave after the default `max.poll.interval.ms`, and their tasks join again and start on the same batch. */
function pollOverrun(view: View): Finding | undefined {
  const { stuck, present, service } = view;
  const [lifeMs, { replacements = 0, exits = 0 } = {}] = [lifetime(view), present.suspect];
  // Without the service's word, one replacement may be somebody's restart.
  if (stuck.length === 0 || lifeMs === undefined || lifeMs < LOOP.pollIntervalMs || exits > 0) return undefined;
  if (replacements < (service && reachOf(view).alive.length === 0 ? 1 : LOOP.replacements)) return undefined;
  return {
    diagnosis: 'rebalance-loop',
    summary: `Members leave and join again after about ${duration(lifeMs / 1000)} with nothing ${committed(view)} on ${naming(stuck)} since ${since(stuck)}. A batch takes longer than max.poll.interval.ms.`,
    serious: true,
    rows: stuck,
  };
}

/** How long each holder of the stuck offset has lasted. Undefined unless they are still being replaced. */
function lifetime({ present: { suspect }, now, timing }: View): number | undefined {
  if (!suspect?.replacedAt) return undefined;
  const lifeMs = (suspect.replacedAt - suspect.since) / suspect.replacements;
  return now - suspect.replacedAt <= LOOP.quietLifetimes * lifeMs + timing.window ? lifeMs : undefined;
}

/** Members keep changing, and less than half of what arrives is committed. */
function rebalanceLoop(view: View): Finding | undefined {
  // A share group's members read on while others come and go.
  if (view.share) return undefined;
  const { present, timing, now, rates, lateMs, stuck, still, behind, trend } = view;
  const { stoppedAt, alive } = reachOf(view);
  const stopped = stuck.length > 0 && alive.length === 0;
  const from = Math.max(now - timing.stallTimeout, present.steadySince, stopped ? stoppedAt - 1 : 0);
  const recent = present.points.filter(({ time }) => time > from);
  const churned = recent.filter((point) => point.churned).length;
  const little = stopped || (rates.output ?? Infinity) <= STALL.loopOutputShare * (rates.input ?? 0);
  const often = churned >= Math.max(STALL.loopSamples, STALL.loopSampleShare * recent.length);
  if (!often || !little) return undefined;
  // Where others read on, the partitions that stand still will show whether their members crash.
  const { replacements, exits } = present.suspect ?? {};
  if (stuck.length === 0 && replacements && (exits || (still.length > 0 && alive.length > 0))) return undefined;
  if (stuck.length === 0 && !trend.sustained && lateMs <= timing.stallTimeout) return undefined;
  const sizes = recent.map((point) => point.members).join(', ');
  return {
    diagnosis: 'rebalance-loop',
    summary: `The group rebalanced in ${churned} of the last ${recent.length} samples (members: ${sizes}), and committed ${stopped || rates.output === 0 ? 'nothing' : 'little'}.`,
    serious: true,
    rows: [...still, ...behind],
  };
}
