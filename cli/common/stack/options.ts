// How a command is told which deployment is meant. The AWS SDK loads only once it is opened.

import type { Command } from '../terminal/command';
import type { OutputOptions } from '../terminal/output';
import { withProgress } from '../terminal/progress';
import type { Stack } from './stack';

export interface StackOptions extends OutputOptions {
  readonly stack?: string;
  readonly profile?: string;
  readonly region?: string;
}

export function withStackOptions(command: Command): Command {
  return command
    .option('--stack <name>', "the deployment's name, or its CloudFormation stack's (default: the only one)")
    .option('--profile <name>', 'the AWS profile')
    .option('--region <region>', 'the AWS region');
}

export function openStack(options: StackOptions): Promise<Stack> {
  return withProgress('Finding the stack', async () => (await import('./stack.js')).Stack.find(options));
}

/** What a command that we print needs in order to reach the same deployment. */
export function stackArguments({ stack, profile, region }: StackOptions): string[] {
  return Object.entries({ stack, profile, region }).flatMap(([name, value]) => (value ? [`--${name}`, value] : []));
}
