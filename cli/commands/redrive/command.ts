import { randomUUID } from 'node:crypto';
import { show } from '../../../functions/fields/problems';
import type { Requester } from '../../../functions/model/ledger';
import { readJournal, record } from '../../../functions/store/journal';
import { readStatuses } from '../../../functions/store/statuses';
import type { Table } from '../../../functions/store/table';
import { moment, plural } from '../../../functions/wording/figures';
import { listed } from '../../../functions/wording/lists';
import { printable } from '../../../functions/wording/quoting';
import { describeRanges } from '../../../functions/wording/ranges';
import { connectionFrom, type KafkaOptions, withKafkaOptions } from '../../common/kafka/options';
import { openStack } from '../../common/stack/options';
import { clusterIn, type GroupOptions, withScopeOptions } from '../../common/stack/scope';
import { Command } from '../../common/terminal/command';
import { endWithFinding, UsageError } from '../../common/terminal/errors';
import { print, printJson } from '../../common/terminal/output';
import { withProgress } from '../../common/terminal/progress';
import { type Move, movesIn } from './moves';
import type { Redrive } from './records';

interface RedriveOptions extends GroupOptions, KafkaOptions {
  readonly id?: string;
  readonly again?: boolean;
  readonly execute?: boolean;
}

export function redriveCommand(): Command {
  const command = new Command('redrive')
    .summary('put dead-lettered records back on their topic')
    .description(
      'Reads the copies in the dead-letter topic, and writes each record once to the end of the partition that it ' +
        'came from, under your own Kafka credentials. Every group on that topic will see them again.',
    )
    .option('--id <action>', "the action's id, from its page or from history (default: all that are not back yet)")
    .option('--again', 'with --id, put back records that have been put back before')
    .option('--execute', 'carry it out; without this nothing changes');
  return withKafkaOptions(withScopeOptions(command, 'required'))
    .examples(
      ['What would go back?', 'redrive --group billing'],
      ['Put it back, with a login', 'redrive --group billing --command-config client.properties --execute'],
    )
    .action(run);
}

async function run(options: RedriveOptions): Promise<void> {
  if (options.again && options.id === undefined) throw new UsageError('--again goes only with --id.');
  const stack = await openStack(options);
  const { config } = await stack.deployment();
  // The copies outlive a group's rule.
  const who = { cluster: clusterIn(config, options.cluster), group: options.group };
  const moves = chosen(movesIn(await readJournal(stack.table, { of: who })), options);
  const connection = await connectionFrom(options, who.cluster, config.clusters[who.cluster]?.bootstrap);
  const { planRedrive, putBack } = await import('./records.js');
  const say = (lines: readonly string[]): unknown => options.json || print(...lines.map(printable));
  const results: object[] = [];
  for (const move of moves) {
    const redrive = await withProgress('Reading the copies', () => planRedrive(connection, who.group, move));
    const { action, range, into } = move;
    const { records, missing } = redrive;
    const warnings = warningsFor(move, redrive, await readersOf(stack.table, who, range.topic));
    say([
      `Action ${action} set aside ${describeRanges([range])} in ${into}.`,
      `The plan is to put ${plural(records, 'record')} back, at the end of that partition.`,
      ...warnings.map((warning) => `Warning: ${warning}`),
    ]);
    if (missing > 0) endWithFinding();
    const written = options.execute && records > 0 ? await putBack(connection, move, redrive) : undefined;
    results.push({ action, range, deadLetterTopic: into, records, missing, warnings, written });
    if (!written) continue;
    const sentence = `Put ${plural(records, 'record')} from ${into} back, at offsets ${written.from}-${written.to - 1n} of ${range.topic} partition ${range.partition}.`;
    say([sentence]);
    const entry = { ...who, id: randomUUID(), at: Date.now(), requestedBy: await stack.operator(), sentence };
    await record(stack.table, {
      ...entry,
      kind: 'decision',
      verdict: 'act',
      reason: 'redrive',
      after: { action },
    }).catch((error: Error) => {
      throw new Error(`${sentence} That could not be recorded, so do not put them back again: ${error.message}`);
    });
  }
  if (options.json) printJson({ status: options.execute ? 'done' : 'planned', actions: results });
  else if (!options.execute) print('', 'Nothing was changed. Once the fix has shipped, run this with --execute.');
}

function chosen(moves: readonly Move[], { id, again, group }: RedriveOptions): Move[] {
  const asked = moves.filter(({ action }) => id === undefined || action === id);
  const pending = asked.filter(({ putBackAt }) => again || putBackAt === undefined);
  const last = asked.at(-1);
  if (pending.length > 0) return pending;
  if (last?.putBackAt === undefined) {
    throw new Error(
      `No ${id === undefined ? 'action' : `finished action ${show(id)}`} has moved records of ${show(group)} to a dead-letter topic. lagwarden history lists the actions.`,
    );
  }
  throw new Error(
    `Those records were put back at ${moment(last.putBackAt)}. To do it once more, add --id ${last.action} --again.`,
  );
}

function warningsFor({ range: { topic }, into }: Move, redrive: Redrive, readers: readonly string[]): string[] {
  const { missing, restamped, compacted } = redrive;
  const known = readers.length > 0 ? `, such as ${listed(readers, 10)},` : '';
  return [
    `Other groups that read ${topic}${known} will see these records again.`,
    `They will follow newer records with the same key${compacted ? `, and replace them, since ${topic} is compacted` : ''}.`,
    ...(restamped > 0
      ? [
          `${topic} would refuse or soon expire the old timestamps, so the present time goes on ${plural(restamped, 'record')}.`,
        ]
      : []),
    ...(missing > 0 ? [`${into} no longer holds ${plural(missing, 'copy', 'copies')}.`] : []),
  ];
}

/** Those that Lagwarden watches. */
async function readersOf(table: Table, { cluster, group }: Requester, topic: string): Promise<string[]> {
  return (await readStatuses(table, cluster))
    .flatMap(({ groups }) => groups)
    .filter((status) => status.group !== group && status.topics.some((each) => each.topic === topic && !each.leftover))
    .map((status) => status.group);
}
