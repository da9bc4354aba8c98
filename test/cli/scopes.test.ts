// What the commands make of --group, --cluster and --target, over a table in memory.

import { join } from 'node:path';
import { openStack } from '../../cli/common/stack/options';
import { Commands } from '../../functions/notify/wording/commands';
import { pauseFor, readPauses, readSilences } from '../../functions/store/controls';
import { record } from '../../functions/store/journal';
import { blankLedger, writeLedgerItem } from '../../functions/store/ledgers';
import { scratchFolder } from '../harness/cleanup';
import { Desk } from '../notify/desk';
import { deploymentWith, healthy, overloaded, shard } from '../reports/examples';
import { seedShard } from '../store/seed';
import { lagwarden } from './in-process';

jest.mock('../../cli/common/stack/options', () => ({
  ...jest.requireActual('../../cli/common/stack/options'),
  openStack: jest.fn(),
}));
// The bundler finds the source behind a lazy import's `.js`, and Jest does not.
jest.mock('../../functions/remediation/operator.js', () => jest.requireActual('../../functions/remediation/operator'), {
  virtual: true,
});

const GROUPS = ['billing', 'team-0', 'team-1', 'team-2', 'team-*', 'search'];
let desk: Desk;

const sample = (groups: string[], time = Date.now()) =>
  seedShard(desk.table, shard(groups.map((group) => healthy({ group, time }))));

const pause = (group: string) => lagwarden('pause', '--group', group, '--reason', 'backfill');
const saying = (code: number, words: string) => ({ code, text: expect.stringContaining(words) });

async function paused() {
  const pauses = await readPauses(desk.table, Date.now());
  return GROUPS.filter((group) => pauseFor(pauses, 'main', group));
}

function lend(service: string, ...groups: string[]) {
  const item = blankLedger({ type: 'ecs', cluster: 'apps', service, autoScaling: false });
  const borrowers = groups.map((group) => ({ cluster: 'main', group, tasks: 8 }));
  const loans = [{ kind: 'tasks', since: 0, original: 4, ours: 8, borrowers } as const];
  return writeLedgerItem(desk.table, { ...item, ledger: { ...item.ledger, loans } });
}

// The sampler has not seen `team-0`, which a rule names.
beforeEach(async () => {
  desk = new Desk(deploymentWith({}, { groups: [{ match: 'team-0' }, { match: '*' }] }));
  const stack = { table: desk.table, deployment: async () => desk.deployment, operator: async () => 'on-call' };
  jest.mocked(openStack).mockResolvedValue(stack as never);
  await sample(['billing', 'team-1', 'search']);
});

describe('pause', () => {
  test('of a glob names its groups, covers later ones too, shows in status and ends with resume', async () => {
    expect(await pause('team-?')).toEqual(saying(0, 'It covers 2 groups now: team-0, team-1.'));
    expect(await paused()).toEqual(['team-0', 'team-1', 'team-2', 'team-*']);
    expect(JSON.parse((await lagwarden('status', '--group', 'team-1', '--json')).text)).toMatchObject({
      groups: [{ paused: true }],
      pauses: [{ group: 'team-?', glob: true }],
    });
    expect(await lagwarden('status', '--group', 'team-1')).toEqual(saying(0, 'main/team-?'));
    expect((await lagwarden('status', '--group', 'billing')).text).not.toContain('team-?');
    expect(await lagwarden('resume', '--group', 'team-1')).toEqual(saying(1, "resume --cluster main --group 'team-?'"));
    expect(await lagwarden('resume', '--group', 'team-?')).toEqual(saying(0, 'Ended the pause'));
    expect(await paused()).toEqual([]);
  });

  test('of a glob that matches nothing is refused', async () => {
    expect(await pause('taem-*')).toEqual(saying(2, 'matches no group'));
    expect(await readPauses(desk.table, Date.now())).toEqual([]);
  });

  test('of a glob stays one after a refused remediate has put that text on record', async () => {
    const refusal = { kind: 'decision', verdict: 'refuse', reason: 'unknown-group', sentence: '' } as const;
    await record(desk.table, {
      ...refusal,
      id: '1',
      at: Date.now(),
      cluster: 'main',
      group: 'team-*',
      requestedBy: '',
    });
    await pause('team-*');
    expect(await paused()).toContain('team-1');
  });

  test.each(['is seen', 'has gone'])('from the page of a group named team-* that %s covers no other', async (state) => {
    if (state === 'is seen') await sample(GROUPS);
    else await desk.run(overloaded({ group: 'team-*' }));
    const [, ...args] = new Commands(desk.deployment, 'main', 'team-*').pause();
    expect(await lagwarden(...args)).toEqual(saying(0, 'Paused main/team-*'));
    expect(await paused()).toEqual(['team-*']);
  });

  test('of a group that a rule names needs no sample', async () => {
    expect(await pause('team-0')).toEqual(saying(0, 'Paused main/team-0'));
  });

  test('of an unseen group that only a pattern matches is no success, and holds if the group appears', async () => {
    const { code, text } = await pause('team-2');
    expect([code, text]).toEqual([1, expect.stringMatching(/^No group is paused yet.*has not seen a group named/s)]);
    expect(await paused()).toEqual(['team-2']);
  });
});

describe('restore', () => {
  test.each([
    [['--group', 'retired'], 'restore --cluster main --group retired --execute'],
    [['--target', 'ecs/apps/shared'], 'restore --target ecs/apps/shared --execute'],
  ])('%j lists only that, and prints a command of the same scope', async (scope, command) => {
    await Promise.all([lend('billing', 'billing'), lend('shared', 'retired', 'search')]);
    const { code, text } = await lagwarden('restore', ...scope);
    expect([code, text.match(/^Held \S+/gm), text]).toEqual([
      0,
      ['Held ecs/apps/shared:'],
      expect.stringContaining(command),
    ]);
  });

  test('of a group that holds nothing says so of that group alone', async () => {
    await lend('billing', 'billing');
    const answer = await lagwarden('restore', '--group', 'search', '--execute');
    expect(answer).toEqual({ code: 0, text: 'Lagwarden holds nothing for --cluster main --group search.\n' });
  });
});

describe('silence', () => {
  const silence = (...args: string[]) => lagwarden('silence', '--reason', 'upgrade', ...args);
  const status = async (...args: string[]) => JSON.parse((await lagwarden('status', '--json', ...args)).text);

  test('of a glob shows in status with who set it, and ends with unsilence', async () => {
    expect(await silence('--group', 'team-?', '--for', '2h')).toEqual(saying(0, 'It covers 2 groups now'));
    const { groups, silences } = await status();
    expect(groups.filter(({ silenced }) => silenced).map(({ group }) => group)).toEqual(['team-1']);
    expect(silences).toMatchObject([{ group: 'team-?', by: 'on-call', reason: 'upgrade', dataAtRisk: false }]);
    expect(await lagwarden('status')).toEqual(saying(0, 'on-call'));
    expect((await status('--group', 'bill*')).silences).toEqual([]);
    expect(await lagwarden('unsilence', '--group', 'team-1')).toEqual(saying(1, 'Still silenced'));
    expect(await lagwarden('unsilence', '--group', 'team-?')).toEqual(saying(0, 'Ended the silence'));
    expect((await status()).silences).toEqual([]);
  });

  test.each([
    [[], 'Name the groups with --group'],
    [['--cluster', 'mian'], 'No cluster is named'],
    [['--group', 'billing', '--group', 'taem-*'], 'nothing was silenced'],
    [['--group', 'billing', '--for', '31d'], 'at most 30d'],
  ])('%j is refused, and silences nothing', async (args, words) => {
    expect(await silence(...args)).toEqual(saying(2, words));
    expect(await readSilences(desk.table, Date.now())).toEqual([]);
  });

  test("is what a page's command sets, for one group or for an outage", async () => {
    const { deployment } = desk;
    for (const command of [
      new Commands(deployment, 'main', 'billing').silence(),
      new Commands(deployment, 'main').silence(['search', 'team-1']),
    ])
      expect((await lagwarden(...command.slice(1))).code).toBe(0);
    expect((await status()).groups.map(({ silenced }) => silenced)).toEqual([true, true, true]);
  });
});

describe('what matches nothing is no success', () => {
  const output = ['--output', join(scratchFolder('report'), 'report.html')];

  test.each([
    [['restore', '--execute', '--group', 'biling'], 2, 'The nearest is "billing".'],
    [['restore', '--execute', '--group', 'bill*'], 2, 'has not seen a group named "bill*"'],
    [['restore', '--execute', '--group', ''], 2, 'has not seen a group'],
    [['restore', '--execute', '--cluster', 'mian'], 2, 'No cluster is named "mian"'],
    [['restore', '--execute', '--cluster', 'mian', '--group', 'billing'], 2, 'No cluster is named "mian"'],
    [['restore', '--execute', '--target', 'ecs/apps/biling'], 2, 'The nearest is "ecs/apps/billing".'],
    [['history', '--group', 'biling'], 2, 'The nearest is "billing".'],
    [['history', '--cluster', 'mian', '--group', 'billing'], 2, 'No cluster is named "mian"'],
    [['resume'], 1, 'There was no such pause.'],
    [['resume', '--group', 'billing'], 1, 'There was no such pause.'],
    [['close', '--group', 'biling', '--reason', 'retired'], 1, 'has no open incident'],
    [['status', '--group', 'bil?'], 2, 'No group that is being watched matches "bil?".'],
    [['status', '--channel', 'bill'], 2, 'No channel is named "bill".'],
    [['report', '--group', 'biling'], 2, 'No group "biling" is being watched.'],
    [['report', '--incident', 'abc'], 2, 'There is no incident "abc"'],
  ])('%j', async (args, code, words) => {
    await lend('billing', 'billing');
    expect(await lagwarden(...args, ...(args[0] === 'report' ? output : []))).toEqual(saying(code, words));
  });

  test('nor while the samples are stale, and the group may exist', async () => {
    await sample(['billing'], Date.now() - 3_600_000);
    expect(await lagwarden('report', '--group', 'biling', ...output)).toEqual(saying(1, 'No group "biling" was found'));
  });

  test('but a real group with no history is', async () => {
    expect(await lagwarden('history', '--group', 'search')).toEqual({ code: 0, text: 'Nothing is on record.\n' });
  });
});

test.each([['close', '--reason', 'retired'], ['undo'], ['remediate']])('%s refuses a glob', async (...command) => {
  expect(await lagwarden(...command, '--group', 'bill*')).toEqual(saying(2, 'This command takes no glob.'));
});

test('close takes a group whose id looks like a glob', async () => {
  await seedShard(desk.table, shard([overloaded({ group: 'team-*', time: Date.now() + 1 })]));
  expect(await lagwarden('close', '--group', 'team-*', '--reason', 'retired')).toEqual(saying(0, 'main/team-*'));
});

test('restore warns that giving tasks back rebalances a partition with no commit', async () => {
  const resetRisk = { topic: 'payments', partition: 1, commit: 'none', empty: false, quietMs: 0 } as const;
  await seedShard(desk.table, shard([healthy({ time: Date.now() + 1, unanchored: 1, resetRisk })]));
  await lend('billing', 'billing');
  expect(await lagwarden('restore')).toEqual(saying(0, 'warning: Partition 1 of payments has no commit for billing'));
});

describe('a group that is ignored', () => {
  beforeEach(() => {
    desk = new Desk(deploymentWith({}, { groups: [{ match: 'test-*', ignore: true }, { match: '*' }] }));
    const stack = { table: desk.table, deployment: async () => desk.deployment, operator: async () => 'on-call' };
    jest.mocked(openStack).mockResolvedValue(stack as never);
  });

  test.each([
    ['status', '--group', 'test-1'],
    ['history', '--group', 'test-1'],
    ['remediate', '--group', 'test-1'],
    ['close', '--group', 'test-1', '--reason', 'done'],
    ['pause', '--group', 'test-1', '--reason', 'backfill'],
    ['pause', '--group', 'test-*', '--reason', 'backfill'],
  ])('is called so by %s %s %s', async (...args) => {
    expect(await lagwarden(...args)).toEqual(saying(2, 'is ignored: the rule "test-*" of the cluster main'));
  });
});

test("status gives a group's habits, one to a line", async () => {
  const habits = ['usually up to 48 min behind from 02:00 to 04:30 UTC', 'commits every 10 min'];
  const time = Date.now() + 1;
  await seedShard(desk.table, shard([healthy({ group: 'billing', time, habits }), healthy({ group: 'search', time })]));
  expect(await lagwarden('status', '--group', 'billing')).toEqual(
    saying(0, `\nHabits    ${habits[0]}\n          ${habits[1]}\n`),
  );
  expect((await lagwarden('status', '--group', 'search')).text).not.toContain('Habits');
  const { groups } = JSON.parse((await lagwarden('status', '--json')).text);
  expect(groups.map((group) => group.habits)).toEqual([habits, []]);
});
