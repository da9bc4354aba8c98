import { resolve } from 'node:path';
import { Option } from 'commander';
import { readConfigFile } from '../../../functions/config/file';
import { show } from '../../../functions/fields/problems';
import type { Report } from '../../../functions/reports/html/report';
import { plural } from '../../../functions/wording/figures';
import { printable } from '../../../functions/wording/quoting';
import { type ReportSelection, withFilterOptions } from '../../common/overview/filters';
import { outputOption, writeReport } from '../../common/overview/report-file';
import { openStack, type StackOptions } from '../../common/stack/options';
import { Command } from '../../common/terminal/command';
import { endWithFinding, UsageError } from '../../common/terminal/errors';
import { configOption, countArgument } from '../../common/terminal/options';
import { printResult, warn } from '../../common/terminal/output';
import { withProgress } from '../../common/terminal/progress';
import { traceReport } from '../../common/traces/trace-report';
import { stackReport } from './stack-report';

interface ReportOptions extends StackOptions, ReportSelection {
  readonly output: string;
  readonly trace?: string;
  readonly config: string;
}

export function reportCommand(): Command {
  const command = new Command('report')
    .summary('write the groups and their incidents as one HTML file')
    .description("Writes every group and each incident's post-mortem, from a deployed stack or a trace.");
  return withFilterOptions(command)
    .addOption(
      new Option('--incident <id>', "only this incident's post-mortem").conflicts([
        'cluster',
        'group',
        'channel',
        'open',
      ]),
    )
    .addOption(
      new Option('--trace <file>', 'read a trace, or - for standard input, and no stack').conflicts([
        'stack',
        'profile',
        'region',
      ]),
    )
    .addOption(configOption())
    .option('--limit <count>', 'how many of the latest incidents to include', countArgument, 20)
    .addOption(outputOption())
    .examples(
      ['Every group, and the latest incidents', 'report'],
      ['The post-mortem of the incident that a page named', 'report --incident 7f3a9c1e -o post-mortem.html'],
      ['What a policy would have made of a recorded night', 'report --trace night.jsonl --config lagwarden.yaml'],
    )
    .action(report);
}

async function report(options: ReportOptions, command: Command): Promise<void> {
  if (options.trace === undefined && command.getOptionValueSource('config') === 'cli') {
    throw new UsageError(
      '--config goes with --trace. A deployed stack is reported with the configuration that it runs.',
    );
  }
  const file = resolve(options.output);
  const inputs = options.trace === undefined ? {} : { trace: options.trace, configuration: options.config };
  for (const [what, path] of Object.entries(inputs)) {
    if (file === resolve(path)) {
      throw new UsageError(`--output names the ${what}, which the report would replace. Choose another file.`);
    }
  }

  const contents = await gather(options);
  await writeReport(file, contents);
  const groups = contents.overview?.groups.length ?? 1;
  const incidents = contents.incidents.map(({ record }) => record.latest.incident.id);
  printResult(options, { file, groups, incidents }, () => [
    `Wrote ${printable(file)}: ${plural(groups, 'group')}, ${plural(incidents.length, 'incident')}.`,
  ]);
  if (options.group === undefined || groups > 0 || contents.overview?.leftOut || incidents.length > 0) return;
  warn(`No group ${show(options.group)} was found. A cluster cannot be read in full, so it may exist all the same.`);
  endWithFinding();
}

async function gather(options: ReportOptions): Promise<Report> {
  const { trace } = options;
  if (trace !== undefined) {
    return withProgress('Replaying the trace', () => traceReport(trace, readConfigFile(options.config), options));
  }
  const stack = await openStack(options);
  return withProgress('Reading groups and incidents', () => stackReport(stack, options));
}
