import type { Reason } from './decision';

/** A reason not to go on. Any other error is taken for a passing fault, and the step is tried again. */
export class Refusal extends Error {
  override readonly name = 'Refusal';

  constructor(
    readonly reason: string,
    sentence: string,
  ) {
    super(sentence);
  }
}

/** Rethrows whatever is not a refusal. */
export function reasonFor(error: unknown): Reason {
  if (error instanceof Refusal || error instanceof TargetRefusal) return failureOf(error);
  throw error;
}

/** Any error as a reason. */
export function failureOf(error: unknown): Reason {
  const refusal = error instanceof Refusal || error instanceof TargetRefusal;
  return { reason: refusal ? error.reason : 'api-error', sentence: messageOf(error) };
}

/** Kafka did not answer just now. */
export function isUnreadable(error: unknown): boolean {
  return error instanceof Refusal && error.reason === 'unreadable';
}

/** Why `check` refuses, if it does. */
export async function objectionOf(check: Promise<unknown>): Promise<Reason | undefined> {
  return check.then(() => undefined, reasonFor);
}

/** Nothing was changed. */
export class TargetRefusal extends Error {
  override readonly name = 'TargetRefusal';

  constructor(
    readonly reason: 'target-missing' | 'target-cannot' | 'target-deploying' | 'target-at-zero' | 'target-running',
    sentence: string,
  ) {
    super(sentence);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
