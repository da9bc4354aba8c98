import { loadConfigFile } from '../../../functions/config/file';
import { locatedWarnings } from '../../../functions/config/warnings';
import { describeProblem, keyName } from '../../../functions/fields/problems';
import { plural } from '../../../functions/wording/figures';
import { printable } from '../../../functions/wording/quoting';
import { blueprint } from '../../../infra/blueprint/blueprint';
import { paint } from '../../common/terminal/colour';
import { Command } from '../../common/terminal/command';
import { configOption, countArgument } from '../../common/terminal/options';
import { type OutputOptions, printResult } from '../../common/terminal/output';
import { estimate } from './patterns';
import { estimateSeries, seriesLines } from './series';
import { costLines, resourceLines, resourcesOf, roleLines, ruleLines } from './summary';

interface CheckOptions extends OutputOptions {
  readonly config: string;
  readonly groups?: number;
  readonly partitions: number;
}

export function checkCommand(): Command {
  return new Command('check')
    .summary('validate a configuration, and show what it creates, permits and costs')
    .description(
      'Validates a configuration, and shows what deploying it will create, what each role may do, and what it ' +
        'costs a month. It needs neither AWS nor Kafka.',
    )
    .addOption(configOption())
    .option(
      '--groups <count>',
      'for the cost, how many groups each pattern matches (default: its expectedGroups)',
      countArgument,
    )
    .option('--partitions <count>', 'for the cost, how many partitions a group reads', countArgument, 24)
    .examples(
      ['Check lagwarden.yaml', 'check'],
      ['The cost for a large estate', 'check --config prod.yaml --groups 1000 --partitions 100'],
      ['The configuration as it was understood', 'check --json | jq .config'],
    )
    .action(run);
}

function run(options: CheckOptions): void {
  const { config, origins, merged } = loadConfigFile(options.config);
  const plan = origins.locating(() => blueprint(config));
  const doubts = locatedWarnings({ config, origins }, merged);
  const resources = resourcesOf(config, plan);
  const cost = estimate(config, plan, options.partitions, options.groups);
  const prometheus = estimateSeries(config, cost);
  const result = {
    config,
    warnings: doubts.map(({ path, file, line, message }) => ({ key: keyName(path), file, line, message })),
    resources,
    roles: plan.roles,
    monthlyCost: cost,
    prometheus,
  };
  const size = `${plural(Object.keys(config.clusters).length, 'cluster')} and ${plural(config.groups.length, 'rule')}`;
  printResult(options, result, () => [
    ...ruleLines(config).slice(1),
    ...resourceLines(resources),
    ...roleLines(plan),
    ...costLines(cost, config),
    ...seriesLines(prometheus),
    '',
    ...doubts.map((doubt) => `${paint('yellow', 'warning')}: ${printable(describeProblem(doubt))}`),
    paint('green', `${printable(options.config)} is valid: ${size}.`),
  ]);
}
