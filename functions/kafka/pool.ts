// The remediator's connections, kept for one invocation. An action looks at Kafka dozens of times, and with IAM an MSK
// broker takes as few as four new connections a second from all its clients.

import type { ClusterConfig } from '../model/config';
import { Brokers } from './brokers';
import type { KafkaCluster } from './cluster';
import { clusterOver } from './connect';
import type { Connection } from './connection';
import { type Logs, logsOver } from './records/logs';

/** A use waits this long for another to finish before it makes connections of its own. */
const LONGEST_WAIT_MS = 2_000;
/** NAT gateways and load balancers forget a connection that has been idle for 350 seconds, and tell neither end. */
const LONGEST_IDLE_MS = 300_000;

/** One cluster's sets of connections. Each serves one use at a time, so that no use's deadline cuts another short. */
interface Sets {
  readonly connection: Connection;
  readonly idle: { readonly brokers: Brokers; readonly since: number }[];
  readonly waiting: Set<(brokers: Brokers) => void>;
}

export class KafkaPool {
  private readonly clusters = new Map<string, Promise<Sets>>();
  private readonly opened: Brokers[] = [];
  private closed = false;

  /** Each use ends within `useMs`. */
  constructor(
    private readonly connectionFor: (cluster: ClusterConfig) => Promise<Connection>,
    private readonly useMs: number,
  ) {}

  /** In its snapshots a named group is absent only if its coordinator says so. Otherwise it is there, or has an error. */
  readonly use = async <T>(cluster: ClusterConfig, work: (kafka: KafkaCluster & Logs) => Promise<T>): Promise<T> => {
    const sets = await this.setsOf(cluster);
    const deadline = Date.now() + this.useMs;
    const brokers = await this.take(sets, deadline);
    brokers.reuse(deadline);
    const kafka = clusterOver(brokers);
    try {
      return await work({
        ...kafka,
        ...logsOver(brokers),
        // A cluster that is being acted on has had groups, whatever it says of its offsets topic.
        snapshot: (selection) =>
          kafka.snapshot({ ...selection, seen: [...selection.named, ...(selection.seen ?? [])] }),
      });
    } finally {
      this.giveBack(sets, brokers);
    }
  };

  close(): void {
    this.closed = true;
    for (const brokers of this.opened) brokers.close();
  }

  /** Secrets are read once, unless that fails. */
  private setsOf(cluster: ClusterConfig): Promise<Sets> {
    const sets =
      this.clusters.get(cluster.name) ??
      this.connectionFor(cluster).then(
        (connection): Sets => ({ connection, idle: [], waiting: new Set() }),
        (error: unknown) => {
          this.clusters.delete(cluster.name);
          throw error;
        },
      );
    this.clusters.set(cluster.name, sets);
    return sets;
  }

  private take(sets: Sets, deadline: number): Promise<Brokers> | Brokers {
    const open = (): Brokers => {
      const brokers = new Brokers(sets.connection, deadline);
      this.opened.push(brokers);
      return brokers;
    };
    const idle = sets.idle.pop();
    if (idle && Date.now() - idle.since > LONGEST_IDLE_MS) idle.brokers.close();
    if (idle) return idle.brokers;
    if (!this.opened.some(({ connection }) => connection === sets.connection)) return open();
    return new Promise((resolve) => {
      const hand = (brokers: Brokers): void => {
        clearTimeout(timer);
        sets.waiting.delete(hand);
        resolve(brokers);
      };
      const timer = setTimeout(() => hand(open()), Math.min(LONGEST_WAIT_MS, this.useMs / 4));
      sets.waiting.add(hand);
    });
  }

  private giveBack({ idle, waiting }: Sets, brokers: Brokers): void {
    if (this.closed) brokers.close();
    const [next] = waiting;
    if (next) next(brokers);
    else idle.push({ brokers, since: Date.now() });
  }
}
