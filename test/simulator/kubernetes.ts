// A workload as a Deployment, alone in a namespace of its name. The HPA and KEDA follow their documentation.

import { ApiError, type ApiRequest } from '../../functions/targets/kubernetes/client';
import type { Request, Workload } from './workload';

const PAUSED_AT = 'autoscaling.keda.sh/paused-replicas';

export class Deployment {
  /** The count at which KEDA holds it. */
  pausedAt?: number;
  labels = {};
  readonly evicted = new Set<string>();

  constructor(
    private readonly workload: Workload,
    private readonly maximum: number,
  ) {}

  /** One pass of its autoscaler. An HPA leaves a zero alone, and KEDA starts pods for the lag. */
  autoScale() {
    const { kind, desired, minimum } = this.workload;
    if (kind === 'keda' || (kind === 'hpa' && desired > 0))
      this.workload.setDesired(this.pausedAt ?? Math.max(desired, minimum));
  }

  requestFor({ method, path, body }: ApiRequest): Request | undefined {
    const { workload } = this;
    const [, namespace, resource, , subresource] = /namespaces\/(\w+)\/(\w+)(?:\/([\w-]+))?(?:\/(\w+))?/.exec(path);
    if (namespace !== workload.name) return undefined;
    const request = (answer: () => unknown, write?: Request['write']) => ({ workload, answer, write });
    if (method === 'GET') return request(() => (resource === 'deployments' ? this.describe() : this.list(resource)));
    if (subresource === 'eviction')
      return path.includes('dryRun') ? request(() => ({})) : request(() => this.evict(body), 'evict');

    const { metadata, spec } = body as Record<string, Record<string, never>>;
    const conditional = (version: () => string, write: Request['write'], change: () => void) =>
      request(() => {
        if (metadata.resourceVersion !== version()) throw new ApiError(409, 'Conflict', 'the object has been modified');
        change();
      }, write);
    if (resource !== 'deployments')
      return conditional(
        () => this.scalerVersion,
        'scaling',
        () => this.patchScaler(metadata, spec),
      );
    return subresource === 'scale'
      ? conditional(
          () => this.version,
          'count',
          () => workload.setDesired(spec.replicas),
        )
      : conditional(
          () => this.version,
          'restart',
          () => workload.deploy(),
        );
  }

  /** A change of the status moves it too. */
  private get version() {
    const { changes, running, deploying } = this.workload;
    return [changes, running, deploying].join();
  }

  private get scalerVersion() {
    return [this.workload.minimum, this.pausedAt].join();
  }

  private describe() {
    const { name, desired, running, deploying, deployment, deploymentsFail, missing } = this.workload;
    if (missing) throw new ApiError(404, 'NotFound', `deployments.apps "${name}" not found`);
    const settled = deploymentsFail && deployment > 1 ? 'ProgressDeadlineExceeded' : 'NewReplicaSetAvailable';
    return {
      kind: 'Deployment',
      metadata: { name, labels: this.labels, resourceVersion: this.version },
      spec: { replicas: desired, selector: { matchLabels: { app: name } }, template: { spec: { deployment } } },
      status: {
        ...{ replicas: running, readyReplicas: running, updatedReplicas: running },
        conditions: [{ type: 'Progressing', reason: deploying ? 'ReplicaSetUpdated' : settled }],
      },
    };
  }

  private list(resource: string) {
    const { name, kind, minimum } = this.workload;
    const scaler = (spec: object, annotations = {}) => [
      {
        metadata: { name, resourceVersion: this.scalerVersion, annotations },
        spec: { scaleTargetRef: { name }, ...spec },
      },
    ];
    if (resource === 'pods') return { items: this.pods() };
    if (resource === 'horizontalpodautoscalers' && kind === 'hpa')
      return { items: scaler({ minReplicas: minimum, maxReplicas: this.maximum }) };
    if (resource !== 'scaledobjects') return { items: [] };
    if (kind !== 'keda') throw new ApiError(404, undefined, '404 page not found');
    const paused = this.pausedAt === undefined ? {} : { [PAUSED_AT]: String(this.pausedAt) };
    return { items: scaler({ minReplicaCount: minimum, maxReplicaCount: this.maximum }, paused) };
  }

  private pods() {
    const { name, running, deployment } = this.workload;
    return Array.from({ length: running }, (_, index) => {
      let uid = `${name}-${deployment}-${index}`;
      while (this.evicted.has(uid)) uid += 'x';
      const ownerReferences = [{ kind: 'ReplicaSet', name: `${name}-${deployment}` }];
      return {
        metadata: { name: uid, uid, labels: { 'pod-template-hash': deployment }, ownerReferences },
        spec: {},
        status: {
          phase: 'Running',
          podIPs: [{ ip: `192.0.2.${index + 1}` }],
          conditions: [{ type: 'Ready', status: 'True' }],
        },
      };
    });
  }

  private evict({ metadata: { name } }) {
    if (!this.pods().some(({ metadata }) => metadata.name === name)) throw new ApiError(404, 'NotFound', 'no such pod');
    this.evicted.add(name);
    this.workload.changes++;
  }

  private patchScaler({ annotations = {} }, { minReplicas, minReplicaCount = minReplicas } = {} as never) {
    this.workload.minimum = minReplicaCount ?? this.workload.minimum;
    const pausedAt = annotations[PAUSED_AT];
    if (pausedAt !== undefined) this.pausedAt = pausedAt === null ? undefined : Number(pausedAt);
    // KEDA would lift a person's zero whatever was patched, so that is not the patch's doing.
    if (pausedAt !== undefined || this.workload.desired > 0) this.autoScale();
  }
}
