// Many workloads at once, for the sampler.

import pLimit from 'p-limit';
import type { KubernetesTarget } from '../../model/kubernetes';
import type { Service } from '../../model/snapshot';
import { SECOND } from '../../model/time';
import { targetKey } from '../index';
import { type Scalers, WorkloadApi } from './api';
import { autoscalersOf } from './autoscaler';
import type { KubernetesClient } from './client';
import { serviceOf } from './state';

/** For each cluster. */
const CONCURRENT_WORKLOADS = 8;
/** What a cluster has not told by then stays unknown, and the sample goes on without it. */
const READ_MS = { least: 2 * SECOND, perWorkload: 10 };

/** One promise for each target. An error that strikes several is thrown for the first, and the rest give nothing. */
export function readWorkloads(
  targets: readonly KubernetesTarget[],
  client: Pick<KubernetesClient, 'send'>,
): Promise<[targetKey: string, service: Service][]>[] {
  return [...new Set(targets.map(({ cluster }) => cluster))].flatMap((cluster) => {
    const own = targets.filter((target) => target.cluster === cluster);
    const deadline = Date.now() + Math.max(READ_MS.least, READ_MS.perWorkload * own.length);
    const [limit, scalers, told] = [pLimit(CONCURRENT_WORKLOADS), new Map<string, Promise<Scalers>>(), new Set()];
    const read = async (target: KubernetesTarget): Promise<[string, Service][]> => {
      const api = new WorkloadApi(client, target, deadline);
      const inNamespace = scalers.get(target.namespace) ?? api.scalers();
      scalers.set(target.namespace, inNamespace);
      const [[workload, pods], found] = await Promise.all([
        api.workload().then(async (workload) => [workload, await api.pods(workload)] as const),
        inNamespace,
      ]);
      return [[targetKey(target), serviceOf(workload, pods, autoscalersOf(workload, found)[0])]];
    };
    return own.map((target) =>
      limit(read, target).catch((error: Error) => {
        if (told.has(error.message)) return [];
        told.add(error.message);
        throw error;
      }),
    );
  });
}
