// The table that people know from kafka-consumer-groups.sh, with time lag and with notes on what a bare number hides.

import { duration, exact, plural } from '../../../functions/wording/figures';
import { printable } from '../../../functions/wording/quoting';
import { paint } from '../../common/terminal/colour';
import { paragraphs } from '../../common/terminal/output';
import { type Column, tableLines } from '../../common/terminal/table';
import type { DescribedGroup, DescribedPartition, Description } from './description';

export function descriptionLines({ groups, missingGroups, brokerErrors }: Description): string[] {
  const problems = [
    ...missingGroups.map((group) => `Kafka has no group named ${group}.`),
    ...brokerErrors.map(({ broker, error }) => `Could not read ${broker}: ${error}. Groups may be missing here.`),
  ].map((sentence) => paint('red', printable(sentence)));
  const lines = paragraphs([...groups.map(groupLines), problems]);
  return lines.length > 0 ? lines : ['There are no consumer groups, or none that this login may describe.'];
}

function groupLines(group: DescribedGroup): string[] {
  const heading = paint(group.error ? 'red' : 'cyan', printable(`${group.group}: ${summaryOf(group)}`));
  return group.partitions.length === 0 ? [heading] : [heading, ...tableLines(columnsOf(group), group.partitions)];
}

function summaryOf({
  type,
  state,
  members,
  lag,
  timeLagSeconds,
  lagUnknown,
  partitions,
  error,
}: DescribedGroup): string {
  if (error) return `could not be read: ${error}`;
  const who = `${state}, ${plural(members ?? 0, 'member')} (${type})`;
  if (lagUnknown) return `${who}. ${lagUnknown}`;
  if (partitions.some((partition) => partition.error)) return `${who}, lag unknown`;
  if (lag === null) return `${who}, no commits`;
  return `${who}, lag ${exact(lag)}${timeLagSeconds ? `, ${duration(timeLagSeconds)} behind` : ''}`;
}

function columnsOf({ group, type, partitions }: DescribedGroup): Column<DescribedPartition>[] {
  const figure = (
    title: string,
    key: 'partition' | 'committed' | 'end' | 'lag' | 'members',
  ): Column<DescribedPartition> => ({
    title,
    text: (row) => String(row[key] ?? '-'),
    align: 'right',
  });
  const notes: Column<DescribedPartition> = { title: 'NOTE', text: noteOn, style: () => 'yellow' };
  return [
    { title: 'GROUP', text: () => group },
    { title: 'TOPIC', text: ({ topic }) => topic },
    figure('PARTITION', 'partition'),
    figure(type === 'share' ? 'START-OFFSET' : 'CURRENT-OFFSET', 'committed'),
    figure('LOG-END-OFFSET', 'end'),
    figure('LAG', 'lag'),
    { title: 'TIME-LAG', text: timeLagOf, align: 'right' },
    ...(type === 'share' ? [figure('MEMBERS', 'members')] : []),
    { title: 'CONSUMER-ID', text: ({ member }) => member?.id || '-' },
    { title: 'HOST', text: ({ member }) => member?.host || '-' },
    { title: 'CLIENT-ID', text: ({ member }) => member?.clientId || '-' },
    ...(partitions.some(noteOn) ? [notes] : []),
  ];
}

/** Without spaces, so that awk counts the columns as it does in Kafka's table. */
function timeLagOf({ timeLagSeconds, timeLagEstimated }: DescribedPartition): string {
  if (timeLagSeconds === null) return '-';
  return `${timeLagEstimated ? '~' : ''}${duration(timeLagSeconds).replaceAll(' ', '')}`;
}

function noteOn(row: DescribedPartition): string {
  const { committed, stable, end, lag, lost, waiting, members, compacted, error } = row;
  if (stable === null || end === null) return error ?? '';
  const notes = [
    committed === null &&
      (members === undefined ? `no commit, ${exact(waiting ?? 0)} waiting` : 'no acknowledgement yet'),
    committed !== null && committed > end && 'the commit is past the end',
    lost && `${exact(lost)} lost to retention`,
    committed === stable && stable < end && 'held by an open transaction',
    compacted && lag && 'compacted, so there may be fewer',
  ];
  return notes.filter(Boolean).join('; ');
}
