// From a finding to a verdict: whether it is an incident, whether data is at risk, and whether an incident is over.

import type { Diagnosis } from '../model/config';
import type { Ledger } from '../model/ledger';
import type { OffsetRange } from '../model/snapshot';
import type { GroupStatus } from '../model/status';
import { excuse, habitOf, isTooLate, unexplained } from './backstop';
import { diagnose, otherFindings } from './diagnose';
import type { OpenIncident, Verdict } from './history';
import { awaitsStandby, endingOf, hasRecovered, newIncident, wasSkipped, withCount, withLoss } from './incident';
import type { Exposure } from './outage';
import type { Row } from './row';
import { type Finding, NOT_ILL } from './rules/finding';
import { firstLoss, lostRanges } from './rules/retention';
import { statementOf } from './statement';
import { isWobble } from './steady-cause';
import type { Surge } from './surge';
import { surgeOf } from './surge';
import { GROWTH, RETENTION } from './thresholds';
import type { View } from './view';

/** Rising input is not something that a failing broker causes. */
const INPUT_DRIVEN: readonly Diagnosis[] = ['overloaded', 'partition-limit', 'hot-partition'];

export interface Circumstances {
  readonly id: string;
  readonly last: Verdict | undefined;
  readonly disturbed: GroupStatus['disturbed'];
  readonly exposure: Exposure | undefined;
  readonly ledger: Ledger | undefined;
  /** Unread records that went with a deleted topic, or with offsets that had vanished. */
  readonly forfeited: readonly OffsetRange[];
}

export interface Judgement {
  /** Its incident may have been closed by this sample. */
  readonly verdict: Verdict;
  readonly finding?: Finding;
  /** Lesser troubles on other partitions. */
  readonly others: readonly Finding[];
  readonly surge?: Surge;
  /** The age of the oldest unread record, beyond every habit. */
  readonly lateMs?: number;
  readonly rows: readonly Row[];
  readonly secondsToLoss: number | null;
  readonly disturbed: GroupStatus['disturbed'];
}

export function judge(view: View, circumstances: Circumstances): Judgement {
  const { now, timing, present, rule } = view;
  const { id, last, ledger } = circumstances;
  const fresh = circumstances.disturbed ? undefined : diagnose(view);
  const found = isWobble(view, fresh, last) ? undefined : fresh;
  const habit = habitOf(view);
  const excused = last?.incident ? undefined : excuse(view, found, habit);
  const finding = excused ?? found;
  const others = otherFindings(view, finding);
  const shielded = blamesOutage(view, finding?.diagnosis, circumstances);
  const growth = shielded && !last?.incident ? 0 : growthOf(view, finding, last);

  const loss = firstLoss(view);
  // `stallAfter` allows a wait, and not a loss.
  const waitedMs = rule.stallAfterMs === undefined ? view.lateMs : view.oldestMs - timing.commitInterval;
  const lasting = last?.incident !== undefined || waitedMs > timing.stallTimeout || growth > rule.growth;
  const risk = loss && lasting && loss.seconds * 1000 < RETENTION.riskWindows * timing.window ? loss : undefined;
  const tooLate = !habit && !circumstances.disturbed && isTooLate(view);
  const ill = tooLate || (finding !== undefined && (finding.serious || growth > rule.growth || overCeiling(view)));
  const trouble = (ill && !belowMinLag(view)) || (finding !== undefined && risk !== undefined);
  const lost = [...lostRanges(view), ...circumstances.forfeited];
  const newLoss = lost.length > 0 && (present.lost === 0 || present.lost !== view.past?.lost);

  let incident = last?.incident;
  if (!incident && ((trouble && !shielded) || newLoss))
    incident = newIncident(view.sample.snapshot.cluster, id, now, view);
  if (incident && newLoss) incident = withLoss(incident, lost, now);
  if (incident && wasSkipped(view, id, incident, ledger)) incident = { ...incident, skipped: true };
  if (incident) incident = withCount(incident, view, ledger);
  const losing =
    now - (incident?.lastLossAt ?? 0) < timing.window || (trouble && lost.some((range) => hasUnread(view, range)));
  const standby = awaitsStandby(id, ledger);
  if (incident)
    incident = progressed(
      incident,
      finding !== undefined && !trouble && !losing && !standby && hasRecovered(view),
      view,
    );

  const { diagnosis, cause, summary } = statementOf(view, {
    finding: finding ?? (tooLate && !last?.incident ? unexplained(view) : undefined),
    others,
    last,
    incident,
    losing,
    risk,
    awaitsStandby: standby,
  });
  const open = incident !== undefined && !incident.closed;
  const severity = !open ? 0 : diagnosis === 'data-loss' || diagnosis === 'retention-risk' ? 2 : 1;
  const since = last?.diagnosis === diagnosis ? last.since : now;
  return {
    verdict: {
      diagnosis,
      cause,
      summary,
      since,
      severity,
      growth: open ? growth : Math.min(growth, rule.growth),
      incident,
    },
    finding,
    others,
    surge:
      excused || shielded || circumstances.disturbed || belowMinLag(view) ? undefined : surgeOf(view, finding, ledger),
    lateMs: view.lateMs - (habit?.limitMs ?? 0),
    rows: risk && !losing ? [risk.row] : (finding?.rows ?? []),
    secondsToLoss: loss ? Math.round(loss.seconds) : null,
    disturbed: circumstances.disturbed ?? (shielded ? 'outage' : undefined),
  };
}

/** When brokers fail, the cluster raises one alarm and its groups none. */
function blamesOutage(view: View, found: Diagnosis | undefined, { exposure, last }: Circumstances): boolean {
  if (exposure === 'failing') return found === undefined || !INPUT_DRIVEN.includes(found);
  if (exposure === 'draining') return (found ?? last?.diagnosis) === 'catching-up' && !firstLoss(view);
  // Once they are back, producers flush what they held, and that is a rise of input too.
  return exposure === 'recovering';
}

function belowMinLag({ rule, rows }: View): boolean {
  return rule.minLag !== undefined && rows.reduce((sum, row) => sum + row.unread, 0) < rule.minLag;
}

/** A commit far below the start of a log that is empty lost its records long ago. */
function hasUnread({ rows }: View, { topic, partition }: OffsetRange): boolean {
  return rows.find((row) => row.topic === topic && row.partition === partition)?.lag !== 0n;
}

function overCeiling({ rule, present, now }: View): boolean {
  return (
    rule.ceiling !== undefined &&
    present.overCeilingSince !== undefined &&
    now - present.overCeilingSince >= rule.ceiling.forMs
  );
}

/** A rise counts once it is sustained. Within an incident, or under a stall, that has been shown already. */
function growthOf(view: View, finding: Finding | undefined, last: Verdict | undefined): number {
  const { trend, stuck, now, timing, inIncident, present } = view;
  if (!finding) return last?.growth ?? 0;
  if (NOT_ILL.includes(finding.diagnosis)) return 0;
  const piledUp = stuck.reduce((sum, row) => sum + row.log.arrivedSince(Math.max(row.movedAt, now - timing.window)), 0);
  // Until a whole window has passed undisturbed, the rise since understates it.
  const earlier = inIncident && now - present.steadySince < timing.window ? (last?.growth ?? 0) : 0;
  return Math.max(piledUp, earlier, (trend.sustained && isAgeing(view)) || inIncident ? trend.rise : 0);
}

/** Behind a deliberate delay, lag rises with the input while the records get no older. */
function isAgeing({ present, timing, trend, rates, now }: View): boolean {
  const from = Math.max(present.steadySince, now - Math.max(timing.window, timing.rateSpan));
  const dated = present.points.filter(
    ({ time, floorAgeMs }) => time >= from && time - floorAgeMs >= present.watchedSince,
  );
  const [first, last] = [dated[0], dated.at(-1)];
  if (!first || !last || last.time - first.time < timing.leastRateSpan)
    return trend.latest > GROWTH.estimatedShare * (rates.input ?? 0);
  return last.floorAgeMs - Math.min(...dated.map(({ floorAgeMs }) => floorAgeMs)) >= timing.jitter;
}

function progressed(incident: OpenIncident, clear: boolean, { now, timing }: View): OpenIncident {
  const clearSince = clear ? (incident.clearSince ?? now) : undefined;
  if (clearSince === undefined || now - clearSince < timing.confirmation) return { ...incident, clearSince };
  return { ...incident, closed: { at: now, ending: endingOf(incident) } };
}
