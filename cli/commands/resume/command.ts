import type { Pause } from '../../../functions/model/ledger';
import { describePause } from '../../../functions/reports/sentences';
import { covers, deletePause, readPauses } from '../../../functions/store/controls';
import { printable, shellCommand } from '../../../functions/wording/quoting';
import { pauseJson } from '../../common/overview/status-json';
import { openStack, stackArguments } from '../../common/stack/options';
import { clusterIn, type ScopeOptions, scopeArguments, withScopeOptions } from '../../common/stack/scope';
import { Command } from '../../common/terminal/command';
import { endWithFinding } from '../../common/terminal/errors';
import { printResult } from '../../common/terminal/output';

export function resumeCommand(): Command {
  const command = new Command('resume')
    .summary('end a pause')
    .description(
      "Ends the pause that was given with the same --group and --cluster. Someone else's wider or narrower pause " +
        'stays, and is listed. Exits with 1 if there was no such pause, or if a wider one still covers what you named.',
    );
  return withScopeOptions(command, 'glob')
    .examples(['End the pause of everything', 'resume'], ["End one group's", 'resume --group billing'])
    .action(run);
}

async function run(options: ScopeOptions): Promise<void> {
  const stack = await openStack(options);
  const pauses = await readPauses(stack.table, Date.now());
  // A pause can outlive its cluster or its rule, and must still be possible to end.
  const named = pauses.some(({ cluster }) => cluster !== undefined && cluster === options.cluster);
  const everything = options.cluster === undefined && options.group === undefined;
  const cluster = named || everything ? options.cluster : clusterIn((await stack.deployment()).config, options.cluster);
  const scope = { cluster, group: options.group };

  const ended = pauses.find((pause) => pause.cluster === scope.cluster && pause.group === scope.group);
  if (ended) await deletePause(stack.table, scope);
  const remaining = pauses.filter((pause) => pause !== ended);
  const listing = (pause: Pause): string[] => [
    `Still paused: ${printable(describePause(pause))}`,
    `  ${shellCommand(['lagwarden', 'resume', ...scopeArguments(pause), ...stackArguments(options)])}`,
  ];
  printResult(options, { ended: ended ? pauseJson(ended) : null, remaining: remaining.map(pauseJson) }, () => [
    ended ? `Ended the pause of ${printable(describePause(ended))}` : 'There was no such pause.',
    ...remaining.flatMap(listing),
  ]);
  if (!ended || remaining.some((pause) => covers(pause, scope))) endWithFinding();
}
