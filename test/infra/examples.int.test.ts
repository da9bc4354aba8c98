// Each TypeScript example in the pages on the construct is type-checked, and synthesized in a stack of its own.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Stack } from 'aws-cdk-lib';
import { SecurityGroup, Vpc } from 'aws-cdk-lib/aws-ec2';
import { Topic } from 'aws-cdk-lib/aws-sns';
import ts from 'typescript';
import * as library from '../../infra';
import { PROJECT_ROOT } from '../harness/cache';
import { ecsService } from './estate';
import { clusters, newStack, Synthesis } from './synthesis';

jest.setTimeout(600_000);

const YOURS = `{
  lag: import('lagwarden').Lagwarden;
  vpc: import('aws-cdk-lib/aws-ec2').IVpc;
  brokers: import('aws-cdk-lib/aws-ec2').ISecurityGroup;
  billing: import('aws-cdk-lib/aws-ecs').IBaseService;
  standby: import('aws-cdk-lib/aws-ecs').IBaseService;
  pager: import('aws-cdk-lib/aws-sns').ITopic;
}`;

const examples = ['how-to/cdk-app', 'permissions'].flatMap((page) => {
  const text = readFileSync(join(PROJECT_ROOT, 'docs', `${page}.md`), 'utf8');
  return [...text.matchAll(/^```ts\n((?:import .*\n)*)([\s\S]*?)^```/gm)].map(([, imports, body], index) => ({
    name: `${page.replace('/', '-')}-${index + 1}`,
    source: `${imports}
      export default function (this: import('aws-cdk-lib').Stack, { lag, vpc, brokers, billing, standby, pager }: ${YOURS}) {
        { ${body} }
      }`,
  }));
});

function yours(stack: Stack) {
  const vpc = new Vpc(stack, 'Vpc');
  return {
    lag: new library.Lagwarden(stack, 'Given', { clusters, groups: [{ match: 'given' }], metricNamespace: 'Given' }),
    vpc,
    brokers: new SecurityGroup(stack, 'Brokers', { vpc }),
    billing: ecsService(stack, 'billing'),
    standby: ecsService(stack, 'standby'),
    pager: new Topic(stack, 'Pager'),
  };
}

test.each(examples)('$name changes the stack, which synthesizes', ({ source }) => {
  const { outputText } = ts.transpileModule(source, { compilerOptions: { module: ts.ModuleKind.CommonJS } });
  const exports = { default(_: unknown) {} };
  new Function('require', 'exports', outputText)(
    (name: string) => (name === 'lagwarden' ? library : require(name)),
    exports,
  );
  const stack = newStack();
  const given = yours(stack);
  const before = stack.node.findAll().length;
  exports.default.call(stack, given);
  expect(stack.node.findAll().length).toBeGreaterThan(before);
  expect(new Synthesis(stack).all('Custom::LagwardenRules')).not.toEqual([]);
});

test('they have no type error', () => {
  const sources = new Map(examples.map(({ name, source }) => [join(__dirname, `${name}.ts`), source]));
  const { config } = ts.readConfigFile(join(PROJECT_ROOT, 'tsconfig.json'), ts.sys.readFile);
  const paths = { lagwarden: [join(PROJECT_ROOT, 'infra', 'index.ts')] };
  const { options } = ts.convertCompilerOptionsFromJson(
    { ...config.compilerOptions, incremental: false, paths },
    PROJECT_ROOT,
  );
  const host = ts.createCompilerHost(options);
  host.readFile = (file) => sources.get(file) ?? ts.sys.readFile(file);
  const program = ts.createProgram([...sources.keys()], options, host);
  const errors = [...sources.keys()].flatMap((file) => program.getSemanticDiagnostics(program.getSourceFile(file)));
  expect(sources.size).toBeGreaterThan(5);
  expect(ts.formatDiagnostics(errors, host)).toBe('');
});
