import { describeSilence } from '../../../functions/reports/sentences';
import { covers, deleteSilence, isSameScope, readSilences, type Silence } from '../../../functions/store/controls';
import { printable, shellCommand } from '../../../functions/wording/quoting';
import { silenceJson } from '../../common/overview/status-json';
import { openStack, type StackOptions, stackArguments } from '../../common/stack/options';
import { clusterIn, scopeArguments } from '../../common/stack/scope';
import { Command } from '../../common/terminal/command';
import { endWithFinding } from '../../common/terminal/errors';
import { printResult } from '../../common/terminal/output';
import { groupsIn, type SilenceScopeOptions, withSilenceScope } from './options';

export function unsilenceCommand(): Command {
  const command = new Command('unsilence')
    .summary('end a silence')
    .description(
      'Ends the silence that was given with the same --group and --cluster. What is still open is then paged. Other ' +
        'silences stay, and are listed. Exits with 1 if there was no such silence, or if a wider one still covers what you named.',
    );
  return withSilenceScope(command)
    .examples(
      ["End a team's silence", "unsilence --group 'billing-*'"],
      ["End a cluster's", 'unsilence --cluster main'],
    )
    .action(run);
}

/** The command that ends these silences, which are of one cluster. */
export function unsilenceLine(silences: readonly Silence[], options: StackOptions): string {
  const scope = [{ cluster: silences[0]?.cluster }, ...silences.map(({ group }) => ({ group }))].flatMap(
    scopeArguments,
  );
  return `  ${shellCommand(['lagwarden', 'unsilence', ...scope, ...stackArguments(options)])}`;
}

async function run(options: SilenceScopeOptions): Promise<void> {
  const named = groupsIn(options);
  const stack = await openStack(options);
  const silences = await readSilences(stack.table, Date.now());
  // A silence can outlive its cluster, and must still be possible to end.
  const cluster =
    silences.find((each) => each.cluster === options.cluster)?.cluster ??
    clusterIn((await stack.deployment()).config, options.cluster);
  const scopes = named.map((group) => ({ cluster, group }));

  const ended = silences.filter((silence) => scopes.some((scope) => isSameScope(silence, scope)));
  await Promise.all(ended.map((silence) => deleteSilence(stack.table, silence)));
  const remaining = silences.filter((silence) => !ended.includes(silence));
  const missing = scopes.filter((scope) => !ended.some((silence) => isSameScope(silence, scope)));
  printResult(options, { ended: ended.map(silenceJson), remaining: remaining.map(silenceJson) }, () => [
    ...ended.map((silence) => `Ended the silence of ${printable(describeSilence(silence))}`),
    ...missing.map(({ group }) => `There was no silence of ${printable(group ?? `the whole cluster ${cluster}`)}.`),
    ...remaining.flatMap((silence) => [
      `Still silenced: ${printable(describeSilence(silence))}`,
      unsilenceLine([silence], options),
    ]),
  ]);
  if (missing.length > 0 || remaining.some((silence) => scopes.some((scope) => covers(silence, scope))))
    endWithFinding();
}
