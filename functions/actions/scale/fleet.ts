import type { TopicStatus } from '../../model/status';

/** How a group's work divides among its tasks. */
export interface Fleet {
  readonly perTask: number;
  /** Beyond this many tasks, some would get no partition, or no place in a share group. */
  readonly useful: number;
  /** What the busiest member must read each second, given so many tasks and so much demand on each topic. */
  load(tasks: number, demand?: (topic: TopicStatus) => number): number;
}
