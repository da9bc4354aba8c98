// One consumer, with the value that wins for each setting.

import { type Entry, type Path, type Section, variableName } from './formats/section';
import type { Layout, Reading } from './frameworks/framework';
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

export function consumerOf(reading: Reading, { name, client, inherited = [], own }: Layout): Consumer {
  const { framework, keys: found, guessed } = reading;
  const { section } = found;
  const sources: Consumer['sources'] = {};
  const keys: Consumer['keys'] = {};
  const given: Partial<Record<Setting, string | number>> = {};
  const notes = [...(reading.notes ?? [])];
  for (const setting of SETTINGS) {
    const [weaker = [], stronger = []] = [inherited, own].map((layers) =>
      layers.flatMap((layer) => layer(setting)?.join('.') ?? []).flatMap((key) => found.get(key) ?? []),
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
  notes.push(...notesOnScope(reading));
  const settings = { ...CLIENT_DEFAULTS[client], ...given } as ConsumerSettings;
  return { name: joined(section.name, name), framework, client, section, settings, sources, keys, ignored: [], notes };
}

/** What else may have a say in the consumer's settings. */
function* notesOnScope({ guessed, keys: { section } }: Reading): Generator<string> {
  if (guessed) {
    yield "These names are the application's own. The check holds if it passes them to its consumer.";
  } else if (section.variables && section.entries.every(({ document }) => document === undefined)) {
    yield "The application's own files were not read. They may set what these variables leave out.";
  } else if (/application-[^/\\]+$/.test(section.name ?? section.file)) {
    yield "This is a profile's file. The application's main file was not read, and may set what it leaves out.";
  }
}

/** A new variable has dots in its name only where the others have. */
function spelled(path: Path, { variables, entries }: Section): Path {
  if (!variables) return path;
  const key = path.join('.');
  const names = entries.filter(({ document }) => document === undefined).map((entry) => entry.key);
  const isDotted = names.some((name) => name.includes('.')) && !names.some((name) => /^[A-Z_]/.test(name));
  return [isDotted || names.includes(key) ? key : variableName(key)];
}

export function joined(...names: readonly (string | undefined)[]): string | undefined {
  return names.filter(Boolean).join(', ') || undefined;
}
