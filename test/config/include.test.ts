import { mkdirSync, mkdtempSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { loadConfigFile, readConfigFile } from '../../functions/config/file';
import { parseConfig } from '../../functions/config/parse';
import { locatedWarnings } from '../../functions/config/warnings';
import { describeProblem, nearest } from '../../functions/fields/problems';
import { globMatches, ruleFor } from '../../functions/model/matching';
import { checkDeployable } from '../../infra/blueprint/blueprint';
import { scratchFolder } from '../harness/cleanup';

const scratch = scratchFolder('include');
const CLUSTERS = 'clusters: { main: { bootstrap: a } }\n';
const MAIN = `${CLUSTERS}include: [teams/*.yaml]\nchannels: { default: { emails: a@example.com } }\ngroups:\n  - match: "*"\n`;
const rules = (...matches: string[]) => `groups:\n${matches.map((match) => `  - match: ${match}\n`).join('')}`;

type Files = Record<string, string | Buffer>;

/** Gives the main file. */
function write(files: Files): string {
  const folder = mkdtempSync(join(scratch, '[case] '));
  for (const [name, text] of Object.entries({ 'main.yaml': MAIN, ...files })) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return join(folder, 'main.yaml');
}

const matchesOf = (files: Files) => readConfigFile(write(files)).groups.map(({ match }) => match);

/** The error, or else the warnings, with the paths relative to the main file. */
function complaints(files: Files): string {
  const main = write(files);
  const relative = (text: string) => text.replaceAll(`${dirname(main)}/`, '');
  try {
    const { config, origins, merged } = loadConfigFile(main);
    origins.locating(() => checkDeployable(config));
    return relative(
      locatedWarnings({ config, origins }, merged)
        .map((it) => `warning: ${describeProblem(it)}`)
        .join('\n'),
    );
  } catch (error) {
    return relative((error as Error).message);
  }
}

describe('included files', () => {
  test("give the same configuration as one file with the teams' rules first", () => {
    const team = 'channels: { billing: { emails: b@example.com } }\ngroups: [{ match: billing, notify: billing }]';
    expect(readConfigFile(write({ 'teams/billing.yaml': team }))).toEqual(
      parseConfig({
        clusters: { main: { bootstrap: 'a' } },
        channels: { default: { emails: 'a@example.com' }, billing: { emails: 'b@example.com' } },
        groups: [{ match: 'billing', notify: 'billing' }, { match: '*' }],
      }),
    );
  });

  test('are read in the order of the entries, then of the names, each after what it includes and only once', () => {
    const files = {
      'main.yaml': `${CLUSTERS}include: [teams/z.yaml, "teams/*.{yaml,yml}"]\n${rules('last')}`,
      'teams/z.yaml': rules('z'),
      'teams/b.yml': `include: shop/**/*.yaml\n${rules('b')}`,
      'teams/B.yaml': rules('B'),
      'teams/shop/eu/cart.yaml': rules('cart'),
      'teams/.draft.yaml': rules('hidden'),
      'teams/empty.yaml': '# nothing yet\n',
    };
    expect(matchesOf(files)).toEqual(['z', 'B', 'cart', 'b', 'last']);
  });

  test.each([
    ['a path with a comma and spaces', 'our teams/a, b.yaml'],
    ['backslashes', 'our teams\\*.yaml'],
    ['a detour', './our teams/../our teams/*.yaml'],
  ])('may be named by %s, and leave the main file with no rule', (_, entry) => {
    expect(matchesOf({ 'main.yaml': `${CLUSTERS}include: ${entry}`, 'our teams/a, b.yaml': rules('a') })).toEqual([
      'a',
    ]);
  });

  test('may be saved on Windows, and have anchors of their own', () => {
    const text = `\ufeffx-usual: &usual { growth: 5 }\r\ngroups:\r\n  - { <<: *usual, match: größe }\r\n`;
    const { groups } = readConfigFile(write({ 'teams/a.yaml': Buffer.from(text, 'utf16le') }));
    expect(groups[0]).toMatchObject({ match: 'größe', growth: 5 });
  });

  test('may have globs that the files above them widen', () => {
    const files = { 'teams/a.yaml': `include: a/x.yaml\n${rules('a-*')}`, 'teams/a/x.yaml': rules('a-1', 'a-x*') };
    expect(complaints(files)).toBe('');
  });
});

describe('a complaint names the file and the line', () => {
  const [a, b] = ['teams/a.yaml', 'teams/b.yaml'];
  const main = (include: string) => ({ 'main.yaml': `${CLUSTERS}include: ${include}\n${rules('"*"')}` });

  test.each<[string, Files, string]>([
    ['a bad value', { [a]: rules('x'), [b]: `${rules('y')}    window: 5\n` }, `${b}, line 3: groups[0].window is "5"`],
    ['a bad channel', { [a]: '\nchannels:\n  x: { format: xml }' }, `${a}, line 3: channels.x.format is "xml"`],
    ['bad YAML', { [a]: 'groups:\n\t- match: a' }, `${a}, line 2: the configuration is not valid YAML`],
    [
      'a key of the main file',
      { [a]: CLUSTERS },
      `${a}, line 1: clusters is not a known key. The keys here are include,`,
    ],
    ['bare rules', { [a]: '- match: a' }, 'A list of rules goes under "groups:".'],
    [
      'a conflict after a list',
      { [a]: `${rules('[x, y, z]', 'w')}    notify: nobody` },
      `${a}, line 4: groups[1].notify`,
    ],
    [
      "the main file's rule",
      { [a]: rules('x', 'y'), 'main.yaml': `${MAIN}    window: 1m` },
      'main.yaml, line 6: groups[0].window',
    ],
    ['an entry of a list', { [a]: rules('\n      - x\n      - "y "') }, `${a}, line 4: groups[0].match[1] is "y "`],
    [
      'what only a deploy minds',
      { [a]: 'channels: { x: { emails: "{{resolve:ssm:x}}@example.com" } }' },
      `${a}, line 1: channels.x.emails`,
    ],
    [
      'a warning',
      { [a]: rules('[x, y]'), [b]: `${rules('z')}    mode: auto` },
      `warning: ${b}, line 3: groups[0].mode`,
    ],
    [
      'a group in two files',
      { [a]: rules('w', 'x'), [b]: rules('x') },
      `${b}, line 2: groups[0].match is "x", as in groups[1] of ${a}, line 3.`,
    ],
    [
      'a group in the main file too',
      { [a]: rules('"*"') },
      `main.yaml, line 5: groups[0].match is "*", as in groups[0] of ${a}, line 2.`,
    ],
    [
      'a glob before a name',
      { [a]: rules('x*'), [b]: rules('w', 'x1') },
      `${b}, line 3: groups[1].match is "x1", but "x*" in groups[0] of ${a}, line 2 would take it.`,
    ],
    [
      'a glob after a name',
      { [a]: rules('x1'), [b]: rules('\n      - w\n      - x*') },
      `${a}, line 2: groups[0].match is "x1", but "x*" in groups[0] of ${b}, line 4 would take it.`,
    ],
    [
      "a glob over the main file's name",
      { [a]: rules('x*'), 'main.yaml': MAIN.replace('"*"', 'x1') },
      `main.yaml, line 5: groups[0].match is "x1", but "x*" in groups[0] of ${a}, line 2`,
    ],
    [
      'globs that overlap',
      { [a]: rules('x-*'), [b]: rules('y-*', '"*-sink"') },
      `warning: ${b}, line 3: groups[1].match is "*-sink", but a group that also matches "x-*" goes to groups[0] of ${a}, line 2.`,
    ],
    [
      'a channel in two files',
      { [a]: '\nchannels: { x: {} }', [b]: 'channels: { x: {} }' },
      `${b}, line 1: channels.x is also in ${a}, line 2.`,
    ],
    [
      "the main file's channel",
      { [a]: 'channels: { default: {} }' },
      `${a}, line 1: channels.default is also in main.yaml, line 3.`,
    ],
    [
      'a file that the glob just misses',
      { [a]: rules('a'), 'teams/b.yml': '' },
      'warning: main.yaml, line 2: include[0] is "teams/*.yaml", so teams/b.yml is not read.',
    ],
    [
      'an empty file',
      { [a]: '# nothing yet\n' },
      `warning: main.yaml, line 2: include[0] is "teams/*.yaml", and ${a} holds no`,
    ],
    ['a glob that matches nothing', {}, 'main.yaml, line 2: include[0] is "teams/*.yaml", which matches no file'],
    [
      'a missing file',
      main('gone.yaml'),
      'main.yaml, line 2: include is "gone.yaml". Cannot read gone.yaml: no such file',
    ],
    ['a folder', { ...main('teams'), [a]: '' }, 'which is a folder. Write "teams/*.yaml".'],
    [
      'a loop',
      { [a]: 'include: b.yaml', [b]: 'include: a.yaml' },
      `${b}, line 1: include is "a.yaml", which makes a loop: ${a} includes ${b} includes ${a}.`,
    ],
    ['a glob that finds its own file', main('"*.yaml"'), 'makes a loop: main.yaml includes main.yaml.'],
  ])('%s', (_, files, message) => expect(complaints(files)).toContain(message));

  test('a loop through a link', () => {
    const file = write({ [a]: 'include: again/a.yaml' });
    symlinkSync('.', join(dirname(file), 'teams/again'));
    expect(() => readConfigFile(file)).toThrow('makes a loop');
  });

  const many = (count: number, file: (n: number) => [string, string]): Files =>
    Object.fromEntries(Array.from({ length: count }, (_, n) => file(n)));
  const doubling = Array.from({ length: 15 }, (_, n) => `x-${n + 1}: &a${n + 1} [*a${n}, *a${n}]\n`).join('');

  test.each<[string, Files]>([
    ['limit of 1000 included files', many(1001, (n) => [`teams/${n}.yaml`, ''])],
    ['limit of 8 includes', { [a]: 'include: ../0.yaml', ...many(9, (n) => [`${n}.yaml`, `include: ${n + 1}.yaml`]) }],
    ['limit of 2 MB together', many(3, (n) => [`teams/${n}.yaml`, `#${'x'.repeat(2 ** 20)}`])],
    ['too many keys and values', many(2, (n) => [`teams/${n}.yaml`, `x-0: &a0 [x]\n${doubling}`])],
    [
      'limit of 50000 names',
      { ...main(`[${'"teams/*9.yml", '.repeat(200)}]`), ...many(200, (n) => [`teams/${n}.yml`, '']) },
    ],
  ])('the %s', (message, files) => expect(complaints(files)).toContain(message));
});

describe('a list of matches', () => {
  const parsed = (...groups: object[]) => parseConfig({ clusters: { main: { bootstrap: 'a' } }, groups });

  test('is one rule for each entry, with the id that it would have alone', () => {
    expect(parsed({ match: ['billing', 'billing-*', 'billing'], growth: 5 })).toEqual(
      parsed({ match: 'billing', growth: 5 }, { match: 'billing-*', growth: 5 }),
    );
  });

  test('is never made from a string', () => {
    expect(parsed({ match: 'a, b' }, { match: ['c,d'] }).groups.map(({ id }) => id)).toEqual(['main/a, b', 'main/c,d']);
  });

  test('has a mistake told once', () => {
    expect(() => parsed({ match: ['a', 'b'], notify: 'x' })).toThrow(/^groups\[0\]\.notify has "x"[^\n]*$/);
  });

  test('matches what any entry does, in whatever order they are written', () => {
    const text = (...letters: string[]) => fc.string({ unit: fc.constantFrom(...letters), minLength: 1, maxLength: 4 });
    const globs = fc.array(
      text('a', 'b', '*', '?').filter((glob) => !/\*\*|\*\?/.test(glob)),
      { minLength: 1, maxLength: 5 },
    );
    const property = fc.property(globs, text('a', 'b'), (match, group) => {
      expect(ruleFor(parsed({ match }), 'main', group) !== undefined).toBe(
        match.some((glob) => globMatches(glob, group)),
      );
    });
    fc.assert(property, { seed: 3, numRuns: 150 });
  });
});

test.each([
  ['windw', 'window'],
  ['mdoe', 'mode'],
  ['bootstrapServers', 'bootstrap'],
  ['max_time_lag', 'maxTimeLag'],
  ['owner', undefined],
  ['platform', undefined],
  ['a', undefined],
])('the key nearest to %s is %s', (typed, meant) => {
  expect(nearest(typed, ['window', 'mode', 'bootstrap', 'maxTimeLag', 'for', 'wake', 'cluster'])).toBe(meant);
});
