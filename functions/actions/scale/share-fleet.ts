// How a share group's work divides. Kafka deals its partitions out across topics. Once there are more members than
// partitions, it gives every partition as many members as there are for each, rounded up.

import { SHARE_GROUP } from '../../diagnosis/thresholds';
import type { TopicStatus } from '../../model/status';
import type { Fleet } from './fleet';

export function shareFleet(topics: readonly TopicStatus[], members: number, perTask: number): Fleet {
  const partitions = topics.reduce((sum, topic) => sum + topic.partitions, 0);
  const mostMembers = members > SHARE_GROUP.maxSize ? SHARE_GROUP.highestMaxSize : SHARE_GROUP.maxSize;
  return {
    perTask,
    useful: Math.max(1, Math.floor(mostMembers / perTask)),
    load(tasks, demand = (topic) => topic.input ?? 0) {
      const all = topics.reduce((sum, topic) => sum + demand(topic), 0);
      const busiest = Math.max(0, ...topics.map((topic) => demand(topic) * busiestShare(topic)));
      const size = tasks * perTask;
      if (size >= partitions) return Math.max(all / size, busiest / Math.ceil(size / partitions));
      return busiest + ((Math.ceil(partitions / size) - 1) * (all - busiest)) / (partitions - 1);
    },
  };
}

function busiestShare({ partitions, input, busiestInput = 0 }: TopicStatus): number {
  return Math.max(1 / partitions, input ? busiestInput / input : 0);
}
