import type { Config } from './config';

/** What the functions know of the stack that they run in. */
export interface Deployment {
  /** With deploy-time values filled in. */
  readonly config: Config;
  readonly stackName: string;
  readonly region: string;
  readonly account: string;
  readonly partition: string;
  readonly tableName: string;
  readonly dashboardName: string;
  /** The topic through which alarms reach the remediator. */
  readonly alarmTopicArn: string;
  readonly watchdogTopicArn: string;
  /** By channel name. */
  readonly channelTopicArns: Readonly<Record<string, string>>;
  /** The topic that wakes the notifier, if there is one. */
  readonly notifierTopicArn?: string;
}

/** The description of the stack output by which the CLI finds a deployment. Its value is `Locator` as JSON. */
export const LOCATOR_DESCRIPTION = 'Lagwarden deployment';

export interface Locator {
  readonly name: string;
  readonly table: string;
  readonly sampler: string;
  readonly remediator: string;
  readonly dashboard: string;
  /** Only with a PagerDuty or Slack channel. */
  readonly notifier?: string;
  /** Absent from a release that would send a test page for one channel to all. */
  readonly testsOneChannel?: true;
}

export type FunctionKind = 'sampler' | 'remediator' | 'widget' | 'deploy-guard' | 'notifier';

export function functionName(name: string, kind: FunctionKind): string {
  return `${name}-${kind}`;
}
