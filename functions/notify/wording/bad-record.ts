// What a page says about getting past a bad record, and about records that are in a dead-letter topic.

import { deadLetterTopicOf, hasMovedRecords } from '../../actions/dead-letter';
import type { Diagnosis, Rule } from '../../model/config';
import type { ActionRecord } from '../../model/ledger';
import { causeOf, type GroupStatus } from '../../model/status';
import { describeRanges } from '../../wording/ranges';
import type { PageStep } from '../page';
import type { Commands } from './commands';

/** A consumer that blocks on one record stops all its partitions, which looks like a member that has hung. */
const MAY_BE_A_RECORD: readonly Diagnosis[] = ['stuck-partition', 'crash-loop', 'stuck-member'];
const MAX_LINES = 3;

/** They follow the advice for the diagnosis, which says where to look. */
export function badRecordSteps(status: GroupStatus, rule: Rule | undefined, commands: Commands): PageStep[] {
  if (!rule || status.type === 'share' || !MAY_BE_A_RECORD.includes(causeOf(status))) return [];
  const still = status.partitions.filter(({ stillSince }) => stillSince !== undefined);
  const settings = rule.actions.deadLetter;
  const suspect = still.find(({ topic }) => deadLetterTopicOf(settings, topic)) ?? still[0];
  if (!suspect) return [];
  const { topic, partition } = suspect;
  const into = deadLetterTopicOf(settings, topic);
  const found = `If the consumer's log names a bad record's ${still.length > 1 ? 'partition and ' : ''}offset`;
  if (into === undefined || rule.mode === 'observe') {
    const needs = [
      ...(into === undefined ? [`deadLetter: { topics: { ${topic}: ${topic}.dlq } } under its actions`] : []),
      ...(rule.target ? [] : ['a target']),
      ...(rule.mode === 'observe' ? ['mode: manual or auto'] : []),
    ];
    return [{ text: `${found}, Lagwarden can set it aside with nothing lost. The rule needs ${needs.join(', ')}.` }];
  }
  const text = `${found}, put ${still.length > 1 ? 'them' : 'it'} in this command, which plans to move the records through it to ${into}:`;
  return [{ text, command: commands.preview({ type: 'deadLetter', topic, partition, into, through: 'OFFSET' }) }];
}

export function deadLetterLines(actions: readonly ActionRecord[]): string[] {
  return withRecords(actions)
    .slice(-MAX_LINES)
    .map(
      ({ plan, ranges = [] }) => `SET ASIDE in ${'into' in plan && plan.into}, not lost: ${describeRanges(ranges)}.`,
    );
}

export function redriveSteps(actions: readonly ActionRecord[], commands: Commands): PageStep[] {
  const [first, ...others] = withRecords(actions);
  if (!first) return [];
  const text =
    'Once the fix has shipped, put the records that were set aside back on their topic. This shows the plan:';
  return [{ text, command: commands.redrive(others.length > 0 ? undefined : first.id) }];
}

function withRecords(actions: readonly ActionRecord[]): ActionRecord[] {
  return actions.filter((action) => hasMovedRecords(action) && action.ranges?.length);
}
