// How many tasks a given input needs, from what one member has been seen to read.

import { SCALING } from '../../diagnosis/thresholds';
import type { Situation } from '../../model/decision';
import type { GroupStatus, TopicStatus } from '../../model/status';
import type { Fleet } from './fleet';
import { shareFleet } from './share-fleet';

export function fleetOf({ status, target }: Situation): Fleet {
  const topics = status.topics.filter((topic) => !topic.leftover);
  const running = target?.selfScaling ? status.members : (target?.running ?? 1);
  const each = (members: number): number => Math.max(1, Math.round(members / Math.max(1, running)));
  const perTask = each(status.members);
  if (status.type === 'share') return shareFleet(topics, status.members, perTask);
  const across = status.assignment === 'across-topics';
  const partitions = topics.reduce((sum, topic) => sum + topic.partitions, 0);
  // 13 members on 24 partitions leave someone with two.
  const loadOf = (topic: TopicStatus, members: number, demand: number): number => {
    const held = across
      ? (Math.ceil(partitions / members) * topic.partitions) / partitions
      : Math.ceil(topic.partitions / members);
    const skew = Math.max(0, (topic.busiestInput ?? 0) - (topic.input ?? 0) / topic.partitions);
    return (held * demand) / topic.partitions + (held < topic.partitions ? skew : 0);
  };
  const tasksFor = (topic: TopicStatus): number =>
    Math.ceil((across ? partitions : topic.partitions) / each(topic.members ?? status.members));
  return {
    perTask,
    useful: Math.max(1, ...topics.map(tasksFor)),
    load: (tasks, demand = (topic) => topic.input ?? 0) => {
      const loads = topics.map((topic) => loadOf(topic, tasks * each(topic.members ?? status.members), demand(topic)));
      return status.assignment === 'member-per-topic' ? Math.max(0, ...loads) : loads.reduce((a, b) => a + b, 0);
    },
  };
}

/** An average over minutes understates a surge that has just begun. */
export function inputOf({ surge, input, latestInput }: GroupStatus): number {
  return Math.max(input ?? 0, surge ? (latestInput ?? 0) : 0);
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
    const demand = (topic: TopicStatus): number => {
      const input = (topic.input ?? 0) * (status.input ? inputOf(status) / status.input : 1);
      const output = topic.output ?? ((status.output ?? 0) * input) / (inputOf(status) || 1);
      const toCome = (Math.max(0, input - output) * SCALING.startUpWindows * rule.windowMs) / 1000;
      const backlog = Number(topic.lag ?? 0) - (topic.undrainable ?? 0) + toCome;
      return input / (status.surge ? SCALING.surgeBusyShare : 1) + (backlog * 1000) / ms;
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
