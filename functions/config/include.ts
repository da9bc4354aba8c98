// Merges the files under `include` into one configuration, and remembers where each rule and channel came from.

import { realpathSync } from 'node:fs';
import { dirname } from 'node:path';
import * as z from 'zod';
import { id, isMapping, mapping, named, sequence } from '../fields';
import { ConfigError, type KeyPath, MAX_PROBLEMS, type Problem, placeName, show } from '../fields/problems';
import { ParseError } from '../fields/quantities';
import { IncludePaths } from './include-paths';
import { Origins, type RuleOrigin, type Source } from './origins';
import { problemsOf } from './parse';
import { MAX_RULES } from './schema';
import { readText, UnreadableFile } from './text-file';
import { type Size, YamlFile } from './yaml';

/** Of all the files together, as are the limits of `YamlFile`. */
const MAX_BYTES = 2 * 2 ** 20;
const MAX_FILES = 1000;
const MAX_DEPTH = 8;

export interface Merged {
  /** What `parseConfig` takes. It has no `include`. */
  readonly input: unknown;
  readonly origins: Origins;
  readonly warnings: readonly Problem[];
}

/** Throws a `ConfigError` or an `UnreadableFile`. */
export function mergeFile(path: string): Merged {
  const merger = new Merger();
  const { value, source } = merger.read(path);
  return merger.merge(value, source);
}

/** For settings that are in no file. Their paths start at the working directory. */
export function mergeSettings(settings: object): Merged {
  return new Merger().merge(settings, { order: 0 });
}

/** Each rule and channel is checked later, with all the others. */
const includedFile = () =>
  mapping(
    {
      include: id.includes.optional(),
      groups: sequence(z.unknown(), 'List rules, each starting with "- match:".', MAX_RULES).optional(),
      channels: named(z.unknown(), 'Name each channel, as in { billing: { emails: [...] } }.').optional(),
    },
    'Write a mapping with groups and channels. A list of rules goes under "groups:".',
  );

class Merger {
  private readonly schema = includedFile();
  private readonly paths = new IncludePaths();
  private readonly rules: (RuleOrigin & { readonly value: unknown })[] = [];
  private readonly channels = new Map<string, unknown>();
  private readonly channelSources = new Map<string, Source>();
  /** By their real paths, so that a link is no way round. */
  private readonly files = new Map<string, Source>();
  private readonly nearlyNamed = new Map<string, Problem>();
  /** A file that was cut short would hand its team's groups to the catch-all unseen. */
  private readonly empty: Problem[] = [];
  private readonly problems: Problem[] = [];
  private bytes = 0;
  private size?: Size;

  read(file: string, includedBy?: Source): { value: unknown; source: Source } {
    const text = readText(file, MAX_BYTES);
    this.bytes += text.length;
    if (this.bytes > MAX_BYTES)
      throw new ParseError(`brings the files to more than the limit of ${MAX_BYTES / 2 ** 20} MB together, at ${file}`);
    const yaml = new YamlFile(text, file, this.size);
    this.size = yaml.size;
    const source: Source = { file, order: this.files.size, includedBy, lineOf: (path) => yaml.lineOf(path) };
    this.files.set(identityOf(file), source);
    return { value: withoutAsides(yaml.value()), source };
  }

  merge(value: unknown, main: Source): Merged {
    if (!isMapping(value) || !('include' in value)) return { input: value, origins: new Origins(main), warnings: [] };
    const { include, groups, channels, ...settings } = value;
    this.add({ include, groups, channels }, main);
    if (this.problems.length > 0) throw new ConfigError(this.problems);
    return {
      input: { ...settings, channels: Object.fromEntries(this.channels), groups: this.rules.map((it) => it.value) },
      origins: new Origins(main, this.rules, this.channelSources),
      warnings: [
        ...this.empty,
        ...[...this.nearlyNamed].filter(([file]) => !this.files.has(file)).map(([, warning]) => warning),
      ],
    };
  }

  private add(value: unknown, source: Source): void {
    const parsed = this.schema.safeParse(value ?? {});
    if (!parsed.success) {
      for (const { path, message } of parsed.error.issues.flatMap((issue) => problemsOf(issue, []))) {
        this.report(source, path, message);
      }
      return;
    }
    const { include = [], groups = [], channels = {} } = parsed.data;
    for (const [name, channel] of Object.entries(channels)) this.addChannel(name, channel, source);
    for (const [index, entry] of [include].flat().entries()) {
      const path = typeof include === 'string' ? ['include'] : ['include', index];
      try {
        this.addFiles(entry, source, path);
      } catch (error) {
        if (!(error instanceof ParseError || error instanceof UnreadableFile)) throw error;
        const why = error instanceof ParseError ? `, which ${error.message}.` : `. ${error.message}`;
        throw new ConfigError([...this.problems, at(source, path, `is ${show(entry)}${why}`)]);
      }
    }
    this.rules.push(...groups.map((rule, index) => ({ value: rule, source, index })));
  }

  private addChannel(name: string, channel: unknown, source: Source): void {
    const [path, owner] = [['channels', name], this.channelSources.get(name)];
    if (owner) {
      const other = owner.file === undefined ? "the construct's props" : placeName(at(owner, path, ''));
      this.report(source, path, `is also in ${other}. A channel belongs to one file: rename or remove one.`);
      return;
    }
    this.channels.set(name, channel);
    this.channelSources.set(name, source);
  }

  private addFiles(entry: string, source: Source, path: KeyPath): void {
    const [folder, chain] = [dirname(source.file ?? '.'), chainOf(source)];
    for (const file of this.paths.named(entry, folder)) {
      const known = this.files.get(identityOf(file));
      if (known && chain.includes(known)) {
        const loop = [...chain.slice(chain.indexOf(known)).map((it) => it.file), file].join(' includes ');
        throw new ParseError(
          `makes a loop: ${loop}. Remove one include, or keep a glob's files in a folder of their own`,
        );
      }
      // Two globs may well find the same file.
      if (known) continue;
      if (chain.length > MAX_DEPTH) throw new ParseError(`passes the limit of ${MAX_DEPTH} includes within each other`);
      if (this.files.size > MAX_FILES) throw new ParseError(`passes the limit of ${MAX_FILES} included files`);
      const included = this.read(file, source);
      this.add(included.value, included.source);
      if (Object.keys(included.value ?? {}).length === 0)
        this.empty.push(at(source, path, `is ${show(entry)}, and ${file} holds no groups or channels.`));
    }
    for (const file of this.paths.nearlyNamed(entry, folder)) {
      const message = `is ${show(entry)}, so ${file} is not read. Rename that file, or end the glob with .{yaml,yml} and put it in quotes.`;
      this.nearlyNamed.set(identityOf(file), at(source, path, message));
    }
  }

  private report(source: Source, path: KeyPath, message: string): void {
    if (this.problems.push(at(source, path, message)) > MAX_PROBLEMS) throw new ConfigError(this.problems);
  }
}

function at(source: Source, path: KeyPath, message: string): Problem {
  return { path, message, file: source.file, line: source.lineOf?.(path) };
}

/** From the main file down to this one. */
function chainOf(source: Source): Source[] {
  return source.includedBy ? [...chainOf(source.includedBy), source] : [source];
}

/** A pipe has no real path, and a file that is missing is reported when it is read. */
function identityOf(file: string): string {
  try {
    return realpathSync.native(file);
  } catch {
    return file;
  }
}

/** `$schema` is for editors, and keys that start with `x-` are a place for YAML anchors. */
function withoutAsides(value: unknown): unknown {
  if (!isMapping(value)) return value;
  return Object.fromEntries(Object.entries(value).filter(([key]) => key !== '$schema' && !key.startsWith('x-')));
}
