// The programs that the local AWS needs, pinned and installed into the cache on first use.

import { join } from 'node:path';
import { installed } from '../cache';
import { run } from '../child';
import { pythonPackage } from '../python';

const MINISTACK = '1.5.33';
const CFN_LINT = '1.64.0';
const LAMBDA_NODE = '24.21.0';

export function ministack(): Promise<string> {
  return pythonProgram('ministack', MINISTACK);
}

export function cfnLint(): Promise<string> {
  return pythonProgram('cfn-lint', CFN_LINT);
}

/** The Node.js of the `nodejs24.x` runtime, whichever one runs the tests. */
export async function lambdaNode(): Promise<string> {
  const folder = await installed({
    name: `node-${LAMBDA_NODE}`,
    title: `Node.js ${LAMBDA_NODE}, the Lambda runtime`,
    async install(into) {
      await run('npm', ['install', '--prefix', into, '--no-audit', '--no-fund', `node@${LAMBDA_NODE}`], { cwd: into });
      await run(nodeIn(into), ['--version']);
    },
  });
  return nodeIn(folder);
}

function nodeIn(folder: string): string {
  return join(folder, 'node_modules', 'node', 'bin', 'node');
}

async function pythonProgram(name: string, version: string): Promise<string> {
  return join(await pythonPackage(name, version), name);
}
