// YAML (and so JSON) as plain values, within limits that keep any file quick to read.

import {
  Composer,
  type CST,
  type Document,
  isAlias,
  isCollection,
  isMap,
  isNode,
  isPair,
  isScalar,
  isSeq,
  Lexer,
  LineCounter,
  Parser,
  type YAMLError,
} from 'yaml';
import { splitList } from '../fields/brokers';
import { ConfigError, type KeyPath, show } from '../fields/problems';

/** A real configuration is nine deep. */
const MAX_DEPTH = 32;
/** Keys and values, each counted again wherever an alias repeats it. A rule with every key has about 150. */
const MAX_NODES = 250_000;
const MAX_ALIASES = 10_000;
/** An alias can also repeat one long value. Each repeat is a copy in memory, and in a list each word is an entry. */
const MAX_TEXT_BYTES = 128 * 2 ** 20;
const MAX_WORDS = 5_000_000;

export interface Size {
  readonly nodes: number;
  readonly bytes: number;
  readonly words: number;
}

const NOTHING: Size = { nodes: 0, bytes: 0, words: 0 };

function plus(a: Size, b: Size): Size {
  return { nodes: a.nodes + b.nodes, bytes: a.bytes + b.bytes, words: a.words + b.words };
}

const QUOTE_GLOBS = 'Put a glob that starts with * in quotes, as in "*".';

const FIXES: Partial<Record<YAMLError['code'], string>> = {
  BAD_ALIAS: QUOTE_GLOBS,
  TAB_AS_INDENT: 'Indent with spaces.',
  BAD_INDENT: 'Check the indentation and the brackets here and above.',
  BLOCK_AS_IMPLICIT_KEY: 'Check the indentation, and put a value that holds ": " in quotes.',
  MULTILINE_IMPLICIT_KEY: 'Check that each key is followed by a colon and a space.',
  TAG_RESOLVE_FAILED: 'Write the value itself, in quotes if it starts with "!".',
};

/** Web pages and chat indent with no-break spaces. Inside a value they are left alone. */
function withPlainSpaces(text: string): string {
  return text.replace(/^[ \u00a0-]*(?:[\w"][\w"-]{0,80}:[ \u00a0]*)?/gm, (start) => start.replaceAll('\u00a0', ' '));
}

export class YamlFile {
  private readonly lines = new LineCounter();
  private readonly document: Document;

  /** With the files that were read before it. */
  readonly size: Size;

  /** Throws a `ConfigError`. The limits are for all the files of a configuration, so it is told of those `before`. */
  constructor(
    text: string,
    private readonly file: string,
    private readonly before: Size = NOTHING,
  ) {
    // Every scalar stays text until its key says what it is, so the group 007 is not the number 7.
    const composer = new Composer({ schema: 'failsafe', customTags: ['null'], merge: true, uniqueKeys: false });
    const documents = [...composer.compose(this.tokens(withPlainSpaces(text)), true, text.length)];
    const [error] = documents.flatMap(({ errors, warnings }) => [...errors, ...warnings]);
    if (error)
      this.refuse(
        error.pos[0],
        `is not valid YAML or JSON: ${error.message.slice(0, 200)}. ${FIXES[error.code] ?? ''}`,
      );
    const [first, second] = documents.filter(({ contents }) => !(isScalar(contents) && contents.value === null));
    if (second) this.refuse(second.range[0], 'has a second document. Remove the "---" and merge the two.');
    this.document = first ?? (documents[0] as Document);
    this.size = plus(before, this.checkNodes());
  }

  value(): unknown {
    try {
      return this.document.toJS({ maxAliasCount: -1 });
    } catch (error) {
      return this.refuse(0, `is not valid YAML: ${(error as Error).message}.`);
    }
  }

  /** Of the key, or else of the nearest key that should have held it. */
  lineOf(path: KeyPath): number {
    let node: unknown = this.document.contents;
    let offset = startOf(node);
    for (const step of path) {
      if (isAlias(node)) node = node.resolve(this.document);
      const pair = isMap(node) ? pairFor(node.items, step) : undefined;
      const found = isSeq(node) ? node.items[Number(step)] : pair?.key;
      if (!isNode(found)) break;
      offset = startOf(found);
      node = pair ? pair.value : found;
    }
    return this.lines.linePos(offset).line;
  }

  /** Refuses deep nesting early. `parseAllDocuments` would spend 5 s and 900 MB on a million brackets. */
  private *tokens(text: string): Generator<CST.Token> {
    const parser = new Parser(this.lines.addNewLine);
    this.lines.addNewLine(0);
    let lexemes = 0;
    for (const lexeme of new Lexer().lex(text)) {
      for (const token of parser.next(lexeme)) {
        if (token.type === 'error')
          this.refuse(token.offset, `is not valid YAML or JSON: ${token.message.slice(0, 200)}. ${FIXES.BAD_INDENT}`);
        yield token;
      }
      if (parser.stack.length > MAX_DEPTH)
        this.refuse(parser.offset, `is nested more than ${MAX_DEPTH} deep. Is it the right file?`);
      if (++lexemes > 2 * MAX_NODES) this.refuseSize(parser.offset);
    }
    yield* parser.end();
  }

  /** One pass in the order of the text: repeated keys, aliases that lead nowhere, and the size once they are expanded. */
  private checkNodes(): Size {
    const anchored = new Map<string, Size>();
    let aliases = 0;
    const sizeOf = (node: unknown): Size => {
      if (isPair(node)) return plus(sizeOf(node.key), sizeOf(node.value));
      if (!isNode(node)) return NOTHING;
      if (isAlias(node)) {
        if (++aliases > MAX_ALIASES)
          this.refuse(startOf(node), `has more than ${MAX_ALIASES} aliases. Cover several groups with one glob.`);
        return (
          anchored.get(node.source) ??
          this.refuse(
            startOf(node),
            `has ${show(`*${node.source}`)}, which YAML reads as an alias, and no finished anchor above has that name. ${QUOTE_GLOBS}`,
          )
        );
      }
      if (node.anchor) anchored.delete(node.anchor);
      if (isMap(node)) this.checkKeys(node.items.map(({ key }) => key));
      const text = isScalar(node) && typeof node.value === 'string' ? node.value : '';
      if (isScalar(node) && node.type === 'PLAIN') this.checkComment(text, node.range?.[0], node.range?.[1]);
      const own = { nodes: 1, bytes: Buffer.byteLength(text), words: splitList(text).length };
      const size = isCollection(node) ? node.items.reduce((sum: Size, item) => plus(sum, sizeOf(item)), own) : own;
      const total = plus(this.before, size);
      if (total.nodes > MAX_NODES) this.refuseSize(startOf(node));
      if (total.bytes > MAX_TEXT_BYTES || total.words > MAX_WORDS) {
        const limit = `${MAX_TEXT_BYTES / 2 ** 20} MB or ${MAX_WORDS / 1e6} million words`;
        this.refuse(startOf(node), `has more text than the limit of ${limit}, counting what aliases repeat.`);
      }
      if (node.anchor) anchored.set(node.anchor, size);
      return size;
    };
    return sizeOf(this.document.contents);
  }

  /** YAML joins an indented line to the unquoted value above it, which would change the group that a rule matches. */
  private checkComment(text: string, from = 0, to = 0): void {
    if (/(^|\s)\/[/*]/.test(text) && this.lines.linePos(from).line !== this.lines.linePos(to).line)
      this.refuse(from, `has the value ${show(text)} over several lines. Start a comment with #.`);
  }

  private checkKeys(keys: readonly unknown[]): void {
    const seen = new Map<unknown, number>();
    for (const key of keys) {
      if (!isScalar(key))
        this.refuse(startOf(key), 'has a key that is not plain text. Is it a template that was not filled in?');
      const earlier = seen.get(key.value);
      if (earlier !== undefined) {
        const { line } = this.lines.linePos(earlier);
        this.refuse(
          startOf(key),
          `repeats the key ${show(key.value)} of line ${line}. Keep one, or start a new rule with "- ".`,
        );
      }
      seen.set(key.value, startOf(key));
    }
  }

  private refuseSize(offset: number): never {
    return this.refuse(
      offset,
      `has too many keys and values, counting what aliases repeat: the limit is ${MAX_NODES}. Cover several groups with one glob.`,
    );
  }

  private refuse(offset: number, message: string): never {
    const { line } = this.lines.linePos(offset);
    throw new ConfigError([{ path: [], message: message.trim(), file: this.file, line }]);
  }
}

function startOf(node: unknown): number {
  return (isNode(node) && node.range?.[0]) || 0;
}

function pairFor<Pair extends { key: unknown }>(pairs: readonly Pair[], name: string | number): Pair | undefined {
  return pairs.find(({ key }) => isScalar(key) && key.value === name);
}
