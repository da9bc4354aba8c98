// Runs the search in a worker, from a bundle: several times quicker than inside Jest, and a guard can be taken out of
// the source on the way in, so production code needs no switch for it.

import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { build, type Plugin } from 'esbuild';
import { PROJECT_ROOT } from '../harness/cache';
import type { Findings, Search } from './search';

/** `file` is below functions/, and `guard` must occur in it. */
export interface Mutation {
  file: string;
  guard: string | RegExp;
  instead?: string;
}

/**
 * Encoding would take a third of the time, and no promise rests on it, so a stored value is a ticket to the value
 * itself. There are more tickets than one schedule uses. The tests of each action keep the real encoding.
 */
const UNENCODED: Mutation[] = [
  { file: 'store/compression.ts', guard: /export function (?=(un)?packJson\b)/g, instead: 'function replaced_' },
  {
    file: 'store/compression.ts',
    guard: /$/g,
    instead: `
      const values = [];
      let last = 0;
      export const packJson = (value) => (values[(last = (last + 1) % 60000)] = value, Buffer.from([last >> 8, last & 255]));
      export const unpackJson = (bytes) => values[(bytes[0] << 8) + bytes[1]];`,
  },
  { file: 'store/journal.ts', guard: /(en|de)codeJson(<\w+>)?\(/g, instead: '(' },
];

const WORKER = `
  const { parentPort } = require('node:worker_threads');
  parentPort.on('message', ({ code, search }) =>
    new Function('require', code + '; return bundle')(require).search(search).then((found) => parentPort.postMessage(found)));`;

export class Searcher {
  private readonly worker = new Worker(WORKER, { eval: true });

  async search(search: Search, mutations: Mutation[] = []): Promise<Findings> {
    const { outputFiles } = await build({
      entryPoints: [join(__dirname, 'search.ts')],
      bundle: true,
      write: false,
      platform: 'node',
      format: 'iife',
      globalName: 'bundle',
      packages: 'external',
      plugins: [replacing(mutations)],
    });
    this.worker.postMessage({ code: outputFiles[0].text, search });
    return (await once(this.worker, 'message'))[0];
  }

  stop() {
    return this.worker.terminate();
  }
}

function replacing(mutations: Mutation[]): Plugin {
  const sources = new Map<string, string>();
  for (const { file, guard, instead = '' } of [...UNENCODED, ...mutations]) {
    const path = join(PROJECT_ROOT, 'functions', file);
    const source = sources.get(path) ?? readFileSync(path, 'utf8');
    const mutated = source.replaceAll(guard, instead);
    if (mutated === source) throw new Error(`${file} no longer contains ${guard}`);
    sources.set(path, mutated);
  }
  return {
    name: 'replacing',
    setup: (bundler) =>
      bundler.onLoad({ filter: /\.ts$/ }, ({ path }) =>
        sources.has(path) ? { contents: sources.get(path), loader: 'ts' } : undefined,
      ),
  };
}
