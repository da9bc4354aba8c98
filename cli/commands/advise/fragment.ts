// Keys and values in the format of the file that they are for.

import { stringify } from 'yaml';
import { printable } from '../../../functions/wording/quoting';
import type { Path, Section } from './formats/section';

export type Assignment = readonly [Path, string | number];

type Tree = { [key: string]: unknown };

export function fragment(
  { format, variables, root }: Pick<Section, 'format' | 'variables' | 'root'>,
  assignments: readonly Assignment[],
): string[] {
  if (assignments.length === 0) return [];
  if (format !== 'yaml' && format !== 'json') {
    const start = format === 'shell' ? 'export ' : '';
    return assignments.map(
      ([path, value]) => `${start}${printable(path.join('.').replace(/[\\ :=]/g, '\\$&'))}=${value}`,
    );
  }
  // Kubernetes refuses a variable that is a number, and Connect's REST API takes a map of strings.
  const isText =
    variables !== undefined ||
    assignments.some(([[key]]) => format === 'json' && key?.startsWith('consumer.override.'));
  const values = assignments.map(([path, value]): Assignment => [path, isText ? String(value) : value]);
  const items = values.map(([[name], value]) => (variables === 'list' ? `${name}=${value}` : { name, value }));
  const isList = variables === 'list' || variables === 'pairs';
  const tree =
    isList && root.length === 0
      ? items
      : nested(isList ? [[root, items]] : values.map(([path, value]) => [[...root, ...path], value]));
  const text = format === 'json' ? JSON.stringify(tree, undefined, 2) : stringify(tree, { lineWidth: 0 });
  return text.trimEnd().split('\n').map(printable);
}

function nested(values: readonly (readonly [Path, unknown])[]): Tree {
  const tree: Tree = Object.create(null);
  for (const [path, value] of values) {
    let parent = tree;
    for (const step of path.slice(0, -1)) {
      parent[step] ??= Object.create(null);
      parent = parent[step] as Tree;
    }
    parent[path.at(-1) ?? ''] = value;
  }
  return tree;
}
