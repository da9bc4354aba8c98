// A Spring file may hold several documents, each for some profiles. Those that apply are read in order.

import { checkLimit } from '../formats/limits';
import { type Entry, entryError, type Section } from '../formats/section';
import { dottedKey } from './keys';
import { relaxed } from './spring';

export interface Profile {
  /** The active profiles, which are none for the default. */
  readonly names: readonly string[];
  readonly section: Section;
}

export interface Profiles {
  readonly checked: readonly Profile[];
  readonly unchecked: readonly string[];
}

/** `spring.profiles` is the spelling before Spring Boot 2.4. */
const CONDITION = /^spring\.(config\.activate\.on(profile|cloudplatform)|profiles)(\.\d+)?$/;

/** Those that were chosen, or else those that the file makes active, or else each in turn. */
export function springProfiles(section: Section, chosen?: readonly string[]): Profiles | undefined {
  const conditions = new Map<number | undefined, string[][]>();
  for (const entry of section.entries.filter(({ key }) => CONDITION.test(relaxed(key)))) {
    if (/[^\p{L}\d\s.,|&!_-]/u.test(entry.value ?? '')) {
      throw entryError(section, entry, 'has an expression that advise cannot work out. It reads only !, & and |.');
    }
    const alternatives = listIn(entry, /[,|]/).map((terms) => terms.split('&').map((term) => term.trim()));
    conditions.set(entry.document, [...(conditions.get(entry.document) ?? []), ...alternatives]);
    checkLimit(section.file, 'documents', [...conditions.values()].flat(2).length);
  }
  if (conditions.size === 0) return undefined;

  const always = section.entries.filter(({ document }) => !conditions.has(document));
  const lists = always
    .map((entry) => ({ ...entry, key: dottedKey(section, entry.key) }))
    .filter(({ key }) => /^spring\.profiles\./i.test(key));
  checkLimit(section.file, 'documents', lists.length);
  // A key that is given again replaces its value.
  const latest = [...new Map(lists.map((entry) => [relaxed(entry.key), entry]))];
  const listed = (name: string): string[] =>
    latest
      .filter(([key]) => key.replace(/\.\d+$/, '') === relaxed(`spring.profiles.${name}`))
      .flatMap(([, entry]) => listIn(entry, /,/));
  const profile = (names: readonly string[]): Profile => {
    const active = new Set([...listed('include'), ...names]);
    if (active.size === 0) for (const name of listed('default')) active.add(name);
    if (active.size === 0) active.add('default');
    for (const name of active) {
      checkLimit(section.file, 'profiles', active.size);
      for (const member of listed(`group.${name}`)) active.add(member);
    }
    const holds = (term: string): boolean => active.has(term.replace(/^!\s*/, '')) !== term.startsWith('!');
    const left = new Set([...conditions].filter(([, any]) => !any.some((all) => all.every(holds))).map(([at]) => at));
    return { names, section: { ...section, entries: section.entries.filter(({ document }) => !left.has(document)) } };
  };

  const terms = [...conditions.values()].flat();
  const mentioned = [...new Set(terms.flat().map((term) => term.replace(/^!\s*/, '')))];
  const unknown = chosen?.find(
    (name) => ![...mentioned, 'default'].includes(name) && listed(`group.${name}`).length === 0,
  );
  const [first] = section.entries.filter(({ key }) => CONDITION.test(relaxed(key)));
  if (unknown && first)
    throw entryError(section, first, `and the like name ${mentioned.join(', ')}, and not ${unknown}.`);
  // With a placeholder the deployment chooses, so any of them may run.
  const active = chosen ?? (listed('active').some((name) => /[$@]/.test(name)) ? [] : listed('active'));
  if (active.length > 0) {
    return { checked: [profile(active)], unchecked: mentioned.filter((name) => !active.includes(name)) };
  }
  const together = terms.map((all) => all.filter((term) => !term.startsWith('!')).join('&')).filter(Boolean);
  const each = [...new Set([...mentioned, ...together])].filter((name) => name !== 'default');
  checkLimit(section.file, 'profiles', each.length);
  return { checked: [[], ...each.map((names) => names.split('&'))].map(profile), unchecked: [] };
}

function listIn({ value = '' }: Entry, separator: RegExp): string[] {
  return value.split(separator).flatMap((name) => name.trim() || []);
}
