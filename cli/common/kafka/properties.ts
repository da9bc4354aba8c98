// A Java properties file, as Kafka's clients and tools take.

import { Pair, parseLines } from 'dot-properties';
import { distance } from 'fastest-levenshtein';
import { readText } from '../../../functions/config/text-file';
import { show } from '../../../functions/fields/problems';
import { UsageError } from '../terminal/errors';

const MAX_BYTES = 2 ** 20;

/** A key this few edits from one that we read is taken for a slip. */
const MAX_SLIP = 2;

export interface Property {
  /** As it was written. */
  readonly key: string;
  /** Trimmed, as Kafka does. */
  readonly value: string;
  readonly line: number;
}

export class Properties {
  private constructor(
    readonly file: string,
    /** A key that is repeated has its last value, as in Java. */
    private readonly byKey: ReadonlyMap<string, Property>,
  ) {}

  static read(file: string): Properties {
    const text = readText(file, MAX_BYTES);
    const byKey = new Map<string, Property>();
    let [line, counted] = [1, 0];
    for (const node of parseLines(text, true)) {
      if (!(node instanceof Pair)) continue;
      for (; counted < node.range[0]; counted++) if (text[counted] === '\n') line++;
      const key = node.key.trim();
      byKey.set(key, { key, value: node.value.trim(), line });
    }
    return new Properties(file, byKey);
  }

  all(): Property[] {
    return [...this.byKey.values()];
  }

  /** The first of these keys that the file has. */
  get(...keys: readonly string[]): Property | undefined {
    return keys.map((key) => this.byKey.get(key)).find((property) => property !== undefined);
  }

  /** `message` reads on from the key. It must not quote a value that may be a secret. */
  error({ key, line }: Property, message: string): UsageError {
    return new UsageError(`${this.file}, line ${line}: ${key} ${message}`);
  }

  /**
   * Plug-ins bring keys of their own, so an unknown key is no mistake. One that is nearly a known key is: Kafka
   * would ignore it, and so would we.
   */
  refuseSlips(known: readonly string[], among: readonly Property[] = this.all()): void {
    for (const property of among.filter(({ key }) => !known.includes(key))) {
      const typed = letters(property.key);
      const [meant] = known
        .filter((key) => Math.abs(letters(key).length - typed.length) <= MAX_SLIP)
        .map((key) => ({ key, edits: distance(letters(key), typed) }))
        .sort((a, b) => a.edits - b.edits);
      if (meant && meant.edits <= MAX_SLIP) {
        throw new UsageError(
          `${this.file}, line ${property.line}: ${show(property.key)} is not a key that Kafka knows. The nearest is ${meant.key}.`,
        );
      }
    }
  }
}

function letters(key: string): string {
  return key.toLowerCase().replace(/[^a-z]/g, '');
}
