// How many tasks a given input needs, from what one member has been seen to read.

import { SCALING } from '../../diagnosis/thresholds';
import type { Situation } from '../../model/decision';
import type { GroupStatus, TopicStatus } from '../../model/status';

export interface Fleet {
  readonly perTask: number;
  /** Beyond this many tasks, some would get no partition. */
  readonly useful: number;
  /** What the busiest member must read each second, given so many tasks and so much demand on each topic. */
  load(tasks: number, demand?: (topic: TopicStatus) => number): number;
}

export function fleetOf({ status, target }: Situation): Fleet {
  const topics = status.topics.filter((topic) => !topic.leftover);
  const running = target?.selfScaling ? status.members : (target?.running ?? 1);
  const perTask = Math.max(1, Math.round(status.members / Math.max(1, running)));
  return {
    perTask,
    useful: Math.ceil(Math.max(1, ...topics.map((topic) => topic.partitions)) / perTask),
    // Partitions are dealt out topic by topic, so 13 members on 24 partitions leave someone with two.
    load: (tasks, demand = (topic) => topic.input ?? 0) =>
      topics.reduce((sum, topic) => {
        const held = Math.ceil(topic.partitions / (tasks * perTask));
        const skew = Math.max(0, (topic.busiestInput ?? 0) - (topic.input ?? 0) / topic.partitions);
        return sum + (held * demand(topic)) / topic.partitions + (held < topic.partitions ? skew : 0);
      }, 0),
  };
}

/**
 * The fewest tasks that take the input and drain the backlog in time, or else the fewest that do as well as `most`.
 * Undefined when no count up to `most` would relieve the busiest member.
 */
export function tasksToDrain(
  situation: Situation,
  from: number,
  most: number,
  drainWithinMs: number,
): number | undefined {
  const { status, rule } = situation;
  const fleet = fleetOf(situation);
  const within = (ms: number): number | undefined => {
    const demand = ({ input, output, lag }: TopicStatus): number => {
      const toCome = (Math.max(0, (input ?? 0) - (output ?? 0)) * SCALING.startUpWindows * rule.windowMs) / 1000;
      return (input ?? 0) + ((Number(lag ?? 0) + toCome) * 1000) / ms;
    };
    const relieved = SCALING.reliefShare * fleet.load(from, demand);
    const enough = Math.min(Math.max(capacityOf(status), fleet.load(most, demand)), relieved);
    return fewest(from + 1, most, (tasks) => fleet.load(tasks, demand) <= enough);
  };
  // Near the partition count the next even split is twice the tasks, which a slightly quicker drain is not worth.
  const [punctual, slightlyLate] = [within(drainWithinMs), within(SCALING.lateDrainRatio * drainWithinMs)];
  return punctual && slightlyLate && punctual >= SCALING.lateDrainTasksRatio * slightlyLate ? slightlyLate : punctual;
}

export function capacityOf({ memberCapacity, output, members }: GroupStatus): number {
  return memberCapacity ?? (output ?? 0) / Math.max(1, members);
}

export function fewest(from: number, to: number, suffices: (tasks: number) => boolean): number | undefined {
  for (let tasks = from; tasks <= to; tasks++) if (suffices(tasks)) return tasks;
  return undefined;
}
