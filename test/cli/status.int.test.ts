// What people see of a deployed stack: status, report, the widget and a page. The test writes the samples itself.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { RULE_ALARMS } from '../../functions/model/names';
import { deletePause, putPause } from '../../functions/store/controls';
import { openRecord } from '../../functions/store/incident-record';
import { archiveIncident } from '../../functions/store/incidents';
import { record } from '../../functions/store/journal';
import { writeLedgerItem } from '../../functions/store/ledgers';
import { type LocalAws, startLocalAws } from '../harness/aws/local-aws';
import type { Stack } from '../harness/aws/stack';
import { scratchFolder } from '../harness/cleanup';
import { waitFor } from '../harness/wait';
import { action, healthy, incident, ledgersWith, MINUTE, overloaded, SKIP } from '../reports/examples';
import { story } from '../reports/story';
import { seedShard } from '../store/seed';

const ESCAPING = 'red\u001b[31m\nline';

let aws: LocalAws;
let stack: Stack;

beforeAll(async () => {
  aws = await startLocalAws();
  stack = await aws.deploy({
    clusters: { main: { bootstrap: '127.0.0.1:1' } },
    channels: { default: {}, team: { format: 'json' } },
    groups: [{ match: 'billing', notify: ['default', 'team'] }, { match: '*' }],
  });
  await stack.disableSchedules();
}, 600_000);
afterAll(() => aws?.stop());

/** `billing` has an open incident, unless all is `well`. */
async function sample({ well = false, time = Date.now(), ...cluster } = {}) {
  const behind = overloaded({
    time,
    incident: incident({ id: 'now-open', beganAt: time - 9 * MINUTE, openedAt: time - 3 * MINUTE }),
  });
  const groups = [
    healthy({ group: 'audit', time }),
    well ? healthy({ time }) : behind,
    healthy({ group: ESCAPING, time }),
  ];
  const records = well ? [] : [openRecord(behind, [])];
  await seedShard(stack.table, { cluster: 'main', time, alarm: false, gaps: [], groups, ...cluster }, { records });
}

const cells = (line: string) => line.split(/ {2,}/);

describe('status', () => {
  test('before the first sample, says so and is no all-clear', async () => {
    const { code, stdout } = await stack.cli(['status']);
    expect(stdout).toContain('not every shard has reported yet');
    expect(code).toBe(1);
  });

  test('exits 0 when all is well, pause or no pause', async () => {
    await sample({ well: true });
    await putPause(stack.table, {
      cluster: 'main',
      group: 'audit',
      until: Date.now() + 60 * MINUTE,
      reason: 'migration',
      by: 'ops',
    });
    const { code, stdout } = await stack.cli(['status']);
    await deletePause(stack.table, { cluster: 'main', group: 'audit' });

    expect(stdout).toMatch(/^audit .* observe, paused$/m);
    expect(stdout).toMatch(/^Paused: main\/audit, until .* by ops: migration$/m);
    expect(stdout).toContain('No open incident in 3 groups.');
    expect(code).toBe(0);
  });

  test('lists the worst first, with its incident, and names cannot reach the terminal', async () => {
    await sample();
    const { code, stdout } = await stack.cli(['status']);
    expect(stdout.split('\n').slice(0, 4).map(cells)).toEqual([
      ['GROUP', 'DIAGNOSIS', 'LAG', 'OLDEST', 'IN', 'OUT', 'MODE'],
      ['billing', 'overloaded', '2.4M', '4 min', '10k/s', '6k/s', 'observe'],
      ['audit', 'healthy', '800', '1 s', '4k/s', '4k/s', 'observe'],
      ['red\\u001b[31m\\nline', 'healthy', '800', '1 s', '4k/s', '4k/s', 'observe'],
    ]);
    expect(stdout).toMatch(/main\/billing: incident now-open, open for 3 min.*\n {2}Input rose/);
    expect(stdout).not.toContain('\u001b');
    expect(code).toBe(1);
  });

  test('shows one group in detail, and judges that group alone', async () => {
    await sample();
    const [billing, audit] = await Promise.all(
      ['billing', 'audit'].map((group) => stack.cli(['status', '--group', group])),
    );
    expect(billing.stdout).toMatch(/^Lag +2,400,000, oldest 4 min/m);
    expect(billing.stdout.split('\n').map(cells)).toContainEqual([
      'orders/7',
      '88412',
      '100k',
      '4 min',
      '417/s',
      '250/s',
      '-',
      '192.0.2.1',
    ]);
    expect([billing.code, audit.code]).toEqual([1, 0]);
  });

  test('prints JSON with exactly the documented keys', async () => {
    await sample();
    const { groups, clusters } = JSON.parse((await stack.cli(['status', '--json'])).stdout);
    const manual = readFileSync(join(__dirname, '../../docs/cli.md'), 'utf8');
    const documented = (key: string) => {
      const [, row] = new RegExp(`^\\| \`${key}\` \\|([^.\n]*)`, 'm').exec(manual);
      return row.replace(/\(.*?\)/g, '').match(/\w+/g);
    };
    expect([Object.keys(groups[0]), Object.keys(clusters[0])]).toEqual([documented('groups'), documented('clusters')]);
    expect(groups).toMatchObject([
      { lag: 2_400_000, incident: { id: 'now-open' } },
      { incident: null },
      { group: ESCAPING },
    ]);
  });

  test('a stale sample and a gap are findings', async () => {
    const gaps = [{ what: 'broker', error: 'ECONNREFUSED', count: 1, examples: ['b-2:9092'] }];
    await sample({ well: true, time: Date.now() - 20 * MINUTE, gaps });
    const { code, stdout } = await stack.cli(['status']);
    expect(stdout).toContain('healthy (stale)');
    expect(stdout).toContain('the last sample is 20 min old');
    expect(stdout).toContain('1 broker could not be read: ECONNREFUSED (b-2:9092)');
    expect(code).toBe(1);
  });

  test.each([
    [['status', '--group', 'biling'], 'The nearest is "billing"'],
    [['status', '--cluster', 'mian'], 'Write --cluster main'],
    [['report', '--incident', 'none'], 'There is no incident "none"'],
    [['report', '-o', '/no/such/folder/report.html'], 'Cannot write the report'],
  ])('%j is bad usage', async (args, message) => {
    await sample();
    expect(await stack.cli(args)).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining(message) });
  });
});

describe('report', () => {
  const written = async (...args: string[]) => {
    const { stdout, code } = await stack.cli(['report', '--json', ...args], { cwd: scratchFolder('report') });
    expect(code).toBe(0);
    const result = JSON.parse(stdout);
    return { ...result, html: readFileSync(result.file, 'utf8') };
  };

  beforeAll(async () => {
    const past = story();
    await archiveIncident(stack.table, past.record);
    for (const entry of past.journal) await record(stack.table, entry);
    await sample();
  });

  test('holds every group, the open incident and the closed one', async () => {
    const { file, groups, incidents, html } = await written();
    expect([file.endsWith('lagwarden-report.html'), groups, incidents]).toEqual([true, 3, ['now-open', '7f3a9c1e']]);
    expect(html).toMatch(/1 open incident in 3 groups.*audit.*still open.*records were lost/s);
  });

  test('of one incident is its post-mortem, with its actions and ranges from the journal', async () => {
    const { incidents, html } = await written('--incident', '7f3a9c1e', '-o', 'post-mortem.html');
    expect(incidents).toEqual(['7f3a9c1e']);
    expect(html).toMatch(/Scale from 6 to 12 tasks: done.*Skipped by Lagwarden <small>800,000 in all/s);
    expect(html).not.toContain('audit');
  });

  test('of one group leaves out the incidents of others', async () => {
    expect(await written('--group', 'audit')).toMatchObject({ groups: 1, incidents: [] });
  });
});

test('the widget lists groups that have no metrics, worst first, in the theme of the console, and only reads', async () => {
  await sample();
  const html = await stack.invoke('widget', { widgetContext: { theme: 'dark' } });
  expect(html).toMatch(/color-scheme: dark.*billing.*overloaded.*<svg>.*audit.*healthy/s);
  expect(await stack.invoke('widget', { describe: true })).toContain('**cluster**');

  const operations = aws.calls
    .filter(({ caller }) => caller === stack.functionName('widget'))
    .map(({ operation }) => operation);
  expect(new Set(operations)).toEqual(new Set(['GetItem', 'BatchGetItem', 'Query']));
});

test('two alarms and three ticks at once make one page a channel, and one that SNS refused arrives later', async () => {
  await sample();
  const teamTopic = stack.deployment.channelTopicArns.team;
  const fault = aws.inject({
    operation: 'Publish',
    when: ({ input }) => input.TopicArn === teamTopic,
    effect: 'deny',
    times: Number.POSITIVE_INFINITY,
  });
  await Promise.all(RULE_ALARMS.map((metric) => aws.alarms.set(stack.alarmName('billing', metric), 'ALARM')));
  await Promise.allSettled([stack.tick(), stack.tick(), stack.tick()]);
  await waitFor('the page', () => stack.pages().length > 0 && fault.hits.length > 0);

  fault.lift();
  await waitFor('the retry', async () => {
    await stack.tick();
    return stack.pages('team').length > 0;
  });
  expect(stack.pages().map(({ subject }) => subject)).toEqual(['[PAGE] main/billing: overloaded']);
  expect(stack.pages('team').map(({ message }) => JSON.parse(message))).toMatchObject([
    { kind: 'opened', incident: 'now-open' },
  ]);
});

test('status shows an override, and a service held at zero is a finding', async () => {
  await sample({ well: true });
  const since = Date.now() - 12 * MINUTE;
  const loans = [
    { kind: 'tasks', since, original: 6, ours: 12, borrowers: [{ cluster: 'main', group: 'billing', tasks: 12 }] },
  ];
  const [ledger] = ledgersWith({
    loans,
    actions: [action({ plan: SKIP, finished: undefined, heldSince: since })],
  }).values();
  await writeLedgerItem(stack.table, { ledger, unrecorded: [] }, undefined);

  const { code, stdout } = await stack.cli(['status']);
  expect(stdout).toContain('ecs/apps/billing has been held at zero for 12 min');
  expect(stdout).toContain('12 tasks in place of 6');
  expect(code).toBe(1);
});
