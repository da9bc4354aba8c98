// The manual's examples must load, and the manual must know every key and every option.

import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv';
import { parse, stringify } from 'yaml';
import { buildProgram } from '../../cli/program';
import { readConfigFile } from '../../functions/config/file';
import { jsonSchema } from '../../functions/config/json-schema';
import { DIAGNOSES } from '../../functions/model/config';
import { PROJECT_ROOT } from '../harness/cache';
import { scratchFolder } from '../harness/cleanup';

const schema = jsonSchema();
const validate = new Ajv({ allowUnionTypes: true }).compile(schema);
const file = join(scratchFolder('examples'), 'example.yaml');

const page = (name) => readFileSync(join(PROJECT_ROOT, name), 'utf8');
const pages = ['.', 'docs']
  .flatMap((folder) => readdirSync(join(PROJECT_ROOT, folder)).map((name) => join(folder, name)))
  .filter((name) => name.endsWith('.md'));
const examples = pages.flatMap((name) =>
  [...page(name).matchAll(/^ *```ya?ml\n([\s\S]*?)^ *```/gm)].map(([, text], index) => [name, index + 1, text]),
);

/** An example may show only some top-level keys, a list of rules, or some keys of one rule. */
function completed(example) {
  const ruleKeys = schema.properties.groups.items.properties;
  const target = { ecs: { cluster: 'apps', service: 'example' } };
  if (Array.isArray(example)) return completed({ groups: example });
  if (Object.keys(example).every((key) => key in ruleKeys))
    return completed([{ match: 'example', target, ...example }]);
  const clusters = example.clusters ?? { main: { bootstrap: 'kafka:9092' } };
  return { clusters, groups: Object.keys(clusters).map((cluster) => ({ cluster, match: '*' })), ...example };
}

test.each(examples)('%s, example %d loads, and an editor finds no fault in it', (_, __, text) => {
  const config = completed(parse(text, { merge: true }));
  writeFileSync(file, stringify(config));
  expect(readConfigFile(file).groups.length).toBeGreaterThan(0);
  validate(config);
  expect(validate.errors).toBeNull();
});

test('docs/configuration.md names every key', () => {
  const keys = new Set<string>();
  JSON.stringify(schema, (name, value) => {
    if (name === 'properties') for (const key of Object.keys(value)) keys.add(key);
    return value;
  });
  const text = page('docs/configuration.md');
  const missing = [...keys].filter(
    (key) => !DIAGNOSES.includes(key) && !new RegExp(`\`(\\w+\\.)?${key.replace('$', '\\$')}[\`:]`).test(text),
  );
  expect([keys.has('dropTolerant'), missing]).toEqual([true, []]);
});

test('docs/cli.md names every command and every option', () => {
  const words = buildProgram().commands.flatMap((command) => [
    `lagwarden ${command.name()}`,
    ...command.options.filter(({ hidden }) => !hidden).map(({ long }) => long),
  ]);
  const text = page('docs/cli.md');
  expect(words.filter((word) => !text.includes(word))).toEqual([]);
});
