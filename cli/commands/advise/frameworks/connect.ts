// Kafka Connect, whose sink tasks are consumers.

import { entryError, type Section } from '../formats/section';
import { prefixed, type Reading } from './framework';
import { Keys } from './keys';

const WORKER = /^(connect\.)?(plugin\.path|(offset|config|status)\.storage\..*|(key|value)\.converter)$/;

export function connector(section: Section): Reading | undefined {
  const keys = new Keys(section);
  const type = keys.get('connector.class');
  if (!type && (!keys.has(/^consumer\.override\./) || keys.has(WORKER))) return undefined;
  // Connect refuses a sink that has neither key.
  const isSink = keys.has(/^topics(\.regex)?$|^consumer\.override\./) || /sink/i.test(type?.value ?? '');
  if (type && (!isSink || /(?<!data|re)source(?!.*sink)[^.]*$/i.test(type.value?.slice(-200) ?? ''))) {
    if (section.name !== undefined) return { framework: 'Connect', keys, layouts: [] };
    throw entryError(section, type, 'names a source connector. Only a sink has a consumer group to check.');
  }
  return {
    framework: 'Connect',
    keys,
    layouts: [{ client: 'java', own: [prefixed('consumer.override.')] }],
    namespace: /^(consumer(\.override)?s?)?$/,
    notes: [
      "The worker's consumer.* keys, which were not read, set what the connector leaves out. Its connector.client.config.override.policy must allow overrides, as it does by default since Kafka 3.0.",
    ],
  };
}

export function worker(section: Section): Reading | undefined {
  const keys = new Keys(section);
  // Confluent's and Debezium's images turn CONNECT_* into the worker's file.
  const prefix = section.variables ? 'connect.' : '';
  if (!keys.has(WORKER) && !(section.variables && keys.has(/^connect\.consumer\./))) return undefined;
  // Without `consumer.` these are for the group that the workers form among themselves.
  for (const setting of ['session.timeout.ms', 'heartbeat.interval.ms']) keys.get(`${prefix}${setting}`);
  return {
    framework: 'A Connect worker',
    keys,
    layouts: [{ client: 'java', own: [prefixed(`${prefix}consumer.`)] }],
    namespace: /^(connect\.?)?(consumer(\.override)?|producer)?$/,
    notes: ['These apply to every sink connector that has no consumer.override.* key of its own.'],
  };
}
