// Follows each time that a group is late from start to end, and keeps those from which it recovered with no help.

import { isDone, type Ledger } from '../../model/ledger';
import { DAY } from '../../model/time';
import type { Condition } from '../condition';
import type { Episode, GroupFacts, GroupPast, OpenEpisode } from '../history';
import type { GroupSample, Row } from '../row';
import { BASELINE, GROWTH, HABIT, PATIENCE } from '../thresholds';
import { expectationOf } from './expectation';
import { isLike } from './schedules';

const KEEP_EPISODES = 15 * DAY;
const MAX_EPISODES = 64;

export interface Observed {
  readonly rows: readonly Row[];
  readonly condition: Condition;
  readonly facts: Pick<GroupFacts, 'emptySince' | 'memberlessCommits' | 'deployment'>;
  readonly rewound: boolean;
  /** A loss, an outage or a gap in the samples. */
  readonly mixed: boolean;
  readonly ledger: Ledger | undefined;
}

export function followEpisodes(subject: GroupSample, seen: Observed): Pick<GroupPast, 'episode' | 'episodes'> {
  const { sample, past, timing } = subject;
  const { now } = sample;
  const kind = kindNow(subject, seen);
  let [episode, episodes] = [past?.episode, past?.episodes];
  if (episodes?.[0] && now - episodes[0].end > KEEP_EPISODES)
    episodes = episodes.filter(({ end }) => now - end <= KEEP_EPISODES);

  const stopped = kind === 'off' || kind === 'idle';
  // A job that reads only what was there when it started exits while it is still behind.
  if (episode && (!kind || (stopped && episode.resumedAt !== undefined))) {
    const ended = endOf(subject, seen, episode, episodes);
    if (ended) episodes = thinned([...(episodes ?? []), ended]);
    episode = undefined;
  }
  if (kind) episode = continued(subject, seen, episode ?? begun(subject, seen, kind), kind);
  if (episode?.kind === 'hiccup' && now - episode.start > timing.stallTimeout) episode = { ...episode, mixed: true };
  return { episode, episodes: episodes?.length ? episodes : undefined };
}

/** Undefined while the group is on time. */
function kindNow(
  { sample, timing, past }: GroupSample,
  { rows, condition, facts }: Observed,
): Episode['kind'] | undefined {
  const noticeableMs = PATIENCE.shortestWindows * timing.window;
  const { emptySince, memberlessCommits } = facts;
  if (emptySince !== undefined && memberlessCommits < BASELINE.memberlessCommits) {
    if (condition.oldestMs <= noticeableMs) return undefined;
    return sample.now - condition.oldestMs > emptySince + sample.sampleEveryMs ? 'idle' : 'off';
  }
  // A job's run goes on until it has read what piled up, whatever its commit interval is taken to be.
  const running = past?.episode?.kind === 'off' || past?.episode?.kind === 'idle';
  const lateMs = running ? condition.oldestMs - timing.shortInterval : condition.lateMs;
  if (lateMs <= noticeableMs) return undefined;
  if (!rows.some((row) => row.waitedMs - row.intervalMs > noticeableMs && !condition.behind.includes(row)))
    return 'backlog';
  return rows.every((row) => sample.now - row.movedAt > noticeableMs) ? 'paused' : 'hiccup';
}

function begun({ sample, service, past }: GroupSample, seen: Observed, kind: Episode['kind']): OpenEpisode {
  const { now } = sample;
  const { condition, facts, rewound } = seen;
  const stopped = kind === 'off' || kind === 'idle';
  const arrivedAt = now - condition.oldestMs;
  const start = wholeSeconds(rewound ? now : kind === 'off' ? (facts.emptySince ?? now) : arrivedAt);
  // An autoscaler asks for tasks as soon as a record arrives, and they may take minutes to join.
  const wasAtZero = past?.points.some(({ time, tasks }) => tasks === 0 && time >= (facts.emptySince ?? now));
  const found = !rewound && arrivedAt < (past?.watchedSince ?? now);
  return {
    kind: stopped && service?.desired && !wasAtZero ? undefined : kind,
    start,
    resumedAt: kind === 'backlog' ? start : undefined,
    peakMs: 0,
    mixed: (found && !stopped) || (facts.deployment && kind !== 'backlog') || undefined,
    found: found || undefined,
    rewinds: 0,
    crest: { at: now, lag: 0, dipped: false },
    waves: 0,
  };
}

function continued(subject: GroupSample, seen: Observed, episode: OpenEpisode, kind: Episode['kind']): OpenEpisode {
  const { now } = subject.sample;
  const { condition, rewound, rows } = seen;
  const moving = episode.kind === 'hiccup' ? kind === 'backlog' : rows.some((row) => row.movedAt === now);
  const resumedAt = episode.resumedAt ?? (moving && kind !== 'off' ? wholeSeconds(now) : undefined);
  const stalledAgain = episode.resumedAt !== undefined && condition.stuck.length > 0;
  // Hung consumers leave their group.
  const left = episode.kind === 'paused' && kind === 'off';
  const down = subject.past?.points.every(
    ({ time, tasks, members }) => now - time > subject.timing.window || (tasks && !members),
  );
  const { crest } = episode;
  const lag = condition.point.floor;
  const wave = lag > crest.lag && crest.dipped;
  return {
    ...episode,
    resumedAt,
    peakMs: Math.max(episode.peakMs, wholeSeconds(condition.oldestMs)),
    mixed:
      episode.mixed ||
      seen.mixed ||
      rewound ||
      stalledAgain ||
      left ||
      (down && subject.service?.running === 0) ||
      undefined,
    rewinds: episode.rewinds + Number(rewound),
    crest:
      lag > crest.lag
        ? { at: now, lag, dipped: false }
        : { ...crest, dipped: crest.dipped || lag < GROWTH.dipShare * crest.lag },
    waves: episode.waves + Number(wave),
    waveMs: wave ? now - crest.at : episode.waveMs,
  };
}

/** Undefined when nothing is to be learned from it. */
function endOf(
  { sample, rule, timing }: GroupSample,
  seen: Observed,
  open: OpenEpisode,
  earlier: readonly Episode[] | undefined,
): Episode | undefined {
  const end = wholeSeconds(sample.now);
  const { kind, start, resumedAt = end, peakMs } = open;
  if (!kind || open.mixed || seen.mixed || rule.habits === false) return undefined;
  // A job that runs every few minutes is known by its commit interval, and is not worth a write each time.
  if (kind === 'off' && timing.commitInterval > 0 && peakMs < timing.window) return undefined;
  const episode = { kind, start, resumedAt, end, peakMs, usualMs: 0 };
  const helped = wasHelped(episode, seen.ledger, rule.timeouts.startMs + timing.commitInterval);
  if (helped && (kind !== 'backlog' || peakMs <= rule.maxTimeLagMs)) return undefined;
  const learned = helped ? 'scaled' : kind;

  const expected = expectationOf(open, earlier, rule);
  const last = expected?.schedule.episodes[0];
  if (!expected || !last || !isLike(last.peakMs, peakMs)) return { ...episode, kind: learned };
  // People have been paged for it twice, and it has stopped growing.
  const settled = Math.min(peakMs, last.peakMs) > expected.limitMs && peakMs <= HABIT.steadyRatio * last.peakMs;
  const usualMs = settled ? Math.max(peakMs, last.peakMs) : expected.schedule.usualMs;
  // A quiet night may be `idle` once and `off` the next time.
  return { ...episode, kind: kind === 'idle' ? expected.schedule.kind : learned, usualMs };
}

/** A restart helped if commits moved soon after it. Anything else helped a backlog, unless it was put back as useless. */
function wasHelped({ start, resumedAt, end, kind }: Episode, ledger: Ledger | undefined, startMs: number): boolean {
  const during = (ledger?.actions ?? []).filter(({ startedAt }) => startedAt >= start && startedAt <= end);
  if (during.some(({ plan }) => plan.type === 'return' && !plan.helped)) return false;
  return during.some((action) => {
    if (action.plan.type !== 'restart') return kind === 'backlog' && action.plan.type !== 'return' && isDone(action);
    return (
      action.finished?.outcome !== 'refused' && (kind === 'backlog' ? end : resumedAt) - action.startedAt <= startMs
    );
  });
}

/** The oldest of the commonest sort goes first, so that an hourly job leaves room for a weekly import. */
function thinned(episodes: readonly Episode[]): readonly Episode[] {
  if (episodes.length <= MAX_EPISODES) return episodes;
  const peers = episodes.map(
    (one) => episodes.filter((other) => other.kind === one.kind && isLike(other.peakMs, one.peakMs)).length,
  );
  const crowded = HABIT.share * Math.max(...peers);
  return episodes.toSpliced(
    peers.findIndex((count) => count > crowded),
    1,
  );
}

function wholeSeconds(ms: number): number {
  return Math.round(ms / 1000) * 1000;
}
