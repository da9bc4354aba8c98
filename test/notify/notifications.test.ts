import { DIAGNOSES } from '../../functions/model/config';
import { openRecord } from '../../functions/store/incident-record';
import { archiveIncident } from '../../functions/store/incidents';
import {
  action,
  DAY,
  decision,
  deploymentWith,
  healthy,
  incident,
  MINUTE,
  overloaded,
  SKIP,
  START,
  shard,
} from '../reports/examples';
import { Desk } from './desk';

const at = (minutes: number) => START + minutes * MINUTE;
const range = { topic: 'clicks', partition: 2, from: 100n, to: 1300n };
const over = (minutes: number, ending, changes = {}) =>
  healthy({ time: at(minutes), incident: incident({ closed: { at: at(minutes), ending }, ...changes }) });
const refusal = decision({
  verdict: 'refuse',
  plan: undefined,
  sentence: 'Nothing that the rule enables can help.',
  passedOver: [{ action: 'scale', reason: 'at-max', sentence: 'The service is at maxTasks.' }],
});
const ended = (outcome, sentence = 'It did not go through.') => ({ at: at(2), outcome, reason: 'why', sentence });

async function paged(desk = new Desk()) {
  await desk.run(overloaded(), { decision: decision() });
  return desk;
}

describe('the opening page', () => {
  test('says who and how bad, data, cause, actions, next step, pause and links, in that order', async () => {
    const desk = new Desk(deploymentWith({ runbook: 'https://wiki.example.com/billing' }));
    const stuck = overloaded({
      diagnosis: 'stuck-partition',
      summary: 'One offset stands still while its owner reads others.',
      lag: 4200n,
      growth: 3000,
      timeLagSeconds: 840,
      secondsToLoss: 601_200,
      partitions: [{ ...overloaded().partitions[0], lag: 4200n, input: 5, output: 0, stillSince: at(-14) }],
    });
    const restart = action({ plan: { type: 'restart' }, startedAt: at(-4) });

    const { text } = await desk.run(stuck, { decision: refusal, actions: [restart] });

    expect(text).toBe(`[PAGE] main/billing: stuck on a record

IMPACT
  4,200 records behind, the oldest 14 min old. It grew by 3,000 in the last window.
  Incident 7f3a9c1e began 2026-03-02 02:50 UTC.

DATA
  Nothing has been lost. Retention would reach unread records in about 6 d 23 h.

CAUSE
  One offset stands still while its owner reads others.
  orders partition 7: 4,200 behind, at offset 88412 since 02:46 UTC, 5/s in, 0/s out, on 192.0.2.1.
  In all: 10k/s in, 6k/s out; usually 4k/s in; 6 members, Stable; 6 of 6 tasks running; 24 of 24 partitions read at 03:00 UTC.

ACTIONS
  At 02:56 UTC, restart the consumers: done. It went through.
  No action: Nothing that the rule enables can help.
  Will not scale: The service is at maxTasks.

NEXT
  Look in the consumer's log on 192.0.2.1 from 02:46 UTC for orders partition 7, offset 88412 or later. Consumers commit in batches, so the bad record is often past the commit.
  Ship a fix. Or save the records from the commit through the bad one, stop the group, and set its offset just past the bad one.
  If the consumer's log names a bad record's offset, Lagwarden can set it aside with nothing lost. The rule needs deadLetter: { topics: { orders: orders.dlq } } under its actions.

SILENCE PAGES
    lagwarden silence --cluster main --group billing --for 2h --reason investigating --stack lagwarden --region eu-west-1

PAUSE AUTOMATION
    lagwarden pause --cluster main --group billing --for 2h --reason investigating --stack lagwarden --region eu-west-1

LINKS
  Graph: https://eu-west-1.console.aws.amazon.com/cloudwatch/home?region=eu-west-1#alarmsV2:alarm/lagwarden%2Fmain%2Fbilling%2FSeverity
  Dashboard: https://eu-west-1.console.aws.amazon.com/cloudwatch/home?region=eu-west-1#dashboards/dashboard/lagwarden-eu-west-1
  Runbook: https://wiki.example.com/billing
`);
  });

  test.each([
    [null, true],
    [4000, false],
  ])('of an overload, with a usual input of %s, doubts that it is a surge: %s', async (input, doubts) => {
    const { text } = await new Desk().run(
      overloaded({ incident: incident({ usual: { input, members: 6, tasks: 6 } }) }),
    );
    expect(text.includes('cannot tell a surge from consumers that have slowed')).toBe(doubts);
  });

  test('waits for the alarm, and an incident that never had one closes in silence', async () => {
    const desk = new Desk();
    await desk.run(overloaded(), { alarmed: new Set() });
    await desk.run(over(5, 'drained'));
    expect(desk.subjects()).toEqual([]);
  });

  test('names an action that another run has under way', async () => {
    const { sent } = await new Desk().run(overloaded(), { actions: [action({ finished: undefined })] });
    expect(sent[0].actions).toEqual(['At 03:00 UTC, scale from 6 to 12 tasks: under way.']);
    expect(sent[0].next[0].text).toMatch(/^Lagwarden is acting/);
  });

  test('in manual mode gives the command that approves the plan', async () => {
    const { text } = await new Desk(deploymentWith({ mode: 'manual' })).run(overloaded(), {
      decision: decision({ verdict: 'propose' }),
    });
    expect(text).toContain('Waiting for approval: Scale from 6 to 12 tasks.');
    expect(text).toContain(
      'lagwarden remediate --cluster main --group billing --action scale --tasks 12 --incident 7f3a9c1e --execute --stack',
    );
  });

  test('in observe mode says what would have been done, and offers nothing to approve or pause', async () => {
    const { text } = await new Desk(deploymentWith({ mode: 'observe' })).run(overloaded(), {
      decision: decision({ verdict: 'propose' }),
    });
    expect(text).toContain('ACTIONS\n  Scale from 6 to 12 tasks.');
    expect(text).not.toMatch(/lagwarden (remediate|pause)/);
  });

  test('says that automation is paused in place of how to pause it', async () => {
    const pauses = [{ cluster: 'main', until: at(60), reason: 'migration', by: 'ops' }];
    const { text } = await new Desk().run(overloaded(), { pauses });
    expect(text).toContain('paused for cluster main, until 2026-03-02 04:00 UTC, by ops: migration');
    expect(text).not.toContain('lagwarden pause');
  });

  test('never gives an unknown lag as zero, nor says that nothing is lost', async () => {
    const { text } = await new Desk().run(overloaded({ lag: null, coverage: { read: 23, total: 24 } }));
    expect(text).toContain('The lag is unknown: 23 of 24 partitions could be read.');
    expect(text).not.toContain('Nothing has been lost');
  });

  test('has a next step of its own for each diagnosis that opens an incident', async () => {
    const opening = DIAGNOSES.filter(
      (each) => !['healthy', 'inactive', 'catching-up', 'rewound', 'unknown'].includes(each),
    );
    const steps = new Map();
    for (const diagnosis of opening)
      steps.set(diagnosis, (await new Desk().run(overloaded({ diagnosis }))).sent[0].next);

    expect(new Set([...steps.values()].map((next) => next[0].text)).size).toBe(opening.length);
    expect(steps.get('partition-limit')[1].text).toMatch(/adding partitions.*never does/);
    expect(steps.get('rebalance-loop')[0]).toEqual({
      text: expect.stringContaining('Lower max.poll.records or raise max.poll.interval.ms'),
      command: ['lagwarden', 'advise', 'consumer.properties', '--per-record', '70ms'],
    });
  });

  test("counts the week's incidents", async () => {
    const desk = new Desk();
    const texts = [];
    for (const day of [0, 5, 8, 9]) {
      const own = { id: `day-${day}` };
      texts.push((await desk.run(overloaded({ time: START + day * DAY, incident: incident(own) }))).text);
      await desk.run(over(day * 1440 + 30, 'drained', own));
    }
    expect(texts.map((text) => /has had (\d) in a week/.exec(text)?.[1])).toEqual([undefined, '2', '2', '3']);
  });
});

describe('updates', () => {
  test('are not sent for new figures, a diagnosis that flickers, or a plan that changes size', async () => {
    const desk = new Desk(deploymentWith({ mode: 'manual' }));
    for (let minute = 0; minute < 60; minute++) {
      const diagnosis = (['overloaded', 'slowed', 'catching-up'] as const)[minute % 3];
      const plan = { ...decision().plan, tasks: 12 + minute };
      const status = overloaded({ time: at(minute), since: at(minute), diagnosis, lag: BigInt(minute) * 1000n });
      await desk.run(status, { decision: diagnosis === 'slowed' ? refusal : decision({ verdict: 'propose', plan }) });
    }
    expect(desk.subjects()).toEqual(['[PAGE] main/billing: overloaded']);
  });

  test('follow a diagnosis that holds, a recovery and a relapse, once each', async () => {
    const desk = await paged();
    const phases = ['slowed', 'catching-up', 'slowed', 'catching-up', 'slowed'] as const;
    for (let minute = 0; minute < 50; minute++) {
      const phase = Math.floor(minute / 10);
      await desk.run(
        overloaded({ time: at(minute), since: at(phase * 10), diagnosis: phases[phase], secondsToDrain: 600 }),
      );
    }
    expect(desk.subjects().slice(1)).toEqual([
      '[UPDATE] main/billing: new diagnosis, consumers have slowed',
      '[NOTICE] main/billing: catching up, about 10 min to go',
      '[UPDATE] main/billing: no longer catching up, consumers have slowed',
    ]);
  });

  test('come at once when data is at risk, and again when it is lost', async () => {
    const desk = await paged();
    const risk = { diagnosis: 'retention-risk', cause: 'overloaded', severity: 2, secondsToLoss: 1200 } as const;
    const atRisk = await desk.run(overloaded({ ...risk, time: at(1), since: at(1) }));
    const loss = { ...risk, diagnosis: 'data-loss', incident: incident({ lost: [range] }) } as const;
    const lost = await desk.run(overloaded({ ...loss, time: at(21), since: at(21) }));
    await desk.run(overloaded({ ...loss, time: at(40), since: at(21) }));

    expect(atRisk.text).toContain('AT RISK: retention reaches unread records in about 20 min.');
    expect(lost.text).toContain(
      'LOST to retention before they were read: up to 1,200 records on 1 partition (clicks/2 offsets 100-1299).',
    );
    expect(desk.subjects().slice(1)).toEqual([
      '[UPDATE] main/billing: data at risk, retention is about to take unread records',
      '[UPDATE] main/billing: unread records have been lost',
    ]);
  });

  test('an action that worked is a notice, and the dead end after it is a page', async () => {
    const desk = await paged();
    for (const minute of [1, 2]) await desk.run(overloaded({ time: at(minute) }), { actions: [action()] });
    for (const minute of [9, 10])
      await desk.run(overloaded({ time: at(minute) }), { actions: [action()], decision: refusal });
    expect(desk.subjects().slice(1)).toEqual([
      '[NOTICE] main/billing: scale from 6 to 12 tasks: done',
      '[UPDATE] main/billing: overloaded, and no other action can help now',
    ]);
  });

  test('in manual mode a plan that comes after the opening is paged for approval', async () => {
    const desk = new Desk(deploymentWith({ mode: 'manual' }));
    await desk.run(overloaded(), { decision: decision({ verdict: 'wait', plan: undefined }) });
    const { subjects } = await desk.run(overloaded({ time: at(1) }), { decision: decision({ verdict: 'propose' }) });
    expect(subjects).toEqual(['[UPDATE] main/billing: approval needed to scale from 6 to 12 tasks']);
  });

  test.each(['failed', 'rolled-back', 'refused'])(
    'an action that ends %s pages, once however often it recurs',
    async (outcome) => {
      const desk = await paged();
      const actions = [];
      for (const minute of [1, 2, 3]) {
        actions.push(action({ startedAt: at(minute), finished: ended(outcome) }));
        await desk.run(overloaded({ time: at(minute) }), { actions });
      }
      expect(desk.subjects().slice(1)).toEqual([
        expect.stringMatching(/^\[UPDATE\] main\/billing: scale from 6 to 12 tasks: /),
      ]);
      expect(desk.received[1].body.includes('lagwarden restore --cluster main --group billing --execute')).toBe(
        outcome === 'failed',
      );
    },
  );

  test('a restart that recurs across days is counted, and pages', async () => {
    const desk = await paged();
    const restart = (startedAt: number, own = {}) => action({ plan: { type: 'restart' }, startedAt, ...own });
    const earlier = [-8, -3, -1].map((days) => restart(START + days * DAY, { incident: `day${days}` }));
    const { subjects, text } = await desk.run(overloaded({ time: at(2) }), { actions: [...earlier, restart(at(1))] });
    expect(subjects).toEqual(['[UPDATE] main/billing: restarted 3 times in a week']);
    expect(text).toContain('Restarted 3 times in a week, on 3 days.');
  });

  test('a standby pages once it has stood still for a window', async () => {
    const desk = await paged();
    const standby = {
      kind: 'standby',
      since: START,
      group: 'billing-standby',
      ours: 4,
      remaining: 5000n,
      progressedAt: at(1),
    };
    const loans = [{ ...standby, borrowers: [{ cluster: 'main', group: 'billing' }] }];
    const runs = [];
    for (const minute of [10, 12, 13])
      runs.push((await desk.run(overloaded({ time: at(minute) }), { loans })).subjects);
    expect(runs).toEqual([[], ['[UPDATE] main/billing: the standby has stalled with 5,000 records unread'], []]);
  });
});

describe('the close', () => {
  test('says drained, once, with what is still on override', async () => {
    const desk = await paged();
    const loans = [
      { kind: 'tasks', since: START, original: 6, ours: 12, borrowers: [{ cluster: 'main', group: 'billing' }] },
    ];
    const { text } = await desk.run(over(30, 'drained'), { actions: [action()], loans });
    await desk.run(over(30, 'drained'), { actions: [action()], loans });
    expect(desk.subjects().slice(1)).toEqual(['[CLOSED] main/billing: incident over, drained']);
    expect(text).toContain('lasted 40 min');
    expect(text).toContain('Nothing was skipped or lost.');
    expect(text).toContain('Still to be put back: 12 tasks in place of 6.');
  });

  test('says which records were skipped, and how to get them back', async () => {
    const desk = await paged();
    const { subjects, text } = await desk.run(over(5, 'skipped'), {
      actions: [action({ id: 'a1', plan: SKIP, ranges: [range] })],
    });
    expect(subjects).toEqual(['[CLOSED] main/billing: incident over, records were skipped']);
    expect(text).toContain('SKIPPED by Lagwarden: 1,200 records on 1 partition (clicks/2 offsets 100-1299).');
    expect(text).toContain('lagwarden undo --cluster main --group billing --id a1 --execute');
  });

  test.each([
    ['was paged', true, ['[PAGE]', '[UPDATE]', '[CLOSED]']],
    ['came and went between two runs', false, ['[PAGE]', '[CLOSED]']],
  ])('is not the first word of a loss, when the incident %s', async (_, opened, labels) => {
    const desk = opened ? await paged() : new Desk();
    const clusters = [shard([healthy({ time: at(6) })], { recentlyClosed: [over(5, 'lost', { lost: [range] })] })];
    await desk.run([], { clusters });
    await desk.run([], { clusters });
    expect(desk.subjects().map((subject) => subject.split(' ')[0])).toEqual(labels);
    expect(desk.subjects().at(-1)).toContain('records were lost');
  });

  test('is found in the archive by a run that comes hours late, before the next incident is paged', async () => {
    const desk = await paged();
    await archiveIncident(desk.table, openRecord(over(5, 'drained'), []));
    const { sent } = await desk.run(overloaded({ time: at(300), incident: incident({ id: 'next' }) }));
    expect(sent.map(({ kind, incident: id }) => [kind, id])).toEqual([
      ['closed', '7f3a9c1e'],
      ['opened', 'next'],
    ]);
  });

  test('is not sent because the group or its shard has gone out of sight', async () => {
    const desk = await paged();
    await desk.run(overloaded({ time: at(20), since: at(1), diagnosis: 'unknown', lag: null }), { decision: refusal });
    await desk.run([], { clusters: [], now: at(21) });
    expect(desk.subjects()).toHaveLength(1);
  });
});

describe('outside an incident', () => {
  test('a rewind gets one notice, and the next rewind another', async () => {
    const desk = new Desk();
    const rewound = { diagnosis: 'rewound', backfill: true, lag: 72_000_000n, secondsToDrain: 3600 } as const;
    const phases = [rewound, rewound, { ...rewound, diagnosis: 'unknown' } as const, rewound, {}, rewound];
    const counts = [];
    for (const [minute, phase] of phases.entries())
      counts.push((await desk.run(healthy({ ...phase, time: at(minute) }))).sent.length);
    expect(counts).toEqual([1, 0, 0, 0, 0, 1]);
    expect(desk.subjects()[0]).toBe('[NOTICE] main/billing: offsets were moved back, about 1 h to go');
  });

  test('tasks given back are a notice, and a failure to give them back pages though the group is gone', async () => {
    const giving = { plan: { type: 'return', loan: 'tasks', tasks: 6, helped: true }, incident: undefined } as const;
    const worked = await new Desk().run(healthy(), { actions: [action(giving)] });
    const failed = await new Desk().run([], { actions: [action({ ...giving, finished: ended('failed') })] });
    expect([...worked.subjects, ...failed.subjects]).toEqual([
      '[NOTICE] main/billing: go back to 6 tasks: done',
      '[PAGE] main/billing: go back to 6 tasks: FAILED',
    ]);
  });
});

describe('a cluster that cannot be read', () => {
  const broker = { what: 'broker', error: 'ECONNREFUSED', count: 1, examples: ['b-2:9092'] } as const;
  const denied = { what: 'group', error: 'GROUP_AUTHORIZATION_FAILED', count: 1, examples: ['secret'] } as const;

  test('gets one page that says why, and its 70 groups on two shards get none', async () => {
    const desk = new Desk();
    for (const minute of [0, 1, 2]) {
      const groups = Array.from({ length: 70 }, (_, index) => {
        const blind =
          index % 2 === 0 ? ({ diagnosis: 'unknown', lag: null } as const) : ({ disturbed: 'outage' } as const);
        return overloaded({ ...blind, group: `g${index}`, time: at(minute), incident: incident({ id: `i${index}` }) });
      });
      const failing = { alarm: true, outageSince: at(-3), gaps: [broker], shards: 2 };
      await desk.run([], {
        clusters: [shard(groups.slice(0, 35), failing), shard(groups.slice(35), { ...failing, shard: 1 })],
      });
    }
    await desk.run(healthy({ time: at(20) }));

    expect(desk.subjects()).toEqual([
      '[PAGE] main: brokers are failing or out of reach',
      '[CLOSED] main: can be read again',
    ]);
    expect(desk.received[0].body).toContain('1 broker could not be read: ECONNREFUSED (b-2:9092).');
    expect(desk.received[0].body).toContain('The lag of 35 of 70 groups is unknown.');
  });

  test("a denied group silences neither another group's incident nor a later outage", async () => {
    const desk = new Desk();
    await desk.run([], { clusters: [shard([overloaded()], { alarm: true, gaps: [denied] })] });
    await desk.run([], {
      clusters: [shard([overloaded({ time: at(9) })], { alarm: true, gaps: [denied, broker], outageSince: at(6) })],
    });
    expect(desk.subjects().sort()).toEqual([
      '[PAGE] main/billing: overloaded',
      '[PAGE] main: cannot be read in full',
      '[UPDATE] main: brokers are failing or out of reach',
    ]);
  });
});

test.each([
  [{ desired: 6, running: 2, failedDeployment: 'ecs-svc/42' }, '2 of 6 tasks running, deployment ecs-svc/42 FAILED'],
  [{ desired: 2, running: 2, selfScaling: true }, '6 members, Stable; a minimum of 2 pollers;'],
])('the evidence says what is known of the target %j', async (service, words) => {
  const { text } = await new Desk().run(overloaded({ service: { deploying: false, ...service } }));
  expect(text).toContain(words);
});

test('advice to add consumers comes after a warning about a partition with no commit', async () => {
  const resetRisk = { topic: 'payments', partition: 1, commit: 'none', empty: false, quietMs: 0 } as const;
  const { text } = await new Desk().run(overloaded({ unanchored: 1, resetRisk }));
  expect(text).toMatch(/Before you replace or add tasks: Partition 1 of payments has no commit.*\n +Add consumers/);
});
