import { join } from 'node:path';
import { installed } from './cache';
import { run } from './child';

/** The `bin` folder of a virtual environment that holds one package from PyPI, installed on first use. */
export async function pythonPackage(name: string, version: string): Promise<string> {
  const folder = await installed({
    name: `${name}-${version}`,
    title: `${name} ${version}`,
    async install(into, step) {
      step('making a virtual environment');
      await run('python3', ['-m', 'venv', into]);
      step('downloading from PyPI');
      await run(join(into, 'bin', 'pip'), ['install', '--disable-pip-version-check', `${name}==${version}`]);
    },
  });
  return join(folder, 'bin');
}
