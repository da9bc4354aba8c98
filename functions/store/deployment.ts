// The configuration in force. A deploy writes it here, with the values that only CloudFormation knew filled in:
// a function's environment holds 4 KB, and the CLI needs it too.

import type { Rule } from '../model/config';
import type { Deployment } from '../model/deployment';
import { packJson, unpackJson } from './compression';
import type { Key, Table } from './table';

const KEY: Key = { pk: 'deployment', sk: 'current' };

export interface StoredDeployment {
  readonly deployment: Deployment;
  /** Ids of the rules whose permissions a deploy is taking away. Until it ends, they only observe. */
  readonly fenced: readonly string[];
}

export async function writeDeployment(
  table: Table,
  deployment: Deployment,
  fenced: readonly string[] = [],
): Promise<void> {
  await table.put({ ...KEY, body: packJson({ deployment, fenced } satisfies StoredDeployment) });
}

export async function readStoredDeployment(table: Table): Promise<StoredDeployment | undefined> {
  const item = await table.get(KEY);
  return item && unpackJson<StoredDeployment>(item.body);
}

/** Read it on every invocation: a fence must reach warm functions too. */
export async function readDeployment(table: Table): Promise<Deployment> {
  const stored = await readStoredDeployment(table);
  if (!stored) throw new Error('The table holds no configuration. Deploy the stack, or let its first deploy finish.');
  const { deployment, fenced } = stored;
  const groups = deployment.config.groups.map(
    (rule): Rule => (fenced.includes(rule.id) ? { ...rule, mode: 'observe' } : rule),
  );
  return { ...deployment, config: { ...deployment.config, groups } };
}
