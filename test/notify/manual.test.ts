import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv';
import { parse } from 'yaml';
import schema from '../../docs/page.schema.json';
import { parseConfig } from '../../functions/config/parse';

const manual = readFileSync(join(__dirname, '../../docs/pages.md'), 'utf8');
const example = (language: string) => manual.split(`\`\`\`${language}\n`)[1].split('```')[0];

test("the manual's configuration loads, and routes as it says", () => {
  expect(parseConfig(parse(example('yaml'))).groups.map(({ notify }) => notify)).toEqual([
    ['payments-duty', 'payments-chat'],
    ['default'],
  ]);
});

test("the manual's JSON page fits the schema, which refuses a lag that is a number", () => {
  const conforms = new Ajv({ allowUnionTypes: true }).compile(schema);
  const page = JSON.parse(example('json'));
  expect([conforms(page), conforms({ ...page, figures: { ...page.figures, lag: 800 } })]).toEqual([true, false]);
});
