// Plays the scheduler and the kubelet for one namespace: each pod is a real process with a loopback address of its own.

import { type StartContainer, Task } from '../aws/task';
import type { KubernetesObject, LocalKubernetes } from './control-plane';

/** A pod with this image never starts. */
export const BROKEN_IMAGE = 'broken';

export class Kubelet {
  /** What the pods with each `app` label run. Others run nothing. */
  readonly apps = new Map<string, StartContainer>();
  /** By pod uid. */
  readonly tasks = new Map<string, Task>();
  private readonly terminating = new Set<string>();
  private readonly pods: string;
  private stopped = false;

  constructor(
    private readonly kubernetes: LocalKubernetes,
    namespace: string,
  ) {
    this.pods = `/api/v1/namespaces/${namespace}/pods`;
    this.follow().catch((error) => this.complain(error));
  }

  async stop(): Promise<void> {
    this.stopped = true;
    await Promise.all([...this.tasks.values()].map((task) => task.stop('SIGKILL')));
  }

  private async follow(): Promise<void> {
    for await (const { type, object: pod } of this.kubernetes.watch(this.pods)) {
      const { uid, deletionTimestamp } = pod.metadata;
      if (this.stopped) return;
      if (deletionTimestamp || type === 'DELETED') this.terminate(pod).catch((error) => this.complain(error));
      else if (!this.tasks.has(uid)) this.start(pod).catch((error) => this.complain(error));
    }
  }

  private async start({ metadata: { name, uid, labels }, spec }: KubernetesObject): Promise<void> {
    const [{ name: container, image }] = spec.containers;
    const start = image === BROKEN_IMAGE ? undefined : this.apps.get(labels.app);
    const task = new Task({ start, awsvpc: true, stopTimeoutMs: spec.terminationGracePeriodSeconds * 1000 });
    this.tasks.set(uid, task);
    const target = { kind: 'Node', name: 'loopback' };
    await this.kubernetes.send('POST', `${this.pods}/${name}/binding`, { metadata: { name, uid }, target });
    if (image === BROKEN_IMAGE) return;
    const state = { running: { startedAt: new Date().toISOString() } };
    const status = {
      phase: 'Running',
      podIP: task.address,
      podIPs: [{ ip: task.address }],
      conditions: [{ type: 'Ready', status: 'True' }],
      containerStatuses: [{ name: container, image, imageID: image, ready: true, restartCount: 0, state }],
    };
    await this.kubernetes.send('PATCH', `${this.pods}/${name}/status`, { metadata: { uid }, status });
  }

  /** The pod stays listed until its process has ended. */
  private async terminate({ metadata: { name, uid } }: KubernetesObject): Promise<void> {
    if (this.terminating.has(uid)) return;
    this.terminating.add(uid);
    await this.tasks.get(uid)?.stop();
    await this.kubernetes.send('DELETE', `${this.pods}/${name}`, { gracePeriodSeconds: 0, preconditions: { uid } });
  }

  /** A pod may be deleted or replaced at any moment. */
  private complain(error: Error): void {
    if (!this.stopped && !/: 40[49] /.test(error.message)) console.error('The kubelet failed:', error);
  }
}
