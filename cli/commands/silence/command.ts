import { Option } from 'commander';
import { formatDuration } from '../../../functions/fields/quantities';
import { DAY, HOUR } from '../../../functions/model/time';
import { describeSilence } from '../../../functions/reports/sentences';
import { isSameScope, putSilence, readSilences, type Silence } from '../../../functions/store/controls';
import { plural } from '../../../functions/wording/figures';
import { listed } from '../../../functions/wording/lists';
import { printable } from '../../../functions/wording/quoting';
import { silenceJson } from '../../common/overview/status-json';
import { coverageIn } from '../../common/stack/coverage';
import { openStack } from '../../common/stack/options';
import { reasonOption } from '../../common/stack/reason';
import { Command } from '../../common/terminal/command';
import { endWithFinding, UsageError } from '../../common/terminal/errors';
import { durationArgument } from '../../common/terminal/options';
import { printResult, warn } from '../../common/terminal/output';
import { groupsIn, type SilenceScopeOptions, withSilenceScope } from './options';
import { unsilenceLine } from './unsilence';

interface SilenceOptions extends SilenceScopeOptions {
  readonly for: number;
  readonly reason: string;
  readonly dataAtRisk?: true;
}

const LONGEST = 30 * DAY;
const MAX_LISTED = 20;

export function silenceCommand(): Command {
  const command = new Command('silence')
    .summary('hold back pages for a while: for a cluster or for some groups')
    .description(
      'Incidents are still recorded and shown, and actions go on: pause stops those. Data at risk still pages, and ' +
        'whoever was paged still gets the close. An incident that is open when the silence ends is paged then. ' +
        'Exits with 1 if Lagwarden has not seen a group with that id.',
    )
    .addOption(new Option('--for <duration>', 'how long').argParser(durationArgument).default(HOUR, '1h'))
    .addOption(reasonOption())
    .option('--data-at-risk', 'also hold back pages about data that is at risk or lost');
  return withSilenceScope(command)
    .examples(
      ["A team's groups", "silence --group 'billing-*' --for 2h --reason 'database upgrade'"],
      ['A whole cluster', "silence --cluster main --for 4h --reason 'broker upgrade'"],
    )
    .action(run);
}

async function run(options: SilenceOptions): Promise<void> {
  const { cluster, reason, dataAtRisk } = options;
  if (options.for > LONGEST) {
    throw new UsageError(
      `--for is ${formatDuration(options.for)}, and a silence lasts at most ${formatDuration(LONGEST)}. For longer, set the rule's wake to never.`,
    );
  }
  const named = groupsIn(options);
  const stack = await openStack(options);
  const [{ config }, by, before] = await Promise.all([
    stack.deployment(),
    stack.operator(),
    readSilences(stack.table, Date.now()),
  ]);
  // Each is checked before any is stored.
  const covered = await Promise.all(
    named.map((group) => coverageIn(stack.table, config, { cluster, group }, 'silenced')),
  );
  const until = Date.now() + Math.ceil(options.for);
  const silences = covered.map(({ scope }): Silence => ({ ...scope, until, reason, by, dataAtRisk }));
  await Promise.all(silences.map((silence) => putSilence(stack.table, silence)));

  const replaced = before.filter((old) => silences.some((silence) => isSameScope(old, silence)));
  const groups = [
    ...new Set(covered.flatMap(({ groups, scope, unmatched }) => groups ?? (unmatched ? [] : (scope.group ?? [])))),
  ];
  printResult(options, { silenced: silences.map(silenceJson), replaced: replaced.map(silenceJson), groups }, () => [
    ...silences.map((silence) => `Silenced ${printable(describeSilence(silence))}`),
    ...replaced.map((silence) => `It replaces the silence of ${printable(describeSilence(silence))}`),
    ...(silences.some(({ glob }) => glob)
      ? [`It covers ${plural(groups.length, 'group')} now: ${printable(listed(groups, MAX_LISTED))}.`]
      : []),
    `Actions go on${dataAtRisk ? '' : ', and data at risk still pages'}.`,
    '',
    'To end it sooner:',
    unsilenceLine(silences, options),
  ]);
  const unmatched = covered.flatMap((each) => each.unmatched ?? []);
  for (const sentence of unmatched) warn(`${sentence} The silence applies if that group appears.`);
  if (unmatched.length > 0) endWithFinding();
}
