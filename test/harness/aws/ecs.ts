// The ECS API over the services that a test has added.

import { AwsError, type Input } from './call';
import { EcsService, type ServiceOptions } from './ecs-service';
import { arn } from './environment';
import type { Task } from './task';

const MAX_SERVICES = 10;
const MAX_TASKS = 100;

export class Ecs {
  readonly services: EcsService[] = [];

  addService(options: ServiceOptions): EcsService {
    const service = new EcsService(options);
    this.services.push(service);
    service.reconcile();
    return service;
  }

  /** By names or by ARNs. */
  find(cluster: string, service: string): EcsService | undefined {
    return this.services.find(
      ({ options }) => options.cluster === nameOf(cluster) && options.service === nameOf(service),
    );
  }

  describeServices({ cluster = 'default', services = [] }: Input): object {
    this.inCluster(cluster);
    if (services.length === 0 || services.length > MAX_SERVICES) {
      throw new AwsError('InvalidParameterException', `services must have 1 to ${MAX_SERVICES} items.`);
    }
    const names: string[] = services;
    return {
      services: names.flatMap((name) => this.find(cluster, name)?.describe() ?? []),
      failures: names
        .filter((name) => !this.find(cluster, name))
        .map((name) => ({ arn: arn('ecs', `service/${nameOf(cluster)}/${nameOf(name)}`), reason: 'MISSING' })),
    };
  }

  updateService(input: Input, by: string): object {
    const service = this.require(input.cluster ?? 'default', input.service);
    service.update(input, by);
    return { service: service.describe() };
  }

  listTasks({ cluster = 'default', serviceName, desiredStatus = 'RUNNING', maxResults, nextToken }: Input): object {
    const services = serviceName ? [this.require(cluster, serviceName)] : this.inCluster(cluster);
    const tasks = services.flatMap((service) => service.tasks).filter((task) => task.desiredStatus === desiredStatus);
    const from = Number(nextToken ?? 0);
    const to = from + (maxResults ?? MAX_TASKS);
    return {
      taskArns: tasks.slice(from, to).map((task) => taskArn(cluster, task)),
      nextToken: to < tasks.length ? String(to) : undefined,
    };
  }

  describeTasks({ cluster = 'default', tasks = [] }: Input): object {
    if (tasks.length === 0 || tasks.length > MAX_TASKS) {
      throw new AwsError('InvalidParameterException', `tasks must have 1 to ${MAX_TASKS} items.`);
    }
    const ids: string[] = tasks.map(nameOf);
    const found = this.inCluster(cluster).flatMap((service) =>
      service.tasks.filter((task) => ids.includes(task.id)).map((task) => ({ service, task })),
    );
    return {
      tasks: found.map(({ service, task }) => ({
        taskArn: taskArn(cluster, task),
        clusterArn: service.clusterArn,
        group: `service:${service.options.service}`,
        startedBy: task.deployment,
        createdAt: task.createdAt / 1000,
        desiredStatus: task.desiredStatus,
        lastStatus: task.lastStatus,
        containers: [{ networkInterfaces: task.address ? [{ privateIpv4Address: task.address }] : [] }],
      })),
      failures: ids
        .filter((id) => !found.some(({ task }) => task.id === id))
        .map((id) => ({ arn: id, reason: 'MISSING' })),
    };
  }

  stopTask({ cluster = 'default', task: id }: Input): object {
    const task = this.inCluster(cluster)
      .flatMap(({ tasks }) => tasks)
      .find((each) => each.id === nameOf(id));
    if (!task) throw new AwsError('InvalidParameterException', 'The referenced task was not found.');
    void task.stop();
    return { task: { taskArn: taskArn(cluster, task), desiredStatus: task.desiredStatus } };
  }

  private inCluster(cluster: string): EcsService[] {
    const services = this.services.filter(({ options }) => options.cluster === nameOf(cluster));
    if (services.length === 0) throw new AwsError('ClusterNotFoundException', 'Cluster not found.');
    return services;
  }

  private require(cluster: string, name: string): EcsService {
    this.inCluster(cluster);
    const service = this.find(cluster, name);
    if (!service) throw new AwsError('ServiceNotFoundException', 'Service not found.');
    return service;
  }
}

export function nameOf(nameOrArn: string): string {
  return nameOrArn.slice(nameOrArn.lastIndexOf('/') + 1);
}

function taskArn(cluster: string, task: Task): string {
  return arn('ecs', `task/${nameOf(cluster)}/${task.id}`);
}
