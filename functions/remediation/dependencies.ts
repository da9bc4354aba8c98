// All that remediation touches, for one invocation.

import type { Parameters } from '../aws/parameters';
import type { KafkaCluster } from '../kafka/cluster';
import type { Logs } from '../kafka/records/logs';
import type { ClusterConfig, TargetConfig } from '../model/config';
import type { Table } from '../store/table';
import type { ManagedTarget } from '../targets/managed-target';

export interface Dependencies {
  readonly table: Table;
  readonly parameters: Parameters;
  target(config: TargetConfig): ManagedTarget;
  /** Connects for this use alone, with a short deadline, so that a broker that hangs cannot hold up a restore. */
  kafka<T>(cluster: ClusterConfig, use: (kafka: KafkaCluster & Logs) => Promise<T>): Promise<T>;
  /** When this invocation is ended, whatever it is doing. */
  readonly deadline: number;
  now(): number;
  sleep(ms: number): Promise<void>;
  newId(): string;
  /** Notes an error that will be tried again. */
  warn(notice: string, error: unknown): void;
}
