// How a command is told where a cluster is, in the words of Kafka's own tools.

import { Option } from 'commander';
import { parseBroker, splitList } from '../../../functions/fields/brokers';
import type { Connection } from '../../../functions/kafka/connection';
import type { Command } from '../terminal/command';
import { UsageError } from '../terminal/errors';
import { argumentParser } from '../terminal/options';
import type { OutputOptions } from '../terminal/output';

export interface KafkaOptions extends OutputOptions {
  readonly bootstrap?: readonly string[];
  readonly bootstrapServer?: readonly string[];
  readonly commandConfig?: string;
}

const brokersArgument = argumentParser(
  (text) => splitList(text).map(parseBroker),
  'Write each broker as host:port, with commas between.',
);

export function withKafkaOptions(command: Command): Command {
  return command
    .option('-b, --bootstrap <hosts>', 'brokers as host:port, with commas between', brokersArgument)
    .addOption(new Option('--bootstrap-server <hosts>').argParser(brokersArgument).hideHelp())
    .option('--command-config <file>', "a client.properties with TLS and SASL settings, as Kafka's own tools take");
}

/** `defaultBrokers` serve when neither the options nor the properties name any. */
export async function connectionFrom(
  options: KafkaOptions,
  name = 'main',
  defaultBrokers: readonly string[] = [],
): Promise<Connection> {
  const brokers = options.bootstrap ?? options.bootstrapServer;
  const given = options.commandConfig
    ? (await import('./client.js')).readClientProperties(options.commandConfig, brokers)
    : { bootstrap: brokers ?? [] };
  const bootstrap = given.bootstrap.length > 0 ? given.bootstrap : defaultBrokers;
  if (bootstrap.length === 0) throw new UsageError('No broker is named. Give --bootstrap HOST:PORT.');
  return { ...given, name, bootstrap };
}
