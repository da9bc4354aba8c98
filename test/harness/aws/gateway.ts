// The loopback endpoint that every AWS client is given. It plays the services that the emulator lacks or gets wrong,
// hands the rest on, records each call and injects faults. It runs in the test's own process, so a test that uses it
// must not block: no spawnSync.

import { once } from 'node:events';
import { createServer, request as httpRequest, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { Alarms } from './alarms';
import { AutoScaling } from './auto-scaling';
import { AwsError, type Call, errorReply, type Input, jsonReply, type Reply, readCall } from './call';
import { Ecs } from './ecs';
import { awsEnvironment, REGION } from './environment';
import { EventSourceMapping, type MappingOptions } from './event-source-mapping';
import { BrokenConnection, Fault, type FaultPlan } from './faults';
import { Metrics } from './metrics';
import { checkPublish, type Published } from './topics';

const RECONCILE_EVERY_MS = 200;
const DESCRIBE_ALARMS = 'GraniteServiceVersion20100801.DescribeAlarms';

type Forwarded = Pick<IncomingMessage, 'method' | 'url' | 'headers'>;

export class Gateway {
  readonly calls: Call[] = [];
  readonly published: Published[] = [];
  readonly metrics = new Metrics();
  readonly alarms = new Alarms(this.metrics, (topic, subject, message) => this.notify(topic, subject, message));
  readonly ecs = new Ecs();
  readonly autoScaling = new AutoScaling(this.ecs);
  readonly mappings: EventSourceMapping[] = [];
  /** The emulator's address. Without one, only what the gateway plays itself is there. */
  emulator?: string;

  /** While there are any, new alarms wait: their warm-up is known only afterwards. */
  protected deploymentsUnderWay = 0;
  private readonly faults: Fault[] = [];
  private readonly server = createServer((request, response) => void this.answer(request, response));
  private timer?: NodeJS.Timeout;
  private alarmsChanged = false;
  private alarmsRead: Promise<void> = Promise.resolve();
  url = '';

  /** For a child process that should talk to this AWS. */
  get env(): NodeJS.ProcessEnv {
    return awsEnvironment(this.url);
  }

  /** For an SDK client's constructor. */
  get clientConfig() {
    return { endpoint: this.url, region: REGION, credentials: { accessKeyId: 'test', secretAccessKey: 'test' } };
  }

  async listen(): Promise<this> {
    // Closing an idle connection would race with a client that is reusing it.
    this.server.keepAliveTimeout = 0;
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    this.url = `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`;
    this.timer = setInterval(() => this.reconcile(), RECONCILE_EVERY_MS);
    return this;
  }

  async stop(): Promise<void> {
    clearInterval(this.timer);
    this.timer = undefined;
    for (const fault of this.faults) fault.lift();
    this.server.close();
    this.server.closeAllConnections();
    const tasks = [...this.ecs.services, ...this.mappings].flatMap((owner) => owner.tasks);
    await Promise.all(tasks.map((task) => task.stop('SIGKILL')));
  }

  addMapping(options: MappingOptions): EventSourceMapping {
    const mapping = new EventSourceMapping(options);
    this.mappings.push(mapping);
    mapping.reconcile();
    return mapping;
  }

  /** A call is hit by the oldest fault that matches it. */
  inject(plan: FaultPlan): Fault {
    const fault = new Fault(plan);
    this.faults.push(fault);
    return fault;
  }

  /** Fetches the alarms' definitions from the emulator, if a call may have changed them. */
  readAlarms(): Promise<void> {
    const read = async () => {
      if (!this.alarmsChanged || this.deploymentsUnderWay > 0) return;
      this.alarmsChanged = false;
      const definitions = [];
      let NextToken: string | undefined;
      do {
        const headers = { 'content-type': 'application/x-amz-json-1.0', 'x-amz-target': DESCRIBE_ALARMS };
        const input = JSON.stringify({ MaxRecords: 100, NextToken });
        const page: Input = JSON.parse(await this.askEmulator('monitoring', { headers }, input));
        definitions.push(...page.MetricAlarms);
        NextToken = page.NextToken;
      } while (NextToken);
      this.alarms.define(definitions);
    };
    this.alarmsRead = this.alarmsRead.then(read, read);
    return this.alarmsRead;
  }

  /** A call of the harness's own, unrecorded. The emulator routes by the credential's scope and checks no signature. */
  async askEmulator(service: string, request: Partial<Forwarded>, body = ''): Promise<string> {
    const authorization = `AWS4-HMAC-SHA256 Credential=test/20260101/${REGION}/${service}/aws4_request`;
    const headers = { ...request.headers, authorization };
    const reply = await this.forward({ method: 'POST', url: '/', ...request, headers }, Buffer.from(body));
    if (reply.status !== 200) throw new Error(`The emulator's ${service} answered ${reply.status}: ${reply.body}`);
    return reply.body.toString();
  }

  protected reconcile(): void {
    for (const owner of [...this.ecs.services, ...this.mappings]) owner.reconcile();
    this.readAlarms()
      .then(() => this.alarms.evaluate())
      .catch((error) => this.timer && console.error('The alarms could not be evaluated:', error));
  }

  private async answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    let reply: Reply;
    let call: Call | undefined;
    try {
      const body = await buffer(request);
      const read = readCall(request, body);
      call = read;
      this.calls.push(read);
      const serve = async () => {
        const served = await this.serve(read, request, body);
        read.status = served.status;
        return served;
      };
      reply = await (this.faults.find((fault) => fault.matches(read))?.around(read, serve) ?? serve());
    } catch (error) {
      if (error instanceof BrokenConnection) return void response.destroy();
      const refusal = error instanceof AwsError ? error : new AwsError('InternalFailure', String(error), 500);
      if (call) Object.assign(call, { status: refusal.status, error: `${refusal.code}: ${refusal.message}` });
      reply = errorReply(request, refusal);
    }
    response.writeHead(reply.status, reply.headers).end(reply.body);
  }

  private async serve(call: Call, request: IncomingMessage, body: Buffer): Promise<Reply> {
    const played = await this.play(call);
    if (played) return jsonReply(played);

    const { service, operation, input } = call;
    const publishes = service === 'sns' && operation === 'Publish';
    if (publishes) checkPublish(input);
    const reply = await this.forward(request, body);
    if (publishes && reply.status === 200) {
      const { TopicArn: topicArn, Subject: subject, Message: message } = input;
      this.published.push({ time: call.time, topicArn, publisher: call.caller, subject, message });
    }
    this.alarmsChanged ||= service === 'cloudformation' || service === 'cloudwatch';
    return reply;
  }

  /** The answer, if this is a call that the gateway serves itself. */
  private async play({ service, operation, input, caller = 'operator' }: Call): Promise<object | undefined> {
    switch (`${service}:${operation}`) {
      case 'cloudwatch:PutMetricData':
        return this.metrics.put(input);
      case 'cloudwatch:DescribeAlarms':
        await this.readAlarms();
        return this.alarms.describe(input);
      case 'cloudwatch:SetAlarmState':
        await this.readAlarms();
        await this.alarms.set(input.AlarmName, input.StateValue, input.StateReason);
        return {};
      case 'ecs:DescribeServices':
        return this.ecs.describeServices(input);
      case 'ecs:UpdateService':
        return this.ecs.updateService(input, caller);
      case 'ecs:ListTasks':
        return this.ecs.listTasks(input);
      case 'ecs:StopTask':
        return this.ecs.stopTask(input);
      case 'ecs:DescribeTasks':
        return this.ecs.describeTasks(input);
      case 'application-autoscaling:DescribeScalableTargets':
        return this.autoScaling.describeScalableTargets(input);
      case 'application-autoscaling:RegisterScalableTarget':
        return this.autoScaling.registerScalableTarget(input);
      case 'lambda:GetEventSourceMapping':
        return this.mapping(input.UUID).describe();
      case 'lambda:UpdateEventSourceMapping':
        return this.mapping(input.UUID).update(input);
      default:
        return undefined;
    }
  }

  private mapping(uuid: string): EventSourceMapping {
    const mapping = this.mappings.find((each) => each.uuid === uuid);
    if (!mapping) throw new AwsError('ResourceNotFoundException', 'The resource you requested does not exist.', 404);
    return mapping;
  }

  private async notify(topicArn: string, subject: string, message: string): Promise<void> {
    this.published.push({ time: Date.now(), topicArn, publisher: 'cloudwatch', subject, message });
    if (!this.emulator) return;
    const form = new URLSearchParams({ Action: 'Publish', TopicArn: topicArn, Subject: subject, Message: message });
    const headers = { 'content-type': 'application/x-www-form-urlencoded' };
    await this.askEmulator('sns', { headers }, form.toString());
  }

  private async forward(request: Forwarded, body: Buffer): Promise<Reply> {
    if (!this.emulator) throw new AwsError('NotImplemented', 'This call needs the emulator: use startLocalAws()');
    const { expect, 'transfer-encoding': chunked, 'x-amz-security-token': token, ...headers } = request.headers;
    const { hostname, port } = new URL(this.emulator);
    const options = { hostname, port, method: request.method, path: request.url, agent: false };
    const outgoing = httpRequest({ ...options, headers: { ...headers, 'content-length': body.length } }).end(body);
    const [incoming] = (await once(outgoing, 'response')) as [IncomingMessage];
    const { connection, 'transfer-encoding': encoding, ...replyHeaders } = incoming.headers;
    return { status: incoming.statusCode ?? 502, headers: replyHeaders, body: await buffer(incoming) };
  }
}

/** Only what the gateway plays itself, with no emulator behind it: quick enough for a unit test. */
export function startGateway(): Promise<Gateway> {
  return new Gateway().listen();
}
