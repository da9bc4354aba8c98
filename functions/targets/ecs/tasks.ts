// Finds an ECS service's tasks by their addresses, and stops them. The service starts others in their place.

import {
  DescribeTasksCommand,
  type ECSClient,
  type Task as EcsTask,
  ListTasksCommand,
  StopTaskCommand,
} from '@aws-sdk/client-ecs';
import { canonicalAddress } from '../../model/address';
import type { TargetOf } from '../../model/config';
import type { Task } from '../target';
import { shortName } from './state';

type Ecs = Pick<ECSClient, 'send'>;

/** Undefined unless each host is exactly one task. Only in `awsvpc` mode has a task an address of its own. */
export async function tasksAt(
  ecs: Ecs,
  config: TargetOf<'ecs'>,
  hosts: readonly string[],
): Promise<Task[] | undefined> {
  if (hosts.length === 0) return undefined;
  const running = await runningTasks(ecs, config);
  const holders = hosts.map((host) => running.filter((task) => addressesOf(task).includes(canonicalAddress(host))));
  if (holders.some((tasks) => tasks.length !== 1)) return undefined;
  return [...new Set(holders.flat())].map(({ taskArn = '' }) => ({ id: taskArn, name: shortName(taskArn) }));
}

/** Stopping a task again changes nothing. */
export async function stopTasks(ecs: Ecs, { cluster }: TargetOf<'ecs'>, tasks: readonly Task[]): Promise<void> {
  for (const { id } of tasks) {
    await ecs.send(new StopTaskCommand({ cluster, task: id, reason: 'Lagwarden: its consumer was stuck' }));
  }
}

/** A page of the list holds as many tasks as one call may describe. */
async function runningTasks(ecs: Ecs, { cluster, service }: TargetOf<'ecs'>): Promise<EcsTask[]> {
  const found: EcsTask[] = [];
  let nextToken: string | undefined;
  do {
    const page = await ecs.send(new ListTasksCommand({ cluster, serviceName: service, nextToken }));
    const tasks = page.taskArns ?? [];
    if (tasks.length > 0) found.push(...((await ecs.send(new DescribeTasksCommand({ cluster, tasks }))).tasks ?? []));
    nextToken = page.nextToken;
  } while (nextToken);
  return found;
}

function addressesOf({ containers = [] }: EcsTask): string[] {
  return containers
    .flatMap(({ networkInterfaces = [] }) => networkInterfaces)
    .flatMap(({ privateIpv4Address, ipv6Address }) => [privateIpv4Address, ipv6Address])
    .flatMap((address) => (address ? canonicalAddress(address) : []));
}
