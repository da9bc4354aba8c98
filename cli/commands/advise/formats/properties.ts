import { Comment, Pair, parseLines } from 'dot-properties';
import { UsageError } from '../../../common/terminal/errors';
import type { Entry, Section } from './section';

/** Any text parses as properties. These lines give away XML, HOCON, Terraform and source code. */
const FOREIGN = /^(?:<[?!a-z]|[^=]*\{$|[\w."-]+\s*=\s*\{$|(?:import|package|const|def|func) +[\w{("])/;

export function readProperties(text: string, file: string, linesBefore: number): Section {
  const entries: Entry[] = [];
  let [lines, counted, document] = [linesBefore + 1, 0, 0];
  for (const node of parseLines(text, true)) {
    if (node instanceof Comment && /^[#!]---\s*$/.test(node.comment)) document++;
    if (!(node instanceof Pair)) continue;
    for (; counted < node.range[0]; counted++) if (text[counted] === '\n') lines++;
    const [key, line] = [node.key.trim(), lines];
    if (FOREIGN.test(text.slice(node.range[0], node.range[3]).trim())) {
      throw new UsageError(
        `${file}, line ${line}: this is not a format that advise reads. Give it properties, YAML, JSON or an env file.`,
      );
    }
    entries.push({ key, path: [key], value: node.value.trim(), line: () => line, document });
  }
  return { file, format: 'properties', root: [], entries };
}
