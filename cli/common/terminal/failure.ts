import { CommanderError } from 'commander';
import { UnreadableFile } from '../../../functions/config/text-file';
import { ConfigError, keyName } from '../../../functions/fields/problems';
import { printable } from '../../../functions/wording/quoting';
import { EXIT, UsageError } from './errors';
import { type OutputOptions, printJson } from './output';

/** Says why a command stopped, and gives its exit status. With `--json` it is said on stdout as well. */
export function reportFailure(error: unknown, { json }: OutputOptions): number {
  if (error instanceof CommanderError && error.exitCode === 0) return EXIT.fine;
  const badInput = [CommanderError, UsageError, ConfigError, UnreadableFile].some((kind) => error instanceof kind);
  const message = messageOf(error);
  const problems =
    error instanceof ConfigError
      ? error.problems.map(({ path, file, line, message }) => ({ key: keyName(path), file, line, message }))
      : undefined;
  if (json) printJson({ error: { kind: badInput ? 'usage' : 'failure', message, problems } });
  process.stderr.write(`error: ${message.split('\n').map(printable).join('\n       ')}\n`);
  if (process.env.LAGWARDEN_DEBUG) console.error(error);
  return badInput ? EXIT.usage : EXIT.finding;
}

function messageOf(error: unknown): string {
  if (error instanceof CommanderError) {
    if (error.code === 'commander.help') return 'Name a command.';
    const message = error.message.replace(/^error: /, '');
    return error.code === 'commander.excessArguments'
      ? `${message} Its --help names the option for each value.`
      : message;
  }
  return error instanceof Error ? error.message || error.name : String(error);
}
