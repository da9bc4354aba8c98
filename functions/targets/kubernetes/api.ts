// The requests that concern one workload. permissions.ts lists what RBAC must allow for them.

import type { KubernetesTarget } from '../../model/kubernetes';
import { Refusal } from '../../model/refusal';
import { type ApiRequest, hasStatus, type KubernetesClient } from './client';
import { workloadName, workloadOf } from './index';
import type { KubernetesService, Metadata, Pod, Scaler, Selector, Workload } from './objects';
import { type Permission, SCALERS, type ScalerType } from './permissions';

export type Scalers = Readonly<Record<ScalerType, readonly Scaler[]>>;

export class WorkloadApi {
  /** With a `deadline` it is the sampler's, whose lists the server may answer from its cache. */
  constructor(
    private readonly client: Pick<KubernetesClient, 'send'>,
    private readonly target: KubernetesTarget,
    private readonly deadline?: number,
  ) {}

  async workload(): Promise<Workload> {
    try {
      return await this.send<Workload>('GET', this.workloadPath);
    } catch (error) {
      // Nothing is owed to a target that is missing, so only Kubernetes's own word counts.
      if (!hasStatus(error, 404) || error.reason !== 'NotFound') throw error;
      throw new Refusal('target-missing', `${workloadName(this.target)} does not exist.`);
    }
  }

  /** Those that may still run a process. A selector can also match the pods of another workload, such as a canary. */
  async pods({ kind, metadata: { name }, spec }: Workload): Promise<Pod[]> {
    const pods = await this.list<Pod>(this.path('/api/v1', 'pods'), { labelSelector: selectorText(spec.selector) });
    return pods.filter(({ metadata: { labels, ownerReferences = [] }, status }) => {
      const owner = kind === 'Deployment' ? `ReplicaSet/${name}-${labels?.['pod-template-hash']}` : `${kind}/${name}`;
      const ended = status.phase === 'Succeeded' || status.phase === 'Failed';
      return !ended && ownerReferences.some((each) => `${each.kind}/${each.name}` === owner);
    });
  }

  /** All those of the namespace. */
  async scalers(): Promise<Scalers> {
    const [HPA, KEDA] = await Promise.all([
      this.list<Scaler>(this.scalerPath('HPA')),
      this.list<Scaler>(this.scalerPath('KEDA')).catch((error) => {
        if (hasStatus(error, 404)) return [];
        throw error;
      }),
    ]);
    return { HPA, KEDA };
  }

  services(): Promise<KubernetesService[]> {
    return this.list(this.path('/api/v1', 'services'));
  }

  async mayPatchScaler(type: ScalerType, name: string): Promise<boolean> {
    const { connection, namespace } = this.target;
    return isAllowed(this.client, connection, { ...SCALERS[type], namespace, name, verb: 'patch' });
  }

  resize(seen: Metadata, replicas: number): Promise<boolean> {
    return this.patch(`${this.workloadPath}/scale`, seen, { spec: { replicas } });
  }

  patchWorkload(seen: Metadata, spec: object): Promise<boolean> {
    return this.patch(this.workloadPath, seen, { spec });
  }

  patchScaler(type: ScalerType, seen: Metadata, patch: Patch): Promise<boolean> {
    return this.patch(`${this.scalerPath(type)}/${seen.name}`, seen, patch);
  }

  /** A StatefulSet gives a new pod the name of the old one, so the uid is part of the request. */
  async evict(name: string, uid: string, dryRun: boolean): Promise<void> {
    const path = `${this.path('/api/v1', 'pods')}/${name}/eviction${dryRun ? '?dryRun=All' : ''}`;
    const deleteOptions = { preconditions: { uid } };
    try {
      await this.send('POST', path, { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name }, deleteOptions });
    } catch (error) {
      if (hasStatus(error, 404, 409)) return;
      // A busy server answers 429 too.
      if (hasStatus(error, 429) && /disruption budget/.test(error.detail)) {
        throw new Refusal('disruption-budget', `A PodDisruptionBudget does not let the pod ${name} be evicted now.`);
      }
      throw refusalFor(error);
    }
  }

  /** False if the object is no longer as it was `seen`. A change of its status is enough for that. */
  private async patch(path: string, { resourceVersion }: Metadata, patch: Patch): Promise<boolean> {
    try {
      const body = { ...patch, metadata: { ...patch.metadata, resourceVersion } };
      await this.send('PATCH', path, body);
      return true;
    } catch (error) {
      if (hasStatus(error, 409)) return false;
      throw refusalFor(error);
    }
  }

  private async list<Item>(path: string, query: Record<string, string> = {}): Promise<Item[]> {
    const search = new URLSearchParams({ ...query, ...(this.deadline && { resourceVersion: '0' }) });
    return (await this.send<{ items: Item[] }>('GET', search.size > 0 ? `${path}?${search}` : path)).items;
  }

  private send<Reply>(method: ApiRequest['method'], path: string, body?: object): Promise<Reply> {
    return this.client.send({ connection: this.target.connection, method, path, body, deadline: this.deadline });
  }

  private get workloadPath(): string {
    const { resource, name } = workloadOf(this.target);
    return `${this.path('/apis/apps/v1', resource)}/${name}`;
  }

  private scalerPath(type: ScalerType): string {
    const { group, version, resource } = SCALERS[type];
    return this.path(`/apis/${group}/${version}`, resource);
  }

  private path(api: string, resource: string): string {
    return `${api}/namespaces/${this.target.namespace}/${resource}`;
  }
}

export interface Patch {
  readonly metadata?: object;
  readonly spec?: object;
}

/** Anyone who can log in may ask this. */
export async function isAllowed(
  client: Pick<KubernetesClient, 'send'>,
  connection: KubernetesTarget['connection'],
  { namespace, verb, group, name, ...permission }: Permission,
): Promise<boolean> {
  const [resource, subresource] = permission.resource.split('/');
  const { status } = await client.send<{ status: { allowed: boolean } }>({
    connection,
    method: 'POST',
    path: '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews',
    body: { spec: { resourceAttributes: { namespace, verb, group, resource, subresource, name } } },
  });
  return status.allowed;
}

/** RBAC or an admission policy has turned the write down, so it was not made and will not be. */
function refusalFor(error: unknown): unknown {
  return hasStatus(error, 400, 403, 422) ? new Refusal('target-cannot', error.message) : error;
}

function selectorText({ matchLabels = {}, matchExpressions = [] }: Selector): string {
  const expressions = matchExpressions.map(({ key, operator, values = [] }) => {
    if (operator === 'Exists') return key;
    return operator === 'DoesNotExist' ? `!${key}` : `${key} ${operator.toLowerCase()} (${values.join(',')})`;
  });
  return [...Object.entries(matchLabels).map(([key, value]) => `${key}=${value}`), ...expressions].join(',');
}
