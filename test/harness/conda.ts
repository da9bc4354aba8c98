import { join } from 'node:path';
import { installed } from './cache';
import { run } from './child';
import { type Prerequisite, requirePrerequisite } from './prerequisites';

export const MICROMAMBA: Prerequisite = {
  name: 'micromamba',
  probe: ['micromamba', '--version'],
  install: '`brew install micromamba`, or as https://mamba.readthedocs.io says',
};

/** The `bin` folder of an environment that holds packages from conda-forge, installed on first use. */
export async function condaPackages(title: string, versions: Readonly<Record<string, string>>): Promise<string> {
  const packages = Object.entries(versions);
  const folder = await installed({
    name: packages.flat().join('-'),
    title,
    async install(into, step) {
      requirePrerequisite(MICROMAMBA);
      step('downloading from conda-forge');
      const specs = packages.map(([name, version]) => `${name}=${version}`);
      const channel = ['--override-channels', '--channel', 'conda-forge'];
      // The downloads are shared between environments, and stay out of the user's home.
      const root = ['--root-prefix', join(into, '..', 'micromamba')];
      await run('micromamba', [
        'create',
        '--yes',
        '--no-rc',
        ...root,
        '--prefix',
        join(into, 'env'),
        ...channel,
        ...specs,
      ]);
    },
  });
  return join(folder, 'env', 'bin');
}
