// Starts contenders in processes of their own, bundled and run as the sampler's Lambda is.

import { fork } from 'node:child_process';
import { join } from 'node:path';
import { build } from 'esbuild';
import type { Parameters } from '../../functions/aws/parameters';
import { FUNCTIONS } from '../../infra/blueprint/blueprint';
import { awsEnvironment } from '../harness/aws/environment';
import { lambdaNode } from '../harness/aws/toolchain';
import { scratchFolder } from '../harness/cleanup';
import type { Contender, Run } from './contender';
import type { Contenders } from './worker';

export interface Worker<Result extends Run> extends Contender<Result> {
  /** How much it has logged. */
  readonly loggedBytes: () => number;
}

/** As Lambda's Node.js runtime sets them from the function's memory. They decide when garbage is collected. */
const NEW_SPACE_MB = Math.floor(FUNCTIONS.sampler.memoryMb / 10);
const HEAP_LIMITS = [
  `--max-semi-space-size=${NEW_SPACE_MB >> 1}`,
  `--max-old-space-size=${FUNCTIONS.sampler.memoryMb - NEW_SPACE_MB}`,
];

let bundle: Promise<string> | undefined;

async function bundleWorker(): Promise<string> {
  const outfile = join(scratchFolder('bench'), 'worker.js');
  const entryPoints = [join(__dirname, 'worker.ts')];
  await build({ entryPoints, outfile, bundle: true, platform: 'node', mainFields: ['module', 'main'] });
  return outfile;
}

export async function startWorker<Kind extends keyof Contenders, Result extends Run>(
  name: string,
  kind: Kind,
  ...args: Parameters<Contenders[Kind]>
): Promise<Worker<Result>> {
  bundle ??= bundleWorker();
  const child = fork(await bundle, {
    execPath: await lambdaNode(),
    execArgv: HEAP_LIMITS,
    env: awsEnvironment(),
    serialization: 'advanced',
    stdio: ['ignore', 'pipe', 'inherit', 'ipc'],
  });
  let logged = 0;
  child.stdout.on('data', ({ length }) => {
    logged += length;
  });
  const ask = (message: object): Promise<Result> =>
    new Promise((resolve, reject) => {
      const failed = (): void => reject(new Error(`${name} failed.`));
      child.once('exit', failed).once('message', (answer: Result) => {
        child.off('exit', failed);
        resolve(answer);
      });
      child.send(message);
    });
  await ask({ kind, args });
  logged = 0;
  return { name, run: () => ask({}), stop: async () => child.kill(), loggedBytes: () => logged };
}
