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
}

/** The description of the stack output by which the CLI finds a deployment. Its value is `Locator` as JSON. */
export const LOCATOR_DESCRIPTION = 'Lagwarden deployment';

export interface Locator {
  readonly name: string;
  readonly table: string;
  readonly sampler: string;
  readonly remediator: string;
  readonly dashboard: string;
}

export type FunctionKind = 'sampler' | 'remediator' | 'widget' | 'deploy-guard';

export function functionName(name: string, kind: FunctionKind): string {
  return `${name}-${kind}`;
}
