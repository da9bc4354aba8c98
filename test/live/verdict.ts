// Judges what Lagwarden made of a shape, live or replayed.

import type { DryRunStep } from '../../functions/remediation/dry-run';
import { QUIET_SAMPLES, SAMPLE_EVERY_MS, type Shape } from './shapes';

/** One and a half windows, and a sample for the strike to show. */
const PAGE_WITHIN_SAMPLES = 10;
const MOST_RESIZES = 4;
const CAUGHT_UP_SECONDS = 20;

function rowsOf(name: string, steps: readonly DryRunStep[]) {
  return steps.map(({ status, decisions, resized }, index) => {
    const [group] = status.groups;
    const { verdict, plan, reason } = decisions.get(name) ?? {};
    const action = verdict === 'act' ? plan?.type : undefined;
    const sample = index + 1 - QUIET_SAMPLES;
    return { ...group, sample, alarm: group.severity > 0, cluster: status, action, reason, tasks: resized.get(name) };
  });
}

type Row = ReturnType<typeof rowsOf>[number];

/** The rows on which something goes from off to on. */
function onsets(rows: Row[], isOn: (row: Row) => boolean): Row[] {
  return rows.filter((row, index) => isOn(row) && !(index > 0 && isOn(rows[index - 1])));
}

/** Fails with the whole timeline, since one wrong verdict means little without the samples around it. */
export function expectRightVerdicts(shape: Shape, steps: readonly DryRunStep[]): void {
  const rows = rowsOf(shape.name, steps);
  try {
    expectPages(shape, rows);
    expectMembersLeft(shape, rows);
    expectBlame(shape, rows);
    expectActions(shape, rows);
    expectEnding(shape, rows);
  } catch (error) {
    throw new Error(`${(error as Error).message}\n\n${rows.map(describe).join('\n')}`);
  }
}

function expectPages({ expected }: Shape, rows: Row[]): void {
  const pages = onsets(rows, ({ alarm }) => alarm);
  const clusterPages = onsets(rows, ({ cluster }) => cluster.alarm);
  expect(pages.map(({ diagnosis }) => diagnosis)).toEqual(expected.page ? [expected.page] : []);
  const incidents = new Set(rows.flatMap(({ incident }) => incident?.id ?? []));
  if (expected.page) expect({ incidents: incidents.size }).toEqual({ incidents: 1 });
  expect({ clusterPages: clusterPages.length }).toEqual({ clusterPages: expected.clusterPage ? 1 : 0 });
  for (const { sample } of [...pages, ...clusterPages]) {
    expect(sample).toBeGreaterThan(0);
    expect(sample).toBeLessThanOrEqual(PAGE_WITHIN_SAMPLES);
  }
  if (expected.says) expect(rows.map(({ diagnosis }) => diagnosis)).toContain(expected.says);
  if (expected.clusterPage) expect(clusterPages[0]).toMatchObject({ diagnosis: 'unknown', lag: null });
  // Our own action must not pass for a new cause.
  if (expected.ending === 'drained') {
    const during = rows.filter(({ alarm }) => alarm).map(({ diagnosis }) => diagnosis);
    expect([expected.page, 'behind', 'catching-up', 'healthy']).toEqual(expect.arrayContaining(during));
  }
  // What a person reads later must not contradict the page.
  if (expected.ending === 'open') expect(rows.at(-1)?.diagnosis).toBe(expected.page);
}

/** Otherwise the shape would pass as a hang of members that are still in their group. */
function expectMembersLeft({ expected, tasks }: Shape, rows: Row[]): void {
  if (!expected.membersLeave) return;
  const left = { members: 0, service: { desired: tasks, running: tasks, deploying: false } };
  expect(rows.find(({ alarm }) => alarm)).toMatchObject(left);
  expect(rows.find(({ action }) => action)).toMatchObject(left);
}

function expectBlame({ name, expected }: Shape, rows: Row[]): void {
  if (!expected.blames) return;
  let offset: bigint | null | undefined;
  for (const { diagnosis, summary, partitions, carriedOver } of rows.filter(({ alarm }) => alarm)) {
    expect(diagnosis).toBe(expected.page);
    const [first] = partitions;
    expect(first).toMatchObject(expected.blames);
    // A member may commit a little nearer to the bad record before it dies. Until that is judged, the old words stand.
    if (!carriedOver) offset = first.committed;
    expect(summary).toContain(`${name} partition ${first.partition}`);
    expect(summary).toMatch(new RegExp(`offset ${offset}\\b`));
  }
}

function expectActions({ expected, tasks, partitions }: Shape, rows: Row[]): void {
  const taken = rows.filter(({ action }) => action !== undefined && action !== 'return');
  expect([...new Set(taken.map(({ action }) => action))]).toEqual(expected.action ? [expected.action] : []);
  expect(taken.filter(({ alarm }) => !alarm)).toEqual([]);
  if (expected.action === 'restart') expect({ restarts: taken.length }).toEqual({ restarts: 1 });

  const counts = rows.flatMap((row) => row.tasks ?? []);
  expect(counts.length).toBeLessThanOrEqual(MOST_RESIZES);
  expect(counts.filter((count) => count < tasks || count > partitions)).toEqual([]);
}

function expectEnding({ expected, tasks }: Shape, rows: Row[]): void {
  const last = rows[rows.length - 1];
  const endings = rows.flatMap(({ incident }) => incident?.closed?.ending ?? []);
  expect(endings).toEqual(expected.ending === undefined || expected.ending === 'open' ? [] : [expected.ending]);
  expect(last).toMatchObject({
    alarm: expected.ending === 'open',
    cluster: { alarm: false },
    service: { desired: tasks },
  });
  if (expected.ending === 'drained') expect(last.timeLagSeconds).toBeLessThan(CAUGHT_UP_SECONDS);
}

function describe({ sample, diagnosis, alarm, cluster, lag, state, members, action, tasks, reason }: Row): string {
  const seconds = `${(sample * SAMPLE_EVERY_MS) / 1000} s`.padStart(6);
  const alarms = [alarm && 'ALARM', cluster.alarm && 'CLUSTER ALARM'];
  return [seconds, diagnosis, ...alarms, `lag ${lag}`, `${state} ${members}`, reason, action?.toUpperCase(), tasks]
    .filter(Boolean)
    .join('  ');
}
