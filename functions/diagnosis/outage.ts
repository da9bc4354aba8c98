// Whether brokers are failing, and whom that excuses. A gap holds back the groups that it hides. The others wait only on
// evidence against the brokers, and only for a time: a broker or an unreplicated topic can stay down for days.

import { isUnreadable, type Snapshot } from '../model/snapshot';
import type { ClusterHistory, Failures, GroupFacts, GroupHistory, Outage, Spread } from './history';
import { EVIDENCE, OUTAGE } from './thresholds';

/** The sample being judged. */
export interface Moment {
  readonly now: number;
  readonly windowMs: number;
  readonly sampleEveryMs: number;
  readonly alarm: boolean;
}

/** How a group that can be read stands to a failure: it goes on, it has just ended, or only its backlog is left. */
export type Exposure = 'failing' | 'recovering' | 'draining';

const NO_FAILURES: Failures = { brokers: 0, topics: 0, groups: 0 };

/** A missing permission is a gap that people must hear of, but says nothing of the brokers' health. */
export function isFailure(error: string | undefined): boolean {
  return error !== undefined && !error.includes('AUTHORIZATION_FAILED');
}

export function failuresOf(snapshot: Snapshot): Failures | undefined {
  const brokers = snapshot.brokerErrors.filter(({ error }) => isFailure(error)).length;
  const topics = failedShares(snapshot).length;
  const groups = [...snapshot.groups.values()].filter(({ error }) => isFailure(error)).length;
  return brokers + topics + groups > 0 ? { brokers, topics, groups } : undefined;
}

/** When more last failed than had in the window before. What stays down, or keeps coming and going, is not growth. */
export function growthOf(
  past: ClusterHistory,
  failures: Failures | undefined,
  { now, windowMs }: Moment,
): Pick<ClusterHistory, 'grewAt' | 'spread'> {
  if (!failures) return { grewAt: past.grewAt, spread: past.spread };
  const isEarlier = (time: number): boolean => now - time > OUTAGE.oneEventWindows * windowMs;
  const earlier = past.readings.filter(({ time }) => isEarlier(time)).map((one) => one.failures ?? NO_FAILURES);
  const most = (what: keyof Failures): number => Math.max(0, ...earlier.map((one) => one[what]));
  const before = { brokers: most('brokers'), topics: most('topics'), groups: most('groups') };

  const grewAt = exceeds(failures, before, 1) ? now : past.grewAt;
  const { spread } = past;
  if (exceeds(failures, before, OUTAGE.spreadCount) && (!spread || isEarlier(spread.since))) {
    return { grewAt, spread: { since: now, seenAt: now, before } };
  }
  return {
    grewAt,
    spread: spread && exceeds(failures, spread.before, OUTAGE.spreadCount) ? { ...spread, seenAt: now } : spread,
  };
}

/** The cluster's outage, as far as it can be told before the groups are judged. */
export function outageOf(
  { outage, spread }: ClusterHistory,
  snapshot: Snapshot,
  groups: ReadonlyMap<string, GroupHistory>,
  moment: Moment,
): Outage | undefined {
  const { now, windowMs } = moment;
  const waits = spread?.seenAt === now ? evidenceAgainstBrokers(snapshot, spread, groups, windowMs) : undefined;
  if (!spread || !waits) return outage;
  const until = spread.since + waits.actions * windowMs;
  if (now < until) return { ...failedAgain(outage, moment), excusesUntil: spread.since + waits.pages * windowMs };
  // Nothing has come back, so there is no catch-up to wait for.
  return outage && outage.lastFailedAt < until ? undefined : outage;
}

/** Opens an outage, of the cluster or of one group, or adds this sample to it. */
export function failedAgain(past: Outage | undefined, { now, windowMs, sampleEveryMs, alarm }: Moment): Outage {
  const unbroken = past !== undefined && now - past.lastFailedAt <= EVIDENCE.adjacentSamples * sampleEveryMs;
  const failingSince = unbroken ? (past.failingSince ?? past.since) : now;
  const confirmed = alarm && now - failingSince >= OUTAGE.lastingWindows * windowMs;
  return {
    since: past?.since ?? now,
    failingSince,
    lastFailedAt: now,
    confirmedAt: confirmed ? now : past?.confirmedAt,
  };
}

/** An outage lasts through the catch-up that follows it. Undefined once that is over. */
export function lasting(
  outage: Outage | undefined,
  catchingUp: boolean,
  { now, windowMs }: Moment,
): Outage | undefined {
  if (!outage || now - outage.lastFailedAt < EVIDENCE.recoveryWindows * windowMs) return outage;
  const windows = catchingUp ? OUTAGE.catchUpWindows : 1;
  return outage.confirmedAt !== undefined && now - outage.confirmedAt < windows * windowMs ? outage : undefined;
}

/** Whether a failure, or the flood of retries when it ends, could explain whatever ails a group that can be read. */
export function exposureOf(
  { outage, spread }: ClusterHistory,
  own: Outage | undefined,
  facts: GroupFacts,
  { now, windowMs }: Moment,
): Exposure | undefined {
  const justEnded = (ended: Outage | undefined): boolean =>
    ended?.confirmedAt !== undefined && ended.lastFailedAt < now && now - ended.confirmedAt <= windowMs;
  if (justEnded(own) || justEnded(outage)) return 'recovering';
  if (outage?.lastFailedAt === now && now < (outage.excusesUntil ?? 0)) return 'failing';
  if (
    spread &&
    beganWith(spread, facts, windowMs) &&
    spread.seenAt - spread.since < OUTAGE.likelyWindows.pages * windowMs
  ) {
    if (spread.seenAt === now) return 'failing';
    if (spread.seenAt - spread.since >= OUTAGE.lastingWindows * windowMs && now - spread.seenAt <= windowMs)
      return 'recovering';
  }
  return own?.confirmedAt === undefined ? undefined : 'draining';
}

/** A trace may show a lost coordinator only as a group that goes missing just as something else fails. */
export function mayHide(
  { readings, grewAt }: ClusterHistory,
  { brokerErrors }: Snapshot,
  known: GroupHistory | undefined,
  { now, windowMs }: Moment,
): boolean {
  if (brokerErrors.length > 0) return true;
  if (!known || known.verdict.diagnosis === 'offsets-lost' || !readings.at(-1)?.failures) return false;
  return grewAt !== undefined && (known.blindSince ?? now) - grewAt <= OUTAGE.clientRetryWindows * windowMs;
}

/** A coordinator's error comes from a broker that answers, or is about one that the cluster has already given up. */
export function hasSilentBroker({ brokerErrors }: Snapshot): boolean {
  return brokerErrors.some(({ error }) => isFailure(error) && !error.startsWith('COORDINATOR_'));
}

/** The cluster stops listing a dead broker within seconds. From then on only its partitions and groups show the loss. */
function evidenceAgainstBrokers(
  snapshot: Snapshot,
  spread: Spread,
  groups: ReadonlyMap<string, GroupHistory>,
  windowMs: number,
): { actions: number; pages: number } | undefined {
  if (hasSilentBroker(snapshot)) return OUTAGE.sureWindows;
  const consuming = [...groups.values()].flatMap(({ past, blindSince, verdict }) =>
    past?.active && blindSince === undefined && verdict.diagnosis !== 'inactive' ? [past] : [],
  );
  const hurt = consuming.filter((facts) => beganWith(spread, facts, windowMs)).length;
  if (hurt > 1 && hurt > OUTAGE.hurtShare * consuming.length) return OUTAGE.sureWindows;
  const cutAcross = failedShares(snapshot).filter((share) => share < 1).length >= OUTAGE.cutTopics;
  return cutAcross || snapshot.brokerErrors.some(({ error }) => isFailure(error)) ? OUTAGE.likelyWindows : undefined;
}

/** We see a failure up to a sample late, and clients retry for a few minutes before they give up. */
function beganWith({ since }: Spread, { troubledSince }: GroupFacts, windowMs: number): boolean {
  const [from, to] = [since - OUTAGE.oneEventWindows * windowMs, since + OUTAGE.clientRetryWindows * windowMs];
  return troubledSince !== undefined && troubledSince >= from && troubledSince <= to;
}

/** By one broker, or by `margin` topics or groups. */
function exceeds(failures: Failures, before: Failures, margin: number): boolean {
  return (
    failures.brokers > before.brokers ||
    failures.topics >= before.topics + margin ||
    failures.groups >= before.groups + margin
  );
}

/** For each topic with a failed partition, the share of its partitions that have failed. */
function failedShares({ topics }: Snapshot): number[] {
  return [...topics.values()]
    .map(
      ({ partitions }) =>
        partitions.filter((one) => isUnreadable(one) && isFailure(one.error)).length / partitions.length,
    )
    .filter((share) => share > 0);
}
