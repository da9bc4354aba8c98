// The state of many targets at once, for the sampler. It may only read, so it never invokes a user's function.

import pLimit from 'p-limit';
import type { TargetConfig } from '../model/config';
import type { Service } from '../model/snapshot';
import type { ReadClients } from './drivers';
import { describeServices, MAX_SERVICES_PER_CALL, serviceState } from './ecs/state';
import { EventSourceMappingDriver } from './event-source-mapping/driver';
import { targetKey } from './index';
import { readWorkloads } from './kubernetes/read';

const CONCURRENT_CALLS = 5;

export type ServiceReading = readonly [targetKey: string, service: Service];

/** One promise for each call to AWS and each workload, so that a call that fails or hangs costs only the targets in it. */
export function readServices(
  targets: readonly TargetConfig[],
  { ecs, lambda, kubernetes }: ReadClients,
): Promise<ServiceReading[]>[] {
  const distinct = [...new Map(targets.map((target) => [targetKey(target), target])).values()];
  const services = distinct.filter((target) => target.type === 'ecs');
  const calls: (() => Promise<ServiceReading[]>)[] = [];

  for (const cluster of new Set(services.map((target) => target.cluster))) {
    const waiting = services.filter((target) => target.cluster === cluster);
    while (waiting.length > 0) {
      const batch = waiting.splice(0, MAX_SERVICES_PER_CALL);
      const names = batch.map((target) => target.service);
      calls.push(async () => {
        const found = await describeServices(ecs, cluster, names);
        return batch.flatMap((target) => {
          const service = found.get(target.service);
          return service ? [[targetKey(target), serviceState(service)] as const] : [];
        });
      });
    }
  }
  for (const target of distinct.filter((target) => target.type === 'eventSourceMapping')) {
    calls.push(async () => {
      const mapping = new EventSourceMappingDriver(target.uuid, lambda);
      const { desired, running, deploying, selfScaling } = await mapping.read();
      return [[targetKey(target), { desired, running, deploying, selfScaling }]];
    });
  }
  const limit = pLimit(CONCURRENT_CALLS);
  const workloads = readWorkloads(
    distinct.filter((target) => target.type === 'kubernetes'),
    kubernetes,
  );
  return [...calls.map((call) => limit(call)), ...workloads];
}
