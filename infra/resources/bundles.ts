// The functions are bundled when the package is built, so users need neither Docker nor esbuild.

import { createHash } from 'node:crypto';
import { copyFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { FileSystem } from 'aws-cdk-lib';
import { RULES_FILE } from '../../functions/config/deferred';
import type { FunctionKind } from '../../functions/model/deployment';
import { FUNCTIONS } from '../blueprint/blueprint';

/** The package refers to itself by name, since this file is at one depth in the source and at another in `dist`. */
const ROOT = dirname(require.resolve('lagwarden/package.json'));

export function bundleFolder(kind: FunctionKind): string {
  const folder = join(ROOT, 'dist', 'functions', kind);
  if (existsSync(join(folder, 'index.js'))) return folder;
  throw new Error(`Lagwarden's ${kind} has not been built. Run "npm run build" in ${ROOT}.`);
}

/** Differs between any two releases whose functions differ. */
export function releaseHash(): string {
  const hash = createHash('sha256');
  for (const kind of Object.keys(FUNCTIONS) as FunctionKind[]) {
    hash.update(readFileSync(join(bundleFolder(kind), 'index.js')));
  }
  return hash.digest('hex');
}

/** A temporary folder with the deploy guard's code and the rules that it is to store. */
export function guardFolder(rules: string): string {
  const code = join(bundleFolder('deploy-guard'), 'index.js');
  const folder = FileSystem.mkdtemp('lagwarden-');
  copyFileSync(code, join(folder, 'index.js'));
  writeFileSync(join(folder, RULES_FILE), rules);
  return folder;
}
