// What the rest of Lagwarden may ask of Kafka.

import type { Commit, Probe, ProbeRequest, Snapshot } from '../model/snapshot';

/** Connections to one cluster. Every call ends by the deadline that it was opened with. */
export interface KafkaCluster {
  /** Never throws for what a broker does: each failure stays with its broker, group or partition. */
  snapshot(selection: Selection): Promise<Snapshot>;
  /** Probes that fail are left out. */
  probe(requests: readonly ProbeRequest[]): Promise<Probe[]>;
  /**
   * One OffsetCommit outside any generation, which the coordinator refuses while the group has members. It creates
   * a group that does not exist and checks no range, so callers must. Throws when it is unknown what was written.
   */
  commit(group: string, offsets: readonly Commit[]): Promise<CommitResult[]>;
  close(): Promise<void>;
}

export interface Selection {
  /** Asked for directly if no broker lists them, since a listing silently omits groups that we may not describe. */
  readonly named: readonly string[];
  /**
   * Groups that earlier snapshots held. They are asked for in the same way, so that one whose coordinator is moving,
   * or that we may no longer describe, shows as an error and does not vanish. Such a group is absent only if its
   * coordinator says so. One that is only `named` is also absent from a cluster that seems never to have had a group.
   */
  readonly seen?: readonly string[];
  /** Which of the listed groups to read besides. Without it only `named` and `seen` are read. */
  readonly wants?: (group: string) => boolean;
  /** Topics to read even if no selected group shows them: Kafka hides commits on topics that we may not describe. */
  readonly topics?: readonly string[];
}

export interface CommitResult extends Commit {
  /** Kafka's name for the error, such as `UNKNOWN_MEMBER_ID`. */
  readonly error?: string;
}
