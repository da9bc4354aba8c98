// Overrides in a closed loop: the consumers answer to the task count that the policy sets.

import { parseConfig } from '../../functions/config/parse';
import { decide } from '../../functions/policy/decide';
import { DryRun } from '../../functions/remediation/dry-run';
import { parseTraceLine } from '../../functions/store/trace';
import { configWith, line, orders, watch } from '../diagnosis/script';

const target = { ecs: { cluster: 'apps', service: 'billing' } };
const PARTITIONS = 24;

/** Records a second: what comes in, and the most that the whole group reads. */
interface Load {
  input(minute: number): number;
  capacity?(tasks: number, minute: number): number;
  /** Minutes for which it holds records before it commits them. */
  delay?: number;
}

/** Groups on one service of six tasks, each with a topic of its own. Tells of every action, and why. */
function run(
  minutes: number,
  loads: Record<string, Load>,
  actions: object = { scale: { maxTasks: 24 } },
  autoScaler?: (minute: number, tasks: number) => number,
) {
  const ids = Object.keys(loads);
  const groups = ids.map((match) => ({
    match,
    mode: 'auto',
    target: { ecs: { ...target.ecs, autoScaling: !!autoScaler } },
    actions,
  }));
  const dryRun = new DryRun(parseConfig({ clusters: { main: { bootstrap: 'localhost:9092' } }, groups }));
  const logs = ids.map(() => ({ end: 0, committed: 0 }));
  const ends = ids.map(() => []);
  const done = [];
  let tasks = 6;
  for (let minute = 0; minute <= minutes; minute++) {
    tasks = autoScaler?.(minute, tasks) ?? tasks;
    const lines = ids.map((id, index) => {
      const [log, { input, capacity = (count) => 1_000 * count, delay = 0 }] = [logs[index], loads[id]];
      log.end += Math.round((60 * input(minute)) / PARTITIONS);
      ends[index].push(log.end);
      const readable = ends[index][minute - delay] ?? 0;
      log.committed = Math.min(readable, log.committed + Math.round((60 * capacity(tasks, minute)) / PARTITIONS));
      return line(minute, { [id]: Array(PARTITIONS).fill(log) }, { members: tasks });
    });
    const { snapshot, services } = parseTraceLine(
      JSON.stringify({
        ...lines[0],
        topics: Object.assign({}, ...lines.map(({ topics }) => topics)),
        groups: Object.fromEntries(ids.map((id, index) => [id, lines[index].groups.billing])),
        services: Object.fromEntries(ids.map((id) => [id, { desired: tasks }])),
      }),
    );
    const { decisions, resized, status } = dryRun.step(snapshot, services);
    const [ledger] = dryRun.ledgers.values();
    for (const [group, { verdict, reason }] of decisions) {
      tasks = resized.get(group) ?? tasks;
      const incidents = status.groups.filter(({ severity }) => severity > 0).map((each) => each.group);
      const claims = ledger?.loans.flatMap(({ borrowers }) => borrowers.map((each) => each.group));
      if (verdict === 'act')
        done.push({ minute, group, reason, tasks, incidents, claims, ended: ledger.actions.at(-1).finished.reason });
    }
  }
  return { done, tasks, reasons: done.map(({ reason }) => reason) };
}

const surge = (from, to, rate) => (minute) => (minute > from && minute <= to ? rate : 4_000);

test('tasks that each read less than the original ones still go back when the input is as before', () => {
  const capacity = (tasks) => 6_000 + 300 * (tasks - 6);
  const { done, tasks } = run(240, { billing: { input: surge(20, 60, 9_000), capacity } });
  expect(done[0].reason).toBe('add-tasks');
  expect(tasks).toBe(6);
});

test('a group that always commits minutes late gives tasks back too', () => {
  const { reasons, tasks } = run(240, { billing: { input: surge(40, 80, 10_000), delay: 3 } });
  expect(reasons[0]).toBe('add-tasks');
  expect(tasks).toBe(6);
});

test('tasks that helped are not blamed for a slow downstream in a later incident', () => {
  const capacity = (tasks, minute) => (minute > 120 ? 5_000 : 1_000 * tasks);
  const { reasons } = run(160, { billing: { input: surge(20, 160, 10_000), capacity } });
  expect(reasons[0]).toBe('add-tasks');
  expect(reasons).not.toContain('scaling-did-not-help');
});

describe('groups that share a service', () => {
  test('keep the tasks that one borrowed until the other has caught up too', () => {
    const { done, tasks } = run(200, {
      audit: { input: surge(20, 30, 10_000) },
      billing: { input: surge(20, 60, 11_000) },
    });
    expect(done.filter(({ reason, incidents }) => reason === 'input-allows' && incidents.includes('billing'))).toEqual(
      [],
    );
    expect(tasks).toBe(6);
  });

  test('do not take each other’s resizing for a person’s', () => {
    const loads = { audit: { input: surge(60, 120, 16_000) }, billing: { input: surge(20, 200, 10_000) } };
    const { reasons, tasks } = run(300, loads);
    expect(reasons).not.toContain('count-changed');
    expect(tasks).toBe(6);
  });

  test('get one restart between them for one hang', () => {
    const hung = (from) => ({ input: () => 4_000, capacity: (_, minute) => (minute > from ? 0 : 6_000) });
    expect(run(120, { audit: hung(20), billing: hung(21) }, { restart: {} }).reasons).toEqual(['replace-tasks']);
  });
});

test('a parameter goes back once its incident is closed by hand', () => {
  const rule = { mode: 'auto', target, actions: { degrade: { parameter: '/billing/shed', value: 'on' } } };
  const stopped = (m) => line(m, { orders: orders(m, () => Math.min(m, 20)) }, { members: m > 20 ? 0 : 2 });
  const close = (minute, last) => (minute === 30 ? { closed: new Set([last.incident.id]) } : {});
  const status = watch(40, stopped, rule, close)[40];
  const loan = { kind: 'degrade', restart: false, borrowers: [{ cluster: 'main', group: 'billing' }] };
  const decision = decide({
    ...{ now: status.time, rule: configWith(rule).groups[0], sampleEveryMs: 60_000, status, neighbours: [] },
    target: { desired: 2, running: 0, deploying: false },
    ledger: { actions: [], loans: [loan] },
  });
  expect(decision).toMatchObject({ verdict: 'act', plan: { type: 'return', loan: 'degrade' } });
});

describe('a dry run keeps the ledger as the real steps do', () => {
  test("a second group's boost joins the first, and each ends only its own claim", () => {
    const loads = { billing: { input: surge(20, 40, 9_000) }, audit: { input: surge(30, 70, 9_000) } };
    for (const load of Object.values(loads))
      Object.assign(load, { capacity: (_, minute) => (minute < 25 ? 5_000 : minute < 37 ? 6_000 : 7_500) });
    const { done } = run(150, loads, { boost: { parameter: '/batch', value: 'big', cooldown: '1m' } });
    expect(done.map(({ group, claims }) => [group, claims])).toEqual([
      ['billing', ['billing']],
      ['audit', ['billing', 'audit']],
      ['billing', ['audit']],
      ['audit', []],
    ]);
  });

  test('Auto Scaling going above our minimum is no external change, and its count is left alone', () => {
    const autoScaler = (minute, tasks) => (minute === 40 ? 24 : tasks);
    const { done } = run(120, { billing: { input: surge(20, 50, 9_000) } }, undefined, autoScaler);
    expect(done.map(({ reason, ended }) => [reason, ended])).toEqual([
      ['add-tasks', 'assumed'],
      ['input-allows', 'assumed'],
    ]);
    expect(done[1]).toMatchObject({ tasks: 24, claims: [] });
  });
});
