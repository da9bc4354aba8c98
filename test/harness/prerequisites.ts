import { spawnSync } from 'node:child_process';

/** Something that the harness cannot install for itself. The message says what to install. */
export class MissingPrerequisite extends Error {
  constructor(message: string) {
    super(message);
    this.name = 'MissingPrerequisite';
    this.stack = message;
  }
}

export interface Prerequisite {
  /** With its least version, as in "Java 17 or later". */
  name: string;
  /** A command that succeeds where it is installed. */
  probe: [command: string, ...args: string[]];
  /** Whether what the probe printed shows a version that will do. */
  accepts?: (output: string) => boolean;
  /** How to get it. */
  install: string;
}

export function isInstalled({ probe: [command, ...args], accepts }: Prerequisite): boolean {
  const { status, stdout, stderr } = spawnSync(command, args, { encoding: 'utf8', env: process.env });
  return status === 0 && (accepts?.(stdout + stderr) ?? true);
}

export function requirePrerequisite(prerequisite: Prerequisite): void {
  if (isInstalled(prerequisite)) return;
  const { name, install } = prerequisite;
  throw new MissingPrerequisite(`${name} is needed and was not found on PATH. Install it: ${install}`);
}
