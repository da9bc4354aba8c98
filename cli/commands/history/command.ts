import { describePlan } from '../../../functions/reports/sentences';
import { type Facts, type JournalEntry, readJournal } from '../../../functions/store/journal';
import { date, exactClock } from '../../../functions/wording/figures';
import { printable } from '../../../functions/wording/quoting';
import { describeRanges } from '../../../functions/wording/ranges';
import { requireKnown } from '../../common/stack/known-groups';
import { openStack } from '../../common/stack/options';
import { clusterIn, type ScopeOptions, withScopeOptions } from '../../common/stack/scope';
import { paint } from '../../common/terminal/colour';
import { Command } from '../../common/terminal/command';
import { UsageError } from '../../common/terminal/errors';
import { countArgument } from '../../common/terminal/options';
import { printResult } from '../../common/terminal/output';

interface HistoryOptions extends ScopeOptions {
  readonly limit: number;
}

export function historyCommand(): Command {
  const command = new Command('history')
    .summary('list decisions and steps: who asked, why, before and after')
    .description('Lists the latest decisions, steps and outcomes, oldest first. They are kept for 90 days.')
    .option('--limit <count>', 'how many entries', countArgument, 50);
  return withScopeOptions(command, 'optional')
    .examples(
      ['What has Lagwarden been doing?', 'history'],
      ['Every range that was skipped for one group', 'history --group clickstream --limit 1000 --json'],
    )
    .action(run);
}

async function run(options: HistoryOptions): Promise<void> {
  const { group, limit } = options;
  if (options.cluster !== undefined && group === undefined) {
    throw new UsageError(
      'History is kept for all groups together and for each one. Add --group, or leave --cluster out.',
    );
  }
  const stack = await openStack(options);
  // The record outlives a group's rule and its cluster, so neither has to exist.
  const of =
    group === undefined
      ? undefined
      : { cluster: options.cluster ?? clusterIn((await stack.deployment()).config, undefined), group };
  const entries = (await readJournal(stack.table, { of, limit })).reverse();
  if (of && entries.length === 0) await requireKnown(stack.table, (await stack.deployment()).config, of);
  const json = entries.map(({ id: _, at, ...entry }) => ({ time: new Date(at).toISOString(), ...entry }));
  printResult(options, { entries: json }, () => {
    if (entries.length === 0) return ['Nothing is on record.'];
    const older = entries.length === limit ? [paint('dim', `The latest ${limit}. Raise --limit for more.`)] : [];
    return [...older, ...entries.flatMap((entry, index) => entryLines(entry, entries[index - 1]))];
  });
}

function entryLines(entry: JournalEntry, previous: JournalEntry | undefined): string[] {
  const { kind, verdict, outcome, plan, before, after, ranges = [], lost = [], passedOver = [] } = entry;
  const time = `${date(entry.at)} ${exactClock(entry.at)}`;
  const details = [
    ...(before ? [`Before: ${describeFacts(before)}`] : []),
    ...(after ? [`After: ${describeFacts(after)}`] : []),
    ...(ranges.length > 0 ? [`Offsets: ${describeRanges(ranges)}`] : []),
    ...(lost.length > 0 ? [`May be unread: ${describeRanges(lost)}`] : []),
    ...passedOver.map(({ action, sentence }) => `Not ${action}: ${sentence}`),
  ];
  const indented = (line: string): string => `${' '.repeat(time.length)}  ${printable(line)}`;
  // A step that follows its own action's entry need not say again whose it is.
  if (kind === 'step' && previous?.action === entry.action) {
    return [`${paint('dim', time)}  ${printable(entry.sentence)}`, ...details.map(indented)];
  }
  const what = `${outcome ?? verdict ?? kind}${plan ? `: ${describePlan(plan)}` : ''}`;
  const references = [entry.reason, `asked by ${entry.requestedBy}`];
  if (entry.action) references.push(`action ${entry.action}`);
  if (entry.incident) references.push(`incident ${entry.incident}`);
  const style = outcome === 'failed' || outcome === 'rolled-back' ? 'red' : 'bold';
  const heading = paint(style, printable(`${time}  ${entry.cluster}/${entry.group}  ${what}`));
  return [
    `${heading} ${paint('dim', printable(`(${references.join(', ')})`))}`,
    ...[entry.sentence, ...details].map(indented),
  ];
}

function describeFacts(facts: Facts): string {
  return Object.entries(facts)
    .map(([name, value]) => `${name} ${JSON.stringify(value)}`)
    .join(', ');
}
