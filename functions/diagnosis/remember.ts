// Adds one sample to a group's past.

import { lostOf, MARKER } from '../model/lag';
import type { Ledger } from '../model/ledger';
import type { GroupStatus } from '../model/status';
import { baselineOf, usualAge } from './baseline';
import type { Condition } from './condition';
import { deploymentOf, excusedByDeployment, underOurAction } from './disturbance';
import { followEpisodes } from './habits/episodes';
import type { GroupFacts, GroupHistory, GroupPast, Point } from './history';
import { suspectOf } from './membership';
import type { Reading } from './partitions';
import { total } from './rates';
import { type GroupSample, hasMoved, type Row } from './row';
import { STALLS } from './rules/finding';
import { leapOf } from './rules/retention';
import { BASELINE, EVIDENCE } from './thresholds';

export interface Remembered {
  readonly present: GroupPast;
  readonly disturbed: GroupStatus['disturbed'];
}

export function remember(
  subject: GroupSample,
  { rows, cursors }: Reading,
  condition: Condition,
  ledger: Ledger | undefined,
  known: GroupHistory | undefined,
): Remembered {
  const { sample, rule, timing, group, service, past, membership, inIncident } = subject;
  const { now } = sample;
  const { troubled, rebalancing } = condition.point;

  const { members } = membership;
  const changed = past !== undefined && (rebalancing || membersDiffer(past, members, group.epoch));
  const churned = changed && !onlyGrew(past, members);
  const point: Point = { churned, tasks: service?.desired ?? null, ...condition.point };
  const points = [...(past?.points.filter(({ time }) => now - time <= timing.memory) ?? []), point];

  const deployment = deploymentOf(subject, ledger);
  const deploying = excusedByDeployment(subject, deployment) ? 'deployment' : undefined;
  const disturbed = underOurAction(subject, ledger, deployment) ? 'our-action' : deploying;
  const rewound = rows.some((row) => movedBack(subject, row));
  const leapt = rows.some((row) => leapOf(subject, row) !== undefined);
  const longestGap = Math.max(
    EVIDENCE.interruptionWindows * timing.window,
    EVIDENCE.staleSamples * sample.sampleEveryMs,
  );
  const interrupted = !past || now - past.readAt > longestGap;

  const moved = rows.some(hasMoved);
  const memberless = moved && members.length === 0 && past?.members.length === 0;
  const active = moved || rows.some((row) => row.owner) || inIncident || (past?.active ?? false);
  const dismissed = (past?.dismissed ?? false) && !moved;
  const watched = (active || !rule.pattern) && !dismissed;
  const overCeiling = rule.ceiling !== undefined && point.lag > rule.ceiling.lag;

  const memberlessCommits =
    members.length > 0 ? 0 : Math.min(BASELINE.memberlessCommits, (past?.memberlessCommits ?? 0) + Number(memberless));
  const { episode, episodes } = watched
    ? followEpisodes(subject, {
        ...{ rows, condition, rewound, ledger },
        facts: { emptySince: membership.emptySince, memberlessCommits, deployment },
        mixed: leapt || (past !== undefined && now - past.readAt > timing.window && past.episode?.kind !== 'off'),
      })
    : { episode: undefined, episodes: past?.episodes };
  const restarted = resumed(rows, known) || (past?.episode && !past.episode.resumedAt && episode?.resumedAt);
  const steadySince = interrupted || disturbed || rewound || leapt || restarted ? now : past.steadySince;

  const present: GroupPast = {
    watchedSince: past?.watchedSince ?? now,
    readAt: now,
    steadySince,
    active,
    dismissed,
    memberlessCommits,
    members,
    epoch: group.epoch ?? past?.epoch,
    membersChangedAt: changed ? now : past?.membersChangedAt,
    calm: past && !troubled && !inIncident ? baselineOf(subject, points) : past?.calm,
    usualAgeMs: inIncident ? past?.usualAgeMs : usualAge(subject, points),
    lost:
      total(rows, ({ log, committed }) =>
        committed !== undefined && committed < log.offsets.start ? Number(lostOf(log.offsets, committed)) : 0,
      ) ?? 0,
    troubledSince: troubled ? (past?.troubledSince ?? onsetOf(subject, condition)) : undefined,
    rewoundAt: rewound ? now : troubled ? past?.rewoundAt : undefined,
    overCeilingSince: overCeiling ? (past?.overCeilingSince ?? now) : undefined,
    stillSince: condition.still.length > 0 && !disturbed ? (past?.stillSince ?? now) : undefined,
    deployment,
    memberCapacity: past?.memberCapacity,
    joinedAt: membership.joinedAt,
    leftAt: membership.leftAt,
    presentSince: membership.presentSince,
    emptySince: membership.emptySince,
    running: membership.running,
    tasksStartedAt: membership.tasksStartedAt,
    suspect: watched ? suspectOf(subject, rows, disturbed !== undefined) : undefined,
    episode,
    episodes,
    cursors,
    points,
    trail: watched && (troubled || inIncident) ? trailOf(subject, steadySince) : [],
  };
  return { present, disturbed };
}

/** A stall takes minutes to show. It began when its oldest record arrived, give or take the commit interval. */
function onsetOf({ sample, timing }: GroupSample, { behind, still }: Condition): number {
  const oldest = [...behind, ...still].reduce((most, row) => Math.max(most, row.dueAgeMs), 0);
  return sample.now - Math.max(0, oldest - timing.commitInterval);
}

function membersDiffer(past: GroupFacts, members: readonly number[], epoch: number | undefined): boolean {
  if (epoch !== undefined && past.epoch !== undefined && epoch > past.epoch) return true;
  return members.length !== past.members.length || members.some((member, index) => member !== past.members[index]);
}

/** The stall that was diagnosed has ended. Rates that reached back into it would pass for a slow downstream. */
function resumed(rows: readonly Row[], known: GroupHistory | undefined): boolean {
  const { diagnosis, cause = diagnosis, since = 0 } = known?.verdict ?? {};
  return (
    cause !== undefined && STALLS.includes(cause) && rows.some((row) => hasMoved(row) && row.previousMovedAt < since)
  );
}

/** A fleet that is being enlarged rebalances at every arrival, and is no loop. */
function onlyGrew(past: GroupPast, members: readonly number[]): boolean {
  const staying = new Set(members);
  return (
    past.points.every((point) => point.members < members.length) && past.members.every((member) => staying.has(member))
  );
}

/** Asynchronous commits can land slightly out of order. A rewind goes back by a noticeable stretch of the log. */
function movedBack({ timing }: GroupSample, { committed, previous, log }: Row): boolean {
  const { start, end } = log.offsets;
  if (committed === undefined || previous === undefined || committed >= previous) return false;
  if (previous > end || previous - committed <= MARKER) return false;
  const [was, is] = [log.arrival(previous - 1n), log.arrival(committed > start ? committed : start)];
  return is.probeAt !== undefined || (was.time ?? 0) - (is.time ?? 0) > timing.jitter;
}

function trailOf({ sample, timing, group, past }: GroupSample, steadySince: number): GroupPast['trail'] {
  const lastReading = (known: GroupPast): GroupPast['trail'] => [
    { time: known.readAt, committed: new Map([...known.cursors].map(([topic, { committed }]) => [topic, committed])) },
  ];
  const earlier = !past ? [] : past.trail.length > 0 ? past.trail : lastReading(past);
  const from = Math.max(steadySince, sample.now - timing.rateSpan - timing.jitter);
  return [...earlier.filter(({ time }) => time >= from), { time: sample.now, committed: group.committed }];
}
