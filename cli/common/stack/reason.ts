import { Option } from 'commander';
import { ParseError } from '../../../functions/fields/quantities';
import { argumentParser } from '../terminal/options';

/** It is quoted in pages. */
const MAX_LENGTH = 500;

export function reasonOption(): Option {
  const read = (text: string): string => {
    if (text.trim() === '') throw new ParseError('is empty');
    if (text.length > MAX_LENGTH) throw new ParseError(`is longer than ${MAX_LENGTH} characters`);
    return text.trim();
  };
  return new Option('--reason <text>', 'why, for whoever is on call next (required)')
    .argParser(argumentParser(read, 'Say why in a sentence.'))
    .makeOptionMandatory();
}
