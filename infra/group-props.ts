// The props of one rule.

import type { Duration } from 'aws-cdk-lib';
import type { IStringParameter } from 'aws-cdk-lib/aws-ssm';
import type { ActionType, Diagnosis, Wake } from '../functions/model/config';
import type { ScheduleProps } from './schedule-props';
import type { Target } from './target';

export interface GroupProps {
  /** A group id, a glob with `*` and `?`, or a list of those. Each entry of a list gets alarms of its own. */
  readonly match: string | readonly string[];

  /**
   * A name in `clusters`.
   * @default - the only cluster
   */
  readonly cluster?: string;

  /**
   * Records of lag gained in one window that open an incident.
   * @default 10000
   */
  readonly growth?: number;

  /**
   * The time over which growth is measured. It must hold five samples.
   * @default Duration.minutes(10)
   */
  readonly window?: Duration;

  /**
   * An older backlog that is not draining is an incident. If you set it, it outranks a habit.
   * @default Duration.minutes(10)
   */
  readonly maxTimeLag?: Duration;

  /**
   * The time between commits, known from the first sample.
   * @default - learned
   */
  readonly commitEvery?: Duration;

  /**
   * How long a commit may stand still with records waiting. At least two samples, and more than `commitEvery`.
   * @default - learned
   */
  readonly stallAfter?: Duration;

  /**
   * Fewer waiting records than this open no incident, unless data is at risk.
   * @default - one waiting record can open an incident
   */
  readonly minLag?: number;

  /**
   * Whether schedules, delays and long commit intervals are learned. Without them, the rule alone judges.
   * @default true
   */
  readonly habits?: boolean;

  /**
   * `always` pages for every incident, `when-needed` only when a person has something to do, and `never` sends
   * notices only.
   * @default 'always'
   */
  readonly wake?: Wake;

  /**
   * Hours of the week in which pages, actions or both are held back.
   * @default - nothing is held back
   */
  readonly schedules?: readonly ScheduleProps[];

  /**
   * Keeps these groups from the rules that follow. They are not read, and get no incident, metric, alarm, page or action.
   * @default false
   */
  readonly ignore?: boolean;

  /**
   * A plain limit on lag.
   * @default - lag of any size is fine while it neither grows nor ages
   */
  readonly ceiling?: CeilingProps;

  /**
   * Topics that the group must read: their offsets are never taken for leftovers.
   * @default - whatever the group is seen to read
   */
  readonly topics?: readonly string[];

  /**
   * The consumers' `auto.offset.reset`. With `earliest`, a partition with no commit blocks no action.
   * @default 'latest'
   */
  readonly offsetReset?: 'latest' | 'earliest';

  /**
   * How much goes to CloudWatch. `rule` is a named group's totals, or a pattern's worst values.
   * @default 'rule'
   */
  readonly metrics?: 'rule' | 'groups' | 'partitions';

  /**
   * How many groups each glob matches. It changes nothing that is deployed.
   * @default - not known
   */
  readonly expectedGroups?: number;

  /**
   * `observe` only says what it would do and is granted no write, `manual` acts when invoked, and `auto` by itself.
   * @default 'observe'
   */
  readonly mode?: 'observe' | 'manual' | 'auto';

  /**
   * What runs the consumers. Actions need one.
   * @default - the group is watched through Kafka alone
   */
  readonly target?: Target;

  /**
   * What may be done.
   * @default - people are paged, and nothing is done
   */
  readonly actions?: ActionsProps;

  /**
   * The actions to try for a diagnosis, in place of the usual ones.
   * @default - the enabled actions that fit the diagnosis, gentlest first
   */
  readonly playbook?: Readonly<Partial<Record<Diagnosis, readonly ActionType[]>>>;

  /**
   * Deadlines for the steps of an action.
   * @default - each deadline's own default
   */
  readonly timeouts?: TimeoutsProps;

  /**
   * The names of the channels that get the pages.
   * @default ['default']
   */
  readonly notify?: readonly string[];

  /**
   * A URL for every page.
   * @default - pages link to no runbook of yours
   */
  readonly runbook?: string;
}

export interface CeilingProps {
  /** Records. */
  readonly lag: number;

  /**
   * How long lag must stay above that.
   * @default Duration.minutes(5)
   */
  readonly for?: Duration;
}

export interface TimeoutsProps {
  /**
   * For the tasks to stop and the group to empty.
   * @default Duration.minutes(3)
   */
  readonly stop?: Duration;

  /**
   * For tasks to run, join and commit.
   * @default Duration.minutes(5)
   */
  readonly start?: Duration;

  /**
   * After an action, before its effect is measured.
   * @default - a fifth of the window, or two samples if that is longer
   */
  readonly settle?: Duration;

  /**
   * At zero tasks, before the watchdog calls people.
   * @default - 15 minutes, or 5 more than `stop` and `start` together if that is longer
   */
  readonly hold?: Duration;
}

export interface ActionsProps {
  /**
   * Add tasks, and remove them afterwards.
   * @default - never done
   */
  readonly scale?: ScaleProps;

  /**
   * Replace the tasks, once an incident.
   * @default - never done
   */
  readonly restart?: RestartProps;

  /**
   * Tell the consumers to fetch and batch more.
   * @default - never done
   */
  readonly boost?: ParameterProps;

  /**
   * Give the backlog to a standby group, and move the main group to the head.
   * @default - never done
   */
  readonly catchUp?: CatchUpProps;

  /**
   * Tell the consumers to shed low-value work.
   * @default - never done
   */
  readonly degrade?: ParameterProps;

  /**
   * Copy a bad record to a dead-letter topic, and move the group past it.
   * @default - never done
   */
  readonly deadLetter?: DeadLetterProps;

  /**
   * Drop the backlog of topics that tolerate it.
   * @default - never done
   */
  readonly skip?: SkipProps;
}

export interface LimitProps {
  /**
   * The least time between two of these on one target.
   * @default - half the window for scale, 30m for restart, 15m for boost, 1h for catchUp, 15m for degrade, 30m for
   * deadLetter, the window for skip
   */
  readonly cooldown?: Duration;

  /**
   * The most of these on one target in 24 hours.
   * @default - 12, or 48 with early for scale, 3 for restart, 6 for boost, 2 for catchUp, 6 for degrade, 3 for
   * deadLetter, 4 for skip
   */
  readonly perDay?: number;
}

export interface RestartProps extends LimitProps {
  /**
   * Whether to evict only the pod, or stop only the ECS task, of a stuck member. With false a rollout replaces them all.
   * @default - true on Kubernetes, otherwise false
   */
  readonly onlyStuck?: boolean;
}

export interface ScaleProps extends LimitProps {
  /** The most tasks that the target may be given. */
  readonly maxTasks: number;

  /**
   * Add enough tasks to drain the backlog in this time.
   * @default - the window
   */
  readonly drainWithin?: Duration;

  /**
   * Scale on the first sure evidence of a surge, before any alarm.
   * @default false
   */
  readonly early?: boolean;
}

export interface ParameterProps extends LimitProps {
  /** A parameter that the consumers read. */
  readonly parameter: IStringParameter;

  /** What it holds until the incident is over. */
  readonly value: string;

  /**
   * Whether the consumers must be restarted to read it.
   * @default false
   */
  readonly restart?: boolean;
}

export interface CatchUpProps extends LimitProps {
  /** Exact names of topics that tolerate reordering and duplicates. */
  readonly reorderTolerant: readonly string[];

  /** Who reads the backlog. */
  readonly standby: StandbyProps;
}

export interface StandbyProps {
  /** A group that is empty at other times. */
  readonly group: string;

  /** What runs that group. */
  readonly target: Target;

  /**
   * How many tasks read the backlog.
   * @default 1
   */
  readonly tasks?: number;
}

export interface DeadLetterProps extends LimitProps {
  /** Each topic's dead-letter topic, by exact names, as in `{ orders: 'orders.dlq' }`. Lagwarden creates none. */
  readonly topics: Readonly<Record<string, string>>;

  /**
   * The most records that are moved in one incident, or by one command.
   * @default 500
   */
  readonly maxRecords?: number;
}

export interface SkipProps extends LimitProps {
  /** Exact names of topics whose records may be dropped. */
  readonly dropTolerant: readonly string[];

  /** Skip only once unread records are older than this. */
  readonly whenOlderThan: Duration;

  /**
   * Keep the records that are younger than this.
   * @default Duration.seconds(0)
   */
  readonly keep?: Duration;
}
