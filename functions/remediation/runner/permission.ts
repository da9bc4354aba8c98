// What the policy has judged already, judged again from the table before every step that goes forward.

import { definitionOf, tolerantTopics } from '../../actions';
import type { Config, Rule } from '../../model/config';
import type { ActionRecord, Ledger, Pause } from '../../model/ledger';
import { ruleFor } from '../../model/matching';
import { enablingAction, type Plan, topicsIn } from '../../model/plan';
import { Refusal } from '../../model/refusal';
import { covers, pauseFor, readPauses } from '../../store/controls';
import { readDeployment } from '../../store/deployment';
import { readStatuses } from '../../store/statuses';
import { targetKey } from '../../targets';
import { moment } from '../../wording/figures';
import type { Dependencies } from '../dependencies';

/** A group under its rule as deployed now. */
export interface GroupUnderRule {
  readonly deps: Dependencies;
  readonly config: Config;
  readonly rule: Rule;
  readonly group: string;
}

type Wanted = Pick<ActionRecord, 'cluster' | 'group' | 'plan' | 'manual'>;

export async function requirePermission(deps: Dependencies, wanted: Wanted, ledger: Ledger): Promise<GroupUnderRule> {
  const [{ config }, pauses] = await Promise.all([readDeployment(deps.table), readPauses(deps.table, deps.now())]);
  const rule = requireRule(config, wanted, ledger);
  if (rule.mode === 'observe' || (rule.mode === 'manual' && !wanted.manual)) {
    throw new Refusal(`${rule.mode}-mode`, `The rule is in ${rule.mode} mode.`);
  }
  const pause = pauseFor(pauses, wanted.cluster, wanted.group) ?? (await pauseOnTarget(deps, config, pauses, ledger));
  if (pause) {
    throw new Refusal('paused', `${pause.by} paused automation until ${moment(pause.until)}: ${pause.reason}`);
  }
  return { deps, config, rule, group: wanted.group };
}

/** Whoever pauses a group expects its service to be left alone, on behalf of its neighbours too. */
async function pauseOnTarget(
  { table }: Dependencies,
  config: Config,
  pauses: readonly Pause[],
  ledger: Ledger,
): Promise<Pause | undefined> {
  const rules = config.groups.filter((rule) => runsOn(rule, ledger));
  for (const pause of pauses) {
    const { cluster, group, glob } = pause;
    if (cluster === undefined || group === undefined) continue;
    // Only the sampler knows which groups a pattern rule puts on the target.
    const shards = glob && rules.some(({ pattern }) => pattern) ? await readStatuses(table, cluster) : [];
    const seen = shards.flatMap(({ groups }) => groups.map((status) => status.group));
    const named = rules.filter((rule) => rule.cluster === cluster && !rule.pattern).map(({ match }) => match);
    const paused = glob ? [...named, ...seen].filter((id) => covers(pause, { cluster, group: id })) : [group];
    if (paused.some((id) => runsOn(ruleFor(config, cluster, id), ledger))) return pause;
  }
  return undefined;
}

/** The group's rule, if it enables this plan on this target. */
export function requireRule(config: Config, { cluster, group, plan }: Wanted, ledger: Ledger): Rule {
  const rule = ruleFor(config, cluster, group);
  if (!rule || !runsOn(rule, ledger)) throw new Refusal('rule-changed', `No rule gives ${group} this target.`);
  const action = enablingAction(plan.type);
  if (action && !rule.actions[action]) throw new Refusal('not-enabled', `The rule does not enable ${action}.`);
  requireTolerance(rule, plan);
  return rule;
}

export function runsOn(rule: Rule | undefined, { target }: Pick<Ledger, 'target'>): boolean {
  return rule?.target !== undefined && targetKey(rule.target) === targetKey(target);
}

function requireTolerance(rule: Rule, plan: Plan): void {
  if (plan.type === 'undo' || plan.type === 'return') return;
  const { tolerant } = definitionOf(plan.type);
  const topic = topicsIn(plan).find((name) => !tolerantTopics(rule, plan.type).includes(name));
  if (topic === undefined) return;
  throw new Refusal(
    tolerant?.reason ?? 'not-enabled',
    `The rule does not name the topic ${topic} in ${tolerant?.key}.`,
  );
}
