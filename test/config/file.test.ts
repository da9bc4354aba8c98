import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv';
import { parse } from 'yaml';
import { loadConfigFile, readConfigFile } from '../../functions/config/file';
import { jsonSchema } from '../../functions/config/json-schema';
import { parseConfig } from '../../functions/config/parse';
import { PROJECT_ROOT } from '../harness/cache';
import { scratchFolder } from '../harness/cleanup';

const folder = scratchFolder('config');
const file = join(folder, 'lagwarden.yaml');

const CLEAN = `clusters:
  main:
    bootstrap: [a:9092, b:9092]
groups:
  - match: größe
    growth: 20000
    window: 15m
    mode: auto
`;

function read(content) {
  writeFileSync(file, content);
  return readConfigFile(file);
}

describe('a file as people save it reads like a clean one', () => {
  const expected = parseConfig(parse(CLEAN));

  test.each([
    ['a byte order mark', `\ufeff${CLEAN}`],
    ['UTF-16 from PowerShell', Buffer.from(`\ufeff${CLEAN.replaceAll('\n', '\r\n')}`, 'utf16le')],
    ['big-endian UTF-16', Buffer.from(`\ufeff${CLEAN}`, 'utf16le').swap16()],
    ['CRLF', CLEAN.replaceAll('\n', '\r\n')],
    ['no-break spaces from a web page', CLEAN.replaceAll('  ', '\u00a0 ').replace(/(?<=[:-]) /g, '\u00a0')],
    ['CR', CLEAN.replaceAll('\n', '\r')],
    ['JSON indented with tabs', JSON.stringify(parse(CLEAN), null, '\t')],
    ['JSON that names its schema', JSON.stringify({ $schema: 'lagwarden.schema.json', ...parse(CLEAN) })],
    ['document markers', `---\n${CLEAN}---\n`],
    ['brokers in one string', CLEAN.replace('[a:9092, b:9092]', 'a:9092, b:9092,')],
    ['brokers in one string in a list', CLEAN.replace('[a:9092, b:9092]', '["a:9092,b:9092"]')],
    ['a thousands separator', CLEAN.replace('20000', '20,000')],
    ['20k and 15 min', CLEAN.replace('20000', '20k').replace('15m', '15 min')],
    ['capitals in values', CLEAN.replace('15m', '15M').replace('auto', 'Auto')],
    ['an anchor and a merge', `x-usual: &usual { window: 15m }\n${CLEAN.replace('window: 15m', '<<: *usual')}`],
    ['a key whose children are commented out', `${CLEAN}    actions:\n      # restart: {}\n`],
  ])('%s', (_, content) => expect(read(content)).toEqual(expected));

  test.each(['12345', '007', '1.10', '1e3', '0x1F', 'no', 'true', '2026-03-02', '12345678901234567890'])(
    'the group id %s stays as it was typed',
    (id) => expect(read(CLEAN.replace('größe', id)).groups[0].match).toBe(id),
  );

  test('a thousand rules may share one anchor', () => {
    const rules = Array.from({ length: 1000 }, (_, n) => `  - { <<: *usual, match: g${n} }\n`).join('');
    expect(read(`x-usual: &usual { growth: 5 }\n${CLEAN}${rules}`).groups[1000]).toMatchObject({
      match: 'g999',
      growth: 5,
    });
  });

  test('what it holds can be parsed again, after a trip through JSON', () => {
    const config = read(`x-note: anything\n${CLEAN}`);
    expect(parseConfig(JSON.parse(JSON.stringify(loadConfigFile(file).merged.input)))).toEqual(config);
  });
});

describe('a file that cannot be read gets its cause, and its line', () => {
  const laughs = (line) => Array.from({ length: 30 }, (_, n) => `x-${n + 1}: &a${n + 1} ${line(`*a${n}`)}\n`).join('');

  test.each([
    [
      'an unknown key',
      CLEAN.replace('window', 'windw'),
      'line 7: groups[0].windw is not a known key. The nearest is window;',
    ],
    ['a bad value', CLEAN.replace('15m', '15'), 'line 7: groups[0].window is "15", which has no unit.'],
    ['a missing key', `${CLEAN}  - growth: 5\n`, 'line 9: groups[1].match is missing.'],
    ['a conflict', `${CLEAN}  - match: größe\n`, 'line 9: groups[1].match is "größe", as in groups[0].'],
    ['a repeated key', `${CLEAN}    match: other\n`, 'line 9: the configuration repeats the key "match" of line 5.'],
    ['a bare *', CLEAN.replace('größe', '*'), /line 5: .*Put a glob that starts with \* in quotes/],
    ['a bare glob', CLEAN.replace('größe', '*-sink'), /line 5: .*"\*-sink".*Put a glob that starts with \* in quotes/],
    ['tabs', CLEAN.replace('  main', '\tmain'), /line 2: .*Indent with spaces/],
    ['a CloudFormation tag', CLEAN.replace('größe', '!Ref Group'), /line 5: .*!Ref.*Write the value itself/],
    ['a template', CLEAN.replace('größe', '{{ group }}'), /line 5: .*a template that was not filled in/],
    ['a separator inside braces', `${CLEAN}    ceiling: { lag: 100,000 }\n`, /line 9: .*ceiling\.000 .*comma/],
    ['a Markdown fence', `\`\`\`yaml\n${CLEAN}`, 'line 1: the configuration is not valid YAML or JSON'],
    ['a // comment', `${CLEAN}  // later\n`, 'line 9: the configuration is not valid YAML or JSON'],
    [
      'a // comment that YAML would join to a value',
      CLEAN.replace('größe', 'größe\n      // ours'),
      /line 5: .*with #/,
    ],
    ['two documents', `${CLEAN}---\n${CLEAN}`, 'line 9: the configuration has a second document.'],
    ['Latin-1', Buffer.from(CLEAN, 'latin1'), /line 5: .*is not UTF-8. Save the file as UTF-8/],
    ['binary', Buffer.from([0x50, 0x4b, 3, 4, 0, 0]), 'holds NUL bytes, so it is not text.'],
    ['nothing', '# later\n', 'the configuration is empty.'],
    ['too many bytes', `${CLEAN}#${'x'.repeat(3 * 2 ** 20)}`, 'is larger than the limit of 2 MB.'],
    ['endless brackets', '['.repeat(1_000_000), 'is nested more than 32 deep.'],
    ['endless dashes', '- '.repeat(500_000), 'is nested more than 32 deep.'],
    [
      'aliases that multiply',
      `x-0: &a0 [x]\n${laughs((alias) => `[${alias}, ${alias}]`)}`,
      'has too many keys and values',
    ],
    [
      'merges that multiply',
      `x-0: &a0 {a: b}\n${laughs((alias) => `{ <<: [${alias}, ${alias}] }`)}`,
      'has too many keys and values',
    ],
    ['an alias inside its own anchor', 'groups: &loop [*loop]\n', 'no finished anchor above has that name'],
  ])('%s', (_, content, message) => expect(() => read(content)).toThrow(message));

  test('a missing file, and a folder', () => {
    expect(() => readConfigFile(join(folder, 'absent.yaml'))).toThrow(/Cannot read .*absent.yaml: no such file/);
    expect(() => readConfigFile(folder)).toThrow(/Cannot read .*directory/);
  });
});

describe('the JSON Schema', () => {
  const validate = new Ajv({ allowUnionTypes: true }).compile(jsonSchema());

  test('accepts the configuration that the project ships', () => {
    const shipped = join(PROJECT_ROOT, 'lagwarden.yaml');
    expect(readConfigFile(shipped).groups.every(({ mode }) => mode === 'observe')).toBe(true);
    expect(validate(parse(readFileSync(shipped, 'utf8')))).toBe(true);
  });

  test.each([
    ['an unknown key', CLEAN.replace('window', 'windw')],
    ['an unknown mode', CLEAN.replace('auto', 'automatic')],
    ['a duration without a unit', CLEAN.replace('15m', '15')],
    ['a rule without a match', `${CLEAN}  - growth: 5\n`],
    ['no groups', 'clusters: { main: { bootstrap: a } }'],
    ['no clusters', 'groups: [{ match: a }]'],
    ['a cluster without brokers', CLEAN.replace('bootstrap: [a:9092, b:9092]', 'shards: 2')],
  ])('refuses %s', (_, content) => expect(validate(parse(content))).toBe(false));
});

test('a block scalar may hold //', () => {
  expect(read(CLEAN.replace('größe', '>-\n      a // b')).groups[0].match).toBe('a // b');
});
