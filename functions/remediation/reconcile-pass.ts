// One look at everything: carry on what is unfinished, revert what is due, decide for each group in trouble, page.

import pLimit from 'p-limit';
import type { Rule } from '../model/config';
import type { Decision, RevertCheck } from '../model/decision';
import { isSameGroup } from '../model/ledger';
import { failureOf, messageOf, reasonFor } from '../model/refusal';
import type { GroupStatus } from '../model/status';
import type { Told } from '../notify/pager';
import type { PagerInput } from '../notify/stages/stage';
import { decide } from '../policy/decide';
import { revertObstacle } from '../policy/reverts';
import { ledgersOf, readLedgerItems, readLedgers, type StoredLedger } from '../store/ledgers';
import { targetKey } from '../targets';
import { alarmNames, type ReadAlarms, whyNotBeforeAlarm } from './alarms';
import type { Dependencies } from './dependencies';
import { type Dispatched, decideAndStart, noteDecision, startUnlessJustTried } from './dispatch';
import { revertsDue, unwatched } from './orphaned-overrides';
import { ReconcileState } from './reconcile-state';
import type { Hints } from './requests';
import { isLeased } from './runner/lease';
import { runsOn } from './runner/permission';
import { RESERVE_MS, resume, type Stopped } from './runner/runner';
import { followStandby } from './standby';

const AT_ONCE = 8;

export interface ReconcileDependencies {
  readonly deps: Dependencies;
  readonly readAlarms: ReadAlarms;
  tell(deployment: ReconcileState['deployment'], input: PagerInput): Promise<Told>;
}

/** Actions go on beside the passes, so that one which waits holds up neither a page nor another target. */
export type Launch = (work: Promise<Stopped | undefined>) => void;

export interface PassResult {
  /** How soon to look again, while there is something to follow. */
  readonly againInMs?: number;
  readonly failures: readonly string[];
}

export async function reconcilePass(
  reconciler: ReconcileDependencies,
  launch: Launch,
  hints: Hints,
): Promise<PassResult> {
  const { deps } = reconciler;
  const failures: string[] = [];
  const fail = (what: string) => (error: unknown) => void failures.push(`${what}: ${messageOf(error)}`);

  const items = [...(await readLedgerItems(deps.table)).values()].filter((item) => !isLeased(item, deps.now()));
  const unfinished = items.filter((item) => item.progress || item.unrecorded.length > 0);
  // Before anything else is read, so that nothing which is broken keeps a service at zero.
  for (const item of unfinished) launch(resume(deps, item));
  const idle = hints.surge || hints.alarms.length > 0 ? [] : items.filter((item) => !unfinished.includes(item));
  await Promise.all(
    idle.map((item) => followStandby(deps, item).catch((error) => deps.warn('A standby could not be read', error))),
  );

  const state = await ReconcileState.read(deps);
  const { config } = state.deployment;
  const own = rulesHintedAt(state, hints);
  const served = [...state.items].filter(
    ([, { ledger }]) => own.length === 0 || own.some((rule) => runsOn(rule, ledger)),
  );
  const taken = new Set<string>();
  const revertChecks: RevertCheck[] = [];
  for (const [key, item] of served) {
    if (await revertOrphans(deps, state, item, launch, revertChecks).catch(fail(`The overrides on ${key}`)))
      taken.add(key);
  }

  const cases = casesOf(state).filter(({ rule }) => own.length === 0 || own.includes(rule));
  const rules = [...new Set(cases.filter(({ status }) => mayNeedAction(status)).map(({ rule }) => rule))];
  const alarms = await reconciler.readAlarms(config, rules).catch(fail('The alarms'));
  const alarmed = alarms?.alarmed;
  const limit = pLimit(AT_ONCE);
  const situations = await Promise.all(
    cases.map(({ status, rule }) => limit(() => state.situationOf(status, rule, alarmed?.has(rule.id) ?? false))),
  );

  const decisions = new Map<GroupStatus, Decision>();
  const requestedBy = own.length === 0 ? 'schedule' : hints.surge ? 'sampler' : 'alarm';
  for (const situation of situations) {
    const { status, rule } = situation;
    const key = rule.target && targetKey(rule.target);
    if (deps.deadline - deps.now() < 2 * RESERVE_MS || (key && taken.has(key))) continue;
    const notBeforeAlarm = whyNotBeforeAlarm(alarms, rule);
    const { decision, running } = await decideAndStart(deps, state, situation, requestedBy, notBeforeAlarm).catch(
      (error): Dispatched => {
        fail(`The group ${status.group}`)(error);
        return { decision: { ...decide(situation), verdict: 'wait', ...failureOf(error) } };
      },
    );
    decisions.set(status, decision);
    if (running && key) taken.add(key);
    if (running) launch(running.carryOn());
    // An action's own steps say more than a decision to wait for it.
    if (running || decision.reason === 'target-busy' || (key && state.items.get(key)?.progress)) continue;
    revertChecks.push({ cluster: status.cluster, group: status.group, obstacle: revertObstacle(situation, decision) });
    await noteDecision(deps, status, decision, requestedBy).catch(fail(`The group ${status.group}`));
  }

  // While the alarms cannot be read nothing is started, but people still hear of every open incident.
  const troubled = new Set(cases.filter(({ status }) => isOpen(status)).map(({ rule }) => rule.id));
  const told = await page(
    reconciler,
    state,
    { alarmed: alarmed ?? troubled, firing: alarms?.firing },
    decisions,
    revertChecks,
  );
  const busy = served.some(([, { progress }]) => progress);
  return { againInMs: againIn(state, cases, busy), failures: [...failures, ...told.failures] };
}

/** Many alarms can fire in one second, so each one's invocation leaves the other rules to theirs and to the schedule. */
function rulesHintedAt(state: ReconcileState, { alarms, surge }: Hints): Rule[] {
  const { config } = state.deployment;
  const surging = new Set(state.groups.filter((status) => surge && status.surge).map(({ rule }) => rule));
  return config.groups.filter(
    (rule) =>
      surging.has(rule.id) || (alarms.length > 0 && alarmNames(config, rule).some((name) => alarms.includes(name))),
  );
}

async function page(
  { deps, tell }: ReconcileDependencies,
  state: ReconcileState,
  alarms: Pick<PagerInput, 'alarmed' | 'firing'>,
  decisions: ReadonlyMap<GroupStatus, Decision>,
  revertChecks: readonly RevertCheck[],
): Promise<Told> {
  // Both of a rule's alarms often fire together. The invocation that lost the race tells of the winner's action.
  const ledgers = decisions.size > 0 ? await readLedgers(deps.table) : ledgersOf(state.items);
  const recent = [...ledgers.values()].flatMap(({ actions }) =>
    actions.filter(({ finished }) => !finished || finished.at >= state.at),
  );
  return tell(state.deployment, {
    now: deps.now(),
    clusters: state.shards,
    ledgers,
    ...alarms,
    pauses: state.pauses,
    silences: state.silences,
    revertChecks,
    decisionFor(status) {
      const decision = decisions.get(status);
      return decision?.verdict === 'wait' && recent.some((action) => isSameGroup(action, status))
        ? undefined
        : decision;
    },
  });
}

/** Whether it started a revert. Why any other cannot start is added to `revertChecks`. */
async function revertOrphans(
  deps: Dependencies,
  state: ReconcileState,
  item: StoredLedger,
  launch: Launch,
  revertChecks: RevertCheck[],
): Promise<boolean> {
  if (item.progress || isLeased(item, deps.now())) return false;
  revertChecks.push(...unwatched(state, item.ledger));
  for (const order of revertsDue(state, item.ledger)) {
    try {
      launch((await startUnlessJustTried(deps, item, order)).carryOn());
      return true;
    } catch (error) {
      revertChecks.push({ cluster: order.cluster, group: order.group, obstacle: failureOf(error) });
      const decision = { verdict: 'wait', ...reasonFor(error), plan: order.plan, passedOver: [] } as const;
      await noteDecision(deps, { ...order, incident: order.status?.incident }, decision, order.requestedBy);
    }
  }
  return false;
}

/** The groups that have an incident, a surge or an override, worst first, as the cap on actions may not reach them all. */
function casesOf(state: ReconcileState): { status: GroupStatus; rule: Rule }[] {
  const requesters = [...state.items.values()].flatMap(({ ledger }) =>
    ledger.loans.flatMap((override) => override.borrowers),
  );
  return state.groups
    .filter((status) => mayNeedAction(status) || requesters.some((requester) => isSameGroup(requester, status)))
    .sort((a, b) => b.severity - a.severity || (b.timeLagSeconds ?? 0) - (a.timeLagSeconds ?? 0))
    .flatMap((status) => {
      const rule = state.ruleOf(status);
      return rule ? [{ status, rule }] : [];
    });
}

function againIn(state: ReconcileState, cases: readonly { status: GroupStatus }[], busy: boolean): number | undefined {
  // Another invocation may run out of time with a service at zero, and the next tick can be a minute away.
  if (busy) return 0;
  const { clusters } = state.deployment.config;
  const periods = cases.map(({ status }) => clusters[status.cluster]?.sampleEveryMs ?? Infinity);
  return periods.length > 0 ? Math.min(...periods) / 2 : undefined;
}

function mayNeedAction(status: GroupStatus): boolean {
  return isOpen(status) || status.surge === true;
}

function isOpen({ incident }: GroupStatus): boolean {
  return incident !== undefined && !incident.closed;
}
