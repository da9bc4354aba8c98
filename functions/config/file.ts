// A configuration in a YAML or JSON file and those that it includes, with the file and line of each mistake.

import type { Config } from '../model/config';
import { type Merged, mergeFile } from './include';
import { type Parsed, parseWithOrigins } from './parse';

/** Throws a `ConfigError` or an `UnreadableFile`. */
export function readConfigFile(path: string): Config {
  return loadConfigFile(path).config;
}

/** For those who check more, and must say where. `origins` take paths into `config`. */
export function loadConfigFile(path: string): Parsed & { readonly merged: Merged } {
  const merged = mergeFile(path);
  return { ...parseWithOrigins(merged.input, merged.origins), merged };
}
