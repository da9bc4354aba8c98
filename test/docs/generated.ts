// The lists of the manual that are written from the code. Each follows a comment that says what it holds.

import { REASONS } from '../../functions/model/reasons';
import { keysOf } from './keys';

export const GENERATED_PAGES = ['docs/configuration.md', 'docs/reason-codes.md'];

const LIMITS = ['cooldown', 'perDay'];

function keyLines(path: string, depth: number, indent = ''): string[] {
  return keysOf(path)
    .filter(({ name }) => !LIMITS.includes(name))
    .flatMap(({ name, meaning, fallback }) => {
      const isKind = path === 'groups.target';
      const inner = depth > 1 && name !== 'target' ? keyLines(`${path}.${name}`, depth - 1, `${indent}  `) : [];
      const shown = isKind || fallback === 'none' ? '' : ` (${fallback ?? 'required'})`;
      return [`${indent}- \`${name}\`${shown}: ${meaning}.`, ...inner];
    });
}

function actionLines(action: string): string[] {
  const path = `groups.actions.${action}`;
  const limits = keysOf(path).filter(({ name }) => LIMITS.includes(name));
  const defaults = limits.map(({ name, fallback }) => `${name} ${fallback}`).join('; ');
  return [`- \`${action}\` (${defaults})`, ...keyLines(path, 2, '  ')];
}

const LISTS = {
  /** `keys groups.target 2` goes two levels down. */
  keys: (path = '', depth = '1') => keyLines(path, Number(depth)),
  actions: () => keysOf('groups.actions').flatMap(({ name }) => actionLines(name)),
  reasons: (kind: string) =>
    Object.entries(REASONS)
      .filter(([, [each]]) => each === kind)
      .map(([code, [, meaning]]) => `- \`${code}\`: ${meaning}`)
      .sort(),
};

export function regenerated(page: string): string {
  return page.replace(/^(<!-- generated: (.+) -->\n)(?: *- .*\n)*/gm, (_, comment, what) => {
    const [name, ...words] = what.split(' ');
    return `${comment}${LISTS[name](...words).join('\n')}\n`;
  });
}
