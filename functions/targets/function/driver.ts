// Consumers that run anywhere else, reached through a Lambda function of the user's. docs/targets.md is its contract.

import { InvokeCommand, type LambdaClient } from '@aws-sdk/client-lambda';
import { z } from 'zod';
import type { TargetOf } from '../../model/config';
import { Refusal } from '../../model/refusal';
import type { Change, Settings, TargetDriver, TargetState, WriteOutcome } from '../target';

const PAYLOAD_VERSION = 1;
const MAX_QUOTED_LETTERS = 300;

type Step =
  | { readonly step: 'describe' }
  | { readonly step: 'resize'; readonly tasks: number; readonly from: number }
  | { readonly step: 'restart'; readonly deployment: string };

const count = z.int().min(0);
const reason = z
  .string()
  .transform((text) => text.slice(0, MAX_QUOTED_LETTERS))
  .nullish();
const missing = z.object({ missing: z.literal(true) });
// Null counts as absent: it is how most languages write a value that is not there.
const description = z.object({
  desired: count,
  running: count,
  deploying: z.boolean().nullish(),
  deployment: z.union([z.string(), z.number().transform(String)]).nullish(),
  maxTasks: count.nullish(),
  cannot: z.object({ resize: reason, restart: reason }).nullish(),
});
type Description = z.infer<typeof description>;

export class FunctionDriver implements TargetDriver {
  readonly name: string;

  constructor(
    private readonly config: TargetOf<'function'>,
    private readonly lambda: Pick<LambdaClient, 'send'>,
  ) {
    this.name = `Workload ${config.workload}`;
  }

  async read(): Promise<TargetState> {
    const { desired, running, deploying, deployment, maxTasks, cannot } = await this.describe();
    const unsafe = `${this.name} reports no deployment, without which a restart could be repeated.`;
    const restart = cannot?.restart || (deployment ? undefined : unsafe);
    const resize = cannot?.resize || undefined;
    return {
      desired,
      running,
      deploying: deploying ?? false,
      deployment: deployment ?? undefined,
      stopped: running === 0,
      settings: { tasks: desired },
      maxTasks: maxTasks ?? undefined,
      cannot: { restart, scale: resize, stop: resize, start: resize },
    };
  }

  settingsFor(_goal: Change['kind'], tasks: number): Settings {
    return { tasks };
  }

  async write({ tasks }: Settings, { desired }: TargetState): Promise<WriteOutcome> {
    if (tasks !== undefined) await this.invoke({ step: 'resize', tasks, from: desired });
    return 'done';
  }

  async restart(deployment: string): Promise<void> {
    await this.invoke({ step: 'restart', deployment });
  }

  private async describe(): Promise<Description> {
    const text = await this.invoke({ step: 'describe' });
    const reply: unknown = JSON.parse(text || 'null');
    if (missing.safeParse(reply).success) throw new Refusal('target-missing', `${this.name} does not exist.`);
    const { data, error } = description.safeParse(reply);
    if (data) return data;
    const problems = error.issues.map(({ path, message }) => `${path.join('.') || 'the reply'}: ${message}`);
    throw new Error(
      `${this.config.arn} answered "describe" with ${text.slice(0, MAX_QUOTED_LETTERS)} (${problems.join('; ')}). ` +
        'It must return at least {"desired": 4, "running": 4}: see docs/targets.md.',
    );
  }

  private async invoke(step: Step): Promise<string> {
    const { arn, workload } = this.config;
    const reply = await this.lambda.send(
      new InvokeCommand({
        FunctionName: arn,
        Payload: JSON.stringify({ version: PAYLOAD_VERSION, workload, ...step }),
      }),
    );
    const text = Buffer.from(reply.Payload ?? []).toString();
    // Lambda answers 200 when the function throws.
    if (reply.FunctionError) throw new Error(`${arn} failed at "${step.step}": ${text.slice(0, MAX_QUOTED_LETTERS)}`);
    return text;
  }
}
