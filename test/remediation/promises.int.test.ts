// The promises of docs/promises.md under seeded schedules of crashes, lost replies, throttling, duplicate invocations,
// other people's changes, partitions with no commit, retention and long outages.
// A failure prints its schedule, which `play` in test/simulator/schedules.ts replays.

import type { Search } from '../simulator/search';
import { type Mutation, Searcher } from '../simulator/searcher';

jest.setTimeout(900_000);

const SEED = 20_260_302;
const SCHEDULES = 10_000;

const searchers = [new Searcher(), new Searcher()];
afterAll(() => Promise.all(searchers.map((searcher) => searcher.stop())));

test('the promises hold in 10,000 schedules', async () => {
  const runs = SCHEDULES / searchers.length;
  const findings = await Promise.all(
    searchers.map((searcher, index) => searcher.search({ runs, seed: SEED + index, shrink: true })),
  );
  expect(findings.map(({ failure }) => failure)).toEqual([undefined, undefined]);
  expect(findings.reduce((sum, { played }) => sum + played, 0)).toBe(SCHEDULES);

  // They would hold, too, if nothing ever happened.
  const outcomes = [
    ...['scale', 'restart', 'boost', 'catchUp', 'degrade', 'deadLetter', 'skip', 'undo', 'return'].map(
      (type) => `${type} done`,
    ),
    ...['catchUp', 'deadLetter', 'skip', 'undo'].flatMap((type) => [`${type} rolled-back`, `${type} failed`]),
    ...['scale', 'restart', 'boost', 'skip', 'return'].map((type) => `${type} records-at-risk`),
    'return yielded',
    'deadLetter copy-failed',
    'deadLetter still-stuck',
    'lost-reply at evict',
    ...['count', 'scaling', 'describe', 'parameter'].map((call) => `an hour's failure at ${call}`),
  ];
  const faults = ['crash-before', 'crash-after', 'lost-reply', 'late', 'throttle'].flatMap((fault) =>
    ['count', 'scaling', 'restart', 'copy', 'commit', 'parameter', 'ledger', 'journal'].map(
      (call) => `${fault} at ${call}`,
    ),
  );
  const timesSeen = (what: string) => findings.reduce((sum, { seen }) => sum + (seen[what] ?? 0), 0);
  expect([...outcomes, ...faults].filter((what) => timesSeen(what) < 5)).toEqual([]);
});

const never = (file: string, guard: string): Mutation => ({ file, guard, instead: 'false' });
const without = (file: string, guard: string | RegExp, instead = ''): Mutation => ({
  file,
  guard,
  instead,
});

const GUARDS: [string, number, Search['only'], ...Mutation[]][] = [
  [
    'both checks that a topic is drop-tolerant',
    1,
    { action: 'skip' },
    without('actions/backlog.ts', 'approved.includes(topic)', 'true'),
    without('remediation/runner/permission.ts', 'requireTolerance(rule, plan);'),
  ],
  [
    'the offset reset risk',
    1,
    {},
    without('remediation/steps/offset-reset-risk.ts', 'if (risk) throw', 'if (false) throw'),
  ],
  [
    'refusing a stop however idle a partition with no commit is',
    1,
    { action: 'skip', world: 'a partition has been idle for days' },
    { file: 'diagnosis/offset-reset.ts', guard: "disruption === 'stop' ||" },
  ],
  [
    'refusing a stop that retention is about to overtake',
    1,
    { action: 'skip', world: 'retention is just behind the consumers' },
    without('remediation/steps/offset-reset-risk.ts', 'if (doomed)', 'if (false)'),
  ],
  [
    'committing the log start before the consumers return',
    1,
    { action: 'skip', world: 'someone deletes records during a stop' },
    without('remediation/steps/stop.ts', 'await commitLogStart(run)', 'undefined'),
  ],
  [
    'looking at idle partitions again after a rebalance',
    1,
    { action: 'restart', world: 'a partition has been idle for days' },
    without('remediation/runner/runner.ts', 'checkingResets(run, stepped)', 'stepped'),
  ],
  [
    "paging a neighbour for what another group's action cost it",
    1,
    { action: 'scale', world: 'a partition has been idle for days', variant: true },
    { file: 'notify/group-notifications.ts', guard: '...neighbourFacts(view),' },
  ],
  [
    'waiting for a task that is being replaced',
    8,
    { action: 'degrade', world: 'a task is being replaced' },
    without('model/reasons.ts', "'tasks-not-running': ['transient'", "'tasks-not-running': ['permanent'"),
    never('policy/decide.ts', 'definitionOf(action).harsh'),
  ],
  [
    'telling the original count that someone set from our own',
    4,
    { action: 'scale', world: 'someone sets the original count' },
    without('actions/revert/steps.ts', "outcome === 'done' && !run.progress.overridden", "outcome === 'done'"),
  ],
  [
    'returning the overrides of a named group that was deleted',
    3,
    { action: 'scale', ending: 'the group is deleted' },
    never('remediation/orphaned-overrides.ts', 'isGone(status)'),
  ],
  [
    'paging for an override while the sampler is dead',
    3,
    { action: 'scale', ending: 'the sampler dies' },
    without('remediation/reconcile-pass.ts', 'revertObstacle(situation, decision)', 'undefined'),
  ],
  [
    'paging for a service that cannot be started',
    3,
    { action: 'skip', outage: 'count' },
    { file: 'notify/wording/action-facts.ts', guard: 'return !finished && since', instead: 'return false && since' },
  ],
  [
    'telling a gap from failing brokers',
    8,
    { world: 'other groups have gaps' },
    {
      file: 'diagnosis/outage.ts',
      guard: 'if (hasSilentBroker(snapshot)) return OUTAGE.sureWindows;',
      instead: 'return OUTAGE.sureWindows;',
    },
  ],
  [
    'waiting for the standby to commit',
    1,
    { action: 'catchUp' },
    without('actions/catch-up/steps.ts', /if \(!covered .* return WAIT;/g),
  ],
  [
    'keeping a standby that has not read its range',
    1,
    { action: 'catchUp', ending: 'an operator restores', quirks: [] },
    never('actions/revert/steps.ts', 'override.remaining > 0n'),
  ],
  [
    'waiting for commits to stand still',
    2,
    { action: 'skip' },
    without('remediation/steps/stop.ts', "run.untilSteady(seen, run.saved('quietMs')) ??"),
  ],
  [
    'looking again once the consumers run',
    2,
    { action: 'skip' },
    without('remediation/steps/move-offsets.ts', 'if (undone)', 'if (false)'),
  ],
  [
    'putting back after a refusal',
    3,
    { action: 'skip' },
    without('remediation/runner/runner.ts', 'record.heldSince === undefined', 'true'),
  ],
  [
    'returning the overrides of a rule that is gone',
    3,
    { action: 'boost' },
    without('remediation/reconcile-pass.ts', 'revertsDue(state, item.ledger)', '[]'),
  ],
  [
    "waiting for ECS's reads to catch up",
    3,
    { action: 'scale', kind: 'autoScaled', quirks: ["ECS's reads trail"] },
    without('remediation/runner/step.ts', 'at < last.at + SETTLE_MS', 'false'),
  ],
  [
    "leaving someone else's count alone",
    4,
    { action: 'skip' },
    { file: 'targets/managed-target.ts', guard: /const ours = [^;]+;/g, instead: 'const ours = changed;' },
  ],
  [
    'checking that the dead-letter topic holds the copies',
    9,
    { action: 'deadLetter', world: 'the dead-letter topic loses a write' },
    never('actions/dead-letter/steps.ts', '!holds(snapshot, copies)'),
  ],
  [
    'ending the pause of KEDA',
    3,
    { action: 'skip', kind: 'keda' },
    without('targets/kubernetes/driver.ts', '(await movePause(null))', 'true'),
  ],
  ['the cap on actions in a cluster', 5, {}, never('remediation/runner/admission.ts', 'others.length >= cap')],
  [
    'the lease',
    3,
    {
      action: 'skip',
      callers: [
        { by: 'hand', afterMs: 0 },
        { by: 'tick', afterMs: 40 },
      ],
    },
    never('remediation/runner/lease.ts', 'lease.until > now'),
  ],
  [
    'holding back an early scale for an alarm whose actions are disabled',
    6,
    { action: 'scale', world: 'a surge has set off no alarm yet', variant: true },
    never('remediation/dispatch.ts', 'notBeforeAlarm && !situation.alarm'),
  ],
  ['asking about pauses at each step', 6, {}, without('remediation/runner/permission.ts', 'if (pause)', 'if (false)')],
  [
    "keeping the journal's entries until they are written",
    7,
    { action: 'scale' },
    without(
      'remediation/runner/lease.ts',
      'await record(this.deps.table, entry)',
      'await record(this.deps.table, entry).catch(() => {})',
    ),
  ],
];

test.each(GUARDS)('without %s, promise %i is broken', async (_, promise, only, ...mutations) => {
  const { failure } = await searchers[0].search({ runs: SCHEDULES, seed: SEED, only }, mutations);
  expect(failure).toContain(`Promise ${promise} is broken`);
});
