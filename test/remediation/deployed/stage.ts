// One real broker and one deployed stack, on which many scenes play at once.

import { CloudFormationClient, CreateStackCommand } from '@aws-sdk/client-cloudformation';
import { GetFunctionCommand, LambdaClient } from '@aws-sdk/client-lambda';
import { type LocalAws, startLocalAws } from '../../harness/aws/local-aws';
import type { Stack } from '../../harness/aws/stack';
import { type LocalKafka, startKafka } from '../../harness/kafka/broker';
import { waitFor } from '../../harness/wait';
import { type ApiName, type Exchange, KafkaProxy } from '../../kafka/proxy';
import type { Scene } from './scene';

export const BRIDGE = 'bridge';

/** A user's function, as docs/targets.md describes it. Its workloads happen to be ECS services. */
const BRIDGE_CODE = `
  async function ecs(operation, input) {
    const headers = {
      'x-amz-target': 'AmazonEC2ContainerServiceV20141113.' + operation,
      authorization: 'AWS4-HMAC-SHA256 Credential=test/20260101/us-east-1/ecs/aws4_request',
    };
    const body = JSON.stringify({ cluster: 'elsewhere', ...input });
    return (await fetch('GATEWAY', { method: 'POST', headers, body })).json();
  }
  exports.handler = async ({ step, workload: service, tasks }) => {
    if (step === 'resize') await ecs('UpdateService', { service, desiredCount: tasks });
    if (step === 'restart') await ecs('UpdateService', { service, forceNewDeployment: true });
    const [{ desiredCount, runningCount, deployments }] = (await ecs('DescribeServices', { services: [service] })).services;
    const deployment = deployments.find(({ status }) => status === 'PRIMARY').id;
    return { desired: desiredCount, running: runningCount, deploying: deployments.length > 1, deployment };
  };`;

interface Trap {
  api: ApiName;
  group: string;
  when(): boolean;
  spring(): unknown;
}

export class Stage {
  kafka: LocalKafka;
  aws: LocalAws;
  stack: Stack;
  /** The functions reach the broker through it. Producers and consumers do not. */
  proxy: KafkaProxy;
  private scenes: Scene[] = [];
  private readonly traps = new Set<Trap>();

  /** `more` gives other keys of the configuration, once AWS runs. */
  async open(scenes: Scene[], more = async (): Promise<object> => ({})) {
    this.scenes = scenes;
    await Promise.all([
      startKafka().then((kafka) => Object.assign(this, { kafka })),
      startLocalAws().then((aws) => Object.assign(this, { aws })),
    ]);
    this.proxy = await KafkaProxy.start(this.kafka.addresses(), { tamper: (exchange) => this.spring(exchange) });
    if (JSON.stringify(scenes.map(({ rule }) => rule)).includes(BRIDGE)) await this.deployBridge();
    const main = { bootstrap: this.proxy.addresses, maxConcurrentActions: scenes.length };
    const config = {
      clusters: { main },
      sampleEvery: '10s',
      channels: { default: { format: 'json' } },
      groups: scenes.map((scene) => scene.rule),
      ...(await more()),
    };
    [this.stack] = await Promise.all([this.aws.deploy(config), ...scenes.map((scene) => scene.set())]);
    await Promise.all(scenes.map((scene) => scene.begin()));
    await this.stack.fireSchedules();
  }

  async close() {
    await Promise.all(this.scenes.map((scene) => scene.clear()));
    this.proxy?.stop();
    await Promise.all([this.aws?.stop(), this.kafka?.stop()]);
  }

  /** Once: holds back the broker's reply to such a request until `spring` is done. */
  trap(trap: Trap) {
    this.traps.add(trap);
    return { sprung: () => !this.traps.has(trap) };
  }

  private async spring({ api, request }: Exchange) {
    for (const trap of this.traps) {
      if (trap.api !== api || !request.includes(trap.group) || !trap.when()) continue;
      this.traps.delete(trap);
      await trap.spring();
    }
    return undefined;
  }

  private async deployBridge() {
    const Properties = {
      FunctionName: BRIDGE,
      Runtime: 'nodejs24.x',
      Handler: 'index.handler',
      Timeout: 30,
      Role: 'arn:aws:iam::000000000000:role/bridge',
      Code: { ZipFile: BRIDGE_CODE.replace('GATEWAY', this.aws.url) },
    };
    const TemplateBody = JSON.stringify({ Resources: { Bridge: { Type: 'AWS::Lambda::Function', Properties } } });
    await new CloudFormationClient(this.aws.clientConfig).send(
      new CreateStackCommand({ StackName: BRIDGE, TemplateBody }),
    );
    const lambda = new LambdaClient(this.aws.clientConfig);
    await waitFor("the user's function", () => lambda.send(new GetFunctionCommand({ FunctionName: BRIDGE })));
  }
}

/** One test for each proof. They mostly wait, and `test.concurrent` would run only five at a time. */
export function proveAtOnce(cases: { title: string; prove(): Promise<void> }[]) {
  describe('side by side', () => {
    let proofs: Promise<void>[];
    beforeAll(() => {
      proofs = cases.map(({ prove }) => prove());
      for (const proof of proofs) proof.catch(() => undefined);
    });
    test.each(cases.map(({ title }, index) => [title, index] as const))('%s', (_, index) => proofs[index]);
  });
}
