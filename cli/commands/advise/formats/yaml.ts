// The documents of a YAML or JSON file, and their keys.

import { type Size, YamlFile } from '../../../../functions/config/yaml';
import { ConfigError, type KeyPath } from '../../../../functions/fields/problems';
import { UsageError } from '../../../common/terminal/errors';
import { checkLimit } from './limits';
import type { Entry } from './section';

const HINTS: readonly (readonly [RegExp, string])[] = [
  [/^```/m, ' Take out the Markdown fences.'],
  [/^[ \t]*\/[/*]/m, ' Take out the comments that start with // or /*.'],
  [/^[^'"#\n]*\{\{/m, ' If it is a template, render it first.'],
];

/** A value and its place in a document. */
export class Node {
  constructor(
    readonly value: unknown,
    readonly path: KeyPath,
    private readonly lineOf: (path: KeyPath) => number,
  ) {}

  readonly line = (): number => this.lineOf(this.path);

  get key(): string {
    return String(this.path.at(-1) ?? '');
  }

  get text(): string | undefined {
    return typeof this.value === 'string' ? this.value : undefined;
  }

  get isCollection(): boolean {
    return typeof this.value === 'object' && this.value !== null;
  }

  at(key: string): Node {
    const value = this.isCollection ? (this.value as Record<string, unknown>)[key] : undefined;
    return new Node(value, [...this.path, key], this.lineOf);
  }

  children(): Node[] {
    return this.isCollection ? Object.keys(this.value as object).map((key) => this.at(key)) : [];
  }
}

export function readDocuments(text: string, file: string, linesBefore: number): Node[] {
  // Maven fills in `@project.version@` before Spring reads the file. Until then it is not YAML.
  const parts = text.replace(/: (@[\w.-]{1,80}@)/g, ': _$1').split(/^(?=---(?:\s|$))/m);
  checkLimit(file, 'documents', parts.length);
  let size: Size | undefined;
  let lines = linesBefore;
  return parts.map((part) => {
    const before = lines;
    lines += part.split('\n').length - 1;
    try {
      const yaml = new YamlFile(part, file, size);
      size = yaml.size;
      return new Node(yaml.value(), [], (path) => before + yaml.lineOf(path));
    } catch (error) {
      if (!(error instanceof ConfigError)) throw error;
      const { line = 1, message = '' } = error.problems[0] ?? {};
      const [, fix = ''] = HINTS.find(([sign]) => sign.test(part)) ?? [];
      throw new UsageError(`${file}, line ${before + line}: the file ${withoutValues(message)}.${fix}`);
    }
  });
}

/** The parser quotes the text that it stopped at, which may be a password. */
function withoutValues(message: string): string {
  if (message.startsWith('has "*')) return 'has an alias without an anchor. Put a value that starts with * in quotes';
  if (message.startsWith('has the value')) return 'has a value over several lines. Start a comment with #';
  if (message.startsWith('repeats the key')) return `repeats the key${/ of line \d+(?=\. Keep)/.exec(message)?.[0]}`;
  return /^[\w ,]*(?:: [\w ,-]*)?/.exec(message.replace(/Missing closing ./, 'Missing closing '))?.[0].trim() ?? '';
}

/** The values under `root`, with their keys from there on. */
export function flatten(root: Node, file: string, leaveOut: (node: Node) => boolean = () => false): Entry[] {
  const entries: Entry[] = [];
  const visit = (node: Node): void => {
    const path = node.path.slice(root.path.length).map(String);
    const key = path.join('.');
    checkLimit(file, 'characters in one key', key.length);
    if (leaveOut(node)) return;
    if (node.isCollection) node.children().forEach(visit);
    else checkLimit(file, 'keys', entries.push({ key, path, value: node.text?.trim() ?? '', line: node.line }));
  };
  root.children().forEach(visit);
  return entries;
}
