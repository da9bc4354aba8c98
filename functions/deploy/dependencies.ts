import type { Deployment } from '../model/deployment';
import type { RestoreResponse } from '../model/payloads';
import type { Table } from '../store/table';
import type { NotificationLogsInvoke, NotificationLogsResponse } from './notification-logs-request';

export interface GuardDependencies {
  readonly table: Table;
  /** The rules asset of the template that is being applied. */
  readonly rules: string;
  /** Invokes the remediator. Without `targets` it puts back everything. */
  restore(deployment: Deployment, targets: readonly string[] | undefined): Promise<RestoreResponse>;
  askAboutNotificationLogs(deployment: Deployment, request: NotificationLogsInvoke): Promise<NotificationLogsResponse>;
  isRollingBack(): Promise<boolean>;
  now(): number;
  sleep(ms: number): Promise<void>;
}
