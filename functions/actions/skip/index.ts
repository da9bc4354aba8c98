// Drops the backlog of drop-tolerant topics, or the part of it that is older than `keep`. It stops the target, commits
// later offsets for the group, and starts the target again: see steps.ts.

import type { SettingsOf } from '../../model/config';
import type { Option, Situation } from '../../model/decision';
import { causeOf } from '../../model/status';
import { SECOND } from '../../model/time';
import { duration, exactClock } from '../../wording/figures';
import { listed } from '../../wording/lists';
import { behindOn, describeBacklog } from '../backlog';
import type { ActionDefinition } from '../definition';
import { isAskedByHand } from '../tried';

export const skip: ActionDefinition<'skip'> = {
  doc: 'Drop the backlog of topics that tolerate it.',
  settings: ({ id, duration, required, setting }) => ({
    dropTolerant: required(id.topics(1), 'Exact names of topics whose records may be dropped.'),
    whenOlderThanMs: required(duration(SECOND), 'Skip only once unread records are older than this.'),
    keepMs: setting(duration(), 'Keep the records that are younger than this.', '0s'),
  }),
  limits: { cooldown: ['the window', 1], perDay: 4 },
  harsh: true,
  tolerant: { key: 'dropTolerant', reason: 'not-drop-tolerant' },
  needs: () => ['stop'],
  plan: planSkip,
  describe: ({ topics, keepSeconds }) =>
    `skip the backlog of ${listed(topics)}${keepSeconds > 0 ? ` but for the last ${duration(keepSeconds)}` : ''}`,
  cost: ({ topics, keepSeconds, before }, status) =>
    `, and drops ${describeBacklog(status, topics, keepSeconds)}: those written before ${exactClock(before ?? status.time)}`,
  printed: ['topics', 'keepSeconds'],
};

function planSkip(situation: Situation, { dropTolerant, whenOlderThanMs, keepMs }: SettingsOf<'skip'>): Option {
  const { status, request, sampleEveryMs } = situation;
  const behind = behindOn(situation, dropTolerant);
  if (behind.length === 0) {
    return {
      reason: 'not-drop-tolerant',
      sentence: `No topic that is behind is declared drop-tolerant (only ${dropTolerant.join(', ')}).`,
    };
  }
  if (!isAskedByHand(situation) && status.backfill) {
    return {
      reason: 'backfill',
      sentence: "This backlog was made by moving offsets back, so it is someone's backfill.",
    };
  }
  // Only a request that names `skip` may pass `whenOlderThan`.
  const limit = Math.max(request?.action ? 0 : whenOlderThanMs, keepMs) / 1000;
  const old = request?.action ? behind : behind.filter(({ late }) => (late?.seconds ?? 0) > limit);
  if (old.length === 0)
    return {
      reason: 'not-old-enough',
      sentence: `The skip waits until drop-tolerant records are older than ${duration(limit)}.`,
    };
  const draining = !request?.action && (causeOf(status) === 'catching-up' || status.secondsToDrain !== null);
  const topics = old.filter(({ late }) => !draining || (late?.inAWindowSeconds ?? 0) > limit).map(({ topic }) => topic);
  if (topics.length === 0) {
    return { reason: 'draining', sentence: `The backlog will be younger than ${duration(limit)} within a window.` };
  }
  // A partition whose backlog is younger than one commit and one sample is keeping up, and is left alone.
  const spareSeconds = status.commitEverySeconds + sampleEveryMs / 1000;
  const before = request?.approval?.before;
  const kept = keepMs > 0 ? `, keeping the last ${duration(keepMs / 1000)}` : '';
  return {
    plan: { type: 'skip', topics, keepSeconds: keepMs / 1000, spareSeconds, ...(before && { before }) },
    reason: 'drop-backlog',
    sentence: `Skip the backlog of ${topics.join(', ')}${kept}, which the rule declares drop-tolerant.`,
  };
}
