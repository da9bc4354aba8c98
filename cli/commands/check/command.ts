import { readConfigFile } from '../../../functions/config/file';
import { warnings } from '../../../functions/config/warnings';
import { describeProblem, keyName } from '../../../functions/fields/problems';
import { plural } from '../../../functions/wording/figures';
import { printable } from '../../../functions/wording/quoting';
import { blueprint } from '../../../infra/blueprint/blueprint';
import { paint } from '../../common/terminal/colour';
import { Command } from '../../common/terminal/command';
import { configOption, countArgument } from '../../common/terminal/options';
import { type OutputOptions, printResult } from '../../common/terminal/output';
import { estimateUsage } from './estimate';
import { monthlyCost } from './prices';
import { costLines, resourceLines, resourcesOf, roleLines, ruleLines } from './summary';

interface CheckOptions extends OutputOptions {
  readonly config: string;
  readonly groups: number;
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
    .option('--groups <count>', 'for the cost, how many groups each pattern matches', countArgument, 50)
    .option('--partitions <count>', 'for the cost, how many partitions a group reads', countArgument, 24)
    .examples(
      ['Check lagwarden.yaml', 'check'],
      ['The cost for a large estate', 'check --config prod.yaml --groups 1000 --partitions 100'],
      ['The configuration as it was understood', 'check --json | jq .config'],
    )
    .action(run);
}

function run(options: CheckOptions): void {
  const config = readConfigFile(options.config);
  const plan = blueprint(config);
  const doubts = [...warnings(config)];
  const resources = resourcesOf(config, plan);
  const estate = { groupsPerPattern: options.groups, partitionsPerGroup: options.partitions };
  const cost = monthlyCost(estimateUsage(config, plan, estate));
  const result = {
    config,
    warnings: doubts.map(({ path, message }) => ({ key: keyName(path), message })),
    resources,
    roles: plan.roles,
    monthlyCost: { ...cost, assuming: estate },
  };
  const size = `${plural(Object.keys(config.clusters).length, 'cluster')} and ${plural(config.groups.length, 'rule')}`;
  printResult(options, result, () => [
    ...ruleLines(config).slice(1),
    ...resourceLines(resources),
    ...roleLines(plan),
    ...costLines(cost, estate, config),
    '',
    ...doubts.map((doubt) => `${paint('yellow', 'warning')}: ${printable(describeProblem(doubt))}`),
    paint('green', `${printable(options.config)} is valid: ${size}.`),
  ]);
}
