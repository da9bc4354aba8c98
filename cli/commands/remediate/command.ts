import { MOVING_A_PARTITION, MOVING_TOPICS } from '../../../functions/actions';
import { splitList } from '../../../functions/fields/brokers';
import {
  OFFSET_FIX,
  PARTITION_FIX,
  parseOffset,
  parsePartition,
  writePartition,
} from '../../../functions/fields/partitions';
import { alternatives } from '../../../functions/fields/problems';
import { ACTION_TYPES, type ActionType } from '../../../functions/model/config';
import { oneGroup } from '../../common/stack/known-groups';
import { askRemediator } from '../../common/stack/manual';
import { openStack } from '../../common/stack/options';
import { type GroupOptions, withScopeOptions } from '../../common/stack/scope';
import { Command } from '../../common/terminal/command';
import { UsageError } from '../../common/terminal/errors';
import { argumentParser, choiceArgument, countArgument } from '../../common/terminal/options';

interface RemediateOptions extends GroupOptions {
  readonly action?: ActionType;
  readonly tasks?: number;
  readonly topics?: string[];
  readonly before?: string;
  readonly partition?: string;
  readonly through?: string;
  readonly incident?: string;
  readonly execute?: boolean;
}

export function remediateCommand(): Command {
  const command = new Command('remediate')
    .summary('plan an action for a group, or carry it out')
    .description(
      'Asks the remediator for a plan, and with --execute carries it out. By hand an action may pass cooldowns, ' +
        'daily budgets, the alarm and whenOlderThan, and never the mode, a pause, maxTasks, maxRecords or a list of topics.',
    )
    .option(
      '--action <name>',
      `${alternatives(ACTION_TYPES)} (default: the policy chooses)`,
      choiceArgument(ACTION_TYPES),
    )
    .option('--tasks <count>', 'for scale, how many tasks (default: from measured throughput)', countArgument)
    .option(
      '--topics <names>',
      `for ${MOVING_TOPICS.join(' and ')}, only these of the rule's topics, with commas between`,
      splitList,
    )
    .option('--before <time>', 'for skip, only records written before this time, such as 2026-03-02T03:00:00Z')
    .option(
      '--partition <topic:number>',
      `for ${MOVING_A_PARTITION}, the partition with the bad record`,
      argumentParser((text) => writePartition(parsePartition(text)), PARTITION_FIX),
    )
    .option(
      '--through <offset>',
      "with --partition, the bad record's offset, from the consumer's log",
      argumentParser((text) => String(parseOffset(text)), OFFSET_FIX),
    )
    .option('--incident <id>', "approve a page's plan: refuse unless this incident is open and the plan still holds")
    .option('--execute', 'carry it out; without this nothing changes');
  return withScopeOptions(command, 'required')
    .examples(
      ['What would the policy do now?', 'remediate --group billing'],
      ['Scale to eight tasks', 'remediate --group billing --action scale --tasks 8 --execute'],
      ['Get past a bad record', 'remediate --group billing --action deadLetter --partition orders:7 --through 88549'],
    )
    .action(run);
}

async function run(options: RemediateOptions): Promise<void> {
  const { action, tasks, topics, before, partition, through, incident, execute = false } = options;
  if (tasks !== undefined && action !== 'scale') throw new UsageError('--tasks goes only with --action scale.');
  if (topics && !(action && MOVING_TOPICS.includes(action)))
    throw new UsageError(`--topics goes only with --action ${MOVING_TOPICS.join(' or --action ')}.`);
  if (before !== undefined && action !== 'skip') throw new UsageError('--before goes only with --action skip.');
  if (partition !== undefined && !(action && MOVING_A_PARTITION.includes(action)))
    throw new UsageError(`--partition goes only with --action ${MOVING_A_PARTITION}.`);
  if (through !== undefined && partition === undefined) throw new UsageError('--through goes only with --partition.');
  if (incident !== undefined && !action) throw new UsageError('--incident goes only with --action.');
  const approval = (topics ?? before ?? incident) === undefined ? undefined : { incident, topics, before };
  const stack = await openStack(options);
  const group = await oneGroup(stack.table, (await stack.deployment()).config, options);
  await askRemediator(stack, { ...group, action, tasks, partition, through, approval, execute }, options);
}
