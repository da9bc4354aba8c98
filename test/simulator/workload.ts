// What runs consumers, behind the APIs of each kind of target, as they are documented.

import { DescribeScalableTargetsCommand } from '@aws-sdk/client-application-auto-scaling';
import { DescribeServicesCommand } from '@aws-sdk/client-ecs';
import { GetEventSourceMappingCommand, InvokeCommand } from '@aws-sdk/client-lambda';
import { type Clock, SECOND } from './clock';
import { Deployment } from './kubernetes';

export const ON_KUBERNETES = ['kubernetes', 'hpa', 'keda'] as const;
export const KINDS = ['ecs', 'autoScaled', 'mapping', 'function', ...ON_KUBERNETES] as const;
export type Kind = (typeof KINDS)[number];

const RESIZE_MS = 3 * SECOND;
const DEPLOY_MS = 8 * SECOND;
const MAXIMUM = 30;

export interface Request {
  workload: Workload;
  /** Absent for a read. */
  write?: 'count' | 'scaling' | 'restart' | 'evict';
  answer(): unknown;
}

export class Workload {
  /** A mapping keeps its pollers while it is disabled. */
  count: number;
  enabled: boolean;
  minimum: number;
  suspended = { DynamicScalingInSuspended: false, DynamicScalingOutSuspended: false, ScheduledScalingSuspended: false };
  deployment = 1;
  deployingUntil = 0;
  missing = false;
  deploymentsFail = false;
  /** The group that a mapping says it runs. */
  groupId?: string;
  /** How long ECS goes on describing the count from before a write. */
  readsTrailMs = 0;
  /** Each one is a rebalance. */
  changes = 0;
  /** One task is missing until then. */
  replacingUntil = 0;
  readonly kubernetes = new Deployment(this, MAXIMUM);
  private before: { count: number; running: number; at: number };

  constructor(
    private readonly clock: Clock,
    readonly name: string,
    readonly kind: Kind,
    tasks: number,
  ) {
    this.count = kind === 'mapping' ? tasks || 1 : tasks;
    this.enabled = kind !== 'mapping' || tasks > 0;
    this.minimum = Math.min(tasks, 2);
    this.before = { count: tasks, running: tasks, at: 0 };
  }

  /** As it is written in a rule. */
  get target() {
    if (this.kind === 'mapping') return { eventSourceMapping: { uuid: this.uuid } };
    if (this.kind === 'function') {
      return { function: { arn: 'arn:aws:lambda:eu-west-1:123456789012:function:bridge', workload: this.name } };
    }
    if (ON_KUBERNETES.includes(this.kind as never))
      return { kubernetes: { eks: 'prod', namespace: this.name, deployment: this.name } };
    return { ecs: { cluster: 'apps', service: this.name, autoScaling: this.kind === 'autoScaled' } };
  }

  get uuid() {
    return `00000000-0000-4000-8000-${Buffer.from(this.name.slice(0, 6)).toString('hex')}`;
  }

  get desired() {
    return this.enabled ? this.count : 0;
  }

  get running() {
    if (this.resizing) return this.before.running;
    return this.desired - (this.desired > 1 && this.clock.now < this.replacingUntil ? 1 : 0);
  }

  /** It rises whenever a task is replaced. */
  get replacements() {
    return this.deployment + this.kubernetes.evicted.size;
  }

  get isSettled() {
    return !this.resizing && !this.deploying;
  }

  get deploying() {
    return this.clock.now < this.deployingUntil;
  }

  setDesired(tasks: number) {
    if (tasks === this.desired) return;
    this.changes++;
    this.before = { count: this.desired, running: this.running, at: this.clock.now };
    if (this.kind === 'mapping') this.enabled = tasks > 0;
    if (this.kind !== 'mapping' || tasks > 0) this.count = tasks;
  }

  deploy(ms = DEPLOY_MS) {
    this.changes++;
    this.deployment++;
    this.deployingUntil = this.clock.now + ms;
  }

  /** What a scaling activity does to a count below the minimum. */
  autoScale() {
    this.kubernetes.autoScale();
    if (this.kind !== 'autoScaled' || this.suspended.DynamicScalingOutSuspended) return;
    this.setDesired(Math.max(this.desired, this.minimum));
  }

  /** Undefined if the command is for another workload. */
  requestFor(command): Request | undefined {
    const { input } = command;
    if (!input) return this.kubernetes.requestFor(command);
    const request = (answer: () => unknown, write?: Request['write']) => ({ workload: this, answer, write });
    if (command instanceof InvokeCommand) {
      const step = JSON.parse(input.Payload);
      if (step.workload !== this.name) return undefined;
      const write = { resize: 'count', restart: 'restart' }[step.step];
      return request(() => ({ Payload: Buffer.from(JSON.stringify(this.invoke(step))) }), write);
    }
    if (input.UUID === this.uuid) {
      return command instanceof GetEventSourceMappingCommand
        ? request(() => this.describeMapping())
        : request(() => this.updateMapping(input), 'count');
    }
    if ((input.ResourceId ?? input.ResourceIds?.[0]) === `service/apps/${this.name}`) {
      return command instanceof DescribeScalableTargetsCommand
        ? request(() => this.describeScaling())
        : request(() => this.register(input), 'scaling');
    }
    if ((input.service ?? input.services?.[0]) !== this.name) return undefined;
    if (command instanceof DescribeServicesCommand) return request(() => this.describeService());
    return input.forceNewDeployment
      ? request(() => this.deploy(), 'restart')
      : request(() => this.setDesired(input.desiredCount), 'count');
  }

  private get resizing() {
    return this.clock.now < this.before.at + RESIZE_MS;
  }

  private describeService() {
    if (this.missing) return { services: [], failures: [{ reason: 'MISSING' }] };
    const rolloutState = this.deploymentsFail && this.deployment > 1 ? 'FAILED' : 'COMPLETED';
    const primary = { id: `ecs-svc/${this.deployment}`, status: 'PRIMARY', rolloutState };
    const service = {
      serviceName: this.name,
      status: 'ACTIVE',
      desiredCount: this.clock.now < this.before.at + this.readsTrailMs ? this.before.count : this.desired,
      runningCount: this.running,
      deployments: this.deploying ? [{ ...primary, rolloutState: 'IN_PROGRESS' }, { status: 'ACTIVE' }] : [primary],
    };
    return { services: [service] };
  }

  private describeScaling() {
    const target = { MinCapacity: this.minimum, MaxCapacity: MAXIMUM, SuspendedState: { ...this.suspended } };
    return { ScalableTargets: this.kind === 'autoScaled' ? [target] : [] };
  }

  private register({ MinCapacity = this.minimum, SuspendedState = this.suspended }) {
    this.minimum = MinCapacity;
    this.suspended = SuspendedState;
    this.setDesired(Math.max(this.desired, this.minimum));
  }

  private describeMapping() {
    const changing = this.before.count > 0 ? 'Updating' : 'Enabling';
    const [transient, settled] = this.enabled ? [changing, 'Enabled'] : ['Disabling', 'Disabled'];
    return {
      State: this.resizing ? transient : settled,
      Topics: ['clicks'],
      AmazonManagedKafkaEventSourceConfig: { ConsumerGroupId: this.groupId },
      ProvisionedPollerConfig: { MinimumPollers: this.count, MaximumPollers: MAXIMUM },
    };
  }

  private updateMapping({ Enabled = this.enabled, ProvisionedPollerConfig }) {
    if (this.resizing) throw Object.assign(new Error('In use'), { name: 'ResourceInUseException' });
    const count = ProvisionedPollerConfig?.MinimumPollers ?? this.count;
    this.setDesired(Enabled ? count : 0);
    this.count = count;
  }

  private invoke({ step, tasks }) {
    if (step === 'resize') this.setDesired(tasks);
    if (step === 'restart') this.deploy();
    const { desired, running, deploying, deployment } = this;
    return { desired, running, deploying, deployment };
  }
}
