import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import ts from 'typescript';
import * as thresholds from '../../functions/diagnosis/thresholds';
import { PROJECT_ROOT } from '../harness/cache';

const THRESHOLDS = 'functions/diagnosis/thresholds.ts';
const read = (file: string) => readFileSync(join(PROJECT_ROOT, file), 'utf8');
const sources = readdirSync(join(PROJECT_ROOT, 'functions'), { recursive: true, encoding: 'utf8' })
  .filter((file) => file.endsWith('.ts'))
  .map((file) => `functions/${file}`);

/** Zero, one and the milliseconds of a second are arithmetic. A `MAX_` or `KEEP_` constant bounds what is stored. */
function bareNumbers(text: string): string[] {
  const found: string[] = [];
  const visit = (node: ts.Node) => {
    if (ts.isVariableDeclaration(node) && /^(MAX|KEEP)_/.test(node.name.getText())) return;
    if (ts.isNumericLiteral(node) && !['0', '1', '1000'].includes(node.text)) found.push(node.parent.getText());
    ts.forEachChild(node, visit);
  };
  visit(ts.createSourceFile('source.ts', text, ts.ScriptTarget.Latest, true));
  return found;
}

test('diagnosis and policy hold no number that decides anything', () => {
  const files = sources.filter((file) => /^functions\/(diagnosis|policy)\/|sizing/.test(file));
  const found = files.filter((file) => file !== THRESHOLDS).flatMap((file) => bareNumbers(read(file)));
  expect(found.sort()).toEqual(
    [
      // Severities.
      'severity: 2',
      "diagnosis === 'data-loss' || diagnosis === 'retention-risk' ? 2 : 1",
      // The forms of an incident's id and of a rate.
      'part.toString(16)',
      "part.toString(16).padStart(8, '0')",
      'id.slice(0, 12)',
      'rate.toPrecision(4)',
      // The last two, the first two, and the middle.
      '-2',
      'frames.length - 2',
      '[...oldest, row].sort((a, b) => b.dueAgeMs - a.dueAgeMs).slice(0, 2)',
      '((sorted[(sorted.length - 1) >> 1] ?? 0) + (sorted[sorted.length >> 1] ?? 0)) / 2',
      'position + 0.5',
    ].sort(),
  );
});

test('each threshold has a reason, and is used', () => {
  const source = sources.map(read).join('\n');
  const names = Object.entries(thresholds).flatMap(([group, values]) =>
    Object.keys(values).map((key) => `${group}.${key}`),
  );
  expect(names.filter((name) => !source.includes(name))).toEqual([]);
  expect(read(THRESHOLDS).match(/^ {2}\w+: .*, \/\/ .{5,}$/gm)).toHaveLength(names.length);
});
