import { MINUTE, SECOND } from '../simulator/clock';
import { BACKLOG, Estate } from '../simulator/estate';
import { END_AT_START, RATE } from '../simulator/kafka';

const SKIP = { group: 'billing', action: 'skip', execute: true };
const estateWith = (setup = {}) => Estate.with({ actions: ['skip'], ...setup });
const tasksOf = (estate: Estate) => estate.workloads.billing.desired;

/** Runs `act` just before the first call of that name. */
function before(estate: Estate, name: string, act: () => unknown) {
  estate.intercept = (call) => {
    if (call.name !== name) return undefined;
    estate.intercept = () => undefined;
    act();
    return undefined;
  };
}

describe('skip', () => {
  test('moves the drop-tolerant partitions that are behind, and leaves the rest', async () => {
    const estate = await estateWith();
    const reply = await estate.invoke(SKIP);
    expect(reply).toMatchObject({ status: 'done', reason: 'skipped', ranges: [{ topic: 'clicks', partition: 0 }] });
    expect(Number(reply.ranges[0].to)).toBeGreaterThanOrEqual(END_AT_START);
    expect(estate.billing.commits.get('payments/0')).toBeLessThan(END_AT_START - BACKLOG + 1000);
    expect(tasksOf(estate)).toBe(4);
  });

  test('has the ranges in the ledger before it commits them', async () => {
    const estate = await estateWith();
    let written: unknown;
    before(estate, 'commit', () => {
      written = estate.actions[0];
    });
    await estate.invoke(SKIP);
    expect(written).toMatchObject({ heldSince: expect.any(Number), ranges: estate.actions[0].ranges });
    expect(estate.actions[0].heldSince).toBeUndefined();
  });

  test('with keep, drops only what is older than that', async () => {
    const estate = await estateWith({ keep: '10m' });
    const [{ to }] = (await estate.invoke(SKIP)).ranges;
    expect((estate.kafka.end - Number(to)) / RATE).toBeCloseTo(610, -2);
  });

  test('never moves backwards, and does not stop the service for nothing', async () => {
    const estate = await estateWith({ keep: '10m' });
    estate.billing.commits.set('clicks/0', END_AT_START - 3000);
    expect(await estate.invoke(SKIP)).toMatchObject({ status: 'refused', reason: 'nothing-to-skip' });
    expect(estate.actions).toEqual([]);
  });

  test('creates no group', async () => {
    const estate = await estateWith();
    await estate.sample();
    estate.kafka.groups.delete('billing');
    expect(await estate.outcomeOf(estate.start(SKIP))).toMatchObject({ status: 'refused', reason: 'group-missing' });
  });

  test('reports exactly the part of a commit that Kafka took', async () => {
    const estate = await estateWith();
    estate.billing.commits.set('clicks/1', END_AT_START - BACKLOG);
    estate.kafka.denied = 'clicks/0';
    const reply = await estate.invoke(SKIP);
    expect(reply).toMatchObject({ status: 'failed', reason: 'partial-commit', ranges: [{ partition: 1 }] });
    expect(reply.sentence).toContain('TOPIC_AUTHORIZATION_FAILED');
    expect(tasksOf(estate)).toBe(4);
  });

  test.each([
    ['a member never leaves', { lingerMs: 10 * MINUTE }],
    ['a consumer outside the group goes on committing', { selfAssigned: true }],
  ])('starts the service again, with nothing moved, when %s', async (_, quirk) => {
    const estate = await estateWith();
    Object.assign(estate.billing, quirk);
    expect(await estate.invoke(SKIP)).toMatchObject({ status: 'rolled-back', reason: 'timed-out', ranges: undefined });
    expect(tasksOf(estate)).toBe(4);
  });

  test('is rolled back when a consumer joins just before the commit', async () => {
    const estate = await estateWith();
    before(estate, 'commit', () => Object.assign(estate.billing, { strayUntil: estate.clock.now + MINUTE }));
    expect(await estate.invoke(SKIP)).toMatchObject({
      status: 'rolled-back',
      reason: 'group-not-empty',
      ranges: undefined,
    });
  });

  test('fails when the consumers put the old offsets back', async () => {
    const estate = await estateWith();
    estate.billing.keepsOwnPosition = true;
    expect(await estate.invoke(SKIP)).toMatchObject({ status: 'failed', reason: 'overwritten' });
  });

  test.each(['billing', 'audit'])(
    'is rolled back by a pause of %s that arrives while the service is stopped',
    async (group) => {
      const estate = await estateWith({ kind: 'autoScaled' });
      estate.clock.after(4 * SECOND, () => estate.pause({ cluster: 'main', group }));
      expect(await estate.invoke(SKIP)).toMatchObject({ status: 'rolled-back', reason: 'paused' });
      expect(estate.workloads.billing).toMatchObject({
        desired: 4,
        minimum: 2,
        suspended: { ScheduledScalingSuspended: false },
      });
    },
  );

  test('leaves a zero that someone set just before its own', async () => {
    const estate = await estateWith();
    estate.intercept = () => {
      if (estate.actions[0]?.heldSince) estate.workloads.billing.setDesired(0);
      return undefined;
    };
    expect(await estate.invoke(SKIP)).toMatchObject({ status: 'refused', reason: 'target-changed' });
    expect(tasksOf(estate)).toBe(0);
  });

  test('is finished by the schedule after a crash between the commit and its record', async () => {
    const estate = await estateWith({ patient: true });
    estate.intercept = ({ name }) => (name === 'commit' ? 'crash-after' : undefined);
    expect(await estate.invoke(SKIP)).toBeUndefined();
    await estate.tickFor(2);
    expect(tasksOf(estate)).toBe(0);
    await estate.tickFor(2);
    expect(estate.actions).toMatchObject([{ finished: { outcome: 'done' }, ranges: [{ partition: 0 }] }]);
    expect(tasksOf(estate)).toBe(4);
  });

  test.each([
    [
      'has no commit',
      (estate: Estate) =>
        Object.assign(estate.kafka.groups.get('audit'), { uncommitted: 'payments/0' }).commits.clear(),
    ],
    ['has a commit below its log start', (estate: Estate) => Object.assign(estate.kafka, { start: END_AT_START - 10 })],
  ])('is refused, whatever the sample said, while a partition on the target %s', async (fault, arrange) => {
    const estate = await estateWith();
    arrange(estate);
    estate.billing.hung = true;
    expect(await estate.invoke(SKIP)).toMatchObject({ reason: 'side-door', sentence: expect.stringContaining(fault) });
    expect(estate.actions).toEqual([]);
  });
});

describe('undo', () => {
  async function skipped() {
    const estate = await estateWith();
    const { action, ranges } = await estate.invoke(SKIP);
    return { estate, dropped: ranges[0], undo: { group: 'billing', undo: action, execute: true } };
  }

  test('goes back to the first dropped record, once', async () => {
    const { estate, dropped, undo } = await skipped();
    expect(await estate.invoke({ ...undo, execute: false })).toMatchObject({
      status: 'planned',
      ranges: [{ from: dropped.from }],
    });
    expect(await estate.invoke(undo)).toMatchObject({ status: 'done', ranges: [{ from: dropped.from }] });
    expect(estate.billing.commits.get('clicks/0')).toBeLessThan(Number(dropped.from) + 100);
    expect(await estate.invoke(undo)).toMatchObject({ status: 'refused', reason: 'already-undone' });
  });

  test.each([
    ['part', -500, { status: 'done', sentence: expect.stringContaining('could not be restored') }],
    ['all', 0, { status: 'refused', reason: 'nothing-to-undo' }],
  ])('says so when retention has taken %s of the range', async (_, fromEnd, reply) => {
    const { estate, dropped, undo } = await skipped();
    for (const group of estate.kafka.groups.values()) group.speed = 100_000;
    await estate.clock.pass(5 * SECOND);
    estate.kafka.advance();
    estate.kafka.start = Number(dropped.to) + fromEnd;
    expect(await estate.invoke(undo)).toMatchObject(reply);
  });

  test.each([
    ['an unknown id', () => undefined, { undo: 'nope' }, 'no-such-skip'],
    ["another group's skip", () => undefined, { group: 'search' }, 'no-such-skip'],
    ['a pause', (estate: Estate) => estate.pause(), {}, 'paused'],
    ['observe mode', (estate: Estate) => estate.deploy({ mode: 'observe' }), {}, 'observe-mode'],
    ['a rule that no longer skips', (estate: Estate) => estate.deploy({ actions: ['scale'] }), {}, 'not-enabled'],
  ])('is refused for %s', async (_, arrange, changes, reason) => {
    const { estate, undo } = await skipped();
    await arrange(estate);
    expect(await estate.invoke({ ...undo, ...changes })).toMatchObject({ status: 'refused', reason });
  });
});
