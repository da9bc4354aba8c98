// The advice as text: remarks as comments, then settings that can be put in the file.

import { printable } from '../../../functions/wording/quoting';
import { paint } from '../../common/terminal/colour';
import type { Advice } from './advice';
import type { Consumer } from './consumer';
import { type Assignment, fragment } from './fragment';
import type { Setting } from './settings';

export function report(advice: Advice, consumer?: Consumer): string[] {
  const remarks = advice.findings.map(
    ({ level, sentence }) => `${paint(level === 'error' ? 'red' : 'yellow', level)}: ${printable(sentence)}`,
  );
  if (consumer && remarks.length === 0) remarks.push(paint('green', 'These settings are sound.'));
  if (consumer?.name) remarks.unshift(paint('bold', `${printable(consumer.name)}:`));
  const comments = [...remarks, ...advice.notes.map(printable)].map((remark) => `# ${remark}`);
  return [...comments, '', ...settingLines(advice, consumer)];
}

function settingLines({ settings, corrected }: Advice, consumer?: Consumer): string[] {
  const section = consumer?.section ?? { format: 'properties', root: [] };
  const rows = (Object.keys(corrected) as Setting[]).flatMap((setting) => {
    const [path, value] = [consumer ? consumer.keys[setting] : [setting], corrected[setting]];
    if (!path || value === undefined) return [];
    const origin = consumer?.sources[setting]
      ? ''
      : `, ${consumer?.client === 'streams' ? "Streams'" : "Kafka's"} default`;
    const was = consumer && value !== settings[setting] ? `was ${settings[setting]}${origin}` : undefined;
    return [{ setting, assignment: [path, value] as Assignment, was }];
  });
  // Variables apply in every profile.
  const profiles = consumer?.section.variables ? undefined : consumer?.profiles;
  const condition: Assignment[] = profiles?.length
    ? [[['spring', 'config', 'activate', 'on-profile'], profiles.join(' & ')]]
    : [];
  if (section.format === 'yaml' || section.format === 'json') {
    const changes = rows.flatMap(({ setting, was }) => (was ? [paint('dim', `# ${setting} ${was}`)] : []));
    return [
      ...(profiles ? ['---'] : []),
      ...changes,
      ...fragment(section, [...condition, ...rows.map(({ assignment }) => assignment)]),
    ];
  }
  const lines = rows.flatMap(({ assignment, was }) => {
    const [line = ''] = fragment(section, [assignment]);
    return was ? [paint('dim', `# ${was}`), paint('bold', line)] : [line];
  });
  // Spring starts a document at `#---` only if neither neighbour is a comment.
  return profiles ? ['#---', ...fragment(section, condition), '', ...lines] : lines;
}
