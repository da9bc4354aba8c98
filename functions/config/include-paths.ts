// The files that one entry of `include` names.

import { type Dirent, existsSync, readdirSync, statSync } from 'node:fs';
import { isAbsolute, join, resolve } from 'node:path';
import { globSync, hasMagic } from 'glob';
import { ParseError } from '../fields/quantities';

/** Over all globs. It stops a `**` that starts too high, such as above node_modules. */
const MAX_NAMES_SEARCHED = 50_000;

/** A backslash separates folders, as on Windows. */
const SYNTAX = { windowsPathsNoEscape: true, magicalBraces: true, noext: true } as const;

export class IncludePaths {
  private searched = 0;

  /** Sorted by code unit, so that every machine and locale gives the same order. Throws a `ParseError`. */
  named(entry: string, folder: string): string[] {
    const literal = within(folder, entry.replaceAll('\\', '/'));
    const found = existsSync(literal) ? statSync(literal) : undefined;
    if (found?.isDirectory()) throw new ParseError(`is a folder. Write ${JSON.stringify(join(entry, '*.yaml'))}`);
    if (found || !hasMagic(entry, SYNTAX)) return [literal];
    const files = this.matching(entry, folder);
    if (files.length > 0) return files;
    throw new ParseError(`matches no file in ${resolve(folder)}. Paths start at the file that holds the include`);
  }

  /** Those that a glob misses only for the other ending of YAML files. */
  nearlyNamed(entry: string, folder: string): string[] {
    const other = entry.replace(/\.ya?ml$/, (ending) => (ending === '.yml' ? '.yaml' : '.yml'));
    return other !== entry && entry.includes('*') ? this.matching(other, folder) : [];
  }

  private matching(glob: string, folder: string): string[] {
    // The library takes a folder that cannot be read for an empty one, which would drop a team's rules unseen.
    let refusal: string | undefined;
    const list = (path: string): Dirent[] => {
      if (refusal) return [];
      try {
        const names = readdirSync(path, { withFileTypes: true });
        this.searched += names.length;
        if (this.searched > MAX_NAMES_SEARCHED)
          refusal = `passes the limit of ${MAX_NAMES_SEARCHED} names searched. Start the glob at the teams' folder`;
        return names;
      } catch (error) {
        const { code = '' } = error as NodeJS.ErrnoException;
        if (!['ENOENT', 'ENOTDIR'].includes(code)) refusal = `leads to ${path}, a folder that cannot be read (${code})`;
        throw error;
      }
    };
    const files = globSync(glob, { ...SYNTAX, cwd: folder, nodir: true, posix: true, fs: { readdirSync: list } });
    if (refusal) throw new ParseError(refusal);
    return files.sort().map((file) => within(folder, file));
  }
}

function within(folder: string, path: string): string {
  return isAbsolute(path) ? path : join(folder, path);
}
