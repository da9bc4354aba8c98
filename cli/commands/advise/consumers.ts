// The consumers that a file configures, each with the settings that it really gets.

import { listed } from '../../../functions/wording/lists';
import { UsageError } from '../../common/terminal/errors';
import { readSections } from './formats/file';
import { checkLimit } from './formats/limits';
import { type Entry, entryError, isVariable, type Path, type Section, variableName } from './formats/section';
import { client } from './frameworks/client';
import { connector, worker } from './frameworks/connect';
import type { Choices, Framework, Layout, Reading } from './frameworks/framework';
import { lookalike, slipError, wordsOf } from './frameworks/lookalikes';
import { micronaut } from './frameworks/micronaut';
import { quarkus } from './frameworks/quarkus';
import { spring } from './frameworks/spring';
import { springProfiles } from './frameworks/spring-profiles';
import { streams } from './frameworks/streams';
import type { SettingFinding } from './rules';
import { CLIENT_DEFAULTS, type Client, type ConsumerSettings, SETTINGS, type Setting } from './settings';
import { readValue } from './values';

export interface Consumer {
  readonly name?: string;
  readonly framework: string;
  readonly client: Client;
  readonly section: Section;
  /** Spring's active profiles, if the file has a document for any. */
  readonly profiles?: readonly string[];
  readonly settings: ConsumerSettings;
  /** Where the file gives a setting. */
  readonly sources: Partial<Record<Setting, Entry>>;
  /** Where a new value takes effect. */
  readonly keys: Partial<Record<Setting, Path>>;
  readonly ignored: readonly SettingFinding[];
  readonly notes: readonly string[];
}

/** The first that knows a section reads it. */
const FRAMEWORKS: readonly Framework[] = [connector, spring, quarkus, micronaut, worker, streams, client];

/** Never none. */
export function readConsumers(file: string, choices: Choices = {}): Consumer[] {
  const sections = readSections(file).filter(({ entries }) => entries.length > 0);
  if (sections.length === 0) throw new UsageError(`${file} has no settings in it. Is it the right file?`);
  const consumers: Consumer[] = [];
  for (const section of sections) checkLimit(file, 'consumers', consumers.push(...inEachProfile(section, choices)));
  if (consumers.length > 0) return consumers;
  throw new UsageError(
    `${file} has no consumer's settings that advise knows, so nothing was checked. It reads those of the Java client, Spring, Quarkus, Micronaut, Streams, Connect's sinks and librdkafka.`,
  );
}

function inEachProfile(whole: Section, choices: Choices): Consumer[] {
  const profiles = springProfiles(whole, choices.profile);
  if (!profiles) return consumersIn(whole, choices);
  const consumers: Consumer[] = [];
  const asDefault = new Set<string>();
  for (const { names, section } of profiles.checked) {
    const label = names.length > 0 ? `profile ${names.join(',')}` : 'no profile';
    const notes = profiles.unchecked.length > 0 ? [`For ${listed(profiles.unchecked)}, give --profile.`] : [];
    for (const consumer of consumersIn(section, choices)) {
      const written = Object.values(consumer.sources).map((entry) => entry.line());
      const summary = JSON.stringify([consumer.name, consumer.settings, consumer.ignored, written]);
      if (names.length === 0) asDefault.add(summary);
      else if (asDefault.has(summary)) continue;
      const name = joined(consumer.name, label);
      consumers.push({ ...consumer, name, profiles: names, notes: [...consumer.notes, ...notes] });
    }
    checkLimit(whole.file, 'consumers', consumers.length);
  }
  return consumers;
}

function consumersIn(section: Section, choices: Choices): Consumer[] {
  refuseHidden(section);
  for (const framework of FRAMEWORKS) {
    const reading = framework(section, choices);
    if (!reading) continue;
    checkLimit(section.file, 'consumers', reading.layouts.length);
    const consumers = reading.layouts.map((layout) => consumerOf(reading, layout));
    // Variables only override the application's own files, so Kafka's defaults alone would say nothing.
    const isSet = consumers.some(({ sources }) => Object.keys(sources).length > 0);
    if (
      section.variables &&
      !isSet &&
      !reading.keys.strays().some(({ prefix }) => prefix && reading.namespace?.test(prefix))
    )
      continue;
    return withStrays(consumers, reading);
  }
  return [];
}

/** As in JAVA_OPTS, SPRING_APPLICATION_JSON or a Camel URI. They would win over what was read. */
function refuseHidden(section: Section): void {
  const hidden = section.entries.find(
    (entry) =>
      /max[._-]?poll[._-]?(records|interval)[\w.-]{0,4}\\?["'\]]? ?[=:]/i.test(
        entry.value?.replace(/\$\{[^{}]*\}/g, '') ?? '',
      ) && !lookalike(entry, section),
  );
  if (hidden)
    throw entryError(section, hidden, "holds a consumer's settings inside its value, where advise does not read them.");
}

function consumerOf(reading: Reading, { name, client, inherited = [], own }: Layout): Consumer {
  const { framework, keys: found, guessed } = reading;
  const { section } = found;
  const sources: Consumer['sources'] = {};
  const keys: Consumer['keys'] = {};
  const given: Partial<Record<Setting, string | number>> = {};
  const notes = [...(reading.notes ?? [])];
  for (const setting of SETTINGS) {
    const [weaker = [], stronger = []] = [inherited, own].map((layers) =>
      layers.flatMap((layer) => found.get(layer(setting)?.join('.') ?? '\0') ?? []),
    );
    const source = stronger.at(-1) ?? weaker.at(-1);
    const home = own.map((layer) => layer(setting)).find(Boolean);
    const path = guessed ? source?.path : (stronger.at(-1)?.path ?? home);
    keys[setting] = path && spelled(path, section);
    if (!source) continue;
    const { value, assumed } = readValue(setting, source, reading, client);
    [sources[setting], given[setting]] = [source, value];
    if (assumed)
      notes.push(`${setting} was checked at ${value}, the default of ${assumed}. A deployment may set another.`);
  }
  if (guessed) notes.push("These names are the application's own. The check holds if it passes them to its consumer.");
  else if (section.variables && section.entries.every(({ document }) => document === undefined))
    notes.push("The application's own files were not read. They may set what these variables leave out.");
  else if (/application-[^/\\]+$/.test(section.name ?? section.file)) {
    notes.push("This is a profile's file. The application's main file was not read, and may set what it leaves out.");
  }
  const settings = { ...CLIENT_DEFAULTS[client], ...given } as ConsumerSettings;
  return { name: joined(section.name, name), framework, client, section, settings, sources, keys, ignored: [], notes };
}

function spelled(path: Path, section: Section): Path {
  if (!section.variables) return path;
  const key = path.join('.');
  if (section.entries.some((entry) => entry.key === key && entry.document === undefined)) return [key];
  return [
    section.entries.some((entry) => isVariable(section, entry.key) && /^[A-Z_]/.test(entry.key)) ||
    !section.entries.some((entry) => entry.key.includes('.'))
      ? variableName(key)
      : key,
  ];
}

/** A key that looks like a setting is never passed over in silence. */
function withStrays(consumers: readonly Consumer[], { framework, keys, namespace }: Reading): Consumer[] {
  const { section } = keys;
  const result = [...consumers];
  const strays = keys.strays();
  checkLimit(section.file, 'consumers', strays.length);
  for (const stray of strays) {
    const { entry, setting, prefix } = stray;
    const isAbout = ({ name = '' }: Consumer): boolean =>
      `.${prefix}.`.includes(`.${wordsOf(name.split(' ').at(-1) ?? '').join('.')}.`);
    const index = Math.max(0, result.findIndex(isAbout));
    const consumer = result[index];
    if (!consumer) break;
    const [where, right] = [`${entry.key} (line ${entry.line()})`, consumer.keys[setting]?.join('.')];
    // The application's own file may pass a bare variable on through a placeholder.
    if (namespace?.test(prefix) && !(section.variables && prefix === '')) {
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

function joined(...names: readonly (string | undefined)[]): string | undefined {
  return names.filter(Boolean).join(', ') || undefined;
}
