import { Command as Commander } from 'commander';

/** Commander's, with the help that every command of ours has. */
export class Command extends Commander {
  /** Each example is what it does, then the words after `lagwarden`. */
  examples(...pairs: readonly (readonly [purpose: string, command: string])[]): this {
    const lines = pairs.map(([purpose, command]) => `  # ${purpose}\n  lagwarden ${command}`);
    return this.addHelpText('after', `\nExamples:\n${lines.join('\n\n')}`);
  }
}
