// Gives a backlog to a standby group and moves the main group to the head.

import { MAX_TASKS, type SettingsOf, type Standby } from '../../model/config';
import type { Option, Situation } from '../../model/decision';
import { overrideOf, type StandbyOverride } from '../../model/ledger';
import { unread } from '../../model/offsets';
import { targetField } from '../../targets';
import { listed } from '../../wording/lists';
import { behindOn, describeBacklog } from '../backlog';
import { type ActionDefinition, type Done, resizing } from '../definition';
import { capacityOf, fleetOf } from '../scale/sizing';

export const catchUp: ActionDefinition<'catchUp'> = {
  doc: 'Give the backlog to a standby group, and move the main group to the head.',
  settings(fields) {
    const { id, count, required, section, setting } = fields;
    const standby = section<Standby>({
      group: required(id.groupId, 'The group that reads the backlog. It is empty at other times.'),
      target: required(targetField(fields), 'What runs that group.'),
      tasks: setting(count(1, MAX_TASKS), 'How many tasks read the backlog.', 1),
    });
    return {
      reorderTolerant: required(id.topics(1), 'Exact names of topics that tolerate reordering and duplicates.'),
      standby: required(standby, 'Who reads the backlog.'),
    };
  },
  limits: { cooldown: '1h', perDay: 2 },
  harsh: true,
  tolerant: { key: 'reorderTolerant', reason: 'not-reorder-tolerant' },
  needs: () => ['stop'],
  writes: ({ standby }, { cluster }) => [...resizing(standby.target), { kind: 'group', cluster, name: standby.group }],
  plan: planCatchUp,
  effect: (_, done, { standby }) => handedOver(standby, done),
  describe: ({ topics }) => `hand the backlog of ${listed(topics)} to the standby`,
  cost: ({ topics }, status) =>
    `. The standby then reads ${describeBacklog(status, topics)}, and what arrives until then, out of order`,
  printed: ['topics'],
};

export function handedOver(
  { group, target, tasks }: Standby,
  { by, at, ranges }: Omit<Done, 'ledger'>,
): StandbyOverride {
  const progress = { ranges, remaining: unread(ranges, undefined), progressedAt: at };
  const borrowers = [{ cluster: by.cluster, group: by.group }];
  return { kind: 'standby', since: at, group, target, original: 0, ours: tasks, ...progress, borrowers };
}

function planCatchUp(situation: Situation, { reorderTolerant, standby }: SettingsOf<'catchUp'>): Option {
  const { status, ledger, rule } = situation;
  if (ledger && overrideOf(ledger, 'standby')) {
    return { reason: 'standby-busy', sentence: 'The standby is still reading an earlier backlog.' };
  }
  const topics = behindOn(situation, reorderTolerant);
  if (topics.length === 0) {
    return { reason: 'not-reorder-tolerant', sentence: 'No topic that is behind is declared to tolerate reordering.' };
  }
  const backlog = topics.reduce((sum, topic) => sum + Number(topic.lag), 0);
  const reads = capacityOf(status) * standby.tasks * fleetOf(situation).perTask;
  const seconds = backlog / reads + (rule.timeouts.stopMs + rule.timeouts.startMs) / 1000;
  if (status.secondsToLoss !== null && !(seconds < status.secondsToLoss)) {
    return { reason: 'retention-first', sentence: 'Retention would reach the backlog before the standby had read it.' };
  }
  const names = topics.map(({ topic }) => topic);
  return {
    plan: { type: 'catchUp', topics: names },
    reason: 'use-standby',
    sentence: `Hand the backlog of ${names.join(', ')} to the standby, and move the group to the head.`,
  };
}
