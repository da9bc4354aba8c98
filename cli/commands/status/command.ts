import { hasFinding, readReadings } from '../../../functions/reports/overview';
import { type Filters, filteredOverview, withFilterOptions } from '../../common/overview/filters';
import { scopedOverview } from '../../common/overview/scoped-overview';
import { statusJson } from '../../common/overview/status-json';
import { groupLines, overviewLines } from '../../common/overview/status-lines';
import { openStack, type StackOptions } from '../../common/stack/options';
import { Command } from '../../common/terminal/command';
import { endWithFinding } from '../../common/terminal/errors';
import { printResult } from '../../common/terminal/output';
import { withProgress } from '../../common/terminal/progress';

export function statusCommand(): Command {
  const command = new Command('status')
    .summary('show every group, worst first, or one in detail')
    .description(
      'Shows what the deployed stack last saw, with open incidents, pauses, overrides and stopped services.',
    );
  return withFilterOptions(command)
    .examples(
      ['Every group, with open incidents, pauses and overrides', 'status'],
      ['One group, with its topics, worst partitions and latest actions', 'status --group billing'],
      ["One team's open incidents", 'status --channel billing --open'],
    )
    .addHelpText(
      'after',
      '\nExit status: 1 if an incident is open, a service is held at zero, remote write fails, or anything is stale or unreadable.',
    )
    .action(status);
}

async function status(options: StackOptions & Filters): Promise<void> {
  const stack = await openStack(options);
  const now = Date.now();
  const [{ config }, readings] = await withProgress('Reading the latest samples', () =>
    Promise.all([stack.deployment(), readReadings(stack.table, now, options.cluster)]),
  );
  const { overview, group: named } = filteredOverview(config, readings, now, options);
  const detailed = named !== undefined;

  printResult(options, statusJson(overview, detailed), () => {
    if (!detailed || overview.groups.length === 0) return overviewLines(overview);
    // Two clusters may each have a group of this name.
    return overview.groups.flatMap((row, index) => {
      const { cluster, group } = row.status;
      const actions = [...readings.ledgers.values()]
        .flatMap((ledger) => ledger.actions)
        .filter((action) => action.cluster === cluster && action.group === group);
      return [
        ...(index > 0 ? [''] : []),
        ...groupLines(row, scopedOverview(config, readings, now, { cluster, group }), actions),
      ];
    });
  });
  if (hasFinding(overview)) endWithFinding();
}
