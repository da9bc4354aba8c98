import { describeRisk } from '../../../functions/diagnosis/offset-reset';
import { isSameGroup } from '../../../functions/model/ledger';
import type { Unreverted } from '../../../functions/model/payloads';
import type { RestoreScope } from '../../../functions/remediation/restore';
import { covers } from '../../../functions/store/controls';
import { readLedgers } from '../../../functions/store/ledgers';
import { readStatuses } from '../../../functions/store/statuses';
import { printable, shellCommand } from '../../../functions/wording/quoting';
import { openStack, stackArguments } from '../../common/stack/options';
import { scopeArguments, withScopeOptions } from '../../common/stack/scope';
import type { Stack } from '../../common/stack/stack';
import { paint, type Style } from '../../common/terminal/colour';
import { Command } from '../../common/terminal/command';
import { endWithFinding } from '../../common/terminal/errors';
import { printResult, warn } from '../../common/terminal/output';
import { withProgress } from '../../common/terminal/progress';
import { type RestoreScopeOptions, requireMatch, restoreScopeIn } from './scope';

interface RestoreOptions extends RestoreScopeOptions {
  readonly execute?: boolean;
  readonly leaveStandby?: boolean;
}

export function restoreCommand(): Command {
  const command = new Command('restore')
    .summary('put back whatever Lagwarden has stopped, raised or switched')
    .description(
      'Lists what Lagwarden holds, and with --execute puts it all back: stopped services, added tasks, suspended ' +
        "scaling and changed parameters. It runs under your own credentials, and needs neither Lagwarden's " +
        'functions nor Kafka. With --group, --cluster or --target it touches nothing else. ' +
        'Exits with 1 if something could not be put back.',
    )
    .option('--execute', 'put it back; without this nothing changes')
    .option('--leave-standby', 'forget a standby that has not read its backlog yet, and leave it running')
    .option(
      '--target <key>',
      'only this target, such as ecs/apps/billing; may be repeated',
      (key, keys: string[] = []) => [...keys, key],
    );
  return withScopeOptions(command, 'optional')
    .examples(
      ['What is held?', 'restore'],
      ["Put back one group's", 'restore --group billing --execute'],
      ['Put it all back', 'restore --execute'],
    )
    .action(run);
}

async function run(options: RestoreOptions): Promise<void> {
  const { execute = false, leaveStandby } = options;
  const stack = await openStack(options);
  const scope = await restoreScopeIn(stack, options);
  await warnOfResets(stack, scope);
  const doing = execute ? 'Putting things back (an action under way may take some minutes to let go)' : 'Reading';
  const { restored, held } = await withProgress(doing, async () => {
    const { restoreAsOperator } = await import('../../../functions/remediation/operator.js');
    return restoreAsOperator(stack.table, {
      ...scope,
      requestedBy: await stack.operator(),
      execute,
      leaveStandby,
      aws: stack.aws,
    });
  });
  if (restored.length + held.length === 0) await requireMatch(stack, scope);
  const narrowing = [...scopeArguments(scope), ...(scope.targets ?? []).flatMap((key) => ['--target', key])];
  const listing = (style: Style, label: string, holdings: readonly Unreverted[]): string[] =>
    holdings.map(({ target, sentence }) => `${paint(style, label)} ${printable(`${target}: ${sentence}`)}`);
  const again = [
    'lagwarden',
    'restore',
    ...narrowing,
    '--execute',
    ...(leaveStandby ? ['--leave-standby'] : []),
    ...stackArguments(options),
  ];
  printResult(options, { restored, held }, () => [
    ...listing('green', 'Restored', restored),
    ...listing(execute ? 'red' : 'yellow', execute ? 'Still held' : 'Held', held),
    ...(restored.length > 0 ? ['A rule in auto mode may act again. To stop that, use lagwarden pause.'] : []),
    ...(held.length === 0
      ? [`Lagwarden holds nothing${narrowing.length > 0 ? ` for ${shellCommand(narrowing)}` : ''}.`]
      : []),
    ...(held.length > 0 && !execute ? ['', 'Nothing was changed. To put it back:', `  ${shellCommand(again)}`] : []),
  ]);
  if (execute && held.length > 0) endWithFinding();
}

/** A restore does not read Kafka, so only the last sample can tell that scaling back down may cost records. */
async function warnOfResets({ table }: Stack, scope: RestoreScope): Promise<void> {
  // A sample that cannot be read must not keep a service stopped.
  const [shards, ledgers] = await Promise.all([readStatuses(table).catch(() => []), readLedgers(table)]);
  const requesters = [...ledgers]
    .filter(([key]) => scope.targets?.includes(key) ?? true)
    .flatMap(([, { loans }]) => loans.flatMap((override) => override.borrowers))
    .filter((requester) => covers(scope, requester));
  for (const status of shards.flatMap(({ groups }) => groups)) {
    if (!status.resetRisk || status.unanchored === 0 || !requesters.some((each) => isSameGroup(each, status))) continue;
    warn(describeRisk(status.group, status.resetRisk, 'rebalance'));
  }
}
