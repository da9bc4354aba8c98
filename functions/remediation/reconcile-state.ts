// All that one pass knows, and from it each group's `Situation`.

import type { Rule, TargetConfig } from '../model/config';
import type { ManualRequest, Situation } from '../model/decision';
import type { Deployment } from '../model/deployment';
import { isSameGroup, type Pause, type Requester } from '../model/ledger';
import { ruleFor } from '../model/matching';
import { failureOf } from '../model/refusal';
import type { GroupStatus } from '../model/status';
import { pauseFor, readPauses, readSilences, type Silence } from '../store/controls';
import { readDeployment } from '../store/deployment';
import { blankLedger, readLedgerItems, type StoredLedger } from '../store/ledgers';
import { readStatuses, type ShardStatus } from '../store/statuses';
import { kindOf, targetKey } from '../targets';
import { isSet, type TargetState } from '../targets/target';
import type { Dependencies } from './dependencies';
import { takesSlot } from './runner/admission';
import { runsOn } from './runner/permission';

type Reading = Pick<Situation, 'target' | 'targetError' | 'changedExternally'>;

export class ReconcileState {
  readonly groups: readonly GroupStatus[];
  private readonly views = new Map<string, Promise<Reading>>();

  private constructor(
    private readonly deps: Dependencies,
    /** Nothing here was read earlier. */
    readonly at: number,
    readonly deployment: Deployment,
    readonly shards: readonly ShardStatus[],
    readonly items: ReadonlyMap<string, StoredLedger>,
    readonly pauses: readonly Pause[],
    readonly silences: readonly Silence[],
  ) {
    this.groups = shards.flatMap((shard) => shard.groups);
  }

  static async read(deps: Dependencies): Promise<ReconcileState> {
    const [{ table }, at] = [deps, deps.now()];
    const [deployment, shards, items, pauses, silences] = await Promise.all([
      readDeployment(table),
      readStatuses(table),
      readLedgerItems(table),
      readPauses(table, at),
      readSilences(table, at),
    ]);
    return new ReconcileState(deps, at, deployment, shards, items, pauses, silences);
  }

  ruleOf({ cluster, group }: Requester): Rule | undefined {
    return ruleFor(this.deployment.config, cluster, group);
  }

  statusOf(who: Requester): GroupStatus | undefined {
    return this.groups.find((status) => isSameGroup(status, who));
  }

  itemOf(target: TargetConfig): StoredLedger {
    return this.items.get(targetKey(target)) ?? blankLedger(target);
  }

  /** Whether every shard of the cluster has reported and sees all its brokers, so that what is absent is gone. */
  seesAllOf(cluster: string): boolean {
    const shards = this.shards.filter((shard) => shard.cluster === cluster);
    return (
      shards.length > 0 && shards.every((shard) => shard.outageSince === undefined && shard.shards <= shards.length)
    );
  }

  async situationOf(status: GroupStatus, rule: Rule, alarm: boolean, request?: ManualRequest): Promise<Situation> {
    const { cluster, group } = status;
    const { clusters, groups: rules } = this.deployment.config;
    const { target } = rule;
    const sharing = new Set(rules.filter((each) => target && runsOn(each, { target })).map(({ id }) => id));
    const busy = [...this.items.values()].filter(({ ledger }) => takesSlot(ledger, cluster)).length;
    return {
      ...(await this.viewOf(rule, status)),
      now: this.deps.now(),
      rule,
      sampleEveryMs: clusters[cluster]?.sampleEveryMs ?? 0,
      status,
      neighbours: sharing.size > 0 ? this.groups.filter((other) => other !== status && sharing.has(other.rule)) : [],
      outage: !this.seesAllOf(cluster),
      ledger: target && this.items.get(targetKey(target))?.ledger,
      alarm,
      pause: pauseFor(this.pauses, cluster, group),
      clusterBusy: busy >= (clusters[cluster]?.maxConcurrentActions ?? 0),
      request,
    };
  }

  private async viewOf({ target, mode }: Rule, status: GroupStatus): Promise<Reading> {
    // A user's function could do anything, so an observing rule has no permission to invoke it.
    if (!target || (mode === 'observe' && kindOf(target).invokes)) return { target: status.service };
    const key = targetKey(target);
    const view = this.views.get(key) ?? this.read(target);
    this.views.set(key, view);
    return view;
  }

  private async read(config: TargetConfig): Promise<Reading> {
    const [target, applied] = [this.deps.target(config), this.itemOf(config).lent.tasks];
    const reading = (state: TargetState): Reading => ({
      target: state,
      changedExternally: applied !== undefined && !isSet(state, applied.to),
    });
    try {
      return reading(await target.view());
    } catch (error) {
      this.deps.warn(`The target ${targetKey(config)} could not be read`, error);
      // A revert may not need the API that failed.
      const enough = applied && (await target.view(applied).then(reading, () => undefined));
      return { ...enough, targetError: failureOf(error) };
    }
  }
}
