// The story of one incident, from its record and from what the journal says was decided and done.

import { MOVING_OFFSETS } from '../actions';
import { quotedBy } from '../model/decision';
import { hasTrait } from '../model/reasons';
import type { OffsetRange } from '../model/snapshot';
import type { IncidentRecord, TimelinePoint } from '../store/incident-record';
import type { JournalEntry } from '../store/journal';
import { capitalised } from '../wording/lists';
import { describePlan, ENDINGS, HEADLINES, OUTCOMES } from './sentences';

export interface PostMortem {
  readonly record: IncidentRecord;
  /** The part of the record's timeline that is worth drawing. */
  readonly points: readonly TimelinePoint[];
  /** Oldest first. */
  readonly events: readonly Happening[];
  /** What Lagwarden skipped, and has not restored. */
  readonly dropped: readonly OffsetRange[];
  /** What its own actions may have left unread, in any group on the target. */
  readonly unread: readonly OffsetRange[];
  /** From a dry run: nothing was really done, and `dropped` is the whole backlog of the topics to be skipped. */
  readonly pretended?: boolean;
}

export interface Happening {
  readonly at: number;
  readonly kind: 'onset' | 'alarm' | 'diagnosis' | 'decision' | 'action' | 'end';
  readonly title: string;
  readonly details: readonly string[];
  /** An action in two or three words. */
  readonly label?: string;
}

const MOVES_OFFSETS = [...MOVING_OFFSETS, 'undo'];
const MIN_LEAD_UP_POINTS = 5;

/** `journal` is the group's, in any order. */
export function postMortem(record: IncidentRecord, journal: readonly JournalEntry[]): PostMortem {
  const { id, beganAt, openedAt, closed } = record.latest.incident;
  const own = journal.filter(({ incident }) => incident === id);
  // Overrides are reverted and skips undone after the close, so those count too, until another incident takes over.
  const later = journal.filter(({ incident, at }) => incident !== undefined && incident !== id && at > openedAt);
  const until = later.reduce((first, { at }) => Math.min(first, at), Number.POSITIVE_INFINITY);
  const acted = own.some(({ action }) => action !== undefined);
  const aftermath = journal.filter(({ incident, at, plan }) => {
    if (incident === id || at < openedAt) return false;
    return plan?.type === 'undo'
      ? own.some(({ action }) => action === plan.action)
      : acted && plan?.type === 'return' && at < until;
  });
  const entries = [...own, ...aftermath].sort((a, b) => a.at - b.at);
  const actions = byAction(entries);

  const events: Happening[] = [
    ...(beganAt < openedAt ? [happening(beganAt, 'onset', 'The group began to fall behind')] : []),
    happening(openedAt, 'alarm', `Alarm: ${HEADLINES[record.opening.diagnosis]}`),
    ...changesOfDiagnosis(record),
    ...entries
      .filter(({ kind, action, verdict }) => kind === 'decision' && !action && verdict !== 'act' && verdict !== 'none')
      .filter((entry) => !isRoutine(entry, actions))
      .map(inaction),
    ...actions.map(actionTaken),
    ...(closed ? [happening(closed.at, 'end', `Incident over: ${ENDINGS[closed.ending]}`)] : []),
  ];
  const moved = actions.find((steps) => MOVES_OFFSETS.includes(planOf(steps)?.type ?? ''))?.[0].at;
  // Only a group with a target has its input recorded sample by sample.
  const derivable = record.opening.latestInput !== undefined && record.latest.incident.lost.length === 0;
  const points = derivable ? withOutput(focused(record), moved) : focused(record);
  return {
    record,
    points,
    events: events.sort((a, b) => a.at - b.at),
    dropped: dropped(actions),
    unread: entries.flatMap(({ lost }) => lost ?? []),
  };
}

/** The baseline before it takes up to a third of the chart. */
function focused({ timeline, latest }: IncidentRecord): TimelinePoint[] {
  const { beganAt } = latest.incident;
  const onset = timeline.findIndex(({ time }) => time >= beganAt);
  return timeline.filter(
    ({ time }, index) => time >= beganAt - (latest.time - beganAt) / 2 || index >= onset - MIN_LEAD_UP_POINTS,
  );
}

/**
 * Judgement averages output, and measures none while our own action settles, which is when a reader most wants it.
 * Between neighbouring samples it is what came in less what the lag gained. That holds until `movedAt`, from when lag
 * also changes without anything being read.
 */
function withOutput(points: readonly TimelinePoint[], movedAt = Number.POSITIVE_INFINITY): TimelinePoint[] {
  const gaps = points.map(({ time }, index) => time - (points[index - 1]?.time ?? Number.NEGATIVE_INFINITY));
  const usualGap = gaps.toSorted((a, b) => a - b)[Math.floor(gaps.length / 2)] ?? 0;
  return points.map((point, index) => {
    const { time, lag, input } = point;
    const [before = null, gap = 0] = [points[index - 1]?.lag, gaps[index]];
    if (time > movedAt || gap > 2 * usualGap || input === null || lag === null || before === null) return point;
    return { ...point, output: Math.max(0, input - ((lag - before) * 1000) / gap) };
  });
}

type Steps = readonly [JournalEntry, ...JournalEntry[]];

function byAction(entries: readonly JournalEntry[]): Steps[] {
  const actions = new Map<string, Steps>();
  for (const entry of entries) {
    const earlier = entry.action === undefined ? undefined : actions.get(entry.action);
    if (entry.action !== undefined) actions.set(entry.action, earlier ? [...earlier, entry] : [entry]);
  }
  return [...actions.values()];
}

/** After an action, the deployment that is waited for is our own. */
function isRoutine({ at, reason }: JournalEntry, actions: readonly Steps[]): boolean {
  return (
    hasTrait({ reason }, 'routine') || (reason === 'deployment-under-way' && actions.some(([first]) => first.at < at))
  );
}

function planOf(steps: Steps): JournalEntry['plan'] {
  return steps.find(({ plan }) => plan)?.plan;
}

function outcomeOf(steps: Steps): JournalEntry | undefined {
  return steps.find(({ outcome }) => outcome);
}

function happening(at: number, kind: Happening['kind'], title: string, ...details: string[]): Happening {
  return { at, kind, title, details };
}

function changesOfDiagnosis({ timeline, latest: { incident } }: IncidentRecord): Happening[] {
  const during = timeline.filter(({ time }) => time >= incident.openedAt && time !== incident.closed?.at);
  return during
    .filter(({ diagnosis }, index) => index > 0 && diagnosis !== during[index - 1]?.diagnosis)
    .map(({ time, diagnosis }) => happening(time, 'diagnosis', capitalised(HEADLINES[diagnosis])));
}

function inaction(entry: JournalEntry): Happening {
  const { at, verdict, plan, sentence, passedOver = [] } = entry;
  const title =
    verdict === 'propose' && plan ? `Would ${describePlan(plan)}` : verdict === 'wait' ? 'Waited' : 'No action';
  const others = passedOver.filter((passed) => !quotedBy(entry).includes(passed));
  return happening(at, 'decision', title, sentence, ...others.map((each) => `Not ${each.action}: ${each.sentence}`));
}

function actionTaken(steps: Steps): Happening {
  const [[first], plan, end] = [steps, planOf(steps), outcomeOf(steps)];
  const title = capitalised(plan ? describePlan(plan) : 'an action');
  const byHand = ['alarm', 'schedule', 'sampler'].includes(first.requestedBy)
    ? []
    : [`Asked for by ${first.requestedBy}.`];
  const details = new Set([...byHand, first.sentence.replace(`${title}. `, ''), ...(end ? [end.sentence] : [])]);
  const label = plan?.type === 'scale' ? `scale to ${plan.tasks}` : plan?.type === 'return' ? 'put back' : plan?.type;
  const result = end?.outcome ? `: ${OUTCOMES[end.outcome]}` : '';
  return { ...happening(first.at, 'action', title + result, ...details), label };
}

function dropped(actions: readonly Steps[]): OffsetRange[] {
  const undone = actions.flatMap((steps) => {
    const plan = planOf(steps);
    return plan?.type === 'undo' && outcomeOf(steps)?.outcome === 'done' ? [plan.action] : [];
  });
  return actions
    .filter((steps) => planOf(steps)?.type === 'skip' && !undone.includes(steps[0].action ?? ''))
    .flatMap((steps) => steps.filter(({ outcome }) => outcome === 'done' || outcome === 'failed'))
    .flatMap(({ ranges }) => ranges ?? []);
}
