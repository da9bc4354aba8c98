// Options and help that several commands share.

import { InvalidArgumentError, Option } from 'commander';
import { alternatives, spelling } from '../../../functions/fields/problems';
import { ParseError, parseCount, parseDuration } from '../../../functions/fields/quantities';

export const DEFAULT_CONFIG_FILE = 'lagwarden.yaml';

export function configOption(): Option {
  return new Option('-c, --config <file>', 'the configuration, as YAML or JSON').default(DEFAULT_CONFIG_FILE);
}

/** Makes an option's parser from a reader that throws `ParseError`. */
export function argumentParser<T>(read: (text: string) => T, fix: string): (text: string) => T {
  return (text) => {
    try {
      return read(text);
    } catch (error) {
      throw error instanceof ParseError ? new InvalidArgumentError(`It ${error.message}. ${fix}`) : error;
    }
  };
}

function positive(value: number): number {
  if (value <= 0) throw new ParseError('is not above zero');
  return value;
}

/** Milliseconds, above zero. */
export const durationArgument = argumentParser(
  (text) => positive(parseDuration(text)),
  'Write a duration such as 70ms, 30s, 10m or 2h.',
);

/** A whole number above zero. */
export const countArgument = argumentParser((text) => positive(parseCount(text)), 'Write a whole number, such as 8.');

/** One of `words`, in any letter case and with or without hyphens. */
export function choiceArgument<Word extends string>(words: readonly Word[]): (text: string) => Word {
  return argumentParser(
    (text) => {
      const word = words.find((known) => spelling(known) === spelling(text));
      if (word === undefined) throw new ParseError('is not known');
      return word;
    },
    `Write ${alternatives(words)}.`,
  );
}
