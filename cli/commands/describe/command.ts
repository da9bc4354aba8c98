import { Option } from 'commander';
import { connectionFrom, type KafkaOptions, withKafkaOptions } from '../../common/kafka/options';
import { Command } from '../../common/terminal/command';
import { endWithFinding } from '../../common/terminal/errors';
import { durationArgument } from '../../common/terminal/options';
import { printResult } from '../../common/terminal/output';
import { withProgress } from '../../common/terminal/progress';
import { describeCluster, isComplete } from './description';
import { descriptionLines } from './lines';

interface DescribeOptions extends KafkaOptions {
  readonly group?: readonly string[];
  readonly timeout: number;
}

export function describeCommand(): Command {
  const timeout = new Option('--timeout <duration>', 'when to stop, and show what is known by then');
  return withKafkaOptions(new Command('describe'))
    .summary("print each partition's lag and time lag, straight from the brokers")
    .description("Prints each partition's lag and time lag, straight from the brokers.")
    .option('-g, --group <id>', 'only this group; may be repeated', (id, ids: string[] = []) => [...ids, id])
    .addOption(timeout.argParser(durationArgument).default(60_000, '1m'))
    .examples(
      ['Every group', 'describe --bootstrap localhost:9092'],
      ['One group, with a login', 'describe -b b-1.example.com:9096 --command-config client.properties -g billing'],
    )
    .action(describe);
}

async function describe(options: DescribeOptions): Promise<void> {
  const connection = await connectionFrom(options);
  const { openCluster } = await import('../../../functions/kafka/connect.js');
  const cluster = await openCluster(connection, Date.now() + options.timeout);
  const description = await withProgress('Reading offsets and their ages', () =>
    describeCluster(cluster, options.group ?? []).finally(() => cluster.close()),
  );
  printResult(options, description, () => descriptionLines(description));
  if (!isComplete(description)) endWithFinding();
}
