// When a cluster cannot be read, one message says why, in place of a page for each group.

import type { ClusterStatus } from '../../model/status';
import { MINUTE } from '../../model/time';
import { mergedGaps } from '../../reports/gaps';
import { describeGap } from '../../reports/sentences';
import type { Memory } from '../../store/notification-log';
import { count, moment, plural } from '../../wording/figures';
import type { Draft } from '../page';
import type { Commands } from './commands';

const MAX_GAPS = 6;
/** Longer than the wait that follows one failed sample. */
const NEW_OUTAGE_MS = 5 * MINUTE;

/** `shards` are all of one cluster. */
export function clusterNotifications(
  before: Memory,
  shards: readonly ClusterStatus[],
  cluster: string,
  now: number,
  commands: Commands,
): { memory: Memory; drafts: Draft[] } {
  const blind = shards.filter(({ alarm }) => alarm);
  const empty = { cluster, impact: [], data: [], cause: [], actions: [], next: [] };
  if (blind.length === 0) {
    if (before.open === undefined) return { memory: before, drafts: [] };
    const headline = shards.length > 0 ? 'can be read again' : 'is no longer watched';
    const impact = shards.length > 0 ? ['A group that does not recover will get its own page.'] : [];
    return {
      memory: { told: [] },
      drafts: [{ ...empty, kind: 'closed', urgency: 'notice', incident: before.open, headline, impact }],
    };
  }

  const outageSince = Math.min(...shards.map((shard) => shard.outageSince ?? Number.POSITIVE_INFINITY));
  const outage = Number.isFinite(outageSince);
  // A denied group or an offline topic can keep the alarm on for weeks. Brokers that fail meanwhile are paged each time.
  const key = outage ? 'outage' : 'gaps';
  const isNew = (toldAt: number): boolean => outageSince > toldAt && now - outageSince >= NEW_OUTAGE_MS;
  const known = before.told.some(([told, at]) => (told === 'outage' ? !isNew(at) : told === key));
  if (known) return { memory: before, drafts: [] };

  const open = before.open ?? `${cluster}-${now.toString(36)}`;
  const groups = shards.flatMap((shard) => shard.groups);
  const unknown = groups.filter(({ lag, diagnosis }) => lag === null || diagnosis === 'unknown').length;
  const draft: Draft = {
    cluster,
    kind: before.open === undefined ? 'opened' : 'updated',
    urgency: 'page',
    incident: open,
    headline: outage ? 'brokers are failing or out of reach' : 'cannot be read in full',
    impact: [
      groups.length > 0
        ? `The lag of ${count(unknown)} of ${plural(groups.length, 'group')} is unknown.`
        : 'No group can be seen.',
      ...(outage ? [`It began ${moment(outageSince)}.`] : []),
    ],
    data: ['Whether data is at risk cannot be seen for what cannot be read.'],
    cause: mergedGaps(blind)
      .slice(0, MAX_GAPS)
      .map((gap) => `${describeGap(gap)}.`),
    actions: [
      outage
        ? 'Every action on this cluster waits while the brokers fail and the groups catch up. If the failure lasts, groups that can be read are paged and acted on again.'
        : 'No action starts on a group that cannot be read, and none is paged for that. The other groups are paged and acted on as usual.',
    ],
    next: [
      ...(outage ? [{ text: 'Check the brokers first. Restarting consumers will not help.' }] : []),
      { text: "Test Lagwarden's own route, login and permissions:", command: commands.doctor() },
    ],
    silence: commands.silence(),
  };
  return { memory: { open, told: [...before.told.filter(([told]) => told !== key), [key, now]] }, drafts: [draft] };
}
