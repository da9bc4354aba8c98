import { existsSync, writeFileSync } from 'node:fs';
import { show } from '../../../functions/fields/problems';
import { NAME, NAME_FIX } from '../../../functions/fields/readers';
import type { Connection } from '../../../functions/kafka/connection';
import type { Snapshot } from '../../../functions/model/snapshot';
import { MINUTE } from '../../../functions/model/time';
import { plural } from '../../../functions/wording/figures';
import { printable, shellCommand } from '../../../functions/wording/quoting';
import { connectionFrom, type KafkaOptions, withKafkaOptions } from '../../common/kafka/options';
import { Command } from '../../common/terminal/command';
import { UsageError } from '../../common/terminal/errors';
import { DEFAULT_CONFIG_FILE } from '../../common/terminal/options';
import { printResult, warn } from '../../common/terminal/output';
import { withProgress } from '../../common/terminal/progress';
import { starterConfig } from './starter';

interface InitOptions extends KafkaOptions {
  readonly cluster: string;
  readonly output: string;
  readonly force?: boolean;
}

export function initCommand(): Command {
  const command = new Command('init')
    .summary('look at a cluster and write a starting configuration')
    .description(
      'Writes a commented configuration in observe mode: a rule for each of the largest active groups, and a ' +
        'pattern for the rest. It only reads from Kafka, and writes no password to the file.',
    );
  return withKafkaOptions(command)
    .option('--cluster <name>', 'what to call the cluster', 'main')
    .option('-o, --output <file>', 'where to write it, or - to print it', DEFAULT_CONFIG_FILE)
    .option('--force', 'replace the file if it exists')
    .examples(
      ['A local broker', 'init --bootstrap localhost:9092'],
      ['A cluster that needs a login', 'init --command-config client.properties --cluster prod --output prod.yaml'],
    )
    .action(run);
}

async function run(options: InitOptions): Promise<void> {
  const { cluster, output, force } = options;
  if (!NAME.test(cluster)) throw new UsageError(`--cluster is ${show(cluster)}. ${NAME_FIX}`);
  if (output !== '-' && !force && existsSync(output)) {
    throw new UsageError(`${output} exists. Give --force to replace it, or --output for another file.`);
  }
  const connection = await connectionFrom(options, cluster);
  const snapshot = await withProgress('Reading the cluster', () => read(connection));
  const { text, named } = starterConfig(connection, snapshot);
  const result = { groups: snapshot.groups.size, named, text };
  if (output === '-') return printResult(options, result, () => [text.trimEnd()]);

  try {
    writeFileSync(output, text, { flag: force ? 'w' : 'wx' });
  } catch (cause) {
    throw new UsageError(`Cannot write ${output}: ${(cause as Error).message}`, { cause });
  }
  printResult(options, { file: output, ...result }, () => [
    `Wrote ${printable(output)}: found ${plural(result.groups, 'group')}, and gave ${named.length} a rule of ${named.length === 1 ? 'its' : 'their'} own.`,
    'Fill in who is paged, then run:',
    `  ${shellCommand(['lagwarden', 'check', '--config', output])}`,
  ]);
}

async function read(connection: Connection): Promise<Snapshot> {
  const { openCluster } = await import('../../../functions/kafka/connect.js');
  const cluster = await openCluster(connection, Date.now() + MINUTE);
  const snapshot = await cluster.snapshot({ named: [], wants: () => true }).finally(() => cluster.close());
  const failures = snapshot.brokerErrors.map(({ broker, error }) => `${broker}: ${error}`);
  if (failures.length > 0 && snapshot.groups.size === 0) {
    throw new Error(['The cluster could not be read, so nothing was written.', ...failures].join('\n'));
  }
  for (const failure of failures) warn(`Some groups may be missing. ${failure}`);
  if (snapshot.groups.size === 0) warn('No group is listed. Kafka leaves out those that this login may not describe.');
  return snapshot;
}
