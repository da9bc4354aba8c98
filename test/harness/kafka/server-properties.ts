import { LOOPBACK } from '../ports';
import { KAFKA_4, type KafkaVersion } from './distribution';

export type Properties = Record<string, string | number | boolean>;
export type SecurityProtocol = 'PLAINTEXT' | 'SSL' | 'SASL_PLAINTEXT' | 'SASL_SSL';

export interface NodeAddress {
  id: number;
  /** By listener name. */
  ports: Record<string, number>;
}

export interface ClusterLayout {
  version: KafkaVersion;
  nodes: NodeAddress[];
  listeners: Record<string, SecurityProtocol>;
  authorizer: boolean;
}

/** One node's settings: broker and controller in one process, small, and quick to notice changes. */
export function serverProperties(cluster: ClusterLayout, node: NodeAddress, dataFolder: string): Properties {
  const names = Object.keys(cluster.listeners);
  const addresses = (listeners: string[]) => listeners.map((name) => `${name}://${LOOPBACK}:${node.ports[name]}`);
  const replicas = Math.min(cluster.nodes.length, 3);
  const inSync = Math.min(replicas, 2);
  return {
    'process.roles': 'broker,controller',
    'node.id': node.id,
    'log.dirs': dataFolder,
    'controller.quorum.voters': cluster.nodes.map(({ id, ports }) => `${id}@${LOOPBACK}:${ports.CONTROLLER}`).join(),
    'controller.listener.names': 'CONTROLLER',
    'inter.broker.listener.name': 'PLAINTEXT',
    listeners: addresses(names).join(),
    'advertised.listeners': addresses(names.filter((name) => name !== 'CONTROLLER')).join(),
    'listener.security.protocol.map': names.map((name) => `${name}:${cluster.listeners[name]}`).join(),

    'offsets.topic.num.partitions': 3,
    'offsets.topic.replication.factor': replicas,
    'transaction.state.log.num.partitions': 1,
    'transaction.state.log.replication.factor': replicas,
    'transaction.state.log.min.isr': inSync,

    'group.initial.rebalance.delay.ms': 0,
    'group.min.session.timeout.ms': 1_000,
    'log.cleaner.dedupe.buffer.size': 4 * 1024 * 1024,
    'log.index.size.max.bytes': 256 * 1024,
    'num.network.threads': 2,
    'num.io.threads': 4,
    'background.threads': 2,

    ...(cluster.version === KAFKA_4 && {
      'share.coordinator.state.topic.num.partitions': 1,
      'share.coordinator.state.topic.replication.factor': replicas,
      'share.coordinator.state.topic.min.isr': inSync,
      // Under KIP-848 the broker sets these for the members.
      'group.consumer.heartbeat.interval.ms': 1_000,
      'group.consumer.min.heartbeat.interval.ms': 1_000,
      'group.consumer.session.timeout.ms': 20_000,
      'group.consumer.min.session.timeout.ms': 5_000,
      'group.share.heartbeat.interval.ms': 1_000,
      'group.share.min.heartbeat.interval.ms': 1_000,
    }),
    ...(cluster.authorizer && {
      'authorizer.class.name': 'org.apache.kafka.metadata.authorizer.StandardAuthorizer',
      // Whoever comes in by a plaintext listener: the nodes themselves, and the harness.
      'super.users': 'User:ANONYMOUS',
    }),
  };
}

export function formatProperties(properties: Properties): string {
  return Object.entries(properties)
    .map(([key, value]) => `${key}=${String(value).replaceAll('\\', '\\\\').replaceAll('\n', '\\n')}\n`)
    .join('');
}
