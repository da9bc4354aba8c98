// The programs that run the real parts. Those that the machine lacks come from conda-forge.

import { delimiter } from 'node:path';
import { condaPackages, MICROMAMBA } from './conda';
import { isInstalled, MissingPrerequisite, type Prerequisite } from './prerequisites';

export interface Program extends Prerequisite {
  /** Versions by package name. */
  conda: Readonly<Record<string, string>>;
}

const PROGRAMS: readonly Program[] = [
  {
    name: 'Java 17 or later',
    probe: ['java', '-version'],
    accepts: (output) => Number(/version "(\d+)/.exec(output)?.[1]) >= 17,
    install: '`apt install default-jdk-headless` or `brew install openjdk`',
    conda: { openjdk: '17' },
  },
  {
    name: 'Maven',
    probe: ['mvn', '--version'],
    install: '`apt install maven` or `brew install maven`',
    conda: { openjdk: '17', maven: '3.9' },
  },
  {
    name: 'Python 3.10 or later, with venv',
    probe: ['python3', '-c', 'import ensurepip, sys, venv; sys.exit(sys.version_info < (3, 10))'],
    install: '`apt install python3-venv` or `brew install python`',
    conda: { python: '3.12' },
  },
  { name: 'OpenSSL', probe: ['openssl', 'version'], install: '`apt install openssl`', conda: { openssl: '3' } },
];

/** Leaves every program on this process's PATH, or throws one error that lists all that is missing. */
export async function providePrograms(programs = PROGRAMS, installer = MICROMAMBA): Promise<void> {
  const missing = programs.filter((program) => !isInstalled(program));
  if (missing.length === 0) return;
  if (!isInstalled(installer)) {
    throw new MissingPrerequisite(
      [
        'These programs are needed and were not found on PATH:',
        ...missing.map(({ name, install }) => `  ${name}: ${install}`),
        `Or install only ${installer.name}, and they are put into .cache for you: ${installer.install}`,
      ].join('\n'),
    );
  }
  const packages = Object.assign({}, ...missing.map(({ conda }) => conda));
  process.env.PATH = `${await condaPackages(Object.keys(packages).join(', '), packages)}${delimiter}${process.env.PATH}`;
}
