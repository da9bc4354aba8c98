// Checks a file in this process, as the command does.

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { advise } from '../../../cli/commands/advise/advice';
import { readConsumers } from '../../../cli/commands/advise/consumers';
import { report } from '../../../cli/commands/advise/report';
import { summary } from '../../../cli/commands/advise/summary';
import { scratchFolder } from '../../harness/cleanup';

const folder = scratchFolder('advise-files');

/** At 70 ms a record. `gets` has each consumer's batch and its poll interval in seconds. */
export function check(name, content, choices = {}) {
  const file = join(folder, name);
  writeFileSync(file, content);
  const checked = readConsumers(file, choices).map((consumer) => ({ consumer, advice: advise(consumer, 70) }));
  const json = summary(checked);
  const gets = json.consumers.map(
    ({ settings }) => `${settings['max.poll.records'] ?? 'one'} in ${settings['max.poll.interval.ms'] / 1000}`,
  );
  const text = checked.map(({ advice, consumer }) => report(advice, consumer).join('\n')).join('\n\n');
  return { ...json, gets: gets.join(', '), text: stripVTControlCharacters(text) };
}
