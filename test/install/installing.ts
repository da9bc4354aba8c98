// What a stranger does with the package, in an empty folder outside the checkout.

import { copyFileSync, cpSync, existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { startLocalAws } from '../harness/aws/local-aws';
import { expectCallsAllowed } from '../harness/aws/permissions';
import { PROJECT_ROOT } from '../harness/cache';
import { run } from '../harness/child';
import { scratchFolder } from '../harness/cleanup';
import { startKafka } from '../harness/kafka/broker';
import { calm, surge, surgeDrains } from '../loop/incidents';
import { closeShop, openShop } from '../loop/shop';

const NOT_IN_A_CLONE = /^(\.git|\.cache|node_modules|dist|cdk\.out|.*\.tsbuildinfo)$/;

/** The working tree as a fresh clone would hold it. Building in the checkout would rewrite `dist/` under other tests. */
export function copyOfProject(): string {
  const copy = scratchFolder('source');
  cpSync(PROJECT_ROOT, copy, { recursive: true, filter: (path) => !NOT_IN_A_CLONE.test(relative(PROJECT_ROOT, path)) });
  return copy;
}

/** Defines the tests for one way to install. `source` gives what follows `npm install`. Deploying takes minutes. */
export function describeInstalling(source: () => Promise<string>, { deploy }: { deploy: boolean }): void {
  jest.setTimeout(900_000);
  const app = scratchFolder('app');
  const installed = join(app, 'node_modules', 'lagwarden');
  // Node.js is the only program that can be found, so neither Docker nor esbuild can be run.
  const PATH = scratchFolder('path');
  const lagwarden = (args: string[], env = process.env) =>
    run(join(app, 'node_modules', '.bin', 'lagwarden'), args, { cwd: app, env: { ...env, PATH } });

  beforeAll(async () => {
    symlinkSync(process.execPath, join(PATH, 'node'));
    writeFileSync(join(app, 'package.json'), JSON.stringify({ private: true }));
    const peers = ['aws-cdk-lib', 'constructs'].map(
      (name) => `${name}@${versionAt(PROJECT_ROOT, 'node_modules', name)}`,
    );
    await run('npm', ['install', '--prefer-offline', '--no-audit', '--no-fund', await source(), ...peers], {
      cwd: app,
    });
  });

  test('the package holds no tests, harness or sources, and brings no esbuild', () => {
    const files = readdirSync(installed, { recursive: true, encoding: 'utf8' });
    expect(files).toEqual(
      expect.arrayContaining(['LICENSE', 'dist/functions/sampler/index.js', 'dist/lagwarden.schema.json']),
    );
    const own = files.filter((file) => !file.startsWith('node_modules'));
    expect(
      own.filter((file) => /(^|\/)(test|harness|fixtures)\b|\.test\.|(?<!\.d)\.ts$|tsbuildinfo/.test(file)),
    ).toEqual([]);
    expect([app, installed].filter((folder) => existsSync(join(folder, 'node_modules', 'esbuild')))).toEqual([]);
  });

  test('the CLI runs', async () => {
    expect((await lagwarden(['--version'])).stdout.trim()).toBe(versionAt(PROJECT_ROOT));
    copyFileSync(join(PROJECT_ROOT, 'lagwarden.yaml'), join(app, 'lagwarden.yaml'));
    expect(JSON.parse((await lagwarden(['check', '--json'])).stdout)).toHaveProperty('config.groups');
  });

  test('the example replays its recording', async () => {
    const { stdout } = await lagwarden(['example']);
    expect(stdout).toMatch(
      /ACTION +billing: Scale.*\[PAGE\] main\/search: consumers have slowed.*\[PAGE\] main\/checkout/s,
    );
    expect(stdout).not.toMatch(/PAGE.*billing|ACTION +search/);
    expect(readFileSync(join(app, 'lagwarden-report.html'), 'utf8')).toContain('stuck on a record');
  });

  test('a small CDK app compiles and synthesizes', async () => {
    copyFileSync(join(__dirname, 'fixtures', 'app.ts'), join(app, 'app.ts'));
    writeFileSync(join(app, 'cdk.json'), JSON.stringify({ app: 'node app.js' }));
    const tsc = join(PROJECT_ROOT, 'node_modules', 'typescript', 'bin', 'tsc');
    await run(process.execPath, [tsc, '--strict', '--skipLibCheck', '--module', 'node20', 'app.ts'], { cwd: app });
    const env = {
      ...process.env,
      PATH,
      CDK_OUTDIR: 'out',
      CDK_CONTEXT_JSON: JSON.stringify({ bootstrap: 'kafka:9092' }),
    };
    await run(process.execPath, ['app.js'], { cwd: app, env });
    expect(readFileSync(join(app, 'out', 'Shop.template.json'), 'utf8')).toContain('AWS::Lambda::Function');
  });

  if (!deploy) return;
  test('that app deploys and remediates a surge', async () => {
    const [kafka, aws] = await Promise.all([startKafka(), startLocalAws()]);
    const workloads = await openShop(kafka, aws);
    try {
      const args = ['--context', `bootstrap=${kafka.bootstrap}`];
      const stack = await aws.deployApp({ cwd: app, args, env: { ...aws.env, PATH } });
      const shop = { ...workloads, stack };
      await stack.fireSchedules();
      await calm(shop);
      await surge(shop);
      await surgeDrains(shop);

      expect((await lagwarden(['history', '--stack', 'Shop', '--group', 'billing'], aws.env)).stdout).toMatch(/scale/);
      await expectCallsAllowed(aws);
    } finally {
      await Promise.all([closeShop(workloads), aws.stop(), kafka.stop()]);
    }
  });
}

function versionAt(...folder: string[]): string {
  return JSON.parse(readFileSync(join(...folder, 'package.json'), 'utf8')).version;
}

export async function packedTarball(): Promise<string> {
  const source = copyOfProject();
  symlinkSync(join(PROJECT_ROOT, 'node_modules'), join(source, 'node_modules'));
  await run('npm', ['pack'], { cwd: source });
  return join(source, String(readdirSync(source).find((file) => file.endsWith('.tgz'))));
}
