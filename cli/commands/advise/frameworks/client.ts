// A client's own keys with no framework around them: bare, under a prefix, or in the application's own spelling.

import { basename } from 'node:path';
import { checkLimit } from '../formats/limits';
import { type Entry, entryError, type Section } from '../formats/section';
import type { Client } from '../settings';
import { beside, type Choices, type Layer, type Layout, prefixed, type Reading } from './framework';
import { Keys } from './keys';
import { type Lookalike, slipError, wordsOf } from './lookalikes';

const ONLY_LIBRDKAFKA = [
  'api.version.request',
  'broker.address.family',
  'broker.version.fallback',
  'coordinator.query.interval.ms',
  'enable.auto.offset.store',
  'enable.partition.eof',
  'enable.ssl.certificate.verification',
  'fetch.error.backoff.ms',
  'fetch.message.max.bytes',
  'fetch.queue.backoff.ms',
  'fetch.wait.max.ms',
  'go.application.rebalance.enable',
  'js.consumer.max.batch.size',
  'log.connection.close',
  'metadata.broker.list',
  'queued.max.messages.kbytes',
  'queued.min.messages',
  'receive.message.max.bytes',
  'sasl.mechanisms',
  'socket.keepalive.enable',
  'socket.nagle.disable',
  'ssl.ca.location',
  'ssl.certificate.location',
  'ssl.key.location',
  'statistics.interval.ms',
  'topic.metadata.refresh.interval.ms',
];
/** The Java client takes class names as assignors, and has no `debug` or `sasl.username`. */
const LIBRDKAFKA_LINE =
  /(^|\.)(auto\.offset\.reset=(smallest|largest|beginning|end|error)$|partition\.assignment\.strategy=(range|roundrobin|cooperative-sticky)|debug=.*\b(cgrp|consumer|broker|fetch|all)\b)|^sasl\.username=/;
const ONLY_JAVA = /(^|\.)((key|value)\.deserializer|sasl\.jaas\.config|ssl\.truststore\.location)$/;
const ONLY_KAFKAJS = /(^|\.)(sessionTimeout|rebalanceTimeout|heartbeatInterval|maxBytesPerPartition|maxWaitTimeInMs)$/;
const OF_A_CONSUMER = /^(group\.id|auto\.offset\.reset|enable\.auto\.commit|(key|value)\.deserializer)$/;
const OF_A_BROKER = /(^|\.)(process\.roles|broker\.id|log\.dirs|advertised\.listeners)$/;

export function client(section: Section, choices: Choices): Reading | undefined {
  const keys = new Keys(section);
  if (keys.has(OF_A_BROKER)) return undefined;
  refuseKafkajs(keys);
  const found = ofKafka(keys);
  for (const each of found) refuseMisspelt(section, each);
  const group = keys.dotted.find(([key]) => OF_A_CONSUMER.test(key));
  if (found.length === 0 && !group) return undefined;

  const inFramework = keys.has(/^(spring|quarkus)\./);
  if (found.length === 0 && inFramework) return undefined;
  const guessed = section.variables !== undefined || inFramework || !found.every(isKafkaSpelling);
  const known = choices.client ?? clientOf(keys);
  const batch = found.find(({ setting }) => setting === 'max.poll.records');
  if (known === 'librdkafka' && batch) {
    const fix = 'Take it out, or give --client java if this is no librdkafka file.';
    throw entryError(section, batch.entry, `is not a key of librdkafka, which refuses to start with it. ${fix}`);
  }
  if (guessed && !known && !batch && found[0]) {
    const fix = 'Give --client java, streams or librdkafka.';
    throw entryError(section, found[0].entry, `is the application's own name, and no key tells the batch size. ${fix}`);
  }
  // Keys that say the same under a shorter prefix are no strays.
  for (const { entry } of found) keys.get(entry.key);
  const layouts = consumersAmong(section, found).map(
    ([name, settings]): Layout => ({ name, client: known ?? 'java', own: [layerOf(settings, known)] }),
  );
  const notes =
    known || batch ? [] : ['This was read as a file of the Java client. For librdkafka, give --client librdkafka.'];
  return { framework: known === 'librdkafka' ? 'librdkafka' : 'Kafka', keys, layouts, guessed, notes };
}

/** Other things have sessions and heartbeats, so those count only beside a key that is surely Kafka's. */
function ofKafka({ section, lookalikes }: Keys): Lookalike[] {
  const sure = new Set(lookalikes.filter(({ setting }) => setting.startsWith('max.poll.')).map(({ prefix }) => prefix));
  if (!section.variables) sure.add('');
  return lookalikes.filter(({ prefix }) => sure.has(prefix) || /kafka|consumer/.test(prefix));
}

function isKafkaSpelling({ entry, setting }: Lookalike): boolean {
  return `.${entry.key}`.endsWith(`.${setting}`);
}

function clientOf({ section, dotted, lookalikes }: Keys): Client | undefined {
  const names = dotted.map(([, { key }]) => wordsOf(key).join('.'));
  if (names.some((name) => ONLY_JAVA.test(name))) return 'java';
  // An application may have an SSL_CA_LOCATION for its own ends.
  if (section.variables && lookalikes.some(({ setting }) => setting === 'max.poll.records')) return undefined;
  const isLibrdkafka =
    names.some((name) => name.includes('rdkafka') || ONLY_LIBRDKAFKA.some((key) => `.${name}`.endsWith(`.${key}`))) ||
    dotted.some(([key, { value = '' }]) => LIBRDKAFKA_LINE.test(`${key}=${value.slice(0, 100)}`)) ||
    /rdkafka|kcat|kafkacat/i.test(basename(section.file)) ||
    // Confluent's .NET client is built on it.
    dotted.some(([key]) => /(^|\.)(MaxPollIntervalMs|SessionTimeoutMs)$/.test(key));
  return isLibrdkafka ? 'librdkafka' : undefined;
}

function refuseKafkajs({ section, dotted, lookalikes }: Keys): void {
  const [, option] = dotted.find(([key]) => ONLY_KAFKAJS.test(key)) ?? [];
  if (!option || !dotted.some(([key]) => /groupId$|kafka|consumer|^rebalanceTimeout$/i.test(key))) return;
  if (lookalikes.some(({ setting }) => setting === 'max.poll.records')) return;
  throw entryError(
    section,
    option,
    'is an option of kafkajs, which advise does not check. kafkajs sends heartbeats only between records, so keep the time of one record, or of one eachBatch call, well below sessionTimeout.',
  );
}

function refuseMisspelt(section: Section, found: Lookalike): void {
  const { entry, setting, prefix, match } = found;
  const isBare = prefix === '' && section.format === 'properties';
  if (match === 'slip' || (isBare && !isKafkaSpelling(found))) throw slipError(section, found);
  if (match === 'unitless') {
    throw entryError(section, entry, `may set ${setting}, but advise cannot tell how the application reads it.`);
  }
}

/** `orders.` and `payments.` are two consumers, and each also has what stands under a shorter prefix. */
function consumersAmong(section: Section, lookalikes: readonly Lookalike[]): [string | undefined, Lookalike[]][] {
  const covers = (outer: string, inner: string): boolean => outer === '' || `${inner}.`.startsWith(`${outer}.`);
  const prefixes = [...new Set(lookalikes.map(({ prefix }) => prefix))];
  checkLimit(section.file, 'consumers', prefixes.length);
  const longest = prefixes.filter((prefix) => !prefixes.some((other) => other !== prefix && covers(prefix, other)));
  if (longest.length === 0) return [[undefined, []]];
  return longest.map((name) => {
    const settings = lookalikes.filter(({ prefix }) => covers(prefix, name));
    const first = new Map<string, Entry>();
    for (const { setting, entry } of settings) {
      const rival = first.get(setting) ?? entry;
      if (rival.value !== entry.value) {
        const message = `and ${rival.key} (line ${rival.line()}) disagree. Check one consumer's settings at a time.`;
        throw entryError(section, entry, message);
      }
      first.set(setting, rival);
    }
    return [longest.length > 1 ? name : undefined, settings.sort((a, b) => a.prefix.length - b.prefix.length)];
  });
}

function layerOf(settings: readonly Lookalike[], known: Client | undefined): Layer {
  const model = settings.findLast(isKafkaSpelling);
  const place = model ? beside(model.entry, model.setting) : prefixed('');
  return (setting) => {
    const path = settings.findLast((each) => each.setting === setting)?.entry.path ?? place(setting);
    if (known !== 'librdkafka' || setting !== 'fetch.max.wait.ms') return path;
    return path?.with(-1, path.at(-1)?.replace(setting, 'fetch.wait.max.ms') ?? '');
  };
}
