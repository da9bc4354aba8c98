// A deployed Lagwarden, reached with the operator's own credentials.

import { userInfo } from 'node:os';
import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { InvokeCommand, LambdaClient } from '@aws-sdk/client-lambda';
import { GetCallerIdentityCommand, STSClient } from '@aws-sdk/client-sts';
import { awsClient, type ClientOptions } from '../../../functions/aws/client';
import type { Deployment, Locator } from '../../../functions/model/deployment';
import { readDeployment } from '../../../functions/store/deployment';
import { DynamoTable } from '../../../functions/store/dynamo-table';
import type { Table } from '../../../functions/store/table';
import { locate } from './locate';

/** Lambda's own limit, so that we never stop listening before a function has stopped. */
const INVOKE_TIMEOUT_MS = 15 * 60_000;

export class Stack {
  readonly table: Table;

  private constructor(
    readonly locator: Locator,
    /** For further clients: `awsClient(SNSClient, stack.aws)`. */
    readonly aws: ClientOptions,
  ) {
    this.table = new DynamoTable(awsClient(DynamoDBClient, aws), locator.table);
  }

  static async find(wanted: { stack?: string; profile?: string; region?: string }): Promise<Stack> {
    const { stack, profile, region = process.env.AWS_REGION || process.env.AWS_DEFAULT_REGION } = wanted;
    // Its notice about future Node versions is for those who install the SDK. Ours is bundled.
    process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';
    const aws = { ...(profile && { profile }), ...(region && { region }) };
    return new Stack(await locate(stack, aws), aws);
  }

  deployment(): Promise<Deployment> {
    return readDeployment(this.table);
  }

  /** Waits for the reply. It is never retried, since the first attempt may have acted. */
  async invoke<Reply>(which: 'sampler' | 'remediator' | 'notifier', payload: object): Promise<Reply> {
    const lambda = awsClient(LambdaClient, { ...this.aws, maxAttempts: 1, requestTimeoutMs: INVOKE_TIMEOUT_MS });
    const name = this.locator[which];
    const result = await lambda.send(new InvokeCommand({ FunctionName: name, Payload: JSON.stringify(payload) }));
    const reply = JSON.parse(result.Payload?.transformToString() || 'null');
    if (!result.FunctionError) return reply;
    throw new Error(`The ${which} failed: ${reply?.errorMessage ?? result.FunctionError}\nSee the logs of ${name}.`);
  }

  /** Who is asking, for the record. An emergency command must not fail for want of a name. */
  async operator(): Promise<string> {
    const sts = awsClient(STSClient, { ...this.aws, maxAttempts: 1 });
    const identity = await sts.send(new GetCallerIdentityCommand()).catch(() => undefined);
    return identity?.Arn ?? userInfo().username;
  }
}
