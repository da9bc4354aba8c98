// A configuration in a YAML or JSON file, with the line of each mistake.

import { ConfigError } from '../fields/problems';
import type { Config } from '../model/config';
import { parseConfig } from './parse';
import { readText } from './text-file';
import { YamlFile } from './yaml';

const MAX_BYTES = 2 * 2 ** 20;

/** Throws a `ConfigError` or an `UnreadableFile`. */
export function readConfigFile(path: string): Config {
  return load(path).config;
}

/** What the file holds, as `parseConfig` takes it. It has been checked. */
export function readConfigInput(path: string): unknown {
  return load(path).input;
}

function load(path: string): { input: unknown; config: Config } {
  const yaml = new YamlFile(readText(path, MAX_BYTES), path);
  const input = withoutAsides(yaml.value());
  try {
    return { input, config: parseConfig(input) };
  } catch (error) {
    if (!(error instanceof ConfigError)) throw error;
    const located = error.problems.map((problem) => ({ ...problem, line: yaml.lineOf(problem.path) }));
    throw new ConfigError(
      located.sort((a, b) => a.line - b.line),
      path,
    );
  }
}

/** `$schema` is for editors, and keys that start with `x-` are a place for YAML anchors. */
function withoutAsides(value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).filter(([key]) => key !== '$schema' && !key.startsWith('x-')));
}
