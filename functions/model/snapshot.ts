// One reading of a cluster: all that judgement knows of Kafka. Times are epoch milliseconds.

export const MAX_OFFSET = 2n ** 63n - 1n;

export interface Snapshot {
  readonly time: number;
  readonly cluster: string;
  /** Every topic that a group here has committed on or been assigned. A deleted topic is absent. */
  readonly topics: ReadonlyMap<string, Topic>;
  readonly groups: ReadonlyMap<string, Group>;
  /** Brokers that could not be asked. While there is one, a group that is absent may still exist. */
  readonly brokerErrors: readonly BrokerError[];
  readonly probes: readonly Probe[];
}

export interface BrokerError {
  /** `host:port` */
  readonly broker: string;
  readonly error: string;
}

export interface Topic {
  /** Changes when a topic is deleted and created again. */
  readonly id?: string;
  /** Indexed by partition number. */
  readonly partitions: readonly Partition[];
  /** Known only where we may describe the topic's configuration. `Infinity` when time deletes nothing. */
  readonly retentionMs?: number;
  /** Offsets overcount a compacted topic's records. */
  readonly compacted?: boolean;
}

export type Partition = LogOffsets | Unreadable;

export interface LogOffsets {
  /** The log start offset. */
  readonly start: bigint;
  /** The high watermark. */
  readonly end: bigint;
  /** The last stable offset. */
  readonly stable: bigint;
}

export interface Unreadable {
  /** Kafka's name for the error, such as `LEADER_NOT_AVAILABLE`. */
  readonly error: string;
}

export type GroupType = 'classic' | 'consumer' | 'streams' | 'connect' | 'share' | 'other';

export interface Group {
  readonly type: GroupType;
  /** Kafka's word: Stable, Empty, PreparingRebalance, CompletingRebalance, Assigning, Reconciling, NotReady, Dead. */
  readonly state: string;
  readonly members: readonly Member[];
  /**
   * By topic, indexed by partition number. No commit is `undefined`, never -1. A share group commits nothing, and here
   * has its progress: the end offset less the lag that Kafka gives.
   */
  readonly committed: ReadonlyMap<string, readonly (bigint | undefined)[]>;
  /** A share group's oldest unacknowledged offsets, in the same form. Later records may have been acknowledged. */
  readonly startOffsets?: Group['committed'];
  /** A share group on a broker older than Kafka 4.2, which gives no lag. */
  readonly lagUnsupported?: boolean;
  /** The classic generation or the group epoch, where it can be seen. It rises with each rebalance. */
  readonly epoch?: number;
  /** Set when the members or any of the commits could not be read. Nothing else here is then to be trusted. */
  readonly error?: string;
}

export interface Member {
  readonly id: string;
  readonly host: string;
  readonly clientId?: string;
  /** Partition numbers by topic. To be trusted only while the group is Stable. */
  readonly assigned: ReadonlyMap<string, readonly number[]>;
  readonly subscribed?: readonly string[];
}

export interface ProbeRequest {
  readonly topic: string;
  readonly partition: number;
  readonly at: number;
}

/** The answer to ListOffsets by timestamp: the first record stamped `at` or later, absent if there is none. */
export interface Probe extends ProbeRequest {
  readonly found?: { readonly offset: bigint; readonly timestamp: number };
}

/** The state of what runs a group's consumers. */
export interface Service {
  readonly desired: number;
  readonly running: number;
  readonly deploying: boolean;
  /** The id of its latest deployment, if that has failed. No task starts until someone deploys again. */
  readonly failedDeployment?: string;
  /** Whether `desired` and `running` give only its minimum, and the platform may be running more. */
  readonly selfScaling?: boolean;
  /** What sets its count on Kubernetes. */
  readonly autoscaler?: 'HPA' | 'KEDA';
  /** Their names, by each address that is surely one pod's. */
  readonly pods?: Readonly<Record<string, string>>;
  /** The latest exit of a container in the last hour, with the kubelet's reason, such as `OOMKilled`. */
  readonly lastExit?: { readonly at: number; readonly pod: string; readonly reason: string };
}

/** A member, with where it runs. */
export interface PlacedMember extends Pick<Member, 'id' | 'host'> {
  readonly pod?: string;
}

/** Offsets from `from` up to, and not including, `to`. */
export interface OffsetRange {
  readonly topic: string;
  readonly partition: number;
  readonly from: bigint;
  readonly to: bigint;
}

export function isUnreadable(partition: Partition): partition is Unreadable {
  return 'error' in partition;
}

export interface Commit {
  readonly topic: string;
  readonly partition: number;
  readonly offset: bigint;
}
