import type { Reason, ReasonCode } from './reasons';

/** A reason not to go on. Any other error is taken for a passing fault, and the step is tried again. */
export class Refusal extends Error {
  override readonly name = 'Refusal';

  constructor(
    readonly reason: ReasonCode,
    sentence: string,
  ) {
    super(sentence);
  }
}

/** Rethrows whatever is not a refusal. */
export function reasonFor(error: unknown): Reason {
  if (error instanceof Refusal) return failureOf(error);
  throw error;
}

/** Any error as a reason. */
export function failureOf(error: unknown): Reason {
  return { reason: error instanceof Refusal ? error.reason : 'api-error', sentence: messageOf(error) };
}

export function isRefusal(error: unknown, reason: ReasonCode): boolean {
  return error instanceof Refusal && error.reason === reason;
}

/** Why `check` refuses, if it does. */
export async function objectionOf(check: Promise<unknown>): Promise<Reason | undefined> {
  return check.then(() => undefined, reasonFor);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
