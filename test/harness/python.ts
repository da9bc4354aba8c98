import { join } from 'node:path';
import { installed } from './cache';
import { run } from './child';
import { requirePrerequisite } from './prerequisites';

/** The `bin` folder of a virtual environment that holds one package from PyPI, installed on first use. */
export async function pythonPackage(name: string, version: string): Promise<string> {
  const folder = await installed({
    name: `${name}-${version}`,
    title: `${name} ${version}`,
    async install(into, step) {
      requirePrerequisite({
        name: 'Python 3.10 or later, with venv,',
        probe: ['python3', '-c', 'import ensurepip, sys, venv; sys.exit(sys.version_info < (3, 10))'],
        install: '`apt install python3-venv` or `brew install python`',
      });
      step('making a virtual environment');
      await run('python3', ['-m', 'venv', into]);
      step('downloading from PyPI');
      await run(join(into, 'bin', 'pip'), ['install', '--disable-pip-version-check', `${name}==${version}`]);
    },
  });
  return join(folder, 'bin');
}
