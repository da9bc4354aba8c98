// Every command in the manual must parse, and docs/cli.md must agree with the program.

import { buildProgram } from '../../cli/program';
import { scripts } from '../../package.json';
import { codeBlocks, inlineCode, PAGES, prose, read, sections } from './manual';

/** Parses options and arguments as the CLI does, and runs nothing. */
function errorIn(command: string): string | undefined {
  const words = (command.match(/'[^']*'|"[^"]*"|\S+/g) ?? []).slice(1);
  const program = buildProgram();
  for (const each of program.commands) each.action(() => {});
  try {
    program.parse(
      words.map((word) => (word === '$KAFKA_BOOTSTRAP' ? 'localhost:9092' : word.replace(/^(['"])(.*)\1$/, '$2'))),
      { from: 'user' },
    );
    return undefined;
  } catch (error) {
    return error.message;
  }
}

function commandsIn(shell: string): string[] {
  return shell
    .replace(/\\\n/g, ' ')
    .replace(/(^| )#.*/gm, '')
    .split(/\n|&&| \| /)
    .map((command) => command.trim().replace(/^npx /, ''))
    .filter((command) => command.startsWith('lagwarden '));
}

const names = buildProgram().commands.map((command) => command.name());
const commands = PAGES.flatMap((page) => {
  // A sentence may name a command without the options that it requires.
  const inline = inlineCode(prose(page))
    .flatMap(commandsIn)
    .filter((command) => !names.includes(command.slice('lagwarden '.length)));
  const blocks = codeBlocks(page).flatMap(({ code }) => commandsIn(code));
  return [...inline, ...blocks].map((command) => ({ page, command }));
});

test('every lagwarden command parses', () => {
  expect(commands.length).toBeGreaterThan(40);
  const parsed = commands.map((each) => ({ ...each, error: errorIn(each.command) }));
  expect(parsed.filter(({ error }) => error)).toEqual([]);
});

test.each([
  ['lagwarden statsu', /unknown command/],
  ['lagwarden status --opne', /unknown option/],
  ['lagwarden replay', /missing required argument/],
  ['lagwarden pause --reason why --for soon', /--for/],
])('"%s" would be caught', (command, error) => expect(errorIn(command)).toMatch(error));

test('every npm script exists', () => {
  const named = PAGES.flatMap((page) => [...read(page).matchAll(/npm\srun\s([\w:-]+)/g)].map(([, script]) => script));
  expect(named).toContain('demo');
  expect([...new Set(named)].filter((script) => !(script in scripts))).toEqual([]);
});

describe('docs/cli.md', () => {
  const reference = sections('docs/cli.md');
  const optionsIn = (heading: string) =>
    inlineCode(reference.get(heading) ?? '').filter((code) => /^--\S+$/.test(code));
  const shared = [...optionsIn('Commands'), ...optionsIn('Shared options')];

  test('has a section for each command, and for no other', () => {
    expect([...reference.keys()].filter((heading) => /^[a-z]/.test(heading)).sort()).toEqual(names.toSorted());
  });

  test.each(buildProgram().commands.map((command) => [command.name(), command] as const))(
    'has the options and defaults of %s',
    (name, command) => {
      const options = command.options.filter(({ hidden }) => !hidden);
      const own = options.filter(({ long }) => !shared.includes(long));
      const written = optionsIn(name);
      const defaults = own.flatMap((option) => option.defaultValueDescription ?? option.defaultValue ?? []);
      expect({
        missing: own.map(({ long }) => long).filter((long) => !written.includes(long)),
        unknown: written.filter((word) => !options.some(({ long }) => long === word)),
        defaults: defaults.filter((value) => !reference.get(name).includes(`(\`${value}\``)),
      }).toEqual({ missing: [], unknown: [], defaults: [] });
    },
  );
});
