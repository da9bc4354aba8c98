// The real remediator, policy, store and target adapters, over a cluster and an AWS that are simulated in virtual time.
// Every call that leaves an invocation passes `intercept`, where it can fail and where the invocation can die.

import { parseConfig } from '../../functions/config/parse';
import type { Deployment } from '../../functions/model/deployment';
import type { ManualResponse, RestoreResponse } from '../../functions/model/payloads';
import type { ClusterStatus, GroupStatus } from '../../functions/model/status';
import type { PagerInput } from '../../functions/notify/stages/stage';
import type { Dependencies } from '../../functions/remediation/dependencies';
import { remediate } from '../../functions/remediation/invocation';
import { restore } from '../../functions/remediation/restore';
import { unpackJson } from '../../functions/store/compression';
import { putPause } from '../../functions/store/controls';
import { writeDeployment } from '../../functions/store/deployment';
import { readJournal } from '../../functions/store/journal';
import { LEDGER_PK, type LedgerItem } from '../../functions/store/ledgers';
import { MemoryTable } from '../../functions/store/memory-table';
import type { Table } from '../../functions/store/table';
import { targetKey } from '../../functions/targets';
import { openTarget } from '../../functions/targets/drivers';
import { seedShard } from '../store/seed';
import { Clock, MINUTE, SECOND } from './clock';
import { BLOCKED, Kafka } from './kafka';
import { type ActionName, configFor, PARAMETERS, type Setup } from './setup';
import { statusOf } from './statuses';
import { type Request, Workload } from './workload';

export const BACKLOG = 20_000;
const LAMBDA_TIMEOUT_MS = 2 * MINUTE;

export interface Invocation {
  deadline: number;
  dead: boolean;
  ended: boolean;
}

export interface Call {
  invocation: Invocation;
  /** `count`, `scaling`, `restart`, `evict`, `copy`, `commit`, `parameter` and `ledger` are writes. */
  name:
    | Request['write']
    | 'copy'
    | 'commit'
    | 'parameter'
    | 'ledger'
    | 'journal'
    | 'describe'
    | 'kafka'
    | 'table'
    | 'read';
  workload?: Workload;
  /** What else the call carries. */
  detail?;
}

/** `late` fails, and lands two seconds afterwards. */
export type Fault = 'throttle' | 'lost-reply' | 'late' | 'crash-before' | 'crash-after';

const configs = new Map<string, Deployment>();

export class Estate {
  readonly clock = new Clock();
  readonly kafka = new Kafka(this.clock);
  readonly table = new MemoryTable();
  readonly parameters = new Map(Object.values(PARAMETERS).map((name) => [name, 'normal']));
  readonly workloads: Record<'billing' | 'search' | 'standby', Workload>;
  readonly invocations: Invocation[] = [];
  readonly told: PagerInput[] = [];
  readonly configAt = new Map<PagerInput, Deployment['config']>();
  readonly warnings: string[] = [];
  private readonly items = new Map<string, LedgerItem>();
  private deployment: Deployment;
  private ids = 0;
  /** The groups that have an open incident, or a surge. */
  troubled = ['billing'];
  /** Those of them whose trouble is so new that it is only a surge, with no incident yet. */
  surging: string[] = [];
  alarmsFiring = true;
  /** Their actions are. */
  alarmsDisabled = false;
  alarmsReadable = true;
  /** Laid over every group's status. */
  reported: Partial<GroupStatus> = {};
  /** Laid over the cluster's status. */
  reportedOfCluster: Partial<ClusterStatus> = {};
  /** The status of each group that has been deleted. */
  deletedGroups: Record<string, Partial<GroupStatus>> = {};
  samplerDead = false;
  latencyMs = () => 0;
  intercept: (call: Call) => Fault | undefined = () => undefined;
  /** Sees each call take effect. It must run `effect` and return its result. */
  witness = <T>(_call: Call, effect: () => T): T => effect();

  private constructor(readonly setup: Setup) {
    const { clock, kafka } = this;
    const billing = new Workload(clock, 'billing', setup.kind, 4);
    const search = new Workload(clock, 'search', 'ecs', 4);
    const standby = new Workload(clock, 'standby', billing.target.kubernetes ? 'kubernetes' : setup.kind, 0);
    this.workloads = { billing, search, standby };
    const behind = { 'clicks/0': BACKLOG, 'orders/0': BACKLOG, 'orders/1': BACKLOG, 'payments/0': BACKLOG };
    kafka.addGroup('billing', billing, ['clicks', 'orders', 'payments'], { ...behind, 'clicks/1': 20 });
    kafka.addGroup('audit', billing, ['payments'], behind);
    kafka.addGroup('search', search, ['clicks'], behind);
    kafka.addGroup('standby', standby, ['orders']).speed = 1000;
  }

  static async with(setup: Partial<Setup> & { actions: ActionName[] }) {
    const estate = new Estate({ kind: 'ecs', mode: 'auto', ...setup });
    await estate.deploy();
    return estate;
  }

  get billing() {
    return this.kafka.groups.get('billing');
  }

  get config() {
    return this.deployment.config;
  }

  /** The latest that was written. */
  itemOf(workload: Workload): LedgerItem | undefined {
    return this.items.get(workload.name);
  }

  get actions() {
    return this.itemOf(this.workloads.billing)?.ledger.actions ?? [];
  }

  get loans() {
    return this.itemOf(this.workloads.billing)?.ledger.loans ?? [];
  }

  async journal() {
    return (await readJournal(this.table)).toReversed();
  }

  deploy(changes: Partial<Setup> = {}) {
    const written = configFor({ ...this.setup, ...changes }, this.workloads);
    const key = JSON.stringify(written);
    if (!configs.has(key)) configs.set(key, { config: parseConfig(written) } as Deployment);
    this.deployment = configs.get(key);
    return writeDeployment(this.table, this.deployment);
  }

  /** The bad record lies so many records past the commit. */
  block(ahead: number) {
    this.billing.badRecord = this.billing.commits.get(BLOCKED) + ahead;
    return this.billing.badRecord;
  }

  pause(scope = {}) {
    return putPause(this.table, { ...scope, until: this.clock.now + 120 * MINUTE, reason: 'testing', by: 'on-call' });
  }

  /** Stores what the sampler would. */
  sample() {
    this.kafka.advance();
    if (this.samplerDead) return Promise.resolve();
    const time = this.clock.now;
    const groups = ['billing', 'audit', 'search'].map((name) => ({
      ...statusOf(this, name),
      ...this.reported,
      ...this.deletedGroups[name],
    }));
    return seedShard(this.table, { cluster: 'main', time, alarm: false, gaps: [], groups, ...this.reportedOfCluster });
  }

  /** Starts an invocation. The promise of one that dies never settles. */
  start(payload: unknown) {
    return this.within(LAMBDA_TIMEOUT_MS, (deps, invocation) => {
      const readAlarms = (_, rules) =>
        this.call({ invocation, name: 'read' }, () => {
          if (!this.alarmsReadable) throw new Error('Rate exceeded');
          const all = (so: boolean) => new Set<string>(so ? rules.map(({ id }) => id) : []);
          return { alarmed: all(this.alarmsFiring && !this.alarmsDisabled), disabled: all(this.alarmsDisabled) };
        });
      const tell = async (_, round: PagerInput) => {
        this.told.push(round);
        this.configAt.set(round, this.config);
        return { sent: [], failures: [] };
      };
      return remediate({ deps, readAlarms, tell }, payload);
    });
  }

  /** As `lagwarden restore` does it: with no way to reach Kafka. */
  startRestore(options = {}) {
    const kafka = () => Promise.reject(new Error('No route to Kafka.'));
    return this.within(5 * MINUTE, (deps) => restore({ ...deps, kafka }, { requestedBy: 'operator', ...options }));
  }

  /** Lets time pass until every invocation has ended, or died. */
  settle() {
    return this.clock.pass(6 * MINUTE, () => this.invocations.every(({ ended, dead }) => ended || dead));
  }

  /** A fresh sample and one whole invocation. Undefined if it dies. */
  async invoke(payload: unknown = { tick: true }) {
    await this.sample();
    return this.outcomeOf(this.start(payload)) as Promise<ManualResponse & RestoreResponse>;
  }

  async outcomeOf<T>(invocation: Promise<T>): Promise<T | undefined> {
    invocation.catch(() => undefined);
    await this.settle();
    return Promise.race([invocation, undefined]);
  }

  /** The schedule, for some minutes or until `done`. */
  async tickFor(minutes: number, done = () => false) {
    for (let minute = 0; minute < minutes && !done(); minute++) {
      await this.sample();
      this.start({ tick: true }).catch(() => undefined);
      await this.clock.pass(MINUTE);
    }
  }

  private within<T>(timeoutMs: number, work: (deps: Dependencies, invocation: Invocation) => Promise<T>) {
    const invocation = { deadline: this.clock.now + timeoutMs, dead: false, ended: false };
    this.invocations.push(invocation);
    return work(this.worldOf(invocation), invocation).finally(() => {
      invocation.ended = true;
    });
  }

  private worldOf(invocation: Invocation): Dependencies {
    const { clock, kafka, table, parameters } = this;
    const call = (name: Call['name'], effect, detail?) => this.call({ invocation, name, detail }, effect);
    const client = {
      send: (command) => {
        const [{ workload, write, answer }] = Object.values(this.workloads).flatMap(
          (each) => each.requestFor(command) ?? [],
        );
        return this.call({ invocation, name: write ?? 'describe', workload }, answer);
      },
    };
    const cluster = {
      snapshot: (selection) => call('kafka', () => kafka.snapshot(selection)),
      probe: (requests) => call('kafka', () => kafka.probe(requests)),
      commit: (group, commits) => call('commit', () => kafka.commit(group, commits), { group, commits }),
      destination: () => call('kafka', () => kafka.deadLetters.destination()),
      read: (range, most) => call('kafka', () => kafka.deadLetters.read(range, most)),
      append: (_, batches) => call('copy', () => kafka.deadLetters.append(batches)),
    };
    return {
      table: {
        get: (key) => call('table', () => table.get(key)),
        getMany: (keys) => call('table', () => table.getMany(keys)),
        query: (pk, range) => call('table', () => table.query(pk, range)),
        put: (item) => call('journal', () => table.put(item)),
        replace: (item, revision) => call('ledger', () => this.replace(item, revision)),
      } as Table,
      parameters: {
        get: (name) => call('read', () => parameters.get(name), { name }),
        put: (name, value) => call('parameter', () => void parameters.set(name, value), { name, value }),
      },
      target: (config) =>
        openTarget(config, { ecs: client, autoScaling: client, lambda: client, kubernetes: client } as never),
      kafka: (_, use) => use(cluster as never),
      deadline: invocation.deadline,
      now: () => clock.now,
      sleep: (ms) => clock.sleep(ms),
      newId: () => `id${String(++this.ids).padStart(4, '0')}`,
      warn: (notice, error) => this.warnings.push(`${notice}: ${error}`),
    };
  }

  private async replace(item, revision) {
    const stored = await this.table.replace(item, revision);
    if (stored && item.pk === LEDGER_PK) {
      const rule = this.config.groups.find(({ target }) => target && targetKey(target) === item.sk);
      this.items.set(rule?.match === 'search' ? 'search' : 'billing', unpackJson(item.body));
    }
    return stored;
  }

  private async call<T>(call: Call, effect: () => T): Promise<Awaited<T>> {
    const { invocation } = call;
    const latencyMs = this.latencyMs();
    if (latencyMs > 0) await this.clock.sleep(latencyMs);
    invocation.dead ||= this.clock.now > invocation.deadline;
    const fault = invocation.dead ? 'crash-before' : this.intercept(call);
    const land = () => {
      this.kafka.advance();
      const result = this.witness(call, effect);
      this.kafka.advance();
      return result;
    };
    if (fault === 'late')
      this.clock.after(2 * SECOND, () =>
        Promise.resolve()
          .then(land)
          .catch(() => undefined),
      );
    if (fault === 'late' || fault === 'throttle') throw new Error(`${call.name}: ${fault}`);
    if (fault === undefined) return await land();
    if (fault !== 'crash-before')
      await Promise.resolve()
        .then(land)
        .catch(() => undefined);
    if (fault === 'lost-reply') throw new Error(`${call.name}: the reply was lost`);
    invocation.dead = true;
    return new Promise(() => undefined);
  }
}
