import { parseEnv } from 'node:util';
import { UsageError } from '../../../common/terminal/errors';
import type { Entry, Section } from './section';

/** A name, and a value that ends with its line unless a quote is still open. */
const ASSIGNMENT = /^[^\S\n]*(?:export[^\S\n]+)?([\w.-]+)[^\S\n]*=[^\S\n]*((?:"[^"]*"|'[^']*')?.*)/gm;

/** Each value is parsed alone: `parseEnv` gives no lines, and joins a line without `=` to the next name. */
export function readEnv(text: string, file: string, linesBefore: number): Section {
  const rest = text.replace(ASSIGNMENT, (assignment) => assignment.replace(/.+/g, '')).split('\n');
  const missed = rest.findIndex((line) => /^[^#]*max.?poll/i.test(line));
  if (missed >= 0)
    throw new UsageError(`${file}, line ${linesBefore + missed + 1}: this sets no variable. Write NAME=value.`);
  const entries = [...text.matchAll(ASSIGNMENT)].map(
    ({ 1: key = '', 2: written, index }): Entry => ({
      key,
      path: [key],
      value: (parseEnv(`VALUE=${written}`) as NodeJS.Dict<string>).VALUE?.trim() ?? '',
      line: () => linesBefore + text.slice(0, index).split('\n').length,
    }),
  );
  return { file, format: /^export /m.test(text) ? 'shell' : 'env', variables: 'list', root: [], entries };
}
