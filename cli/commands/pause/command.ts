import { Option } from 'commander';
import { formatDuration } from '../../../functions/fields/quantities';
import type { Pause } from '../../../functions/model/ledger';
import { DAY, HOUR } from '../../../functions/model/time';
import { describePause } from '../../../functions/reports/sentences';
import { putPause } from '../../../functions/store/controls';
import { plural } from '../../../functions/wording/figures';
import { listed } from '../../../functions/wording/lists';
import { printable, shellCommand } from '../../../functions/wording/quoting';
import { pauseJson } from '../../common/overview/status-json';
import { coverageIn } from '../../common/stack/coverage';
import { openStack, stackArguments } from '../../common/stack/options';
import { reasonOption } from '../../common/stack/reason';
import { type ScopeOptions, scopeArguments, withScopeOptions } from '../../common/stack/scope';
import { Command } from '../../common/terminal/command';
import { endWithFinding, UsageError } from '../../common/terminal/errors';
import { durationArgument } from '../../common/terminal/options';
import { printResult, warn } from '../../common/terminal/output';

interface PauseOptions extends ScopeOptions {
  readonly for: number;
  readonly reason: string;
}

const LONGEST = 30 * DAY;
const MAX_LISTED = 20;

export function pauseCommand(): Command {
  const command = new Command('pause')
    .summary('stop actions for a while: everywhere, in a cluster or for some groups')
    .description(
      'No action starts while the pause lasts. Sampling and pages go on, and whatever an action has stopped or ' +
        'overridden is still put back. Without --group or --cluster it covers everything. --group takes an id or a ' +
        'glob. Exits with 1 if Lagwarden has not seen a group with that id.',
    )
    .addOption(new Option('--for <duration>', 'how long').argParser(durationArgument).default(HOUR, '1h'))
    .addOption(reasonOption());
  return withScopeOptions(command, 'glob')
    .examples(
      ['Everything, for an hour', "pause --reason 'database failover'"],
      ['One group, overnight', "pause --group billing --for 10h --reason 'planned backfill'"],
      ["All of a team's groups", "pause --group 'search-*' --reason 'reindexing'"],
    )
    .action(run);
}

async function run(options: PauseOptions): Promise<void> {
  if (options.for > LONGEST) {
    throw new UsageError(
      `--for is ${formatDuration(options.for)}, and a pause lasts at most ${formatDuration(LONGEST)}. For longer, set the rule's mode to observe.`,
    );
  }
  const stack = await openStack(options);
  const { scope, groups, unmatched } = await coverageIn(
    stack.table,
    (await stack.deployment()).config,
    options,
    'paused',
  );
  const by = await stack.operator();
  const pause: Pause = { ...scope, until: Date.now() + Math.ceil(options.for), reason: options.reason, by };
  await putPause(stack.table, pause);
  printResult(options, { paused: pauseJson(pause), groups }, () => [
    `${unmatched ? 'No group is paused yet. Stored a pause for' : 'Paused'} ${printable(describePause(pause))}`,
    ...(groups ? [`It covers ${plural(groups.length, 'group')} now: ${printable(listed(groups, MAX_LISTED))}.`] : []),
    '',
    'To end it sooner:',
    `  ${shellCommand(['lagwarden', 'resume', ...scopeArguments(scope), ...stackArguments(options)])}`,
  ]);
  if (unmatched === undefined) return;
  warn(`${unmatched} The pause applies if that group appears.`);
  endWithFinding();
}
