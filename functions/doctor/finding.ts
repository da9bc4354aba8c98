// `lagwarden doctor` asks both functions to try what they depend on, from where they run and with their own permissions.

import { AwsUnreachable } from '../aws/client';
import type { Deployment } from '../model/deployment';
import { readDeployment } from '../store/deployment';
import type { Table } from '../store/table';

/** Within the sampler's timeout, with time left to answer. */
export const EXAMINATION_MS = 45_000;

export type Check =
  'aws' | 'broker' | 'rights' | 'rule' | 'sampling' | 'prometheus' | 'target' | 'alarm' | 'topic' | 'channel' | 'page';

export interface DoctorFinding {
  readonly check: Check;
  readonly subject: string;
  /** After a `warning` Lagwarden does less than it could. After `failed` it cannot do what it is set to. */
  readonly result: 'ok' | 'warning' | 'failed';
  readonly message: string;
  /** For all but `ok`. */
  readonly fix?: string;
}

export function ok(check: Check, subject: string, message: string): DoctorFinding {
  return { check, subject, result: 'ok', message };
}

export function warning(check: Check, subject: string, message: string, fix: string): DoctorFinding {
  return { check, subject, result: 'warning', message, fix };
}

export function failed(check: Check, subject: string, message: string, fix: string): DoctorFinding {
  return { check, subject, result: 'failed', message, fix };
}

export function asksForDoctor(payload: unknown): boolean {
  return Object(payload).doctor === true;
}

/** Every other check needs the configuration, which is in the table. */
export async function examine(
  table: Table,
  checks: (deployment: Deployment) => Promise<DoctorFinding[]>[],
): Promise<{ findings: DoctorFinding[] }> {
  let deployment: Deployment;
  try {
    deployment = await readDeployment(table);
  } catch (error) {
    return { findings: [failureOf('aws', 'DynamoDB', error as Error)] };
  }
  const found = await Promise.all(checks(deployment));
  return { findings: [ok('aws', 'DynamoDB', 'The table answers.'), ...found.flat()] };
}

/** A check that throws, or is still waiting at the deadline, becomes one failed finding and costs no other. */
export async function attempt(
  check: Check,
  subject: string,
  deadline: number,
  run: () => Promise<DoctorFinding | DoctorFinding[]>,
): Promise<DoctorFinding[]> {
  const late = failed(
    check,
    subject,
    'No answer came in time.',
    'Mend any other failure first, then run doctor again.',
  );
  if (Date.now() >= deadline) return [late];
  let timer: NodeJS.Timeout | undefined;
  const timeout = new Promise<DoctorFinding>((resolve) => {
    timer = setTimeout(resolve, deadline - Date.now(), late);
  });
  try {
    return [await Promise.race([run(), timeout])].flat();
  } catch (error) {
    return [failureOf(check, subject, error as Error)];
  } finally {
    clearTimeout(timer);
  }
}

export function failureOf(check: Check, subject: string, error: Error, otherFix?: string): DoctorFinding {
  const root = error.cause instanceof Error && !(error instanceof AwsUnreachable) ? error.cause : error;
  if (root instanceof AwsUnreachable) return failed('aws', root.service, root.finding, root.fix);
  const fix = isDenial(root)
    ? 'The stack grants this call. Look for a service control policy, a permissions boundary, or a VPC endpoint, ' +
      'key or resource policy that denies it. If the role was edited by hand, deploy again.'
    : otherFix;
  return failed(check, subject, error.message, fix ?? 'Mend what the message names, then run doctor again.');
}

export function isDenial({ name }: Error): boolean {
  return /^(AccessDenied|AuthorizationError)/.test(name);
}
