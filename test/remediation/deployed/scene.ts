// One group of real consumers on a stage. Each kind of scene brings its topics, its target and its rule.

import { openCluster } from '../../../functions/kafka/connect';
import type { ManualResponse } from '../../../functions/model/payloads';
import type { Page } from '../../../functions/notify/page';
import { readJournal } from '../../../functions/store/journal';
import { readStatuses } from '../../../functions/store/statuses';
import type { ConsumerTasks } from '../../harness/aws/consumer-tasks';
import { waitFor } from '../../harness/wait';
import type { Stage } from './stage';

export const PATIENTLY = { timeoutMs: 420_000, everyMs: 1000 };
/** For what is read through the emulator, which is slow. */
export const SELDOM = { ...PATIENTLY, everyMs: 4000 };

export abstract class Scene {
  consumers: ConsumerTasks;

  constructor(
    readonly stage: Stage,
    readonly group: string,
  ) {}

  abstract get rule(): object;
  /** While the stack is being deployed. */
  abstract set(): Promise<void>;
  /** Once it is. */
  abstract begin(): Promise<void>;
  abstract clear(): Promise<unknown>;

  /** What the stage's channel has been sent about the group. */
  get pages(): Page[] {
    const all = this.stage.stack.pages().map(({ message }) => JSON.parse(message));
    return all.filter(({ group }) => group === this.group);
  }

  async status() {
    const shards = await readStatuses(this.stage.stack.table, 'main');
    return shards.flatMap(({ groups }) => groups).find(({ group }) => group === this.group);
  }

  /** Until the sampler has seen the usual traffic, which is what it will compare an incident with. */
  calm() {
    const samples = new Set<number>();
    const seen = async () => {
      const { diagnosis, time, output } = await this.status();
      return diagnosis === 'healthy' && output > 0 && samples.add(time).size >= 4;
    };
    return waitFor(`${this.group} to be seen healthy`, seen, SELDOM);
  }

  /** How its first action of this type ended. */
  outcomeOf(type: string) {
    const ended = async () => {
      const outcome = (await this.journal()).findLast(({ kind, plan }) => kind === 'outcome' && plan.type === type);
      if (outcome) return outcome;
      const [latest] = await readJournal(this.stage.stack.table, { of: { cluster: 'main', group: this.group } });
      throw new Error(latest?.sentence ?? (await this.status()).summary);
    };
    return waitFor(`a ${type} of ${this.group}`, ended, SELDOM);
  }

  invoke(request: object): Promise<ManualResponse> {
    return this.stage.stack.invoke('remediator', { group: this.group, requestedBy: 'the test', ...request }) as never;
  }

  /** Until the consumers have joined and the samples allow the request. */
  async awaitPlan(request: object) {
    const joined = async () => this.consumers.running.length > 0 && (await this.read()).members.length > 0;
    await waitFor(`a member of ${this.group}`, joined, PATIENTLY);
    const planned = async () => (await this.invoke(request)).status === 'planned';
    await waitFor(`a plan for ${this.group}`, planned, { ...PATIENTLY, everyMs: 5000 });
  }

  /** Asks once the samples allow it, and follows the action to its end, whichever invocation gets it there. */
  async carryOut(request: object) {
    const earlier = new Set((await this.journal()).map(({ action }) => action));
    await waitFor(
      `${this.group} to start ${JSON.stringify(request)}`,
      async () => {
        // An invocation that is killed gives no answer.
        const reply = await this.invoke({ ...request, execute: true }).catch(() => undefined);
        const started = (await this.journal()).some(
          ({ action, plan }) => !earlier.has(action) && plan?.type !== 'return',
        );
        if (!started) throw new Error(reply?.sentence);
        return true;
      },
      { ...PATIENTLY, everyMs: 5000 },
    );
    const isOutcome = ({ kind, action, plan }) => kind === 'outcome' && !earlier.has(action) && plan.type !== 'return';
    return waitFor(`the action of ${this.group} to end`, async () => (await this.journal()).find(isOutcome), SELDOM);
  }

  async journal() {
    const entries = await readJournal(this.stage.stack.table, { of: { cluster: 'main', group: this.group } });
    return entries.filter(({ action }) => action !== undefined);
  }

  async read() {
    const snapshot = await this.withCluster((cluster) => cluster.snapshot({ named: [this.group] }));
    return { topics: snapshot.topics, ...snapshot.groups.get(this.group) };
  }

  protected async withCluster(use) {
    const cluster = await openCluster({ name: 'main', bootstrap: this.stage.kafka.addresses() }, Date.now() + 60_000);
    try {
      return await use(cluster);
    } finally {
      await cluster.close();
    }
  }
}
