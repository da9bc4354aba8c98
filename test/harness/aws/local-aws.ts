// The whole local AWS: the emulator behind the gateway, and the real CDK CLI to deploy onto it.

import { mkdtempSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PROJECT_ROOT } from '../cache';
import { type RunOptions, type RunResult, run } from '../child';
import { scratchFolder } from '../cleanup';
import type { Input } from './call';
import { type Emulator, startEmulator } from './emulator';
import { ACCOUNT, REGION } from './environment';
import { Gateway } from './gateway';
import { type Policies, readPolicies } from './policies';
import { Stack } from './stack';

const CDK = join(PROJECT_ROOT, 'node_modules', 'aws-cdk', 'bin', 'cdk');

export interface DeployOptions {
  /** The folder of a CDK app, with its `cdk.json`. By default, this project. */
  readonly cwd?: string;
  /** By default, `env`. */
  readonly env?: NodeJS.ProcessEnv;
  /** More arguments for `cdk deploy`. */
  readonly args?: readonly string[];
}

export class LocalAws extends Gateway {
  /** As they stood after each deployment. */
  readonly policies: Policies[] = [];
  private readonly folder = scratchFolder('cdk');
  private started?: Emulator;
  private bootstrapped?: Promise<unknown>;

  async start(): Promise<this> {
    await this.listen();
    try {
      this.started = await startEmulator(this.url);
    } catch (error) {
      await this.stop();
      throw error;
    }
    this.emulator = this.started.url;
    return this;
  }

  override async stop(): Promise<void> {
    await Promise.all([super.stop(), this.started?.process.kill()]);
  }

  logs(functionName: string): string {
    return this.started?.logs(functionName) ?? '';
  }

  cdk(args: readonly string[], options: RunOptions = {}): Promise<RunResult> {
    const env = { ...(options.env ?? this.env), CDK_HOME: this.folder };
    const argv = [CDK, ...args, '--no-notices', '--no-color'];
    return run(process.execPath, argv, { name: `cdk ${args[0]}`, cwd: PROJECT_ROOT, ...options, env });
  }

  /**
   * Deploys what a `lagwarden.yaml` holds, given as an object, with the bundles that are in `dist/`.
   * Deploying the same name again updates that stack. A failure throws, with the CDK CLI's last lines.
   */
  deploy(config: object): Promise<Stack> {
    const file = join(mkdtempSync(join(this.folder, 'config-')), 'lagwarden.json');
    writeFileSync(file, JSON.stringify(config, undefined, 2));
    return this.deployApp({ args: ['--context', `config=${file}`] });
  }

  /** Deploys a CDK app of one stack that holds the construct. */
  async deployApp({ cwd = PROJECT_ROOT, args = [], env = this.env }: DeployOptions): Promise<Stack> {
    this.bootstrapped ??= this.cdk(['bootstrap', `aws://${ACCOUNT}/${REGION}`], { cwd: this.folder });
    await this.bootstrapped;
    const assembly = mkdtempSync(join(this.folder, 'assembly-'));
    const outputs = join(assembly, 'outputs.json');
    const flags = ['--output', assembly, '--outputs-file', outputs, '--require-approval', 'never'];
    const began = Date.now();
    this.deploymentsUnderWay++;
    try {
      await this.cdk(['deploy', ...flags, '--method', 'direct', ...args], { cwd, env });
      this.readWarmUps(assembly);
    } finally {
      this.deploymentsUnderWay--;
    }
    await this.readAlarms();
    this.policies.push(await readPolicies(this, began));
    return Stack.open(this, assembly, outputs);
  }

  /** Lambda's own metrics, which the emulator keeps only for synchronous invocations. */
  protected override reconcile(): void {
    for (const { functionName, failed } of this.started?.newInvocations() ?? []) {
      const dimensions = { FunctionName: functionName };
      const datum = { namespace: 'AWS/Lambda', dimensions, time: Date.now(), unit: 'Count', highResolution: false };
      this.metrics.add({ ...datum, name: 'Invocations', value: 1 });
      this.metrics.add({ ...datum, name: 'Errors', value: Number(failed) });
    }
    super.reconcile();
  }

  /** The emulator drops them, so they come from the templates that the CDK CLI has written. */
  readWarmUps(assembly: string): void {
    const known = new Set(this.alarms.definitions.map(({ AlarmName }) => AlarmName));
    for (const file of readdirSync(assembly).filter((name) => name.endsWith('.template.json'))) {
      const { Resources } = JSON.parse(readFileSync(join(assembly, file), 'utf8'));
      for (const { Properties: { AlarmName, WarmUpConfiguration } = {} as Input } of Object.values<Input>(Resources)) {
        if (WarmUpConfiguration && !known.has(AlarmName)) this.alarms.warmUps.set(AlarmName, WarmUpConfiguration);
      }
    }
  }
}

export function startLocalAws(): Promise<LocalAws> {
  return new LocalAws().start();
}
