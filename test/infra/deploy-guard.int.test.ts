// The guard under the real CDK CLI and the real remediator. The tests follow one stack from its first deploy to its end.

import { GetParameterCommand, PutParameterCommand, SSMClient } from '@aws-sdk/client-ssm';
import type { Override } from '../../functions/model/ledger';
import { readDeployment } from '../../functions/store/deployment';
import { readJournal } from '../../functions/store/journal';
import { type LedgerItem, readLedgerItem, writeLedgerItem } from '../../functions/store/ledgers';
import type { EcsService } from '../harness/aws/ecs-service';
import { type LocalAws, startLocalAws } from '../harness/aws/local-aws';
import { expectCallsAllowed } from '../harness/aws/permissions';
import type { Stack } from '../harness/aws/stack';
import { freePort, LOOPBACK } from '../harness/ports';
import { pagerOn } from '../notify/pager-on';
import { overloaded, shard } from '../reports/examples';

jest.setTimeout(600_000);

const REFUSAL = /lagwarden restore --execute --stack guarded .* ecs\/apps\/search: .*standby/;
const PARAMETER = '/search/profile';
let aws: LocalAws;
let ssm: SSMClient;
let stack: Stack;
let bootstrap: string;
let billing: EcsService;
let search: EcsService;
let standby: EcsService;

const scale = { maxTasks: 8 };
const boost = { parameter: PARAMETER, value: 'catch-up' };
const rule = (match: string, mode: string, actions: object) => ({
  match,
  mode,
  target: { ecs: { cluster: 'apps', service: match } },
  actions,
});

async function deploy(...groups: object[]): Promise<void> {
  stack = await aws.deploy({ name: 'guarded', clusters: { main: { bootstrap } }, groups });
  await stack.disableSchedules();
}

const ecs = (service: string) => ({ type: 'ecs', cluster: 'apps', service, autoScaling: false }) as const;

/** Writes an override as its action would have. Putting it back needs no broker. */
async function record(group: string, loan: object, lent: LedgerItem['lent'] = {}): Promise<void> {
  const item = await readLedgerItem(stack.table, ecs(group));
  const borrowers = [{ cluster: 'main', group, tasks: 6 }];
  const loans = [...item.ledger.loans, { since: Date.now(), borrowers, ...loan } as Override];
  await writeLedgerItem(stack.table, { ...item, ledger: { ...item.ledger, loans }, lent: { ...item.lent, ...lent } });
}

async function lend(service: EcsService, group: string): Promise<void> {
  const tasks = { kind: 'resize', original: { tasks: 2 }, from: { tasks: 2 }, to: { tasks: 6 } } as const;
  await record(group, { kind: 'tasks', original: 2, ours: 6 }, { tasks });
  service.setDesired(6);
}

async function lendToSearch(): Promise<void> {
  await lend(search, 'search');
  await record('search', { kind: 'boost', parameter: PARAMETER, original: 'usual', ours: boost.value, restart: false });
  await ssm.send(new PutParameterCommand({ Name: PARAMETER, Value: boost.value, Type: 'String', Overwrite: true }));
}

/** Stopping a standby that has not read its range would drop records, so nothing may. */
async function startStandby(): Promise<void> {
  const ranges = [{ topic: 'orders', partition: 0, from: 0n, to: 500n }];
  const unread = { ranges, remaining: 500n, progressedAt: Date.now() };
  await record(
    'search',
    { kind: 'standby', group: 'standby', target: ecs('standby'), original: 0, ours: 1, ...unread },
    { standby: { kind: 'start', original: { tasks: 0 }, from: { tasks: 0 }, to: { tasks: 1 } } },
  );
  standby.setDesired(1);
}

/** Queues a page for `billing`, as a remediator would that could not reach the topic. */
async function queuePage(): Promise<void> {
  const now = Date.now();
  const round = {
    now,
    ledgers: new Map(),
    pauses: [],
    alarmed: new Set(['main/billing']),
    decisionFor: () => undefined,
  };
  const pager = pagerOn(stack.deployment, stack.table, () => Promise.reject(new Error('Throttled')));
  await pager.tell({ ...round, clusters: [shard([overloaded({ time: now })])] }, now + 60_000);
}

async function modes(): Promise<string[]> {
  return (await readDeployment(stack.table)).config.groups.map(({ match, mode }) => `${match} ${mode}`);
}

beforeAll(async () => {
  aws = await startLocalAws();
  ssm = new SSMClient(aws.clientConfig);
  bootstrap = `${LOOPBACK}:${await freePort()}`;
  [billing, search] = ['billing', 'search'].map((service) =>
    aws.ecs.addService({ cluster: 'apps', service, desired: 2 }),
  );
  standby = aws.ecs.addService({ cluster: 'apps', service: 'standby', desired: 0 });
  await deploy(rule('billing', 'auto', { scale }), rule('search', 'auto', { scale, boost }));
  await lend(billing, 'billing');
  await lendToSearch();
});

afterAll(() => aws?.stop());

test('a new stack has told nobody anything', () => {
  expect([...stack.pages(), ...stack.watchdogPages()]).toEqual([]);
});

test('a deploy first returns the overrides that it takes the permission to, and no others', async () => {
  await deploy(rule('billing', 'observe', { scale }), rule('search', 'auto', { scale, boost }));
  expect([billing.desired, search.desired]).toEqual([2, 6]);
  expect(await modes()).toEqual(['billing observe', 'search auto']);
  expect(await readJournal(stack.table, {})).toContainEqual(
    expect.objectContaining({ group: 'billing', requestedBy: 'deploy' }),
  );
});

test('a deploy that cannot return something fails, names it, and leaves the old rules in force', async () => {
  await startStandby();
  await expect(deploy(rule('billing', 'observe', { scale }))).rejects.toThrow(REFUSAL);
  expect(await modes()).toEqual(['billing observe', 'search auto']);
});

test('cdk destroy returns everything, sends what is queued, closes what is open, and keeps the table', async () => {
  expect(await stack.cli(['restore', '--execute', '--leave-standby'])).toMatchObject({ code: 0 });
  await lendToSearch();
  await queuePage();
  await stack.destroy();
  expect(stack.pages().flatMap(({ subject }) => subject.match(/^\[(?:PAGE|CLOSED)\] main\/billing: .*/) ?? [])).toEqual(
    ['[PAGE] main/billing: overloaded', '[CLOSED] main/billing: Lagwarden removed, problem not seen to end'],
  );
  const { Parameter } = await ssm.send(new GetParameterCommand({ Name: PARAMETER }));
  expect([search.desired, Parameter?.Value]).toEqual([2, 'usual']);
  await expect(stack.invoke('remediator', { tick: true })).rejects.toThrow(/not found/i);
  expect(await readJournal(stack.table, {})).toContainEqual(
    expect.objectContaining({ group: 'search', requestedBy: 'deploy' }),
  );
});

// After a refusal the emulator goes on to delete what the guard depends on, which CloudFormation does not. So this
// comes last, on a new stack, and resources.test.ts checks the dependencies.
test('cdk destroy fails likewise, and the standby reads on', async () => {
  await deploy(rule('search', 'auto', { scale }));
  await startStandby();
  await expect(stack.destroy()).rejects.toThrow(REFUSAL);
  expect(standby.desired).toBe(1);
});

test('every call was allowed by the policies of its time', () => expectCallsAllowed(aws));
