// A group of real consumers that run as the pods of a Deployment or a StatefulSet, and read one topic.

import { ConsumerTasks } from '../harness/aws/consumer-tasks';
import { type Producer, startProducer } from '../harness/kafka/producer';
import type { LocalKubernetes } from '../harness/kubernetes/control-plane';
import type { Kubelet } from '../harness/kubernetes/kubelet';
import { manifestOf } from '../harness/kubernetes/manifests';
import { waitFor } from '../harness/wait';
import { PATIENTLY, Scene } from '../remediation/deployed/scene';
import { Stage } from '../remediation/deployed/stage';

export const NAMESPACE = 'shop';
/** Records a second. */
export const POD_CAPACITY = 20;
export const USUAL_RATE = 9;

export class KubernetesStage extends Stage {
  kubernetes: LocalKubernetes;
  kubelet: Kubelet;
}

interface Casting {
  kind?: 'Deployment' | 'StatefulSet';
  replicas?: number;
  /** Records that wait from the start, for consumers too slow to read them. */
  backlog?: number;
  rule: object;
}

export class Workload extends Scene {
  declare readonly stage: KubernetesStage;
  producer: Producer;

  constructor(
    stage: KubernetesStage,
    group: string,
    readonly casting: Casting,
  ) {
    super(stage, group);
  }

  get rule() {
    const workload = { [this.casting.kind === 'StatefulSet' ? 'statefulSet' : 'deployment']: this.group };
    const target = { kubernetes: { cluster: 'prod', namespace: NAMESPACE, ...workload } };
    return { match: this.group, mode: 'auto', window: '50s', growth: 300, target, ...this.casting.rule };
  }

  get path() {
    return `/apis/apps/v1/namespaces/${NAMESPACE}/${(this.casting.kind ?? 'Deployment').toLowerCase()}s/${this.group}`;
  }

  get missing() {
    return this.producer.sent.without(this.consumers.processed);
  }

  async set() {
    const { group: topic, stage, casting } = this;
    await stage.kafka.createTopic(topic, { partitions: 3 });
    this.producer = await startProducer({ bootstrap: stage.kafka.bootstrap, topic, everyMs: 1000 });
    await this.producer.send(casting.backlog ?? 3);
    const starts = [0, 1, 2].map((partition) => ({ topic, partition, offset: 0n }));
    await this.withCluster((cluster) => cluster.commit(this.group, starts));
  }

  async begin() {
    const { group, stage } = this;
    const { kind = 'Deployment', replicas = 1, backlog } = this.casting;
    const perRecordMs = backlog ? 500 : 1000 / POD_CAPACITY;
    this.consumers = new ConsumerTasks({ bootstrap: stage.kafka.bootstrap, group, topics: [group], perRecordMs });
    stage.kubelet.apps.set(group, this.consumers.start);
    await stage.kubernetes.send('POST', this.path.replace(/\/[^/]+$/, ''), manifestOf(kind, group, replicas));
    await this.producer.set({ rate: backlog ? 2 : USUAL_RATE });
  }

  clear() {
    return this.producer?.kill();
  }

  patch(spec: object, subresource = '') {
    return this.stage.kubernetes.send('PATCH', this.path + subresource, { spec });
  }

  async replicas(): Promise<number> {
    return (await this.stage.kubernetes.send('GET', this.path)).spec.replicas;
  }

  async pods(): Promise<{ name: string; uid: string; ip: string }[]> {
    const path = `/api/v1/namespaces/${NAMESPACE}/pods?labelSelector=app=${this.group}`;
    const { items } = await this.stage.kubernetes.send('GET', path);
    return items.map(({ metadata: { name, uid }, status }) => ({ name, uid, ip: status.podIP }));
  }

  /** Stops the traffic, and lets the consumers read and commit all of it. */
  async drain() {
    await this.producer.set({ rate: 0 });
    await this.consumers.set({ perRecordMs: 2 });
    const done = async () => {
      const { topics, committed } = await this.read();
      return topics.get(this.group).partitions.every(({ end }, index) => committed.get(this.group)[index] === end);
    };
    await waitFor(`${this.group} to have no lag`, done, PATIENTLY);
  }
}
