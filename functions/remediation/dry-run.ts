// Diagnosis, policy and paging in one loop, with no AWS: what `replay`, `watch` and reports of a trace run.

import { assess } from '../diagnosis/assess';
import { emptyHistory, type History, wantedProbes } from '../diagnosis/history';
import type { Config, Rule } from '../model/config';
import type { Decision, RevertCheck, Situation } from '../model/decision';
import { type Ledger, overrideOf } from '../model/ledger';
import type { ProbeRequest, Service, Snapshot } from '../model/snapshot';
import type { ClusterStatus, GroupStatus } from '../model/status';
import { type DryMessage, DryPager } from '../notify/dry-pager';
import { revertObstacle } from '../policy/reverts';
import { targetKey } from '../targets';
import { carryOut, withStandbyProgress } from './assumed';

export interface DryRunStep {
  readonly status: ClusterStatus;
  /** By group. A decision to act counts as carried out from here on. */
  readonly decisions: ReadonlyMap<string, Decision>;
  /** The new task count of each target that this step resized, by the group that asked. */
  readonly resized: ReadonlyMap<string, number>;
  /** What would be sent at this sample. */
  readonly messages: readonly DryMessage[];
}

/** What the decisions of one step share, by target key. */
interface SharedState {
  /** The snapshot is older than what was done for another group in this same step. */
  readonly counts: Map<string, number>;
  readonly begun: Set<string>;
  readonly sharers: ReadonlyMap<string, readonly GroupStatus[]>;
}

export class DryRun {
  /** By target key. */
  readonly ledgers = new Map<string, Ledger>();
  private readonly histories = new Map<string, History>();
  private readonly rules: ReadonlyMap<string, Rule>;
  private readonly pager: DryPager;

  constructor(private readonly config: Config) {
    this.rules = new Map(config.groups.map((rule) => [rule.id, rule]));
    this.pager = new DryPager(config);
  }

  /** Without a group's service, its target is taken to run one task a member and to do as it is told. */
  step(snapshot: Snapshot, services: ReadonlyMap<string, Service> = new Map()): DryRunStep {
    const { config, ledgers } = this;
    for (const [key, ledger] of ledgers) ledgers.set(key, withStandbyProgress(ledger, snapshot));
    const past = this.histories.get(snapshot.cluster) ?? emptyHistory();
    const { history, status } = assess(past, snapshot, { config, services, ledgers });
    this.histories.set(snapshot.cluster, history);

    const [decisions, resized] = [new Map<string, Decision>(), new Map<string, number>()];
    const revertChecks: RevertCheck[] = [];
    const shared = this.sharedState(status);
    for (const group of status.groups) {
      const situation = this.situationOf(group, status, shared);
      const { decision, ledger, tasks } = carryOut(situation, snapshot);
      decisions.set(group.group, decision);
      if (!ledger && situation.ledger?.loans.length)
        revertChecks.push({
          cluster: group.cluster,
          group: group.group,
          obstacle: revertObstacle(situation, decision),
        });
      if (!ledger) continue;
      ledgers.set(targetKey(ledger.target), ledger);
      shared.begun.add(targetKey(ledger.target));
      if (tasks === undefined) continue;
      resized.set(group.group, tasks);
      shared.counts.set(targetKey(ledger.target), tasks);
    }
    const messages = this.pager.tell({
      ...{ now: status.time, clusters: [{ ...status, recentlyClosed: [] }], ledgers, pauses: [], revertChecks },
      alarmed: new Set(status.groups.filter(({ severity }) => severity > 0).map(({ rule }) => rule)),
      decisionFor: ({ group }) => decisions.get(group),
    });
    return { status, decisions, resized, messages };
  }

  /** Their answers belong in the cluster's next snapshot. */
  probes(cluster: string, limit?: number): ProbeRequest[] {
    return wantedProbes(this.histories.get(cluster) ?? emptyHistory(), limit);
  }

  private sharedState({ groups, time }: ClusterStatus): SharedState {
    const sharers = new Map<string, GroupStatus[]>();
    for (const group of groups) {
      const { target } = this.ruleOf(group);
      if (!target) continue;
      const sharing = sharers.get(targetKey(target)) ?? [];
      sharing.push(group);
      sharers.set(targetKey(target), sharing);
    }
    const begun = [...this.ledgers].filter(([, { actions }]) => actions.at(-1)?.startedAt === time);
    return { counts: new Map(), begun: new Set(begun.map(([key]) => key)), sharers };
  }

  private situationOf(status: GroupStatus, cluster: ClusterStatus, { counts, begun, sharers }: SharedState): Situation {
    const rule = this.ruleOf(status);
    const key = rule.target && targetKey(rule.target);
    const ledger =
      rule.target && (this.ledgers.get(targetKey(rule.target)) ?? { target: rule.target, actions: [], loans: [] });
    const assumed = (ledger && overrideOf(ledger, 'tasks')?.ours) ?? status.members;
    const service = status.service ?? { desired: assumed, running: assumed, deploying: false };
    const { sampleEveryMs = 0, maxConcurrentActions = 0 } = this.config.clusters[cluster.cluster] ?? {};
    return {
      now: cluster.time,
      rule,
      sampleEveryMs,
      status,
      // Thousands of groups can share a pattern's target, and few decisions look at them.
      get neighbours() {
        const sharing = status.incident || ledger?.loans.length ? sharers.get(key ?? '') : undefined;
        return sharing?.filter((other) => other !== status) ?? [];
      },
      outage: cluster.outageSince !== undefined,
      target: { ...service, desired: counts.get(key ?? '') ?? service.desired },
      ledger,
      alarm: status.severity > 0,
      clusterBusy: begun.size >= maxConcurrentActions,
    };
  }

  private ruleOf(status: GroupStatus): Rule {
    const rule = this.rules.get(status.rule);
    if (!rule) throw new Error(`No rule has the id ${status.rule}.`);
    return rule;
  }
}
