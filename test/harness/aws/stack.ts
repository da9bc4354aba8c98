// A Lagwarden stack that has been deployed to the local AWS.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { InvokeCommand, LambdaClient } from '@aws-sdk/client-lambda';
import type { Deployment, Locator } from '../../../functions/model/deployment';
import { alarmName, type RULE_ALARMS } from '../../../functions/model/names';
import { readDeployment } from '../../../functions/store/deployment';
import { DynamoTable } from '../../../functions/store/dynamo-table';
import { PROJECT_ROOT } from '../cache';
import { type RunOptions, type RunResult, run } from '../child';
import type { Input } from './call';
import type { LocalAws } from './local-aws';
import type { Published } from './topics';

const CLI = join(PROJECT_ROOT, 'dist', 'cli', 'main.js');

export type FunctionRole = 'sampler' | 'remediator' | 'widget' | 'deploy-guard' | 'notifier';

export class Stack {
  private constructor(
    readonly aws: LocalAws,
    /** The folder that the CDK CLI synthesized into. */
    readonly assembly: string,
    readonly table: DynamoTable,
    readonly deployment: Deployment,
  ) {}

  static async open(aws: LocalAws, assembly: string, outputsFile: string): Promise<Stack> {
    const outputs = Object.values<Input>(JSON.parse(readFileSync(outputsFile, 'utf8'))).flatMap(Object.values);
    const locator: Locator = JSON.parse(outputs.find((value) => value.includes('"remediator":')));
    const table = new DynamoTable(new DynamoDBClient(aws.clientConfig), locator.table);
    return new Stack(aws, assembly, table, await readDeployment(table));
  }

  get name(): string {
    return this.deployment.stackName;
  }

  functionName(role: FunctionRole): string {
    return `${this.deployment.config.name}-${role}`;
  }

  /** The name of one of the alarms of the rule with this `match`. */
  alarmName(match: string, metric: (typeof RULE_ALARMS)[number]): string {
    const { config } = this.deployment;
    const rule = config.groups.find((each) => each.match === match);
    if (!rule) throw new Error(`No rule has the match ${match}`);
    return alarmName(config, rule, metric);
  }

  /** What a channel has been sent so far. */
  pages(channel = 'default'): Published[] {
    return this.aws.published.filter(({ topicArn }) => topicArn === this.deployment.channelTopicArns[channel]);
  }

  watchdogPages(): Published[] {
    return this.aws.published.filter(({ topicArn }) => topicArn === this.deployment.watchdogTopicArn);
  }

  logs(role: FunctionRole): string {
    return this.aws.logs(this.functionName(role));
  }

  /** Runs the built `lagwarden` against this AWS, with `--stack` added. It does not throw for an exit status. */
  cli(args: readonly string[], options: RunOptions = {}): Promise<RunResult> {
    return run(process.execPath, [CLI, ...args, '--stack', this.name], {
      env: this.aws.env,
      mayFail: true,
      ...options,
    });
  }

  /** As `aws lambda invoke`. It throws if the function did, or was killed. */
  async invoke(role: FunctionRole, payload: unknown): Promise<Input> {
    const reply = await this.send(this.functionName(role), JSON.stringify(payload), 'RequestResponse');
    const text = reply.Payload?.transformToString() ?? '';
    if (reply.FunctionError) throw new Error(`The ${role} failed: ${text}`);
    return JSON.parse(text || 'null');
  }

  /** One run of the remediator, as its schedule would start it. */
  tick(): Promise<Input> {
    return this.invoke('remediator', { tick: true });
  }

  /** Fires the schedules now, and waits for no function. By themselves they first fire a minute after the deploy. */
  async fireSchedules(): Promise<void> {
    for (const { Target } of await this.schedules()) await this.send(Target.Arn, Target.Input, 'Event');
  }

  /** Turns off the schedule of one function, or of all, so that only the test invokes them. */
  async disableSchedules(role?: FunctionRole): Promise<void> {
    for (const schedule of await this.schedules()) {
      if (role && !schedule.Target.Arn.endsWith(this.functionName(role))) continue;
      await this.scheduler(`/${schedule.Name}`, 'PUT', { ...schedule, State: 'DISABLED' });
    }
  }

  /** Throws if the stack refuses to go. */
  async destroy(): Promise<void> {
    await this.aws.cdk(['destroy', '--app', this.assembly, '--force', this.name]);
  }

  private async schedules(): Promise<Input[]> {
    const functions = (['sampler', 'remediator', 'notifier'] as const).map((role) => this.functionName(role));
    const listed: Input[] = (await this.scheduler('')).Schedules;
    const ours = listed.filter(({ Target }) => functions.includes(Target.Arn.split(':').at(-1)));
    return Promise.all(ours.map(({ Name, GroupName }) => this.scheduler(`/${Name}?groupName=${GroupName}`)));
  }

  private async scheduler(path: string, method = 'GET', input?: object): Promise<Input> {
    const headers = { 'content-type': 'application/json' };
    const body = input && JSON.stringify(input);
    return JSON.parse(await this.aws.askEmulator('scheduler', { method, url: `/schedules${path}`, headers }, body));
  }

  private async send(FunctionName: string, Payload: string, InvocationType: 'Event' | 'RequestResponse') {
    const lambda = new LambdaClient({ ...this.aws.clientConfig, maxAttempts: 1 });
    try {
      return await lambda.send(new InvokeCommand({ FunctionName, Payload, InvocationType }));
    } finally {
      lambda.destroy();
    }
  }
}
