import { type Entry, isVariable, type Section, variableName } from '../formats/section';
import { type Lookalike, lookalike } from './lookalikes';

/** Finds a section's keys as its framework would, and remembers which were asked for. */
export class Keys {
  /** Each with its key in the dotted spelling, whether it is a variable or has brackets. */
  readonly dotted: readonly (readonly [string, Entry])[];
  readonly lookalikes: readonly Lookalike[];
  private readonly byName = new Map<string, Entry>();
  private readonly asked = new Set<Entry>();

  /** Keys with the same `spelling` are one key, and the last has the value. */
  constructor(
    readonly section: Section,
    private readonly spelling: (key: string) => string = (key) => key,
  ) {
    for (const entry of section.entries) {
      const { key } = entry;
      this.byName.set(isVariable(section, key) ? variableName(key) : spelling(key), entry);
    }
    this.dotted = [...this.byName.values()].map((entry) => [dottedKey(section, entry.key), entry]);
    this.lookalikes = this.dotted.flatMap(([, entry]) => lookalike(entry, section) ?? []);
  }

  get(key: string): Entry | undefined {
    const variables = this.section.variables ? [key, key.replaceAll('-', '')].map(variableName) : [];
    const found = [...variables, this.spelling(key)].flatMap((name) => this.byName.get(name) ?? []);
    for (const entry of found) this.asked.add(entry);
    return found[0];
  }

  has(pattern: RegExp): boolean {
    return this.dotted.some(([key]) => pattern.test(key));
  }

  /** What the first group of `pattern` catches in any key, each once. */
  names(pattern: RegExp): string[] {
    return [...new Set(this.dotted.flatMap(([key]) => pattern.exec(key)?.[1] ?? []))];
  }

  /** They look like settings, and are in no place where the framework looks. */
  strays(): Lookalike[] {
    return this.lookalikes.filter(({ entry }) => !this.asked.has(entry));
  }
}

export function dottedKey(section: Section, key: string): string {
  return isVariable(section, key) ? key.toLowerCase().replaceAll('_', '.') : withoutBrackets(key);
}

export function withoutBrackets(key: string): string {
  return key.replace(/\.?\[([^[\]]*)\]/g, '.$1');
}
