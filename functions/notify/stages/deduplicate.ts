// Compares what is true now with what people have been told, and keeps what is new.

import { isSameGroup } from '../../model/ledger';
import type { GroupStatus } from '../../model/status';
import { pauseFor } from '../../store/controls';
import { groupNotifications } from '../group-notifications';
import type { GroupView } from '../group-view';
import { holdOn } from '../hold';
import { clusterNotifications } from '../wording/cluster-page';
import { Commands } from '../wording/commands';
import { groupPage } from '../wording/group-page';
import { labelsOf } from './label';
import { takesNotices } from './route';
import type { Candidate, Stage } from './stage';

export const deduplicate: Stage = ({ candidate, rule, log }, context) => {
  const { subject, status, actions, costly, overrides } = candidate;
  const [{ cluster, group }, { now }] = [subject, context];
  const commands = new Commands(context.deployment, cluster, group);
  const hold = holdOn(subject, rule, context.silences ?? [], now);
  if (group === undefined) {
    const shards = context.clusters.filter((shard) => shard.cluster === cluster);
    const { memory, drafts } = clusterNotifications(log.memory, shards, cluster, now, commands);
    // With what was told forgotten, a cluster that still cannot be read is paged when the silence ends.
    if (hold && memory.open !== undefined)
      return { memory: log.memory.told.length > 0 ? { ...log.memory, told: [] } : log.memory };
    return { memory, drafts: drafts.map((draft) => () => draft) };
  }
  const checks = context.revertChecks?.filter((check) => isSameGroup(check, { cluster, group }));
  const view: GroupView = {
    ...{ now, cluster, group, rule, status, actions, costly, overrides, hold },
    revertCheck: checks?.find(({ obstacle }) => obstacle) ?? checks?.[0],
    decision: status && context.decisionFor(status),
    alarmed: rule !== undefined && context.alarmed.has(rule.id),
    pause: pauseFor(context.pauses, cluster, group),
    pagesOnly: rule?.notify.every((name) => !takesNotices(context.deployment.config.channels[name])),
    ended: endingOf(candidate, log.memory.open),
  };
  const { memory, notifications } = groupNotifications(log.memory, view);
  return {
    memory,
    drafts: notifications.map((each) => () => groupPage(each, view, commands)),
    labels: notifications.map((each) => labelsOf(each, view)),
  };
};

/** The end of the incident that people were paged for, or else of one that lost records before they could be. */
function endingOf({ closed }: Candidate, open: string | undefined): GroupStatus | undefined {
  if (open !== undefined) return closed.find(({ incident }) => incident?.id === open);
  return closed.findLast(({ incident }) => incident?.closed?.ending === 'lost');
}
