// Keys that were meant as a consumer's settings, whether or not anything reads them.

import { distance } from 'fastest-levenshtein';
import { show } from '../../../../functions/fields/problems';
import { UsageError } from '../../../common/terminal/errors';
import type { Entry, Section } from '../formats/section';
import { SETTINGS, type Setting } from '../settings';

export interface Lookalike {
  readonly entry: Entry;
  readonly setting: Setting;
  /** The words before the setting, in lower case and with dots between them. */
  readonly prefix: string;
  /** `unitless` lacks the `.ms`, or has another unit in its place. */
  readonly match: 'exact' | 'unitless' | 'slip';
}

/** A key this few edits from one that we read is taken for a slip. */
const MAX_SLIP = 2;

/** Real keys that end nearly like ours, and belong to a broker, to ZooKeeper or to a consumer that joins no group. */
const NEIGHBOURS =
  /fetch\.max\.bytes$|zookeeper|(^|\.)(restore|global)\.consumer\.|(^|\.)(replica|broker|group\.(min|max|consumer|share|streams))\.(fetch|session|heartbeat|(min|max)\.)/;

export function wordsOf(key: string): string[] {
  const spaced = key.replace(/([a-z\d])([A-Z])/g, '$1 $2');
  return spaced.toLowerCase().match(/[a-z\d]+/g) ?? [];
}

/** Each framework asks about each key, in each profile. */
const known = new WeakMap<Entry, Lookalike | undefined>();

export function lookalike(entry: Entry, section: Section): Lookalike | undefined {
  if (!known.has(entry)) known.set(entry, compare(entry, section));
  return known.get(entry);
}

function compare(entry: Entry, { format }: Section): Lookalike | undefined {
  if (!/poll|records|interval|session|timeout|heartbeat|fetch|bytes|wait|protocol/i.test(entry.key)) return undefined;
  const words = wordsOf(entry.key);
  if (NEIGHBOURS.test(words.join('.'))) return undefined;
  const found: Lookalike[] = [];
  for (let start = Math.max(0, words.length - 5); start < words.length; start++) {
    const [prefix, typed] = [words.slice(0, start).join('.'), words.slice(start).join('')];
    // Web servers have session timeouts too, and much else has a heartbeat.
    const ofKafka = /kafka|consumer|messaging/.test(prefix) || (prefix === '' && format === 'properties');
    for (const setting of SETTINGS) {
      const match = matchOf(typed, setting.replaceAll('.', ''));
      if (match === 'exact' || (match && (ofKafka || setting.startsWith('max.poll.'))))
        found.push({ entry, setting, prefix, match });
    }
  }
  return found.find(({ match }) => match !== 'slip') ?? found[0];
}

function matchOf(typed: string, meant: string): Lookalike['match'] | undefined {
  if (typed === meant) return 'exact';
  if (typed.replace(/(millis|milliseconds|seconds|secs?|minutes)?$/, 'ms') === meant) return 'unitless';
  return Math.abs(typed.length - meant.length) <= MAX_SLIP && distance(typed, meant) <= MAX_SLIP ? 'slip' : undefined;
}

export function slipError({ file }: Section, { entry, setting }: Lookalike): UsageError {
  return new UsageError(
    `${file}, line ${entry.line()}: ${show(entry.key)} is not a key that Kafka knows. The nearest is ${setting}.`,
  );
}
