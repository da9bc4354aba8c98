// What looks like a setting and is in no place where the framework looks. It is never passed over in silence.

import type { Consumer } from './consumer';
import { checkLimit } from './formats/limits';
import { entryError, type Section } from './formats/section';
import type { Reading } from './frameworks/framework';
import { type Lookalike, lookalike, slipError, wordsOf } from './frameworks/lookalikes';

/** As in JAVA_OPTS, SPRING_APPLICATION_JSON or a Camel URI. They would win over what was read. */
export function refuseHidden(section: Section): void {
  const hidden = section.entries.find(
    (entry) =>
      /max[._-]?poll[._-]?(records|interval)[\w.-]{0,4}\\?["'\]]? ?[=:]/i.test(
        entry.value?.replace(/\$\{[^{}]*\}/g, '') ?? '',
      ) && !lookalike(entry, section),
  );
  if (hidden)
    throw entryError(section, hidden, "holds a consumer's settings inside its value, where advise does not read them.");
}

export function isIgnored({ prefix }: Lookalike, { namespace, keys }: Reading): boolean {
  // The application's own file may pass a bare variable on through a placeholder.
  if (keys.section.variables && prefix === '') return false;
  return namespace?.test(prefix) ?? false;
}

export function withStrays(consumers: readonly Consumer[], reading: Reading): Consumer[] {
  const { framework, keys } = reading;
  const { section } = keys;
  const result = [...consumers];
  const strays = keys.strays();
  checkLimit(section.file, 'keys that have no known effect', strays.length);
  for (const stray of strays) {
    const { entry, setting, prefix } = stray;
    const isAbout = ({ name = '' }: Consumer): boolean =>
      `.${prefix}.`.includes(`.${wordsOf(name.split(' ').at(-1) ?? '').join('.')}.`);
    const index = Math.max(0, result.findIndex(isAbout));
    const consumer = result[index];
    if (!consumer) break;
    const [where, right] = [`${entry.key} (line ${entry.line()})`, consumer.keys[setting]?.join('.')];
    if (isIgnored(stray, reading)) {
      if (stray.match === 'slip') throw slipError(section, stray);
      const sentence = `${framework} ignores ${where}.${right ? ` It reads ${right}.` : ''}`;
      result[index] = {
        ...consumer,
        ignored: [...consumer.ignored, { level: 'warning', reason: 'ignored-key', sentence }],
      };
    } else if (consumer.sources[setting] || !setting.startsWith('max.poll.')) {
      result[index] = {
        ...consumer,
        notes: [...consumer.notes, `${where} was not checked, since advise cannot tell what reads it.`],
      };
    } else {
      throw entryError(
        section,
        entry,
        `may set ${setting}, but advise cannot tell what reads it.${right ? ` ${framework} reads ${right}.` : ''}`,
      );
    }
  }
  return result;
}
