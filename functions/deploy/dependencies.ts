import type { Deployment } from '../model/deployment';
import type { RestoreResponse } from '../model/payloads';
import type { Table } from '../store/table';
import type { ConversationsInvoke, ConversationsResponse } from './notification-logs-request';

export interface Surroundings {
  readonly table: Table;
  /** The rules asset of the template that is being applied. */
  readonly rules: string;
  /** Invokes the remediator. Without `targets` it puts back everything. */
  restore(deployment: Deployment, targets: readonly string[] | undefined): Promise<RestoreResponse>;
  askAboutConversations(deployment: Deployment, request: ConversationsInvoke): Promise<ConversationsResponse>;
  isRollingBack(): Promise<boolean>;
  now(): number;
  sleep(ms: number): Promise<void>;
}
