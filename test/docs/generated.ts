// The tables of the manual that are written from the code. Each follows a comment that says what it holds.

import { REASONS } from '../../functions/model/reasons';
import { keysOf } from './keys';

export const GENERATED_PAGES = ['docs/configuration.md', 'docs/reason-codes.md'];

function table(heading: readonly string[], rows: readonly (readonly string[])[]): string {
  const line = (cells: readonly string[]) => `| ${cells.join(' | ')} |\n`;
  return `${line(heading)}|${'---|'.repeat(heading.length)}\n${rows.map(line).join('')}`;
}

function keyRows(path: string, depth: number, prefix = ''): string[][] {
  return keysOf(path).flatMap(({ name, meaning, fallback }) => [
    [`\`${prefix}${name}\``, fallback ?? (path.endsWith('target') ? 'one kind is required' : 'required'), meaning],
    ...(depth > 1 ? keyRows(`${path}.${name}`, depth - 1, `${prefix}${name}.`) : []),
  ]);
}

const TABLES = {
  /** `keys groups.target 2` goes two levels down. */
  keys: (path = '', depth = '1') => table(['Key', 'Default', 'Meaning'], keyRows(path, Number(depth))),
  actions: () => {
    const limits = ['cooldown', 'perDay'];
    const rows = keysOf('groups.actions').map(({ name }) => {
      const keys = keysOf(`groups.actions.${name}`);
      const own = keyRows(`groups.actions.${name}`, 2).filter(([key]) => !limits.includes(key.slice(1, -1)));
      const described = own.map(([key, fallback, meaning]) => `${key} (${fallback}): ${meaning}.`).join(' ');
      const defaults = limits.map((limit) => keys.find((key) => key.name === limit)?.fallback ?? '');
      return [`\`${name}\``, described || 'None: write `{}`.', ...defaults];
    });
    return table(['Action', 'Keys, with their defaults', '`cooldown`', '`perDay`'], rows);
  },
  reasons: (kind: string) => {
    const entries = Object.entries(REASONS).filter(([, [each]]) => each === kind);
    return table(
      ['Code', 'Meaning'],
      entries.map(([code, [, meaning]]) => [`\`${code}\``, meaning]),
    );
  },
};

export function regenerated(page: string): string {
  return page.replace(/^(<!-- generated: (.+) -->\n)(?:\|.*\n)*/gm, (_, comment, what) => {
    const [name, ...words] = what.split(' ');
    return comment + TABLES[name](...words);
  });
}
