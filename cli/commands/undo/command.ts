import { show } from '../../../functions/fields/problems';
import type { Requester } from '../../../functions/model/ledger';
import { readLedgers } from '../../../functions/store/ledgers';
import type { Table } from '../../../functions/store/table';
import { oneGroup } from '../../common/stack/known-groups';
import { askRemediator } from '../../common/stack/manual';
import { openStack } from '../../common/stack/options';
import { type GroupOptions, withScopeOptions } from '../../common/stack/scope';
import { Command } from '../../common/terminal/command';

interface UndoOptions extends GroupOptions {
  readonly id?: string;
  readonly execute?: boolean;
}

export function undoCommand(): Command {
  const command = new Command('undo')
    .summary('bring back the records that a skip dropped')
    .description(
      "Moves a group's offsets back to where a skip found them, while Kafka still has those records. " +
        'What the group has read since the skip, it reads again.',
    )
    .option('--id <action>', "the skip's id, from its page or from history (default: the group's latest skip)")
    .option('--execute', 'carry it out; without this nothing changes');
  return withScopeOptions(command, 'required')
    .examples(
      ['What would come back?', 'undo --group clickstream'],
      ['Bring it back', 'undo --group clickstream --execute'],
    )
    .action(run);
}

async function run(options: UndoOptions): Promise<void> {
  const stack = await openStack(options);
  const group = await oneGroup(stack.table, (await stack.deployment()).config, options);
  const undo = options.id ?? (await latestSkip(stack.table, group));
  await askRemediator(stack, { ...group, undo, execute: options.execute ?? false }, options);
}

/** Also one that has been undone, so that running the command twice does not reach back to the skip before. */
async function latestSkip(table: Table, { cluster, group }: Requester): Promise<string> {
  const [latest] = [...(await readLedgers(table)).values()]
    .flatMap(({ actions }) => actions)
    .filter((action) => action.cluster === cluster && action.group === group && action.plan.type === 'skip')
    .filter(({ finished }) => finished?.outcome !== 'refused' && finished?.outcome !== 'rolled-back')
    .sort((a, b) => b.startedAt - a.startedAt);
  if (!latest) throw new Error(`Nothing was skipped for ${show(group)} in the last week, so there is nothing to undo.`);
  return latest.id;
}
