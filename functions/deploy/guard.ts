// A deploy passes three custom resources, which CloudFormation orders by their dependencies:
//
//   update:  BeforeUpdate -> policies -> functions -> Rules -> schedules, alarms -> BeforeDelete
//   delete:  the same, from right to left
//
// So every stop and override is reverted while the remediator still has its old permissions and rules.
// From then until the new rules are stored, a fence keeps the old ones from acting on the same targets again.
// Open incidents are closed at the same point on the channels that go, once nothing is left that could refuse.

import { fillDeferred } from '../config/deferred';
import { parseConfig } from '../config/parse';
import type { Config } from '../model/config';
import type { Deployment } from '../model/deployment';
import { underWay } from '../model/ledger';
import type { RestoreResponse, Unreverted } from '../model/payloads';
import { readStoredDeployment, writeDeployment } from '../store/deployment';
import { readLedgerItems } from '../store/ledgers';
import { targetKey } from '../targets';
import { shellCommand } from '../wording/quoting';
import type { GuardDependencies } from './dependencies';
import { settleNotificationLogs } from './notification-logs';
import { targetsLosingPermissions } from './permissions';
import type { StepProperties } from './step';

/** With one more invocation of the remediator, and the closes, this stays within the guard's 15 minutes. */
const TIMEOUT_MS = 10 * 60_000;
const RETRY_MS = 3_000;
/** For an override with no action at work on it, waiting longer changes nothing. */
const IDLE_ATTEMPTS = 3;
/** CloudFormation's reply holds 4 KB, and the command must arrive whole. The next refusal names the next targets. */
const MAX_NAMED_TARGETS = 5;

/** Throws to fail the deploy. */
export async function runStep(
  request: 'Create' | 'Update' | 'Delete',
  properties: StepProperties,
  deps: GuardDependencies,
): Promise<void> {
  // The schedules and the alarms are gone by now. This closes whatever they paged after BeforeDelete.
  if (request === 'Delete' && properties.Step === 'Rules') return settleNotificationLogs(undefined, deps);
  if ((request === 'Delete') !== (properties.Step === 'BeforeDelete')) return;
  const incoming = (values: readonly string[]): Config => parseConfig(fillDeferred(deps.rules, values));
  if (properties.Step === 'Rules') {
    const config = incoming(properties.Values);
    await store({ ...properties.Stack, config }, deps);
    return settleNotificationLogs(config, deps);
  }
  let next: Config | undefined;
  try {
    next = properties.Step === 'BeforeUpdate' ? incoming(properties.Values) : undefined;
    await giveBack(next, deps);
  } catch (error) {
    // A rollback that fails leaves the stack unable to update, which would keep out the deploy that mends things.
    if (!(await deps.isRollingBack().catch(() => false))) throw error;
  }
  if (next || request === 'Delete') await settleNotificationLogs(next, deps);
}

async function store(deployment: Deployment, { table }: GuardDependencies): Promise<void> {
  const { region, watchdogTopicArn, channelTopicArns } = deployment;
  // Neither an alarm nor the remediator could publish to it, and nobody would know until the first incident.
  const distant = [watchdogTopicArn, ...Object.values(channelTopicArns)].find((arn) => arn.split(':')[3] !== region);
  if (distant) throw new Error(`The topic ${distant} is not in ${region}. Use one in the stack's own Region.`);
  await writeDeployment(table, deployment);
}

/** Compares with the stored rules, not with the resource's old properties, which a failed update never put in force. */
async function giveBack(next: Config | undefined, deps: GuardDependencies): Promise<void> {
  const current = (await readStoredDeployment(deps.table))?.deployment;
  if (!current) return;
  const targets = next && targetsLosingPermissions(current.config, next);
  const affected = (target: string): boolean => targets?.includes(target) ?? true;
  const fenced = current.config.groups
    .filter(({ target }) => target && affected(targetKey(target)))
    .map(({ id }) => id);
  // Also when it is empty: that is how a rollback lifts the fence of the update that failed.
  await writeDeployment(deps.table, current, fenced);
  if (targets?.length === 0) return;
  try {
    const held = await restoreUntilSettled(() => deps.restore(current, targets), affected, deps);
    if (held.length > 0) throw new Error(refusal(current, held));
  } catch (error) {
    await writeDeployment(deps.table, current);
    throw error;
  }
}

async function restoreUntilSettled(
  restore: () => Promise<RestoreResponse>,
  affected: (target: string) => boolean,
  deps: GuardDependencies,
): Promise<readonly Unreverted[]> {
  const deadline = deps.now() + TIMEOUT_MS;
  for (let idle = 0; ; ) {
    const reply = await restore().catch((error: Error) => error);
    const owing = [...(await readLedgerItems(deps.table)).values()].filter(
      ({ ledger }) => affected(targetKey(ledger.target)) && (underWay(ledger) || ledger.loans.length > 0),
    );
    // The ledgers decide: a remediator that cannot run must not trap a stack with nothing to revert.
    const held = owing.map(({ ledger }) => explain(targetKey(ledger.target), reply));
    idle = owing.some(({ lease }) => lease && lease.until > deps.now()) ? 0 : idle + 1;
    if (held.length === 0 || idle === IDLE_ATTEMPTS || deps.now() > deadline) return held;
    await deps.sleep(RETRY_MS);
  }
}

function explain(target: string, reply: RestoreResponse | Error): Unreverted {
  if (reply instanceof Error) return { target, sentence: `The remediator failed: ${reply.message}` };
  const sentences = reply.held.filter((each) => each.target === target).map(({ sentence }) => sentence);
  return { target, sentence: sentences.join(' ') || 'It has not been put back.' };
}

function refusal({ config, region }: Deployment, held: readonly Unreverted[]): string {
  const targets = held.slice(0, MAX_NAMED_TARGETS).flatMap(({ target }) => ['--target', target]);
  const where = ['--stack', config.name, '--region', region];
  const command = shellCommand(['lagwarden', 'restore', '--execute', ...where, ...targets]);
  const details = held.map(({ target, sentence }) => `${target}: ${sentence}`).join(' ');
  return `Lagwarden still holds what it would lose the permission to put back. Try later, or run "${command}". ${details}`;
}
