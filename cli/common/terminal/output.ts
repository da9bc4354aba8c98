import { publicJson } from '../../../functions/store/json';
import { printable } from '../../../functions/wording/quoting';

/** What every command's options hold. */
export interface OutputOptions {
  readonly json?: boolean;
}

/** Names in `lines` must already be `printable`, since colours are escape sequences too. */
export function print(...lines: readonly string[]): void {
  process.stdout.write(`${lines.join('\n')}\n`);
}

/** One line. */
export function printJson(value: unknown): void {
  // JSON.stringify leaves C1 controls and direction marks as they are. Their escapes are valid JSON.
  print(printable(publicJson(value)));
}

/** Prints a command's result in the form that was asked for. */
export function printResult(options: OutputOptions, value: unknown, lines: () => readonly string[]): void {
  if (options.json) printJson(value);
  else print(lines().join('\n'));
}

/** The blocks that have lines, with a blank line between them. */
export function paragraphs(blocks: readonly (readonly string[])[]): string[] {
  return blocks.filter((block) => block.length > 0).flatMap((block, index) => (index > 0 ? ['', ...block] : block));
}

/** On stderr, so that it spoils neither a pipe nor `--json`. */
export function warn(sentence: string): void {
  process.stderr.write(`warning: ${printable(sentence)}\n`);
}
