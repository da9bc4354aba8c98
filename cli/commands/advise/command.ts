import { alternatives } from '../../../functions/fields/problems';
import { formatDuration } from '../../../functions/fields/quantities';
import { printable } from '../../../functions/wording/quoting';
import { Properties } from '../../common/kafka/properties';
import { paint } from '../../common/terminal/colour';
import { Command } from '../../common/terminal/command';
import { endWithFinding, UsageError } from '../../common/terminal/errors';
import { choiceArgument, durationArgument } from '../../common/terminal/options';
import { type OutputOptions, printResult } from '../../common/terminal/output';
import { type Advice, advise } from './advice';
import { MAX_PER_RECORD_MS, WORKLOADS, type Workload } from './rules';
import { readSettings, type Setting, type WrittenSetting } from './settings';

interface AdviseOptions extends OutputOptions {
  readonly perRecord?: number;
  readonly workload?: Workload;
}

const WORKLOAD_NAMES = Object.keys(WORKLOADS) as Workload[];

export function adviseCommand(): Command {
  return new Command('advise')
    .summary("check a consumer's settings, and print corrected ones")
    .description(
      "Checks a consumer's settings, with Kafka's defaults for those left out, and prints corrected ones. " +
        'What it prints is itself a properties file. Exits with 1 when it finds an error.',
    )
    .argument('[file]', "the consumer's properties (may be left out with --workload)")
    .option('--per-record <duration>', 'how long the consumer takes over one record', durationArgument)
    .option(
      '--workload <name>',
      `start from a profile: ${alternatives(WORKLOAD_NAMES)}`,
      choiceArgument(WORKLOAD_NAMES),
    )
    .examples(
      ['Does a batch fit between two polls?', 'advise consumer.properties --per-record 70ms'],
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
  const written = file === undefined ? undefined : readSettings(Properties.read(file));
  const advice = advise(written, perRecord, workload);
  printResult(options, advice, () => asProperties(advice, written));
  if (advice.findings.some(({ level }) => level === 'error')) endWithFinding();
}

function asProperties({ findings, notes, settings, corrected }: Advice, written?: WrittenSetting): string[] {
  const remarks = findings.map(
    ({ level, sentence }) => `${paint(level === 'error' ? 'red' : 'yellow', level)}: ${sentence}`,
  );
  if (written && remarks.length === 0) remarks.push(paint('green', 'These settings are sound.'));
  const lines = (Object.keys(corrected) as Setting[]).flatMap((setting) => {
    const source = written?.sources[setting];
    const line = `${printable(source?.key ?? setting)}=${corrected[setting]}`;
    if (!written || corrected[setting] === settings[setting]) return [line];
    return [paint('dim', `# was ${settings[setting]}${source ? '' : ", Kafka's default"}`), paint('bold', line)];
  });
  return [...[...remarks, ...notes].map((remark) => `# ${remark}`), '', ...lines];
}
