// `lagwarden restore`, which runs under the operator's own credentials and works when the remediator does not.

import type { ClientOptions } from '../aws/client';
import type { RestoreResponse } from '../model/payloads';
import type { Table } from '../store/table';
import { awsDependencies } from './aws-dependencies';
import type { Dependencies } from './dependencies';
import { type Restoration, restore, unreverted } from './restore';

/** Enough to outwait the lease of a remediator that has just died, and then to do the work. */
const TIMEOUT_MS = 5 * 60_000;

export interface OperatorRestore extends Restoration {
  /** Without it nothing changes, and every stop and override is listed. */
  readonly execute: boolean;
  readonly aws?: ClientOptions;
}

export async function restoreAsOperator(
  table: Table,
  { execute, aws, ...restoration }: OperatorRestore,
): Promise<RestoreResponse> {
  if (!execute) return { restored: [], held: await unreverted(table, restoration) };
  const deps: Dependencies = {
    ...awsDependencies(aws),
    table,
    deadline: Date.now() + TIMEOUT_MS,
    // Brokers are seldom within a laptop's reach, and nothing is put back through them.
    kafka: () => Promise.reject(new Error('A restore does not connect to Kafka.')),
    // Whatever stops something from being put back is in the answer.
    warn: () => undefined,
  };
  return restore(deps, restoration);
}
