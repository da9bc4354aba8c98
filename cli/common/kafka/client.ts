// From the client.properties of Kafka's own tools to a connection. librdkafka's names for the same things work too.

import { parseBroker, splitList } from '../../../functions/fields/brokers';
import { alternatives, show } from '../../../functions/fields/problems';
import { ParseError } from '../../../functions/fields/quantities';
import type { Connection } from '../../../functions/kafka/connection';
import { Properties } from './properties';
import { SASL_KEYS, saslFrom } from './sasl';
import { TLS_KEYS, tlsFrom } from './tls';

const PROTOCOLS = ['PLAINTEXT', 'SSL', 'SASL_PLAINTEXT', 'SASL_SSL'];

/** `brokers` outrank the file's own `bootstrap.servers`. */
export function readClientProperties(file: string, brokers?: readonly string[]): Omit<Connection, 'name'> {
  const properties = Properties.read(file);
  properties.refuseSlips(['bootstrap.servers', 'security.protocol', ...TLS_KEYS, ...SASL_KEYS]);
  const bootstrap = brokers ?? brokersFrom(properties);
  const given = properties.get('security.protocol');
  if (!given) return { bootstrap };
  const protocol = given.value.toUpperCase();
  if (!PROTOCOLS.includes(protocol))
    throw properties.error(given, `is ${show(given.value)}. Write ${alternatives(PROTOCOLS)}.`);
  return {
    bootstrap,
    ...(protocol.endsWith('SSL') && { tls: tlsFrom(properties) }),
    ...(protocol.startsWith('SASL') && { sasl: saslFrom(properties, given, bootstrap) }),
  };
}

function brokersFrom(properties: Properties): string[] {
  const servers = properties.get('bootstrap.servers');
  if (!servers) return [];
  try {
    return splitList(servers.value).map(parseBroker);
  } catch (error) {
    if (!(error instanceof ParseError)) throw error;
    throw properties.error(servers, `is ${show(servers.value)}. Write each broker as host:port, with commas between.`);
  }
}
