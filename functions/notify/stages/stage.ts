// What the pager's stages are given, and what each hands to the next.

import type { Rule } from '../../model/config';
import type { Decision, RevertCheck } from '../../model/decision';
import type { Deployment } from '../../model/deployment';
import type { ActionRecord, Ledger, Override, Pause } from '../../model/ledger';
import type { ClusterStatus, GroupStatus } from '../../model/status';
import type { Silence } from '../../store/controls';
import type {
  Delivery,
  Labels,
  Memory,
  NotificationLog,
  StoredNotificationLog,
  Subject,
} from '../../store/notification-log';
import type { ShardStatus } from '../../store/statuses';
import type { OnTarget } from '../group-view';
import type { Draft, Page } from '../page';

/** What one pass of the remediator knows. */
export interface PagerInput {
  readonly now: number;
  /** The latest of every shard. */
  readonly clusters: readonly ClusterReport[];
  readonly ledgers: ReadonlyMap<string, Ledger>;
  /** The ids of the rules with an alarm in ALARM and its actions enabled. An incident's first page waits for that. */
  readonly alarmed: ReadonlySet<string>;
  /** The names of those alarms. Absent where CloudWatch was not asked. */
  readonly firing?: ReadonlySet<string | undefined>;
  readonly pauses: readonly Pause[];
  readonly silences?: readonly Silence[];
  readonly revertChecks?: readonly RevertCheck[];
  decisionFor(status: GroupStatus): Decision | undefined;
}

/** A group or a cluster, with what is known of it. */
export interface Candidate {
  readonly subject: Subject;
  stored?: StoredNotificationLog;
  status?: GroupStatus;
  /** The time of the sample, if there is one. */
  asOf?: number;
  /** The last status of each incident that ended lately. */
  readonly closed: GroupStatus[];
  readonly actions: OnTarget<ActionRecord>[];
  readonly costly: ActionRecord[];
  readonly overrides: OnTarget<Override>[];
}

export type ClusterReport = ClusterStatus & Pick<ShardStatus, 'recentlyClosed'>;

export interface StageContext extends PagerInput {
  readonly deployment: Pick<Deployment, 'config' | 'stackName' | 'region' | 'partition' | 'dashboardName'>;
  newId(): string;
}

export type RenderContext = Pick<StageContext, 'deployment' | 'now' | 'newId'>;

/** One group or cluster on its way through the stages. */
export interface Batch {
  readonly candidate: Candidate;
  readonly rule?: Rule;
  readonly log: NotificationLog;
  /** What will count as told. While it is the log's own, nothing is sent and the next pass looks again. */
  readonly memory: Memory;
  /** Each words one message. */
  readonly drafts: readonly (() => Draft)[];
  readonly pages: readonly Page[];
  /** In the order of the pages. A cluster's have none. */
  readonly labels: readonly Labels[];
  readonly wakes?: number;
  readonly channels: readonly string[];
  readonly grouping?: readonly string[];
  readonly deliveries: readonly Delivery[];
}

/** Pure, so that the remediator, `replay` and `watch` all run the same ones. */
export type Stage = (batch: Batch, context: StageContext) => Partial<Batch>;
