// The consumer settings that decide whether a member keeps its place in the group.

import { show } from '../../../functions/fields/problems';
import { ParseError, parseCount, parseDuration } from '../../../functions/fields/quantities';
import type { Properties, Property } from '../../common/kafka/properties';

/** Kafka reads each of these as a 32-bit integer. */
export const MAX_SETTING = 2 ** 31 - 1;

/** The Java consumer's, since Kafka 3.0. */
export const KAFKA_DEFAULTS = {
  'group.protocol': 'classic' as 'classic' | 'consumer',
  'max.poll.records': 500,
  'max.poll.interval.ms': 300_000,
  'session.timeout.ms': 45_000,
  'heartbeat.interval.ms': 3_000,
  'fetch.min.bytes': 1,
  'fetch.max.wait.ms': 500,
  'max.partition.fetch.bytes': 1_048_576,
};

export type ConsumerSettings = Readonly<typeof KAFKA_DEFAULTS>;
export type Setting = keyof ConsumerSettings;

export const SETTINGS = Object.keys(KAFKA_DEFAULTS) as Setting[];

/** Real keys that are spelled nearly like ours. */
const NEIGHBOURS = ['fetch.max.bytes'];

export interface WrittenSetting {
  readonly settings: ConsumerSettings;
  /** Where the file gives a setting. */
  readonly sources: Partial<Record<Setting, Property>>;
}

export function readSettings(properties: Properties): WrittenSetting {
  const sources: WrittenSetting['sources'] = {};
  const others: Property[] = [];
  for (const property of properties.all()) {
    const setting = settingFor(property.key);
    const rival = setting && sources[setting];
    if (rival && rival.value !== property.value) {
      throw properties.error(
        property,
        `and ${rival.key} (line ${rival.line}) disagree. Check one consumer's settings at a time.`,
      );
    }
    if (setting) sources[setting] = property;
    else others.push(property);
  }
  properties.refuseSlips([...SETTINGS, ...NEIGHBOURS], others);
  const given = Object.entries(sources).map(([setting, source]) => [setting, readValue(setting, source, properties)]);
  return { settings: { ...KAFKA_DEFAULTS, ...Object.fromEntries(given) }, sources };
}

/** Connect, Streams, Quarkus and Spring put a prefix before Kafka's keys, and Spring has its own names for two. */
function settingFor(key: string): Setting | undefined {
  if (key === 'spring.kafka.consumer.max-poll-records') return 'max.poll.records';
  if (key === 'spring.kafka.consumer.heartbeat-interval') return 'heartbeat.interval.ms';
  const dotted = `.${key.replace(/\.?\[(.{1,40})\]$/, '.$1')}`;
  // ZooKeeper's session is not the consumer's.
  return key.includes('zookeeper.') ? undefined : SETTINGS.find((setting) => dotted.endsWith(`.${setting}`));
}

function readValue(setting: string, property: Property, properties: Properties): string | number {
  const refuse = (why: string): Error => properties.error(property, `is ${show(property.value)}${why}`);
  if (/\s[#!]/.test(property.value)) throw refuse('. A comment needs a line of its own in a properties file.');
  if (/^["']/.test(property.value)) throw refuse('. Kafka takes quotes for part of the value: remove them.');
  if (setting === 'group.protocol') {
    const protocol = property.value.toLowerCase();
    if (protocol !== 'classic' && protocol !== 'consumer') throw refuse('. Write classic or consumer.');
    return protocol;
  }
  const isTime = setting.endsWith('.ms');
  const least = setting.startsWith('fetch.') ? 0 : 1;
  const fix = `Write a whole number of ${isTime ? 'milliseconds' : setting.split('.').at(-1)} from ${least} to ${MAX_SETTING}.`;
  try {
    const value =
      isTime && /[a-jl-z]$/i.test(property.value) ? parseDuration(property.value) : parseCount(property.value);
    if (!Number.isInteger(value) || value < least || value > MAX_SETTING) throw new ParseError('is out of range');
    return value;
  } catch (error) {
    throw error instanceof ParseError ? refuse(`, which ${error.message}. ${fix}`) : error;
  }
}
