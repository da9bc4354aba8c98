// Imports point one way, those of types too. docs/architecture.md gives the same order.

import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { dependencies, peerDependencies } from '../package.json';
import { PROJECT_ROOT } from './harness/cache';

/** What talks to AWS or Kafka in the folder of an action or a target. The rest of that folder is pure. */
const EFFECTS = /^functions\/(?:actions\/.*(steps)|targets\/.*(driver)s?)\.ts$/;

/** Lowest first. A part may import itself and the rows above it. A file belongs to the longest path that starts it. */
const LAYERS = [
  ['functions/model/'],
  ['functions/wording/', 'functions/aws/'],
  ['functions/fields/'],
  ['functions/targets/'],
  ['functions/diagnosis/'],
  ['functions/actions/'],
  ['functions/config/'],
  ['functions/policy/'],
  ['functions/kafka/', 'functions/store/', 'driver'],
  ['functions/metrics/'],
  ['functions/reports/'],
  ['functions/notify/'],
  ['functions/sampling/', 'functions/remediation/', 'functions/doctor/', 'functions/deploy/'],
  ['functions/', 'infra/blueprint/'],
  ['infra/', 'cli/common/'],
  readdirSync(join(PROJECT_ROOT, 'cli/commands')).map((command) => `cli/commands/${command}/`),
  ['cli/'],
];

interface Import {
  readonly from: string;
  /** A file of the project, or a package's name. */
  readonly to: string;
  readonly typeOnly: boolean;
}

const files = ['functions', 'infra', 'cli'].flatMap((folder) =>
  readdirSync(join(PROJECT_ROOT, folder), { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.ts'))
    .map((file) => `${folder}/${file}`),
);

const sourceOf = (file: string) => readFileSync(join(PROJECT_ROOT, file), 'utf8');

const imports = files.flatMap((from): Import[] => {
  const statements = /^(?:import|export) (type )?(?:[^;'=]* from )?'([^']+)';|\b(?:import|require)\('([^']+)'\)/gm;
  return [...sourceOf(from).matchAll(statements)].map(([, type, fixed, lazy]) => {
    const name = fixed ?? lazy;
    const path = join(dirname(from), name.replace(/\.js$/, ''));
    const file = [`${path}.ts`, join(path, 'index.ts')].find((each) => existsSync(join(PROJECT_ROOT, each))) ?? path;
    return { from, to: name.startsWith('.') ? file : name.replace(/^((?:@[^/]+\/)?[^/]+).*/, '$1'), typeOnly: !!type };
  });
});
const loads = imports.filter(({ typeOnly }) => !typeOnly);

function partOf(file: string): string {
  const [, steps, driver] = EFFECTS.exec(file) ?? [];
  if (steps || driver) return driver ?? 'functions/remediation/';
  return LAYERS.flat()
    .filter((part) => file.startsWith(part))
    .sort((a, b) => b.length - a.length)[0];
}

function height(file: string): number {
  return LAYERS.findIndex((row) => row.includes(partOf(file)));
}

/** The files and packages that these lead to, along `edges`. */
function reach(starts: readonly string[], edges: readonly Import[] = loads): string[] {
  const found = new Set(starts);
  for (const file of found) for (const { from, to } of edges) if (from === file) found.add(to);
  return [...found];
}

function shown(found: readonly Import[]): string[] {
  return found.map(({ from, to }) => `${from} -> ${to}`);
}

test('each part imports only the layers beneath it, so no command imports another', () => {
  const across = imports.filter(({ from, to }) => files.includes(to) && partOf(from) !== partOf(to));
  expect(across.length).toBeGreaterThan(100);
  expect(shown(across.filter(({ from, to }) => height(to) >= height(from)))).toEqual([]);
});

test('no file leads back to itself', () => {
  // Imports between parts point one way, so a cycle would lie within one.
  const within = imports.filter(({ from, to }) => files.includes(to) && partOf(from) === partOf(to));
  expect(shown(within.filter(({ from, to }) => reach([to], within).includes(from)))).toEqual([]);
});

test('functions/ knows nothing of infra/, cli/ or the CDK, and no source of the tests', () => {
  const outward = imports.filter(
    ({ from, to }) => from.startsWith('functions/') && /^(infra\/|cli\/|aws-cdk-lib)/.test(to),
  );
  expect(shown([...outward, ...imports.filter(({ to }) => to.startsWith('test/'))])).toEqual([]);
});

test('only functions/kafka/ knows kafkajs', () => {
  const users = imports.filter(({ to }) => to === 'kafkajs').map(({ from }) => partOf(from));
  expect([...new Set(users)]).toEqual(['functions/kafka/']);
});

test('judgement is pure: it reaches no SDK, socket or file', () => {
  const pure = ['functions/diagnosis/', 'functions/policy/', 'functions/actions/'];
  const outside = reach(files.filter((file) => pure.includes(partOf(file)))).filter((each) => !files.includes(each));
  expect(outside.filter((each) => !['zod', 'fastest-levenshtein'].includes(each))).toEqual(['node:crypto']);
});

test('the CLI, which prints the blueprint, never loads the CDK', () => {
  const loaded = reach(files.filter((file) => file.startsWith('cli/')));
  expect(loaded).toContain('infra/blueprint/blueprint.ts');
  expect(loaded.filter((each) => each in peerDependencies)).toEqual([]);
});

test("the library loads exactly the package's dependencies and peers", () => {
  const packages = reach(['infra/index.ts']).filter((each) => !files.includes(each) && !each.startsWith('node:'));
  expect(packages.sort()).toEqual(Object.keys({ ...dependencies, ...peerDependencies }).sort());
});

test('outside its folder, an action is named only by its types, the two lists, the playbook and the props', () => {
  const naming = files.filter((file) => !file.includes('/catch-up/') && /\bcatchUp\b/.test(sourceOf(file)));
  expect(naming.sort()).toEqual([
    'functions/actions/index.ts',
    'functions/actions/steps.ts',
    'functions/model/config.ts',
    'functions/model/plan.ts',
    'functions/policy/playbook.ts',
    'infra/group-props.ts',
  ]);
});
