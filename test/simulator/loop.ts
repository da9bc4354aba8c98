// The whole product in virtual time: the real sampler, remediator and pager on one table and one clock. Around them are
// the drill's model of a cluster, a simulated ECS service, and alarms that judge the metrics as the stack's would.

import { isDeepStrictEqual } from 'node:util';
import type { Metric } from '../../functions/metrics/groups';
import type { Deployment } from '../../functions/model/deployment';
import type { Page } from '../../functions/notify/page';
import { Pager } from '../../functions/notify/pager';
import { cloudWatchAlarms } from '../../functions/remediation/alarms';
import { remediate } from '../../functions/remediation/invocation';
import { ShardSampler } from '../../functions/sampling/shard-sampler';
import { snsSurgeSignal } from '../../functions/sampling/surge-signal';
import { writeDeployment } from '../../functions/store/deployment';
import { MemoryTable } from '../../functions/store/memory-table';
import { parseTraceLine } from '../../functions/store/trace';
import { openTarget } from '../../functions/targets/drivers';
import { ruleAlarmPlans } from '../../infra/blueprint/alarms';
import type { World } from '../drill/world';
import { deploymentWith } from '../reports/examples';
import { Clock, MINUTE, SECOND, START } from './clock';
import { Workload } from './workload';

export class Loop {
  readonly clock = new Clock();
  readonly table = new MemoryTable();
  readonly workload: Workload;
  /** All that the topics were sent, oldest first. */
  readonly messages: Page[] = [];
  readonly failures: unknown[] = [];
  /** The names of the alarms that are in ALARM. */
  readonly firing = new Set<string>();
  /** Whether the sampler's own messages to the alarms' topic fail. */
  topicFails = false;
  private readonly deployment: Deployment;
  private readonly sampler: ShardSampler;
  private ids = 0;

  /** The world has one group, which runs on the service of the same name. */
  constructor(
    private readonly world: World,
    rule: object,
  ) {
    const [group] = world.groups.values();
    this.workload = new Workload(this.clock, group.id, 'ecs', group.desired);
    this.deployment = deploymentWith(
      { match: group.id, target: this.workload.target, ...rule },
      { channels: { default: { format: 'json' } } },
    );
    this.sampler = new ShardSampler({
      table: this.table,
      openKafka: async () => this.kafka,
      targets: this.clients,
      publish: async ({ metrics }) => this.evaluateAlarms(metrics),
      signalSurge: snsSurgeSignal({ send: async ({ input }) => this.deliver(input.Message) } as never, this.table),
      now: () => this.clock.now,
    });
  }

  /** Both schedules, until `done` or for so many minutes. */
  async run(minutes: number, done = () => false) {
    const { config } = this.deployment;
    await writeDeployment(this.table, this.deployment);
    for (let minute = 0; minute < minutes && !done(); minute++) {
      await this.sampler.round({ config, cluster: config.clusters.main, shard: 0, deadline: this.clock.now + MINUTE });
      await this.clock.pass(20 * SECOND);
      this.invoke({ tick: true });
      await this.clock.pass(40 * SECOND);
    }
  }

  private readonly kafka = {
    snapshot: async () => {
      const line = { ...this.advance().sample(), time: new Date(this.clock.now).toISOString() };
      return parseTraceLine(JSON.stringify(line)).snapshot;
    },
    probe: async () => [],
    close: async () => undefined,
  };

  private readonly clients = (() => {
    const send = async (command) => {
      const [group] = this.advance().groups.values();
      const { answer, write } = this.workload.requestFor(command) ?? { answer: () => ({}) };
      const reply = answer();
      if (write === 'count') group.scale(this.workload.desired);
      if (write === 'restart') group.restart();
      return reply;
    };
    return { ecs: { send }, autoScaling: { send }, lambda: { send } };
  })();

  private advance() {
    this.world.advanceTo((this.clock.now - START) / SECOND);
    return this.world;
  }

  /** An alarm keeps its state while its metric is missing, and invokes the remediator when it fires. */
  private evaluateAlarms(metrics: readonly Metric[]) {
    const { config } = this.deployment;
    for (const alarm of config.groups.flatMap((rule) => Object.values(ruleAlarmPlans(config, rule)))) {
      const datum = metrics.find(
        ({ name, dimensions }) => name === alarm.metric && isDeepStrictEqual(dimensions, alarm.dimensions),
      );
      if (!datum || datum.value > alarm.firesOn.above === this.firing.has(alarm.name)) continue;
      if (this.firing.delete(alarm.name)) continue;
      this.firing.add(alarm.name);
      this.deliver(JSON.stringify({ AlarmName: alarm.name }));
    }
  }

  /** The alarms' topic. */
  private deliver(Message: string) {
    if (this.topicFails && !Message.includes('AlarmName')) throw new Error('SNS did not answer.');
    this.clock.after(2 * SECOND, () => this.invoke({ Records: [{ Sns: { Message } }] }));
  }

  private invoke(payload: unknown) {
    const { clock, table } = this;
    const [now, newId] = [() => clock.now, () => `id${String(++this.ids).padStart(4, '0')}`];
    const deps = {
      ...{ table, now, newId, deadline: clock.now + 2 * MINUTE },
      target: (config) => openTarget(config, this.clients),
      kafka: (_, use) => use(this.kafka),
      sleep: (ms) => clock.sleep(ms),
      warn: (notice, error) => this.failures.push(`${notice}: ${error}`),
    };
    const readAlarms = cloudWatchAlarms({
      send: async () => ({
        MetricAlarms: [...this.firing].map((AlarmName) => ({ AlarmName, StateValue: 'ALARM', ActionsEnabled: true })),
      }),
    });
    const publish = async (_, { body }) => void this.messages.push(JSON.parse(body));
    const tell = (deployment, input) =>
      new Pager({ deployment, table, publish, now, newId }).tell(input, now() + MINUTE);
    remediate({ deps, readAlarms, tell }, payload).catch((error) => this.failures.push(error));
  }
}
