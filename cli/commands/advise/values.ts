// The value that a consumer gets from a key.

import { show } from '../../../functions/fields/problems';
import { ParseError, parseCount, parseDuration } from '../../../functions/fields/quantities';
import { type Entry, entryError } from './formats/section';
import type { Reading } from './frameworks/framework';
import { type Client, MAX_SETTING, type Setting } from './settings';

const MAX_PLACEHOLDERS = 10;

export interface Value {
  readonly value: string | number;
  /** The placeholder whose default it is. */
  readonly assumed?: string;
}

export function readValue(setting: Setting, entry: Entry, reading: Reading, client: Client): Value {
  const { section } = reading.keys;
  const { text, assumed } = filledIn(entry, reading);
  // A placeholder may lead to a password, and so may a line that runs on.
  const isShown = text === entry.value && /^["']?[\p{L}\d.,_+-]{0,16}( ?[a-z]{1,12})?["']?$/u.test(text);
  const refuse = (why: string): Error =>
    entryError(section, entry, `${isShown ? `is ${show(text)}` : 'has a value'}${why}`);
  if (section.format === 'properties' && /\s[#!]/.test(text)) {
    throw refuse(' with a comment after it. A comment needs a line of its own in a properties file.');
  }
  if (/^["']/.test(text)) throw refuse('. Kafka takes quotes for part of the value: remove them.');
  if (setting === 'group.protocol') {
    const protocols = ['classic', client === 'streams' ? 'streams' : 'consumer'];
    if (!protocols.includes(text.toLowerCase()))
      throw refuse(`, which is no protocol. Write ${protocols.join(' or ')}.`);
    return { value: text.toLowerCase(), assumed };
  }
  const isTime = setting.endsWith('.ms');
  const least = setting.startsWith('fetch.') ? 0 : 1;
  const fix = `Write a whole number of ${isTime ? 'milliseconds' : setting.split('.').at(-1)} from ${least} to ${MAX_SETTING}.`;
  try {
    const hasUnit = /[a-jl-z]$/i.test(text);
    if (hasUnit && /^\d/.test(text) && reading.framework === 'Spring' && /properties|configuration/i.test(entry.key)) {
      throw refuse(`. Spring passes this key to Kafka as it is, and Kafka takes no unit. ${fix}`);
    }
    const value = isTime && hasUnit ? parseDuration(text) : (dataSize(setting, text) ?? parseCount(text));
    if (!Number.isInteger(value) || value < least || value > MAX_SETTING) throw new ParseError('is out of range');
    return { value, assumed };
  } catch (error) {
    throw error instanceof ParseError ? refuse(`, which ${isShown ? error.message : 'cannot be used'}. ${fix}`) : error;
  }
}

/** Spring's `fetch-min-size`, in which a KB is 1024 bytes. */
function dataSize(setting: Setting, text: string): number | undefined {
  const [, amount, unit = ''] = /^(\d+) ?([KMG]?)B$/i.exec(text) ?? [];
  return amount && setting.endsWith('.bytes')
    ? Number(amount) * 1024 ** ['', 'K', 'M', 'G'].indexOf(unit.toUpperCase())
    : undefined;
}

/** `${NAME:default}` in Spring and Quarkus, `${NAME:-default}` in a shell and Compose, `$(NAME)` in Kubernetes. */
function filledIn(entry: Entry, { keys }: Reading): { text: string; assumed?: string } {
  const { section } = keys;
  const refuse = (source: string): Error =>
    entryError(section, entry, `takes its value from ${source}. Put the value in a copy of the file, and check that.`);
  const placeholder = section.variables
    ? /^([^$]*)\$[{(]?(\w{1,100}|\w+\.[\w.-]{1,100})(?:(?::?[-=]|:)(.*)\}|[})]|$)([^})]*)$/
    : /^([^$]*)\$\{([\w.-]{1,100})(?::(.*))?\}([^}]*)$/;
  let [text, assumed] = [entry.value, undefined as string | undefined];
  const followed = new Set([entry]);
  for (let step = 0; step < MAX_PLACEHOLDERS; step++) {
    if (text === undefined) throw refuse('outside the file');
    const [, before, name, fallback, after] = (text.length < 1000 && placeholder.exec(text)) || [];
    if (name === undefined) {
      if (/\$[{(]|\{\{|@[\w.-]+@/.test(text.slice(0, 1000))) throw refuse('a placeholder that advise cannot fill in');
      return { text, assumed };
    }
    const source = keys.get(name);
    if (source && !followed.has(source)) {
      followed.add(source);
      text = source.value === undefined ? undefined : `${before}${source.value}${after}`;
    } else if (fallback && /^\s*([\d$]|PT|classic$|consumer$|streams$)/i.test(fallback)) {
      [text, assumed] = [`${before}${fallback.trim()}${after}`, assumed ?? name];
    } else {
      throw refuse(`${name}, which the file does not set`);
    }
  }
  throw refuse(`more than ${MAX_PLACEHOLDERS} placeholders in a row`);
}
