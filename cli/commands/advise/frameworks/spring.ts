// Spring Boot's spring.kafka.*, and Spring Cloud Stream's Kafka binders on top of it.

import { checkLimit } from '../formats/limits';
import type { Section } from '../formats/section';
import type { Setting } from '../settings';
import { type Layer, type Layout, type Reading, under } from './framework';
import { Keys, withoutBrackets } from './keys';
import { streamsLayout } from './streams';

const STREAM = 'spring.cloud.stream';

const NAMESPACE =
  /^(spring\.kafka(\.(consumer|listener|producer|admin|streams))?(\.(properties|props|configuration|config))?|spring\.cloud\.stream\.(?!kafka\.streams\.|binders\.).*|)$/;

const COMMON = under('spring.kafka.properties');
const CONSUMER = under('spring.kafka.consumer.properties');
const SINCE_3_5 = named({ 'max.poll.interval.ms': 'max-poll-interval' });
const NAMED = named({
  'max.poll.records': 'max-poll-records',
  'heartbeat.interval.ms': 'heartbeat-interval',
  'fetch.min.bytes': 'fetch-min-size',
  'fetch.max.wait.ms': 'fetch-max-wait',
});

function named(names: Partial<Record<Setting, string>>): Layer {
  return (setting) => (names[setting] ? ['spring', 'kafka', 'consumer', names[setting]] : undefined);
}

/** Spring's relaxed binding: case, dashes and underscores do not count, and dots do. */
export function relaxed(key: string): string {
  return withoutBrackets(key).toLowerCase().replace(/[_-]/g, '');
}

export function spring(section: Section): Reading | undefined {
  const keys = new Keys(section, relaxed);
  if (!keys.has(/^spring\.(kafka|cloud\.stream)\./i)) return undefined;
  const layouts = [...bindings(keys), ...streamsApplications(keys)];
  // Bindings inherit spring.kafka.consumer, so beside them it does not show that there is a listener.
  const hasListener =
    keys.has(/^spring\.kafka\.listener\./i) ||
    (keys.has(/^spring\.kafka\.consumer\./i) && layouts.every(({ client }) => client !== 'java'));
  const hasSettings = keys.lookalikes.some(({ prefix }) => NAMESPACE.test(prefix));
  if (hasListener || (hasSettings && layouts.length === 0)) {
    layouts.unshift({ client: 'java', inherited: [COMMON, SINCE_3_5], own: [NAMED, CONSUMER] });
  }
  if (layouts.length === 0) return undefined;
  const recent = keys.get('spring.kafka.consumer.max-poll-interval');
  const notes = recent && [
    `Spring Boot reads ${recent.key} from 3.5, and ignores it before. Every version reads spring.kafka.consumer.properties.max.poll.interval.ms, which wins over it.`,
  ];
  return { framework: 'Spring', keys, layouts, namespace: NAMESPACE, notes };
}

function bindings(keys: Keys): Layout[] {
  const usesKafka =
    keys.has(/^spring\..*kafka\./i) ||
    keys.dotted.some(([key, { value }]) => /binder|type$/i.test(key) && value === 'kafka');
  const onlyStreams =
    keys.has(/^spring\.cloud\.stream\.kafka\.streams\./i) && !keys.has(/\.kafka\.(bind(ings|er\.consumer)|default)/i);
  if (!usesKafka || onlyStreams) return [];
  const configured = keys.names(/^spring\.cloud\.stream\.kafka\.bindings\.(.+?)\.consumer\./i);
  // A variable cannot spell the dashes in a binding's name, so advice goes to the binder.
  const declared = keys.section.variables
    ? []
    : keys.names(/^spring\.cloud\.stream\.bindings\.([^.]+-in-\d+(?=\.)|input(?=\.)|[^.]+(?=\.group$|\.consumer\.))/i);
  const names = [...new Set([...declared, ...configured])];
  checkLimit(keys.section.file, 'consumers', names.length);
  const binderNames = keys.names(/^spring\.cloud\.stream\.binders\.([^.]+)\./i);
  const layout = (name?: string): Layout[] => {
    const chosen = (name && keys.get(`${STREAM}.bindings.${name}.binder`)) || keys.get(`${STREAM}.default-binder`);
    const binder = chosen?.value ?? (binderNames.length === 1 ? binderNames[0] : undefined);
    const type = keys.get(`${STREAM}.binders.${binder}.type`)?.value ?? binder;
    if (/^(rabbit|kinesis|pubsub|pulsar|solace|kstream|ktable|globalktable)$/.test(type ?? '')) return [];
    const [boot = [], binders = []] = [
      [COMMON, SINCE_3_5, NAMED, CONSUMER],
      [
        ...['configuration', 'consumer-properties'].map((map) => under(`${STREAM}.kafka.binder`, map)),
        under(`${STREAM}.kafka.default.consumer.configuration`),
      ],
    ].map((layers) => layers.flatMap((layer) => (binder ? [layer, inEnvironmentOf(binder, layer)] : [layer])));
    if (name) {
      const own = [under(`${STREAM}.kafka.bindings`, name, 'consumer', 'configuration')];
      return [{ name: `binding ${name}`, client: 'java', inherited: [...boot, ...binders], own }];
    }
    return [{ client: 'java', inherited: boot, own: binders }];
  };
  if (names.length > 0) return names.flatMap(layout);
  const isOfBinder = /^spring\.cloud\.stream\..*kafka\.(binder\.(configuration|consumer)|default)/;
  return keys.lookalikes.some(({ prefix }) => isOfBinder.test(prefix)) ? layout() : [];
}

/** A named binder has a copy of the whole configuration, in which its `environment` overrides keys. */
function inEnvironmentOf(binder: string, layer: Layer): Layer {
  return (setting) => {
    const path = layer(setting);
    return path && [...STREAM.split('.'), 'binders', binder, 'environment', ...path];
  };
}

function streamsApplications(keys: Keys): Layout[] {
  const boot = [COMMON, under('spring.kafka.streams.properties')];
  if (!keys.has(/^spring\.cloud\.stream\.kafka\.streams\./i)) {
    return keys.has(/^spring\.kafka\.streams\./i) ? [streamsLayout(boot, 'Kafka Streams')] : [];
  }
  const binder = `${STREAM}.kafka.streams.binder`;
  const shared = [...boot, under(binder, 'configuration')];
  const functions = keys.names(/^spring\.cloud\.stream\.kafka\.streams\.binder\.functions\.([^.]+)\./i);
  if (functions.length === 0) return [streamsLayout(shared, 'Kafka Streams')];
  return functions.map((name) =>
    streamsLayout([...shared, under(binder, 'functions', name, 'configuration')], `function ${name}`),
  );
}
