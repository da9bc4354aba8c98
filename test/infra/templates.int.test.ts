// The templates as others will judge them: by cdk-nag, by cfn-lint, by the CDK's own linter, and by AWS's limits.

import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { Validations } from 'aws-cdk-lib';
import { PolicyStatement } from 'aws-cdk-lib/aws-iam';
import { Secret } from 'aws-cdk-lib/aws-secretsmanager';
import featureFlags from 'aws-cdk-lib/recommended-feature-flags.json';
import { AwsSolutionsChecks } from 'cdk-nag';
import { packJson } from '../../functions/store/compression';
import { Target } from '../../infra';
import { awsEnvironment } from '../harness/aws/environment';
import { cfnLint } from '../harness/aws/toolchain';
import { PROJECT_ROOT } from '../harness/cache';
import { run } from '../harness/child';
import { scratchFolder } from '../harness/cleanup';
import { ecsService, everyProp, largeEstate } from './estate';
import { newStack, Synthesis } from './synthesis';

jest.setTimeout(600_000);

const CFN_LINT_EXCEPTIONS = {
  W3005: 'The CDK makes a function depend on its role and all its policies, though it also refers to the role.',
};

async function lint(...files: string[]): Promise<string> {
  const exceptions = ['--ignore-checks', ...Object.keys(CFN_LINT_EXCEPTIONS)];
  const { stdout, stderr, code } = await run(await cfnLint(), [...exceptions, '--template', ...files], {
    mayFail: true,
  });
  return `${code} ${stdout}${stderr}`.trim();
}

function templateFiles({ folder, templates }: Synthesis): string[] {
  return Object.keys(templates).map((file) => join(folder, file));
}

function cdkSynth(...args: string[]) {
  const output = scratchFolder('synth');
  // No credentials, and the CDK's own linter on.
  const { AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, ...env } = {
    ...awsEnvironment(),
    CDK_VALIDATION: 'true',
  } as NodeJS.ProcessEnv;
  const cdk = join(PROJECT_ROOT, 'node_modules', 'aws-cdk', 'bin', 'cdk');
  const argv = [cdk, 'synth', '--strict', '--quiet', '--no-notices', '--output', output, ...args];
  return run(process.execPath, argv, { cwd: PROJECT_ROOT, env, mayFail: true }).then((result) => ({
    ...result,
    output,
  }));
}

test('cdk synth reads lagwarden.yaml, needs no account, and has no warning', async () => {
  const { code, stderr, output } = await cdkSynth();
  expect({ code, stderr }).toMatchObject({ code: 0 });
  expect(JSON.parse(readFileSync(join(output, 'validation-report.json'), 'utf8')).pluginReports).toEqual([]);
  expect(JSON.parse(readFileSync(join(output, 'lagwarden.template.json'), 'utf8')).Description).toMatch(/^Lagwarden/);
});

test('cdk synth names a bad file, with no stack trace', async () => {
  const { code, stderr } = await cdkSynth('--context', 'config=package.json');
  expect(code).not.toBe(0);
  expect(stderr).toMatch(/package\.json, line \d+: version is not a known key/);
  expect(stderr).not.toMatch(/^\s+at /m);
});

test("an app that uses every prop passes cdk-nag's AwsSolutions pack and cfn-lint", async () => {
  // As `cdk init` sets them. The other tests have none.
  const stack = newStack({}, { context: featureFlags });
  const lag = everyProp(stack);
  lag.addChannel('duty', { pagerduty: { secret: Secret.fromSecretNameV2(stack, 'Key', 'pagerduty/shop') } });
  lag.addGroup({
    ...{ match: 'pods', cluster: 'main', mode: 'auto', notify: ['duty'] },
    target: Target.kubernetes({ cluster: { clusterName: 'prod' } as never, namespace: 'shop', deployment: 'pods' }),
    actions: { restart: {}, deadLetter: { topics: { orders: 'orders.dlq' } } },
  });
  const target = Target.ecsService(ecsService(stack, 'tasks'));
  lag.addGroup({ match: 'tasks', cluster: 'main', mode: 'auto', target, actions: { restart: { onlyStuck: true } } });
  Validations.of(stack.node.root).addPlugins(new AwsSolutionsChecks(stack.node.root));
  const synthesis = new Synthesis(stack);
  expect(new AwsSolutionsChecks().validateScope(stack).violations).toEqual([]);
  expect(await lint(...templateFiles(synthesis))).toBe('0');
});

test("Lagwarden's exceptions do not cover what the app adds to its roles", () => {
  const stack = newStack();
  const lag = everyProp(stack);
  lag.remediatorRole.addToPrincipalPolicy(new PolicyStatement({ actions: ['s3:GetObject'], resources: ['*'] }));
  new Synthesis(stack);
  const { violations } = new AwsSolutionsChecks().validateScope(stack);
  expect(violations.map(({ ruleName }) => ruleName)).toEqual(['AwsSolutions-IAM5[Resource::*]']);
});

describe('600 named rules, of which 100 act on services whose names are known only at deploy time', () => {
  let synthesis: Synthesis;
  beforeAll(() => {
    const stack = newStack();
    largeEstate(stack);
    // As long as the names that CloudFormation makes, which hold the stack's name and the logical id.
    const names = Array.from({ length: 100 }, (_, index) => [`Name${index}Of`, `service-${index}-`.padEnd(80, 'x')]);
    const own = { LagTable: 'x'.repeat(150), LagTopics: 'x'.repeat(150) };
    synthesis = new Synthesis(stack, { ...Object.fromEntries(names), ...own });
  });

  test("fit CloudFormation's limits", () => {
    expect(synthesis.all('AWS::CloudWatch::Alarm').length).toBeGreaterThan(1200);
    expect(Object.keys(synthesis.resources).length).toBeLessThanOrEqual(2500);
    for (const { Resources, Parameters = {}, Outputs = {} } of Object.values(synthesis.templates)) {
      expect(Object.keys(Resources).length).toBeLessThanOrEqual(500);
      expect(Math.max(Object.keys(Parameters).length, Object.keys(Outputs).length)).toBeLessThanOrEqual(200);
    }
    for (const file of templateFiles(synthesis)) expect(statSync(file).size).toBeLessThanOrEqual(1_000_000);
  });

  test("fit IAM's, with every service named", () => {
    const [inline, ...managed] = synthesis
      .policies('Remediator')
      .map(({ Properties }) => JSON.stringify(Properties.PolicyDocument).length);
    expect(inline).toBeLessThanOrEqual(10_240);
    expect(managed.length).toBeLessThanOrEqual(10);
    expect(Math.max(...managed)).toBeLessThanOrEqual(6_144);
    expect(new Set(synthesis.allowed('Remediator', 'ecs:UpdateService')).size).toBe(100);
  });

  test("fit Lambda's and DynamoDB's", () => {
    for (const { Properties } of synthesis.all('AWS::Lambda::Function')) {
      expect(JSON.stringify(Properties.Environment).length).toBeLessThanOrEqual(4096);
    }
    expect(synthesis.all('AWS::Lambda::Permission')).toHaveLength(1);
    expect(JSON.stringify(synthesis.one('Custom::LagwardenRules')).length).toBeLessThanOrEqual(256_000);
    expect(synthesis.config.groups).toHaveLength(600);
    expect(packJson(synthesis.config).length).toBeLessThanOrEqual(400_000);
  });

  test('pass cfn-lint', async () => {
    // The nested stacks differ only in their rules, so one stands for all.
    const nested = templateFiles(synthesis).find((file) => file.includes('.nested.')) as string;
    expect(await lint(join(synthesis.folder, 'Shop.template.json'), nested)).toBe('0');
  });
});
