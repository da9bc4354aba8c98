// An overview in words: the headline above the list of groups, and the remarks beside it.

import { clock, duration, moment, plural } from '../wording/figures';
import { type ClusterRow, isOpen, type Overview, type Tone } from './overview';
import { describeGap, describeOverride, describePause, describePlan, describeSilence } from './sentences';

export interface Remark {
  readonly tone: Tone;
  readonly text: string;
}

/** "2 open incidents in 14 groups". It never says all is well while something cannot be seen. */
export function verdict({ groups, leftOut = 0, clusters }: Overview): string {
  const open = groups.filter(({ status }) => isOpen(status)).length;
  const atRisk = groups.filter(({ tone }) => tone === 'danger').length;
  const blind = clusters.some(({ stale, alarm, gaps }) => stale || alarm || gaps.length > 0);
  const incidents = open > 0 ? plural(open, 'open incident') : `No ${blind ? 'known' : 'open'} incident`;
  const risk = atRisk > 0 ? `, ${atRisk} with data at risk` : '';
  return `${incidents} in ${plural(groups.length + leftOut, 'group')}${risk}${blind ? ', but not everything can be seen' : ''}`;
}

/** What a list of groups does not show: blindness, stops, overrides, pauses and silences. */
export function remarks({ time, clusters, underWay, loans, pauses, silences }: Overview): Remark[] {
  const ago = (then: number) => duration((time - then) / 1000);
  return [
    ...clusters.flatMap((row) => blindness(row, ago)),
    ...clusters.flatMap(undelivered),
    ...underWay.map(({ target, action: { plan, cluster, group, startedAt, heldSince } }): Remark => {
      const doing = `${describePlan(plan)}, for ${cluster}/${group}, since ${clock(startedAt)}`;
      return heldSince === undefined
        ? { tone: 'recovering', text: `Under way on ${target}: ${doing}.` }
        : { tone: 'danger', text: `${target} has been held at zero for ${ago(heldSince)} to ${doing}.` };
    }),
    ...loans.map(({ target, loan }): Remark => {
      return { tone: 'recovering', text: `Override on ${target} for ${ago(loan.since)}: ${describeOverride(loan)}.` };
    }),
    ...pauses.map((pause): Remark => ({ tone: 'idle', text: `Paused: ${describePause(pause)}` })),
    ...silences.map((silence): Remark => ({ tone: 'idle', text: `Silenced: ${describeSilence(silence)}` })),
  ];
}

function undelivered({ cluster, remoteWriteFailure: failure }: ClusterRow): Remark[] {
  if (!failure) return [];
  const text = `Cluster ${cluster}: not every series has reached Prometheus since ${moment(failure.since)}: ${failure.error}`;
  return [{ tone: 'trouble', text }];
}

function blindness(
  { cluster, sampledAt, stale, alarm, outageSince, gaps }: ClusterRow,
  ago: (then: number) => string,
): Remark[] {
  const texts = [
    sampledAt === null && 'not every shard has reported yet. If that lasts, run lagwarden doctor',
    sampledAt !== null && stale && `the last sample is ${ago(sampledAt)} old. Run lagwarden doctor`,
    outageSince !== undefined && `brokers began to fail at ${moment(outageSince)}, and every action waits`,
    ...gaps.map(describeGap),
  ];
  const tone = stale || alarm ? 'danger' : 'trouble';
  return texts.filter(Boolean).map((text) => ({ tone, text: `Cluster ${cluster}: ${text}.` }));
}
