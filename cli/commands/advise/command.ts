import { splitList } from '../../../functions/fields/brokers';
import { alternatives } from '../../../functions/fields/problems';
import { formatDuration } from '../../../functions/fields/quantities';
import { Command } from '../../common/terminal/command';
import { endWithFinding, UsageError } from '../../common/terminal/errors';
import { choiceArgument, durationArgument } from '../../common/terminal/options';
import { type OutputOptions, paragraphs, printResult } from '../../common/terminal/output';
import { advise } from './advice';
import { readConsumers } from './consumers';
import type { Choices } from './frameworks/framework';
import { report } from './report';
import { MAX_PER_RECORD_MS, WORKLOADS, type Workload } from './rules';
import { CLIENT_DEFAULTS, type Client } from './settings';
import { summary } from './summary';

interface AdviseOptions extends OutputOptions, Choices {
  readonly perRecord?: number;
  readonly workload?: Workload;
}

const WORKLOAD_NAMES = Object.keys(WORKLOADS) as Workload[];
const CLIENTS = Object.keys(CLIENT_DEFAULTS) as Client[];

export function adviseCommand(): Command {
  return new Command('advise')
    .summary("check a consumer's settings, and print corrected ones")
    .description(
      "Checks a consumer's settings, with Kafka's defaults for those left out, and prints corrected ones. " +
        'They are in the format and spelling of the file. Exits with 1 when it finds an error, and with 2 when it cannot tell what the consumer gets.',
    )
    .argument('[file]', "the consumer's properties, YAML, JSON or env file (may be left out with --workload)")
    .option('--per-record <duration>', 'how long the consumer takes over one record', durationArgument)
    .option(
      '--workload <name>',
      `start from a profile: ${alternatives(WORKLOAD_NAMES)}`,
      choiceArgument(WORKLOAD_NAMES),
    )
    .option('--profile <names>', 'the active profiles of Spring or Quarkus', (names) => splitList(names))
    .option('--client <name>', `for a file that names no framework: ${alternatives(CLIENTS)}`, choiceArgument(CLIENTS))
    .examples(
      ['Does a batch fit between two polls?', 'advise consumer.properties --per-record 70ms'],
      ['Check one profile of a Spring application', 'advise application.yml --per-record 70ms --profile prod'],
      ['Settings for working off a backlog', 'advise consumer.properties --per-record 2ms --workload catch-up'],
    )
    .action(run);
}

function run(file: string | undefined, options: AdviseOptions): void {
  const { perRecord, workload } = options;
  if (file === undefined && !workload) throw new UsageError("Name a consumer's properties file, or give --workload.");
  if (perRecord !== undefined && perRecord > MAX_PER_RECORD_MS) {
    throw new UsageError(
      `--per-record is ${formatDuration(perRecord)}, longer than any max.poll.interval.ms can allow. Check its unit.`,
    );
  }
  const consumers = file === undefined ? [undefined] : readConsumers(file, options);
  const checked = consumers.map((consumer) => ({ consumer, advice: advise(consumer, perRecord, workload) }));
  const result = summary(checked);
  printResult(options, result, () => paragraphs(checked.map(({ advice, consumer }) => report(advice, consumer))));
  if (result.findings.some(({ level }) => level === 'error')) endWithFinding();
}
