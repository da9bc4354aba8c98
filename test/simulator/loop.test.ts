import { logger } from '../../functions/aws/logger';
import { readLedgers } from '../../functions/store/ledgers';
import { readStatuses } from '../../functions/store/statuses';
import { pipeline, surge } from '../drill/cases';
import { random } from '../drill/random';
import { World } from '../drill/world';
import { MINUTE, SECOND, START } from './clock';
import { Loop } from './loop';

beforeAll(() => logger.setLogLevel('SILENT'));

test('a surge is paged, scaled, reverted and closed, from the first sample on', async () => {
  const world = new World(random('surge'));
  const { topic, group, total } = pipeline(world, { tasks: 4, partitions: 24, rate: 4000, load: 0.6 });
  world.after(20 * 60, () => surge(world, topic, 1.6 * total, 25 * 60));
  const loop = new Loop(world, { actions: { scale: { maxTasks: 24 } } });

  await loop.run(20);
  expect([loop.messages, loop.firing.size, group.desired]).toEqual([[], 0, 4]);

  await loop.run(10, () => loop.messages.length > 0);
  expect(loop.messages[0]).toMatchObject({ kind: 'opened', urgency: 'page', title: 'main/billing: overloaded' });
  expect(loop.firing.size).toBeGreaterThan(0);
  expect(group.desired).toBeGreaterThan(6);

  await loop.run(90);
  const { messages } = loop;
  expect([group.running, loop.firing.size, loop.failures]).toEqual([4, 0, []]);
  expect(group.timeLag).toBeLessThan(30);
  expect(messages.filter(({ urgency }) => urgency === 'page')).toHaveLength(1);
  expect(messages.filter(({ kind }) => kind === 'closed')).toMatchObject([
    { ending: 'drained', thread: messages[0].thread },
  ]);
  expect(messages.at(-1).title).toMatch(/go back to 4 tasks: done/);
  const [ledger] = (await readLedgers(loop.table)).values();
  expect(ledger.loans).toEqual([]);
  expect(ledger.actions[0]).toMatchObject({ requestedBy: 'alarm', finished: { reason: 'scaled' } });
  expect(ledger.actions.at(-1).finished.reason).toBe('returned');
});

describe('with scale.early', () => {
  /** Up to the first resize. `afterMs` counts from the first sample that showed the surge. */
  async function firstResize(topicFails: boolean) {
    const world = new World(random('surge'));
    const { topic, group, total } = pipeline(world, { tasks: 4, partitions: 24, rate: 4000, load: 0.6 });
    world.after(20 * 60, () => surge(world, topic, 1.6 * total, 25 * 60));
    const loop = new Loop(world, { wake: 'when-needed', actions: { scale: { maxTasks: 24, early: true } } });
    loop.topicFails = topicFails;
    await loop.run(25, () => group.desired > 4);

    const [status] = (await readStatuses(loop.table))[0].groups;
    const [{ actions }] = (await readLedgers(loop.table)).values();
    expect([status.surge, status.incident, loop.firing.size, loop.failures]).toEqual([true, undefined, 0, []]);
    expect(actions).toMatchObject([{ finished: { reason: 'scaled' } }]);
    return { loop, group, action: actions[0], afterMs: actions[0].finished.at - status.time };
  }

  test('the service is resized within 15 s of the sample, wakes nobody, and gets its count back', async () => {
    const { loop, group, action, afterMs } = await firstResize(false);
    expect(action.requestedBy).toBe('sampler');
    expect(afterMs).toBeLessThan(15 * SECOND);
    expect(action.finished.at - START).toBeLessThan(22 * MINUTE + 15 * SECOND);

    await loop.run(120);
    expect([group.running, loop.failures]).toEqual([4, []]);
    expect(loop.messages.filter(({ urgency }) => urgency === 'page')).toEqual([]);
  });

  test('a topic that fails costs no round, and the schedule resizes the service', async () => {
    const { action, afterMs } = await firstResize(true);
    expect(action.requestedBy).toBe('schedule');
    expect(afterMs).toBeLessThan(MINUTE);
  });
});
