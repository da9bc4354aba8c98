// The configuration as it was understood: defaults filled in, durations in milliseconds, plain JSON.

import type { KubernetesTarget } from './kubernetes';
import type { PrometheusConfig } from './prometheus';
import type { Schedule } from './schedule';

export interface Config {
  /** Names the stack, its alarms and its dashboard. */
  readonly name: string;
  readonly metricNamespace: string;
  readonly clusters: Readonly<Record<string, ClusterConfig>>;
  /** The first rule that matches a group wins. */
  readonly groups: readonly Rule[];
  /** Always holds `default`. */
  readonly channels: Readonly<Record<string, Channel>>;
  /** Where CloudWatch itself reports that Lagwarden is silent, blind, failing or keeping a service stopped. */
  readonly watchdog: Watchdog;
  readonly vpc?: VpcPlacement;
  readonly prometheus?: PrometheusConfig;
  readonly logRetentionDays: number;
}

export interface VpcPlacement {
  readonly id: string;
  readonly subnets: readonly string[];
  readonly securityGroups: readonly string[];
}

export interface ClusterConfig {
  readonly name: string;
  /** `host:port` */
  readonly bootstrap: readonly string[];
  /** Absent for plaintext. `caSecret` holds a private CA's certificates as PEM. */
  readonly tls?: { readonly caSecret?: string };
  readonly auth?: AuthConfig;
  readonly shards: number;
  readonly sampleEveryMs: number;
  readonly maxConcurrentActions: number;
}

/**
 * `secret` is a Secrets Manager name or ARN whose value is JSON: `username` and `password` for plain and scram,
 * `certificate` and `privateKey` (and `privateKeyPassword`) for mtls, `clientId` and `clientSecret` for oauth.
 */
export type AuthConfig =
  | { readonly type: 'iam'; readonly clusterArn: string }
  | { readonly type: 'plain'; readonly secret: string }
  | { readonly type: 'scram'; readonly secret: string; readonly mechanism: 'sha-256' | 'sha-512' }
  | { readonly type: 'mtls'; readonly secret: string }
  | {
      readonly type: 'oauth';
      readonly secret: string;
      readonly tokenEndpoint: string;
      readonly scope?: string;
      readonly extensions?: Readonly<Record<string, string>>;
    };

export interface Destination {
  readonly emails: readonly string[];
  /** An existing topic to use instead of a new one. */
  readonly topicArn?: string;
}

export interface Watchdog extends Destination {
  /** PagerDuty and Slack channels. `watchdogChannels` has the default. */
  readonly notify?: readonly string[];
}

export interface PagerDutySettings {
  readonly secret: string;
  /** Absent is `us`. */
  readonly region?: 'us' | 'eu';
  readonly url?: string;
}

export interface SlackSettings {
  readonly secret: string;
}

/** One SNS topic with one format, or else PagerDuty or Slack, to which the notifier posts. */
export interface Channel extends Destination {
  readonly pagerduty?: PagerDutySettings;
  readonly slack?: SlackSettings;
  readonly format: 'text' | 'json' | 'chat' | 'pagerduty';
  /** Whether it also gets what should wake nobody, such as a routine action that worked. */
  readonly notices: boolean;
  /** Whether groups that go wrong together get one page. Absent is true, except for `json`. */
  readonly grouping?: boolean;
}

export type Mode = 'observe' | 'manual' | 'auto';

export type Wake = 'always' | 'when-needed' | 'never';

export interface Rule {
  /** `<cluster>/<match>`, so that reordering rules renames nothing. */
  readonly id: string;
  readonly cluster: string;
  readonly match: string;
  /** Whether `match` is a glob rather than one group's id. */
  readonly pattern: boolean;
  /** Records gained in one window. */
  readonly growth: number;
  readonly windowMs: number;
  readonly maxTimeLagMs: number;
  /** The user chose `maxTimeLag`, so it outranks a habit. */
  readonly maxTimeLagWritten?: true;
  readonly commitEveryMs?: number;
  readonly stallAfterMs?: number;
  readonly minLag?: number;
  /** Absent is true. */
  readonly habits?: boolean;
  /** Absent is `always`. */
  readonly wake?: Wake;
  readonly schedules?: readonly Schedule[];
  /** Its groups are not watched at all. */
  readonly ignore?: boolean;
  /** The keys that were written beside `ignore`, and left out of this rule. */
  readonly unusedKeys?: readonly string[];
  readonly ceiling?: { readonly lag: number; readonly forMs: number };
  /** Topics that the group must read: their offsets are never taken for leftovers. */
  readonly topics: readonly string[];
  /** The consumers' `auto.offset.reset`, which brokers do not show. */
  readonly offsetReset: 'latest' | 'earliest';
  /** How much goes to CloudWatch. `rule` is a named group's totals, or a pattern's worst values. */
  readonly metrics: 'rule' | 'groups' | 'partitions';
  /** How many groups a pattern matches. Only the cost in `check` goes by it. */
  readonly expectedGroups?: number;
  readonly mode: Mode;
  readonly target?: TargetConfig;
  readonly actions: Actions;
  /** Replaces rows of the table of which actions are tried for which diagnosis. */
  readonly playbook: Readonly<Partial<Record<Diagnosis, readonly ActionType[]>>>;
  readonly timeouts: Timeouts;
  /** Names in `Config.channels`. */
  readonly notify: readonly string[];
  readonly runbook?: string;
}

export type TargetConfig =
  | {
      readonly type: 'ecs';
      readonly cluster: string;
      readonly service: string;
      readonly autoScaling: boolean;
      /** Whether it may be stopped although it takes requests. */
      readonly stopBehindLoadBalancer?: boolean;
    }
  | KubernetesTarget
  | { readonly type: 'eventSourceMapping'; readonly uuid: string }
  | { readonly type: 'function'; readonly arn: string; readonly workload: string };

export type TargetOf<Type extends TargetConfig['type']> = Extract<TargetConfig, { type: Type }>;

/** These do not follow the window: ECS and Kafka take as long as they take. */
export interface Timeouts {
  /** For the tasks to stop and the group to empty. */
  readonly stopMs: number;
  /** For tasks to run, join and commit. */
  readonly startMs: number;
  /** After an action, before its effect is measured. */
  readonly settleMs: number;
  /** The longest that a service may be stopped before the watchdog calls people. */
  readonly holdMs: number;
}

export const ACTION_TYPES = ['scale', 'restart', 'boost', 'catchUp', 'degrade', 'deadLetter', 'skip'] as const;
export type ActionType = (typeof ACTION_TYPES)[number];

/** ECS's quota of tasks in one service. */
export const MAX_TASKS = 5000;

export interface ActionLimits {
  readonly cooldownMs: number;
  readonly perDay: number;
}

export interface ParameterAction extends ActionLimits {
  /** An SSM parameter that the consumers read. */
  readonly parameter: string;
  readonly value: string;
  readonly restart: boolean;
}

export interface Standby {
  readonly group: string;
  readonly target: TargetConfig;
  readonly tasks: number;
}

export interface Actions {
  readonly scale?: ActionLimits & {
    readonly maxTasks: number;
    readonly drainWithinMs: number;
    readonly early?: boolean;
  };
  readonly restart?: ActionLimits & { readonly onlyStuck?: boolean };
  readonly boost?: ParameterAction;
  readonly catchUp?: ActionLimits & {
    /** Exact names of topics that tolerate reordering and duplicates. */
    readonly reorderTolerant: readonly string[];
    readonly standby: Standby;
  };
  readonly degrade?: ParameterAction;
  readonly deadLetter?: ActionLimits & {
    /** Each topic's dead-letter topic, by exact name. */
    readonly topics: Readonly<Record<string, string>>;
    readonly maxRecords: number;
  };
  readonly skip?: ActionLimits & {
    /** Exact topic names. */
    readonly dropTolerant: readonly string[];
    readonly whenOlderThanMs: number;
    readonly keepMs: number;
  };
}

export type SettingsOf<Type extends ActionType> = NonNullable<Actions[Type]>;

export function standbyOf({ actions }: Rule): Standby | undefined {
  return actions.catchUp?.standby;
}

/** Whether a surge is acted on by itself, before any alarm. */
export function scalesEarly({ mode, actions }: Rule): boolean {
  return mode === 'auto' && actions.scale?.early === true;
}

export function parametersOf({ actions }: Rule): string[] {
  return Object.values(actions).flatMap((settings) => settings.parameter ?? []);
}

export const DIAGNOSES = [
  'healthy',
  'catching-up',
  'rewound',
  'inactive',
  'overloaded',
  'behind',
  'partition-limit',
  'hot-partition',
  'slowed',
  'stuck-partition',
  'stuck-member',
  'stalled',
  'rebalance-loop',
  'crash-loop',
  'not-committing',
  'no-consumers',
  'open-transaction',
  'retention-risk',
  'data-loss',
  'offsets-lost',
  'unknown',
] as const;
export type Diagnosis = (typeof DIAGNOSES)[number];
