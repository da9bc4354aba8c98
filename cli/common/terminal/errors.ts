// How a command ends.

export const EXIT = { fine: 0, finding: 1, usage: 2 } as const;

/** Bad usage or input. Its message names the cause and the fix. */
export class UsageError extends Error {
  override readonly name: string = 'UsageError';
}

/** The command ran to its end, and has printed a finding or a refusal. */
export function endWithFinding(): void {
  process.exitCode = EXIT.finding;
}
