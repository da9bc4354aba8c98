// The manual's examples must load, and the manual must know every key.

import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv';
import { parse, stringify } from 'yaml';
import { readConfigFile } from '../../functions/config/file';
import { jsonSchema } from '../../functions/config/json-schema';
import { DIAGNOSES } from '../../functions/model/config';
import { scratchFolder } from '../harness/cleanup';
import { codeBlocks, PAGES, read } from './manual';

const schema = jsonSchema();
const validate = new Ajv({ allowUnionTypes: true }).compile(schema);
const folder = scratchFolder('examples');
const file = join(folder, 'example.yaml');

// What the example of `include` finds.
mkdirSync(join(folder, 'teams'));
writeFileSync(join(folder, 'teams', 'team.yaml'), 'groups: [{ match: team }]');

const examples = PAGES.flatMap((page) =>
  codeBlocks(page)
    .filter(({ language }) => /^ya?ml$/.test(language))
    .map(({ code }, index) => [page, index + 1, code]),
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
  const text = read('docs/configuration.md');
  const missing = [...keys].filter(
    (key) => !DIAGNOSES.includes(key) && !new RegExp(`\`(\\w+\\.)?${key.replace('$', '\\$')}[\`:]`).test(text),
  );
  expect([keys.has('dropTolerant'), missing]).toEqual([true, []]);
});
